"""Text for a pane. It is never parsed as markup, and `visible` is applied before it is drawn."""

from typing import NamedTuple

from git_coppice.model.answers import ErrorInfo
from git_coppice.model.errors import CoppiceError

_MOST_LISTED = 200


class Line(NamedTuple):
    text: str = ""
    style: str = ""  # one of ours, never from a user's text


def plain(text: str) -> list[Line]:
    return [Line(line) for line in text.split("\n")]


def listed(names: list[str]) -> list[Line]:
    lines = [Line(f"  {name}") for name in names[:_MOST_LISTED]]
    if len(names) > _MOST_LISTED:
        lines.append(Line(f"  and {len(names) - _MOST_LISTED:,} more", "dim"))
    return lines


def refusal(error: CoppiceError) -> list[Line]:
    advice, *more = error.for_people or [error.suggested_action]
    return [Line(error.message, "red"), Line(f"Next: {advice}"), *map(Line, more)]


def failure(error: ErrorInfo) -> list[Line]:
    return [Line(error["message"], "red"), Line(f"Next: {error['suggested_action']}")]
