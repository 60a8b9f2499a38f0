"""Width, colour and columns."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from git_coppice.model.text import visible

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_NARROWEST_COLUMN = 3


class Screen(NamedTuple):
    width: int | None = None  # None where nothing need be cut
    colour: bool = False

    def paint(self, style: str, text: str) -> str:
        if not self.colour or not text:
            return text
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m"

    def note(self, text: str) -> str:
        return f"{self.paint('yellow', 'note:')} {visible(text)}"


def short_path(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return visible(f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path)


def short_command(command: str) -> str:
    """With ~ for the home folder, in words that are not quoted: only there does a shell expand it."""
    home = os.path.expanduser("~").rstrip("/")
    if not home or "'" in command or '"' in command:
        return visible(command)
    return visible(re.sub(f"(?<= ){re.escape(home)}/", "~/", command))


def how_to_undo(operation: str | None) -> list[str]:
    """A last line, if anything was done."""
    return [f"Undo with: coppice undo {operation}"] if operation else []


def cells(text: str) -> int:
    """How wide a text is on a terminal."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    width = wcswidth(text)
    return width if width > 0 else len(text)  # it is -1 if any character has no known width


def _ends(text: str, characters: int) -> tuple[str, str]:
    """So many characters in all, from its start and its end."""
    from_end = characters // 2
    from_start = characters - from_end
    return text[:from_start], text[len(text) - from_end :]


def fit(text: str, width: int) -> str:
    """Pad to a width, or cut out the middle: names tend to differ at their ends."""
    used = cells(text)
    if used <= width:
        return text + " " * (width - used)
    room = width - 1  # beside the ellipsis
    characters = room
    start, end = _ends(text, characters)
    while characters > 0 and cells(start + end) > room:  # some characters take two cells
        characters -= 1
        start, end = _ends(text, characters)
    padding = " " * (room - cells(start + end))
    return f"{start}…{end}{padding}"


def fit_sentence(text: str, width: int) -> str:
    """Pad to a width, or cut off the end: a sentence is known by its beginning."""
    if cells(text) > width:
        text = text[:width]
        while text and cells(text) >= width:
            text = text[:-1]
        text += "…"
    return fit(text, width)


def _narrowed(widths: list[int], room: int, elastic: int | None) -> list[int]:
    widths = list(widths)
    while sum(widths) > room and (widest := max(widths[:elastic])) > _NARROWEST_COLUMN:
        widths[widths.index(widest)] -= 1
    return widths


def columns(
    rows: Sequence[Sequence[str]], gap: str, width: int | None, least: Sequence[int] = (), elastic: int | None = None
) -> list[str]:
    """Columns grow to fit, and the widest gives way when the screen is too narrow.

    `least` are widths for the first columns, which hold only while there is room for them all.
    With `elastic`, only so many of the first columns give way.
    """
    needed = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    widths = list(needed)
    for number, minimum in enumerate(least[: len(widths)]):
        widths[number] = max(widths[number], minimum)
    if width:
        room = width - len(gap) * (len(widths) - 1)
        if sum(widths) > room:
            widths = _narrowed(needed, room, elastic)
    return [gap.join(map(fit, row, widths)).rstrip() for row in rows]
