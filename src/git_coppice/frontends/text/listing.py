"""The table of worktrees."""

from typing import TYPE_CHECKING

from git_coppice.commands.listing import Listing
from git_coppice.frontends.text.terminal import Screen, cells, columns
from git_coppice.model.text import visible
from git_coppice.model.units import age, size

if TYPE_CHECKING:
    from git_coppice.model.answers import Listed

_RULE_WIDTH = 50
_ICON_WIDTH = 3  # with the space after it
_LEAST_WIDTHS = (12, 25, 15)  # of the id, the branch and the state
_ROOM_FOR_A_NAME = 12
_LEGEND = (
    "🟢 uncommitted work  🟡 clean  ⚫ stale  🔴 missing or unreadable",
    "+N -M: commits that the base lacks, and commits of the base that it lacks",
)


def _icon(row: "Listed") -> str:
    if row["problem"]:
        return "🔴"
    if row["status"] == "stale":
        return "⚫"
    if row["uncommittedChanges"]:
        return "🟢"
    return "🟡"


def _state(row: "Listed") -> str:
    if row["problem"]:
        return "missing" if row["missing"] else "unknown"
    if row["uncommittedChanges"]:
        return f"{row['uncommittedChanges']} uncommitted"
    return "clean"


def _fields(row: "Listed", ages: dict[str, float]) -> dict[str, str]:
    """By heading."""
    state = _state(row)
    if row["locked"]:
        state += ", locked"
    created = age(ages[row["path"]])
    if row["status"] == "stale":
        created += " (stale)"
    fields = {"WORKTREE": row["storyId"], "BRANCH": row["branch"] or "(detached)", "FILES": state, "CREATED": created}
    if "mergeState" in row:
        fields["WORK"] = "empty" if row["empty"] else row["mergeState"]
        if row["behind"] is not None:
            fields["WORK"] += f" +{row['ahead']} -{row['behind']}"
    if "sizeBytes" in row:
        fields["SIZE"] = f"{size(row['sizeBytes'])} ({size(row['cacheBytes'])} cache)"
    return {heading: visible(text) for heading, text in fields.items()}


def _headings_that_fit(rows: list[dict[str, str]], width: int | None) -> list[str]:
    """Names may be cut, and figures never. Columns that find no room go on a line below each row."""
    needed = {heading: max(cells(row[heading]) for row in rows) for heading in rows[0]}
    for name in ("WORKTREE", "BRANCH"):
        needed[name] = min(needed[name], _ROOM_FOR_A_NAME)
    for heading in ("BRANCH", "CREATED", "SIZE", "FILES"):
        if width and sum(max(room, len(name)) + len(" │ ") for name, room in needed.items()) - len(" │ ") > width:
            needed.pop(heading, None)
    return list(needed)


def _long_lines(rows: list[dict[str, str]], width: int | None) -> tuple[str, list[list[str]]]:
    """The line of headings, and the lines of each row."""
    headings = _headings_that_fit(rows, width)
    names = len({"WORKTREE", "BRANCH"}.intersection(headings))
    top, *texts = columns([headings, *([row[name] for name in headings] for row in rows)], " │ ", width, elastic=names)
    lines = []
    for row, text in zip(rows, texts, strict=True):
        below = {name: row[name] for name in row if name not in headings}
        if row["BRANCH"] == row["WORKTREE"]:
            below.pop("BRANCH", None)
        lines.append([text, *filter(None, ["; ".join(f"{name.lower()}: {text}" for name, text in below.items())])])
    return top, lines


def _remark(row: "Listed") -> str:
    parts = {
        "purpose": row.get("purpose"),
        "owner": row.get("owner"),
        "in use": ", ".join(row.get("inUse", ())),
        "problem": row["problem"],
    }
    return visible("; ".join(f"{label}: {text}" for label, text in parts.items() if text))


def _grouped_by_repository(rows: "list[Listed]") -> "list[Listed]":
    """The repositories in the order in which they first appear."""
    groups: dict[str, list[Listed]] = {}
    for row in rows:
        groups.setdefault(row["repository"], []).append(row)
    return [row for group in groups.values() for row in group]


def _body(rows: "list[Listed]", ages: dict[str, float], screen: Screen, *, with_headings: bool) -> list[str]:
    if not rows:
        return ["(none match the filter)"]
    if with_headings:
        rows = _grouped_by_repository(rows)
    width = screen.width - _ICON_WIDTH if screen.width else None
    fields, lines, indent = [_fields(row, ages) for row in rows], [], " " * _ICON_WIDTH
    if "mergeState" in rows[0]:
        top, texts = _long_lines(fields, width)
        lines.append(screen.paint("dim", indent + top))
    else:
        texts = [[text] for text in columns([list(row.values()) for row in fields], " │ ", width, _LEAST_WIDTHS)]
    repository = None
    for row, (text, *below) in zip(rows, texts, strict=True):
        if with_headings and row["repository"] != repository:
            repository = row["repository"]
            lines.append(screen.paint("bold", visible(repository)))
        lines += [f"{_icon(row)} {text}", *(indent + line for line in below)]
        remark = _remark(row)
        if remark:
            [fitted] = columns([[indent + remark]], "", screen.width)
            lines.append(screen.paint("dim", fitted))
    return lines


def _totals(listing: Listing) -> str:
    rows, limit = listing.rows, listing.limit
    stale = sum(row["status"] == "stale" for row in rows)
    totals = [f"Total: {len(rows)}", f"Active: {len(rows) - stale}", f"Stale: {stale}"]
    if limit is not None:
        totals.append(f"Limit: {limit or 'none'}")
    if listing.size:
        whole, cache = listing.size
        totals.append(f"Size: {size(whole)} ({size(cache)} cache)")
    return "  │  ".join(totals)


def table(shown: "list[Listed]", listing: Listing, screen: Screen) -> str:
    """The limit is None across repositories, where each gets a heading, and 0 in one that has no limit."""
    everything, limit = listing.rows, listing.limit
    if not everything:
        return "📁 No Active Worktrees\n\nCreate one with: coppice create NAME"
    used = f"{len(everything)}/{limit}" if limit else str(len(everything))
    rule_width = min(_RULE_WIDTH, screen.width or _RULE_WIDTH)
    lines = [
        screen.paint("bold", f"📁 Active Worktrees ({used})"),
        "━" * rule_width,
        *_body(shown, listing.ages, screen, with_headings=limit is None),
        "─" * rule_width,
        _totals(listing),
    ]
    if "mergeState" in everything[0]:
        lines += [screen.paint("dim", line) for line in _LEGEND]
    return "\n".join(lines)
