"""The list's columns. A narrow pane loses whole columns, and never part of a figure."""

from collections.abc import Sequence

from git_coppice.frontends.text.status import SENTENCES
from git_coppice.frontends.text.terminal import cells
from git_coppice.frontends.ui.source import Entry

GAP = "  "
_ORDER = ("NAME", "KIND", "STATE", "NOTE", "AHEAD", "BEHIND", "CHANGES", "AGENT", "ACTIVE", "PR", "WORK", "EVIDENCE")
_DROPPED_FIRST = ("ACTIVE", "BEHIND", "AGENT", "AHEAD", "CHANGES", "PR")
_LEAST_FOR_SENTENCE = 12


def widths_for(entries: Sequence[Entry], room: int) -> dict[str, int]:
    """Of the columns that are shown."""
    widths = {}
    for heading in _ORDER:
        if widest := max((cells(entry.cells.get(heading, "")) for entry in entries), default=0):
            widths[heading] = max(widest, len(heading))
    if "NAME" in widths:
        widths["NAME"] = min(widths["NAME"], max(room * 2 // 5, len("NAME")))
    sentences = [heading for heading in SENTENCES if widths.pop(heading, 0)]  # they take the room that is left

    def left() -> int:
        return room - sum(width + len(GAP) for width in widths.values())

    for heading in _DROPPED_FIRST:
        if left() + len(GAP) < 0:
            widths.pop(heading, None)
    for heading in sentences:
        if left() >= _LEAST_FOR_SENTENCE:
            widths[heading] = left()
    return widths
