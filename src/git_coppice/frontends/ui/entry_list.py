"""Repositories and their entries, with a cursor, a filter and ticks that outlast a refresh."""

import os
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from git_coppice.frontends.text.status import STATE_COLOURS, cell
from git_coppice.frontends.text.terminal import fit, short_path
from git_coppice.frontends.ui.columns import GAP, widths_for
from git_coppice.frontends.ui.lines import Line
from git_coppice.frontends.ui.source import Entry, Group, Key
from git_coppice.model.text import visible

_HEADING_LINES = 1  # they stay in view
_STATE_STYLES = {state.replace("_", " "): colour for state, colour in STATE_COLOURS.items()} | {"failed": "red"}


def _matches(entry: Entry, repository: str, words: list[str]) -> bool:
    searched = (entry.cells.get(heading, "") for heading in ("NAME", "KIND", "STATE", "NOTE", "AGENT", "WORK"))
    text = " ".join((repository, *searched)).casefold()
    return all(word in text for word in words)


def _style(heading: str, text: str) -> str:
    if heading == "STATE":
        return _STATE_STYLES.get(text, "")
    return "yellow" if heading == "NOTE" else ""


class EntryList(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "end(-1)"),
        Binding("end", "end(1)"),
    ]

    class Changed(Message):
        """The cursor, the ticks or the entries."""

    def __init__(self, *, has_ticks: bool) -> None:
        super().__init__()
        self.groups: list[Group] = []
        self.shown: list[Entry] = []
        self.ticks: set[Key] = set()
        self.stays_on_top = True  # while the first order settles, unless a person has chosen a row
        self._has_ticks = has_ticks
        self._words: list[str] = []
        self._cursor = 0  # in `shown`
        self._rows: list[Entry | Line] = []
        self._row_numbers: dict[Key, int] = {}
        self._column_widths: dict[str, int] = {}

    @property
    def current(self) -> Entry | None:
        return self.shown[self._cursor] if self.shown else None

    @property
    def entries(self) -> list[Entry]:
        """Whatever the filter."""
        return [entry for group in self.groups for entry in group.entries]

    def show(self, groups: list[Group]) -> None:
        self.groups = groups
        self.ticks &= {entry.key for entry in self.entries}
        self._arrange()

    def narrow(self, text: str) -> None:
        self._words = text.casefold().split()
        self._arrange()

    def toggle(self, entries: list[Entry]) -> None:
        """Tick them all; if they all are ticked, none."""
        keys = {entry.key for entry in entries if entry.candidate}
        self.ticks = self.ticks - keys if keys <= self.ticks else self.ticks | keys
        self._put_cursor(self._cursor)

    def _arrange(self) -> None:
        before = self.current
        self._rows = []
        for group in self.groups:
            name = os.path.basename(group.repository)
            if entries := [entry for entry in group.entries if _matches(entry, name, self._words)]:
                notes = [Line(visible(f"  note: {note}"), "yellow") for note in group.notes]
                self._rows += [Line(short_path(group.repository), "bold"), *notes, *entries]
        self.shown = [row for row in self._rows if isinstance(row, Entry)]
        self._row_numbers = {row.key: number for number, row in enumerate(self._rows) if isinstance(row, Entry)}
        self._measure()
        if before is None or self.stays_on_top:
            self._put_cursor(0)
            return
        places = (number for number, entry in enumerate(self.shown) if entry.key == before.key)
        self._put_cursor(next(places, self._cursor))

    def _measure(self) -> None:
        room = self.size.width - self.styles.scrollbar_size_vertical
        self._column_widths = widths_for(self.entries, room - len(self._margin(None)))
        self.virtual_size = Size(room, len(self._rows) + _HEADING_LINES)

    def on_resize(self) -> None:
        self._measure()
        self._bring_cursor_into_view()

    def _put_cursor(self, number: int) -> None:
        self._cursor = max(0, min(number, len(self.shown) - 1))
        self._bring_cursor_into_view()
        self.refresh()
        self.post_message(self.Changed())

    def _bring_cursor_into_view(self) -> None:
        """With the row above it, which may name its repository."""
        row = self._row_numbers[self.current.key] if self.current else 0
        wanted = Region(0, max(row - 1, 0), 1, 2 + _HEADING_LINES)
        self.scroll_to_region(wanted, animate=False, immediate=True, force=True)

    def action_move(self, steps: int) -> None:
        self.stays_on_top = False
        self._put_cursor(self._cursor + steps)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 2, 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * len(self.shown))

    def on_click(self, event: events.Click) -> None:
        row = self._row_at(event.y)
        if isinstance(row, Entry):
            self.action_move(self.shown.index(row) - self._cursor)

    def _row_at(self, y: int) -> Entry | Line:
        if y < _HEADING_LINES:
            headings = (cell(heading, heading, width) for heading, width in self._column_widths.items())
            return Line(self._margin(None) + GAP.join(headings), "dim")
        number = self.scroll_offset.y + y - _HEADING_LINES
        return self._rows[number] if number < len(self._rows) else Line()

    def _margin(self, entry: Entry | None) -> str:
        if not self._has_ticks:
            stands_here = entry and entry.status and entry.status["current"]
            return "* " if stands_here else "  "
        if entry is None or entry.candidate is None:
            return "    "
        return "[x] " if entry.key in self.ticks else "[ ] "

    def render_line(self, y: int) -> Strip:
        row, base = self._row_at(y), self.rich_style
        if isinstance(row, Line):
            text = fit(row.text.rstrip(), max(self.virtual_size.width, 2))
            return Strip([Segment(text, base + Style.parse(row.style))]).adjust_cell_length(self.size.width, base)
        is_current = row is self.current
        if is_current:
            base += Style(reverse=True)
        segments = [Segment(self._margin(row), base)]
        for heading, width in self._column_widths.items():
            text = row.cells.get(heading, "")
            style = base if is_current else base + Style.parse(_style(heading, text))
            segments.append(Segment(cell(heading, text, width) + GAP, style))
        return Strip(segments).adjust_cell_length(self.size.width, base)
