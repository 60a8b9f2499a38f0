"""A sync and a merge, for a terminal."""

from git_coppice.answers.steps import sentence
from git_coppice.frontends.text.terminal import Screen, columns, how_to_undo
from git_coppice.model.answers import MergeResult, SyncedRepository, SyncResult, SyncRow
from git_coppice.model.text import count, visible

_COLOURS = {"updated": "green", "eligible": "green", "conflicts": "red", "kept": "yellow"}
_HOW = {"rebase": "rebased onto", "merge": "merged with", "fast_forward": "fast-forwarded to"}
_LANDED_BY = {"merge": "a merge", "fast_forward": "a fast-forward", "squash": "a squash", "rebase": "a rebase"}


def _what(row: SyncRow) -> str:
    if row["outcome"] == "conflicts":
        return f"with {row['onto']}, {row['detail']}"
    if row["outcome"] == "kept":
        return f"{row['reason']}: {row['detail']}"
    text = f"{'would be ' if row['outcome'] == 'eligible' else ''}{_HOW[row['method'] or '']} {row['onto']}"
    return f"{text}, leaving out {count(row['left_out'], 'commit')} that it holds" if row["left_out"] else text


def _repository(one: SyncedRepository, screen: Screen) -> list[str]:
    rows = [row for row in one["branches"] if row["outcome"] != "current"]
    table = columns([[visible(row["branch"]), visible(_what(row))] for row in rows], "  ", None)
    lines = []
    for row, text in zip(rows, table, strict=True):
        lines.append(f"  {screen.paint(_COLOURS[row['outcome']], row['outcome'].ljust(9))}  {text}")
        if row["next"]:
            lines.append(f"  {'':9}  {screen.paint('dim', visible(row['next']))}")
    if error := one["error"]:
        lines.append(f"  {screen.paint('red', 'failed:')} {visible(error['message'])}")
    return lines


def sync_text(result: SyncResult, screen: Screen) -> str:
    lines, repositories = [], result["repositories"]
    for one in repositories:
        if own := _repository(one, screen):
            lines += [screen.paint("bold", visible(one["path"])), *own]
    notes = dict.fromkeys(note for one in repositories for note in one["notes"])
    lines += [screen.note(note) for note in notes]
    current = sum(row["outcome"] == "current" for one in repositories for row in one["branches"])
    if current or not lines:
        lines.append(f"{count(current, 'branch')} already up to date.")
    return "\n".join(lines + how_to_undo(result["operation"]))


def merge_text(result: MergeResult) -> str:
    lines = []
    for step in result["steps"]:
        if step["outcome"] == "refused" or step["kind"] == "tracking":
            continue
        if step["action"] == "move" and step["name"] == result["into"]:
            how = f"{result['branch']} on {result['into']}, by {_LANDED_BY[result['method']]}"
            lines.append(f"Landed {how} ({result['commit']!s:.10})" if result["applied"] else f"Would land {how}")
        else:
            lines.append(sentence(step))
    lines += [f"Conflict: {name}" for name in result["conflicts"]]
    lines += [f"Note: {note}" for note in result["notes"]]
    lines += how_to_undo(result["operation"])
    return "\n".join(map(visible, lines))
