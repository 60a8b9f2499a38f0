"""The one error that coppice raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from git_coppice.model.text import redact

if TYPE_CHECKING:
    from git_coppice.model.answers import ErrorInfo

_HOPELESS = {"worktree.main", "worktree.nested", "worktree.unknown", "repo.not_found", "undo.not_found"}


class CoppiceError(Exception):
    """A refusal or a failure. `data` holds the part of the answer that there is, if any."""

    def __init__(self, code: str, message: str, suggested_action: str, *, data: Any = None) -> None:
        super().__init__(redact(message))
        self.code = code
        self.message = redact(message)
        self.suggested_action = redact(suggested_action)
        self.recoverable = code not in _HOPELESS
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return CoppiceError, (self.code, self.message, self.suggested_action), vars(self)

    def info(self) -> "ErrorInfo":
        return {
            "code": self.code,
            "message": self.message,
            "recoverable": self.recoverable,
            "suggested_action": self.suggested_action,
        }


class UsageError(CoppiceError):
    """Options that make no sense, alone or together."""

    def __init__(self, message: str, suggested_action: str = "see `coppice --help`") -> None:
        super().__init__("input.invalid", message, suggested_action)


def from_os(error: OSError) -> CoppiceError:
    return CoppiceError("git.failed", str(error), "fix the cause, then run the command again")


@contextmanager
def coded() -> Iterator[None]:
    """Give the operating system's errors a code, so that callers have one kind to catch."""
    try:
        yield
    except OSError as error:
        raise from_os(error) from error
