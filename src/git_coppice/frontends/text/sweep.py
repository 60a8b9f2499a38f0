"""A sweep, for a terminal."""

from collections import Counter

from git_coppice.answers.groups import Group, groups, headline, offers
from git_coppice.answers.pull_requests import pull_request_phrase
from git_coppice.frontends.text.terminal import Screen, cells, columns, how_to_undo
from git_coppice.model.answers import RepositoryResult, SweepResult, VaultResult
from git_coppice.model.text import count, some, visible
from git_coppice.model.units import size

_COLOURS = {"refused": "red", "kept": "dim"}  # all else goes, and is green
_ROOM_FOR_COUNT = 12  # cells, for " +123 more"
_MOST_EXPLAINED = 10


def _wrapped(names: list[str], room: int, most_lines: int) -> list[str]:
    lines = [names[0]]
    for number, name in enumerate(names[1:], 1):
        is_last_line = len(lines) == most_lines
        reserved = _ROOM_FOR_COUNT if is_last_line and number < len(names) - 1 else 0
        if cells(f"{lines[-1]}, {name}") + reserved <= room:
            lines[-1] += f", {name}"
        elif is_last_line:
            lines[-1] += f" +{len(names) - number:,} more"
            break
        else:
            lines[-1] += ","
            lines.append(name)
    return lines


def _names(group: Group, room: int, *, verbose: bool) -> list[str]:
    """As many as fit on a line, or on a few for what goes. What went wrong is always explained."""
    explained = [visible(f"{entry.name} ({entry.detail})") for entry in group.entries]
    if verbose:
        return explained
    if group.outcome == "refused" or group.reason in ("unknown", "needs_fetch") or group.kind == "orphan":
        rest = len(explained) - _MOST_EXPLAINED
        return [*explained[:_MOST_EXPLAINED], f"+{rest:,} more"] if rest > 0 else explained
    is_worth_explaining = group.reason not in ("protected", "follows") and group.outcome != "eligible"
    if len(explained) == 1 and is_worth_explaining and cells(explained[0]) <= room:
        return explained
    return _wrapped([visible(entry.name) for entry in group.entries], room, 1 if group.outcome == "kept" else 4)


def _pull_requests(one: RepositoryResult, *, verbose: bool) -> list[str]:
    """Of the branches that stay."""
    rows = [
        [visible(row["branch"]), pull_request_phrase(request), visible(request["url"])]
        for row in one["branches"]
        if (request := row["pull_request"]) and (verbose or row["outcome"] == "kept")
    ]
    shown = rows if verbose else rows[:_MOST_EXPLAINED]
    lines = [f"    {line}" for line in columns(shown, "  ", None)]
    if len(shown) < len(rows):
        lines.append(f"    +{len(rows) - len(shown):,} more")
    return ["  pull requests:", *lines] if lines else []


def _repository(
    one: RepositoryResult, found: list[Group], widths: list[int], screen: Screen, *, verbose: bool
) -> list[str]:
    title = screen.paint("bold", visible(one["path"]))
    lines = [title + visible(f"  (base: {', '.join(one['bases'])})") if one["bases"] else title]
    indent = sum(widths) + 8
    for group in found:
        verb, amount, reason = map(str.ljust, (group.verb, group.amount, group.reason), widths)
        first, *more = _names(group, max((screen.width or 120) - indent, 20), verbose=verbose)
        lines.append(f"  {screen.paint(_COLOURS.get(group.outcome, 'green'), verb)}  {amount}  {reason}  {first}")
        lines += [" " * indent + line for line in more]
    lines += _pull_requests(one, verbose=verbose)
    if saved := [f"{row['id']}/{name}" for row in one["worktrees"] for name in row["saved"]]:
        lines.append(visible(f"  saved in the trash ({size(one['saved_bytes'])}): {some(saved)}"))
    if cached := sum(row["cache_bytes"] for row in one["worktrees"]):
        verb = "freed" if one["freed_bytes"] else "would be freed"
        lines.append(f"  caches of idle worktrees: {size(cached)} {verb}")
    lines += [f"  {screen.note(note)}" for note in one["notes"]]
    if error := one["error"]:
        cause = visible(f"{error['message']} ({error['suggested_action']})")
        lines.append(f"  {screen.paint('red', 'failed:')} {cause}")
    return [*lines, ""]


def _vault(vault: VaultResult, *, applied: bool, verbose: bool) -> list[str]:
    changed, state = vault["changed"], "up to date"
    if changed:
        verb = "written" if applied else "would change"
        state = f"{count(len(changed), 'note')} {verb}: {some(changed, len(changed) if verbose else 8)}"
    lines = [f"Notes in {vault['path']}: {state}"]
    lines += [f"  drift, left as edited: {name}" for name in vault["drift"]]
    lines += [f"  skipped: {name}" for name in vault["skipped"]]
    return list(map(visible, lines))


def _ending(result: SweepResult, screen: Screen, *, verbose: bool) -> list[str]:
    title = headline(result) if result["applied"] else f"Preview of {headline(result)}"
    lines = [screen.paint("bold", title), *map(visible, offers(result))]
    lines += [screen.note(note) for note in result["notes"]]
    if result["vault"]:
        lines += _vault(result["vault"], applied=result["applied"], verbose=verbose)
    if result["report"]:
        lines.append(visible(f"Report: {result['report']}"))
    steps = (step for one in result["repositories"] for step in one["steps"])
    if any(step["outcome"] not in ("freed", "refused") for step in steps):
        lines += how_to_undo(result["operation"])
    return lines


def _own_notes(one: RepositoryResult) -> list[str]:
    return [note for note in one["notes"] if note not in one["fetch_reminders"]]


def _has_news(one: RepositoryResult, found: list[Group]) -> bool:
    return bool(found or one["error"] or one["notes"] or one["steps"] or _pull_requests(one, verbose=False))


def _blocks(shown: list[tuple[RepositoryResult, list[Group]]], screen: Screen, *, verbose: bool) -> list[str]:
    labels = [(group.verb, group.amount, group.reason) for _, found in shown for group in found]
    widths = [max(map(len, column)) for column in zip(*labels, strict=True)]
    return [line for one, found in shown for line in _repository(one, found, widths, screen, verbose=verbose)]


def _routine(repositories: list[RepositoryResult]) -> list[str]:
    """What stays as a matter of course, in counts."""
    reasons: Counter[str] = Counter()
    for group in groups(repositories):
        if group.is_routine:
            reasons[group.reason] += len(group.entries)
    amounts = ", ".join(f"{number:,} {reason.replace('_', ' ')}" for reason, number in reasons.most_common())
    lines = [f"Kept: {amounts}. --verbose names them."] if reasons else []
    if unfetched := sum(bool(one["fetch_reminders"]) for one in repositories):
        lines.append(f"Not fetched lately: {count(unfetched, 'repository')}. --fetch may prove more.")
    return lines


def _folded(repositories: list[RepositoryResult], screen: Screen) -> list[str]:
    shown = []
    for one in repositories:
        brief = one.copy()
        brief["notes"] = _own_notes(one)
        found = [group for group in groups([one]) if not group.is_routine]
        if _has_news(brief, found):
            shown.append((brief, found))
    return [*_blocks(shown, screen, verbose=False), *_routine(repositories)]


def sweep_text(result: SweepResult, screen: Screen, *, verbose: bool = False) -> str:
    repositories = result["repositories"]
    if not repositories:
        lines = ["No repository was found at or under the roots, or all are excluded.", ""]
    elif verbose or len(repositories) == 1:
        lines = _blocks([(one, groups([one])) for one in repositories], screen, verbose=verbose)
    else:
        lines = _folded(repositories, screen)
    return "\n".join([*lines, *_ending(result, screen, verbose=verbose)])


def failures_text(result: SweepResult, screen: Screen) -> str:
    """Empty if nothing failed."""
    failed: list[tuple[RepositoryResult, list[Group]]] = [(one, []) for one in result["repositories"] if one["error"]]
    return "\n".join(_blocks(failed, screen, verbose=False))
