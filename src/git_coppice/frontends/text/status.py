"""`status` as one table. On a narrow screen it loses whole columns, and never part of a figure or a command."""

import os
import time
from datetime import datetime

from git_coppice.frontends.text.terminal import Screen, cells, fit, fit_sentence, short_command, short_path
from git_coppice.model.answers import RepositoryStatus, StatusResult, StatusRow
from git_coppice.model.text import count, some, visible
from git_coppice.model.units import age

_HEADINGS = ("WORKTREE", "STATE", "AHEAD", "BEHIND", "CHANGES", "LINES", "AGENT", "ACTIVE", "PR", "NEXT", "WORK")
_MINOR = ("LINES", "ACTIVE", "BEHIND", "AGENT")  # these give way, until most next commands fit
_DROPPED_FIRST = (*_MINOR, "PR", "CHANGES", "AHEAD")
SENTENCES = ("WORK", "EVIDENCE")  # the latter is the dashboard's
_FIGURES = ("AHEAD", "BEHIND", "CHANGES")
STATE_COLOURS = {"conflicts": "red", "unknown": "red", "missing": "red", "in_progress": "yellow", "ready": "green"}
STATE_COLOURS |= {"landed": "green", "base": "dim", "new": "dim"}
_LONGEST_NAME, _LEAST_FOR_WORK, _MOST_COLLISIONS = 32, 20, 3
_GAP = "  "
Cells = dict[str, str]  # by heading


def name_of(row: StatusRow) -> str:
    return row["branch"] or f"{row['id']} (detached)"


def _figure(number: int | None) -> str:
    return f"{number:,}" if number else ""


def _pull_request(row: StatusRow) -> str:
    request = row["pull_request"]
    if request is None:
        return ""
    news = [request["state"]] if request["state"] != "open" else [request["review"], request["checks"]]
    return " ".join([f"#{request['number']}", *filter(None, news)])


def cells_of(row: StatusRow) -> Cells:
    idle = time.time() - datetime.fromisoformat(row["last_activity"]).timestamp()
    texts = (
        name_of(row),
        row["state"].replace("_", " "),
        *map(_figure, (row["ahead"], row["behind"], row["changes"])),
        f"+{row['added']:,} -{row['deleted']:,}" if row["added"] or row["deleted"] else "",
        row["agent"] or "",
        "in use" if row["in_use"] else age(idle),
        _pull_request(row),
        short_command(row["next"] or ""),
        row["purpose"] or (row["subject"] if row["ahead"] else "") or "",
    )
    return dict(zip(_HEADINGS, map(visible, texts), strict=True))


def _remarks(row: StatusRow) -> list[tuple[str, str]]:
    """Each with its colour."""
    found = [("dim", row["detail"])] if row["detail"] else []
    if row["conflicts"]:
        found.append(("red", f"conflicts with {row['parent'] or 'its remote'} in {some(row['conflicts'], 3)}"))
    by_files: dict[str, list[str]] = {}
    for other in row["collisions"]:
        by_files.setdefault(some(other["files"], 3), []).append(other["branch"] or os.path.basename(other["path"]))
    collisions = list(by_files.items())
    found += [
        ("yellow", f"collides with {some(names, 3)} in {files}") for files, names in collisions[:_MOST_COLLISIONS]
    ]
    if rest := sum(len(names) for _, names in collisions[_MOST_COLLISIONS:]):
        found.append(("yellow", f"and with {rest:,} more"))
    return [(colour, visible(text)) for colour, text in found]


def _needed(widths: dict[str, int]) -> int:
    return sum(len(_GAP) + width for width in widths.values())


def _room_for_next(table: list[Cells], widths: dict[str, int], room: int) -> int:
    """A longer command goes below its row. If most would, all do."""
    lengths = [max(cells(row["NEXT"]), len("NEXT")) for row in table if row["NEXT"]]
    for dropped in range(len(_MINOR) + 1):
        others = {heading: width for heading, width in widths.items() if heading not in (*_MINOR[:dropped], "NEXT")}
        fitting = [length for length in lengths if _needed(others) + len(_GAP) + length <= room]
        if fitting and 2 * len(fitting) >= len(lengths):
            return max(fitting)
    return 0


def _widths(table: list[Cells], room: int | None) -> dict[str, int]:
    """Of the columns that are shown."""
    used = [heading for heading in _HEADINGS if any(row[heading] for row in table)]
    widths = {heading: max(len(heading), *(cells(row[heading]) for row in table)) for heading in used}
    if room is None or not table:
        return widths
    widths["WORKTREE"] = min(widths["WORKTREE"], max(_LONGEST_NAME, room // 4))
    work = widths.pop("WORK", 0)
    widths["NEXT"] = _room_for_next(table, widths, room)
    if not widths["NEXT"]:
        del widths["NEXT"]
    for heading in _DROPPED_FIRST:
        if _needed(widths) > room:
            widths.pop(heading, None)
    left = room - _needed(widths) - len(_GAP)
    if work and left >= min(work, _LEAST_FOR_WORK):
        widths["WORK"] = min(work, left)
    return widths


def cell(heading: str, text: str, width: int) -> str:
    if heading in _FIGURES:
        return text.rjust(width)
    return fit_sentence(text, width) if heading in SENTENCES else fit(text, width)


def _lines(row: StatusRow, own: Cells, widths: dict[str, int], screen: Screen) -> list[str]:
    has_next_below = cells(own["NEXT"]) > widths.get("NEXT", 0)
    inline = own | {"NEXT": ""} if has_next_below else own
    shown = {heading: cell(heading, inline[heading], width) for heading, width in widths.items()}
    if colour := STATE_COLOURS.get(row["state"]):
        shown["STATE"] = screen.paint(colour, shown["STATE"])
    lines = [("* " if row["current"] else "  ") + _GAP.join(shown.values()).rstrip()]
    room = (screen.width or 1000) - 4
    lines += ["    " + screen.paint(colour, fit(text, room).rstrip()) for colour, text in _remarks(row)]
    if has_next_below:
        lines.append("    " + screen.paint("dim", own["NEXT"]))
    return lines


def _is_quiet(one: RepositoryStatus) -> bool:
    """It has only a clean checkout of a base, with nothing to push or pull."""
    busy = (row["state"] != "base" or row["changes"] or row["next"] or row["unpushed"] for row in one["worktrees"])
    return not (one["error"] or one["notes"] or any(busy))


def status_text(result: StatusResult, screen: Screen) -> str:
    repositories = result["repositories"]
    shown = [one for one in repositories if len(repositories) == 1 or not _is_quiet(one)]
    table = {row["path"]: cells_of(row) for one in shown for row in one["worktrees"]}
    lines = []
    widths = _widths(list(table.values()), screen.width)
    if table:
        headings = _GAP.join(cell(heading, heading, width) for heading, width in widths.items())
        lines.append(screen.paint("dim", f"  {headings}".rstrip()))
    for one in shown:
        lines.append(screen.paint("bold", short_path(one["path"])))
        lines += [line for row in one["worktrees"] for line in _lines(row, table[row["path"]], widths, screen)]
        lines += [f"  {screen.note(note)}" for note in one["notes"]]
        if error := one["error"]:
            lines.append(f"  {screen.paint('red', 'failed:')} {visible(error['message'])}")
    if quiet := len(repositories) - len(shown):
        lines.append(screen.paint("dim", f"{count(quiet, 'repository')} with only a clean checkout of the base."))
    return "\n".join(lines) or "No repository was found."
