"""Why something goes, stays, or did not happen. `answers/wording.py` puts these into words."""

from enum import Enum, auto
from typing import NamedTuple

from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Proof, Protection


class Reason(Enum):
    """The comment says what a finding's `subject` or `number` holds."""

    # Why a branch or worktree stays.
    MAIN = auto()
    NO_REPOSITORY = auto()
    PROTECTED = auto()  # the glob, if one protects it
    UNINSPECTABLE = auto()  # the cause
    BROKEN_BRANCH = auto()
    UNKNOWN = auto()
    NESTED = auto()  # what it holds
    LOCKED = auto()  # the lock's reason
    MISSING = auto()
    MISSING_WITH_STAGED = auto()
    MOVED = auto()  # where it is
    IN_PROGRESS = auto()  # the operation
    IN_USE = auto()  # the users
    CALLER_INSIDE = auto()
    DIRTY = auto()  # how many changes, and their paths
    UNPROVED_FILES = auto()  # which
    CHECKED_OUT = auto()  # where
    HAS_DEPENDENTS = auto()  # the branch that tracks it
    UNMERGED = auto()
    REVERTED = auto()
    NEEDS_SQUASHED = auto()
    RECENT = auto()  # seconds idle
    NEW = auto()
    NEEDS_WORKTREES = auto()
    NOT_NEEDED = auto()
    SAVED = auto()  # the operation

    # Why something goes.
    MERGED = auto()
    SQUASHED = auto()
    STALE = auto()  # seconds idle
    IDLE = auto()
    ORPHAN = auto()
    LANDED = auto()  # the commit that holds its uncommitted changes
    REBUILDABLE = auto()
    DISPOSABLE = auto()
    FOLLOWS = auto()  # its branch or worktree
    APPROVED = auto()
    PROVED_ON_REMOTE = auto()
    NEEDS_FETCH = auto()  # the remote
    GONE_FROM_REMOTE = auto()  # the remote

    # Why a branch moves, or does not.
    LANDS = auto()  # the branch that lands
    TOUCHED = auto()  # the files with uncommitted work that the move would write
    CONFLICTS = auto()  # the files
    STACKED = auto()  # the branch below it, which conflicts or failed
    UNRELATED = auto()  # the parent
    BASE_DIVERGED = auto()  # its remote form
    HOOK_FAILED = auto()
    PUSHED = auto()  # where to

    # Why a remote branch stays.
    NO_REMOTE = auto()
    REMOTE_UNREACHABLE = auto()  # the cause
    NOT_ON_REMOTE = auto()
    REMOTE_ALIASED = auto()
    OPEN_PULL_REQUEST = auto()  # its link
    BASE_OF_PULL_REQUEST = auto()  # its link
    FORGE_SILENT = auto()
    ONLY_FETCHED = auto()
    NEVER_PUSHED = auto()
    OTHERS_COMMITS = auto()  # their authors
    REMOTE_UNPROVED = auto()  # its tip

    # Why a step was not carried out, or not undone.
    CHANGED = auto()
    BASE_REWRITTEN = auto()
    GIT_REFUSED = auto()  # git's words
    WAITING = auto()  # for a step that it needs
    NOT_REACHED = auto()
    FAILED = auto()
    NAME_TAKEN = auto()
    MOVED_ON = auto()
    PATH_TAKEN = auto()
    RECORD_TAKEN = auto()  # the record
    HISTORY_LOST = auto()  # the operation's folder
    TRASH_LOST = auto()  # what it has lost

    # What a person should know about a sweep.
    OLD_VIEW = auto()  # the remote's base, and seconds since it was fetched
    NEVER_FETCHED = auto()  # the remote's base

    # What a person should know about a new worktree.
    NOT_COPIED = auto()  # the file, and why
    NOT_REVIVED = auto()  # the branch
    NOT_FETCHED = auto()  # the remote branch
    STALE_REFS = auto()  # the remote branch, and seconds since it was fetched
    BASE_GONE = auto()  # the remote branch
    BEHIND = auto()  # the remote branch
    DIVERGED = auto()  # two forms of the base
    FROM_HEAD = auto()

    # What a person should know after an undo.
    DETACHED = auto()  # the branch
    FILES_ONLY = auto()
    FILES_MISSING = auto()  # which
    PURGED = auto()  # which files
    STILL_PROVED = auto()  # the branch
    REBUILD = auto()  # how


UNLANDED = (Reason.UNMERGED, Reason.REVERTED)
# Something is in the way, or is gone. The same command would only meet it again.
CONFLICTS = frozenset(
    {
        Reason.NAME_TAKEN,
        Reason.MOVED_ON,
        Reason.PATH_TAKEN,
        Reason.RECORD_TAKEN,
        Reason.HISTORY_LOST,
        Reason.TRASH_LOST,
        Reason.CHECKED_OUT,
        Reason.TOUCHED,
        Reason.IN_PROGRESS,
        Reason.MISSING,
        Reason.PUSHED,
    }
)


class Finding(NamedTuple):
    reason: Reason
    subject: str = ""
    number: float = 0
    proof: Proof | None = None
    protection: Protection | None = None
    error: CoppiceError | None = None


def failed(error: CoppiceError) -> Finding:
    return Finding(Reason.FAILED, error=error)
