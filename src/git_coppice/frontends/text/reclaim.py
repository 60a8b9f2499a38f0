"""The disk report, for a terminal."""

from collections import Counter

from git_coppice.frontends.text.terminal import Screen, cells, fit, how_to_undo, short_command, short_path
from git_coppice.model.answers import ReclaimItem, ReclaimResult
from git_coppice.model.text import command, count, some, visible
from git_coppice.model.units import size

_KINDS = {"ignored": "other ignored files", "git": "git's own data"}
_MOST_BARS, _MOST_GOING, _MOST_KEPT, _MOST_STASHES = 12, 25, 12, 5
_SIZE_WIDTH, _KIND_WIDTH, _BAR_WIDTH = 9, 8, 30
_INDENT = " " * (_SIZE_WIDTH + _KIND_WIDTH + 6)
_SMALL = 100_000  # bytes


def _bars(title: str, amounts: dict[str, int], screen: Screen, *, verbose: bool) -> list[str]:
    rows = sorted(((name, amount) for name, amount in amounts.items() if amount), key=lambda row: -row[1])
    if len(rows) > _MOST_BARS and not verbose:
        rest = rows[_MOST_BARS - 1 :]
        rows = [*rows[: _MOST_BARS - 1], (f"{len(rest):,} more", sum(amount for _, amount in rest))]
    if not rows:
        return []
    width = min(max(cells(name) for name, _ in rows), max((screen.width or 200) - _SIZE_WIDTH - _BAR_WIDTH - 7, 12))
    most = max(amount for _, amount in rows)
    lines = ["", screen.paint("bold", title)]
    for name, amount in rows:
        bar = "█" * round(_BAR_WIDTH * amount / most) or "▏"
        lines.append(f"  {size(amount):>{_SIZE_WIDTH}}  {fit(name, width)}  {screen.paint('green', bar)}")
    return lines


def _item(row: ReclaimItem, screen: Screen) -> list[str]:
    line = f"  {size(row['bytes']):>{_SIZE_WIDTH}}  {row['kind']:<{_KIND_WIDTH}}  {short_path(row['path'])}"
    if row["outcome"] not in ("kept", "refused"):
        return [f"{line}  {screen.paint('dim', row['reason'])}"]
    lines = [line, _INDENT + visible(f"{row['reason']}: {row['detail']}")]
    return [*lines, _INDENT + screen.paint("dim", short_command(row["next"]))] if row["next"] else lines


def _section(title: str, rows: list[ReclaimItem], most: int | None, screen: Screen) -> list[str]:
    if not rows:
        return []
    lines = ["", screen.paint("bold", f"{title}: {size(sum(row['bytes'] for row in rows))}")]
    # Small caches are many, and tell a person nothing.
    shown = [row for row in rows if most is None or row["kind"] != "cache" or row["bytes"] >= _SMALL][:most]
    lines += [line for row in shown for line in _item(row, screen)]
    if rest := [row for row in rows if row not in shown]:
        kinds = ", ".join(count(number, kind) for kind, number in Counter(row["kind"] for row in rest).items())
        lines.append(f"  {size(sum(row['bytes'] for row in rest)):>{_SIZE_WIDTH}}  in {kinds} that --verbose names")
    return lines


def _branches(result: ReclaimResult, *, verbose: bool) -> list[str]:
    steps = (step for one in result["repositories"] for step in one["steps"])
    names = [step["name"] for step in steps if step["kind"] == "branch" and step["outcome"] != "refused"]
    listed = some(names, len(names) if verbose else _MOST_GOING)
    return [visible(f"  with {count(len(names), 'finished branch')}: {listed}")] if names else []


def _stashes(result: ReclaimResult, screen: Screen, *, verbose: bool) -> list[str]:
    if not result["summary"]["old_stashes"]:
        return []
    title = f"{count(result['summary']['old_stashes'], 'old stash')}, which coppice never drops"
    lines = ["", screen.paint("bold", title)]
    for one in result["repositories"]:
        stashes, path = one["old_stashes"], one["path"] or ""
        shown = stashes if verbose else stashes[:_MOST_STASHES]
        for stash in shown:
            lines.append(visible(f"  {short_path(path)}  {stash['name']} of {stash['time']:.10}: {stash['message']}"))
        if len(shown) < len(stashes):
            lines.append(visible(f"  and more: {command('stash', 'list', folder=path, program='git')}"))
    return lines


def _ending(result: ReclaimResult, screen: Screen) -> list[str]:
    lines, summary = [""], result["summary"]
    for one in result["repositories"]:
        place = short_path(one["path"] or "orphans")
        lines += [screen.note(f"{place}: {note}") for note in one["notes"]]
        if error := one["error"]:
            lines.append(f"{screen.paint('red', 'failed:')} {place}: {visible(error['message'])}")
    lines += [screen.note(note) for note in result["notes"]]
    if not result["applied"]:
        return [*lines, screen.paint("bold", f"{size(summary['reclaimable_bytes'])} can be freed.")]
    lines.append(
        screen.paint("bold", f"Freed {size(summary['freed_bytes'])}. The trash holds {size(summary['trash_bytes'])}.")
    )
    return lines + how_to_undo(result["operation"])


def reclaim_text(result: ReclaimResult, screen: Screen, *, verbose: bool = False) -> str:
    def rows(*outcomes: str) -> list[ReclaimItem]:
        return [row for row in result["items"] if row["outcome"] in outcomes]

    summary, repositories = result["summary"], result["repositories"]
    found = count(sum(one["path"] is not None for one in repositories), "repository")
    lines = [screen.paint("bold", f"{size(summary['total_bytes'])} in {found}, with all worktrees")]
    if not result["applied"]:
        by_repository = {short_path(one["path"] or "orphans with no repository"): one["bytes"] for one in repositories}
        by_kind = {_KINDS.get(kind, kind): amount for kind, amount in summary["by_kind"].items()}
        lines += _bars("By repository", by_repository, screen, verbose=verbose)
        lines += _bars("By kind", by_kind, screen, verbose=verbose)
    going = rows("eligible", "removed", "freed")
    lines += _section("Freed" if result["applied"] else "Can go", going, None if verbose else _MOST_GOING, screen)
    lines += _branches(result, verbose=verbose)
    lines += _section("Refused", rows("refused"), None, screen)
    lines += _section("Stays", rows("kept"), None if verbose else _MOST_KEPT, screen)
    return "\n".join([*lines, *_stashes(result, screen, verbose=verbose), *_ending(result, screen)])
