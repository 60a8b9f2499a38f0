"""What is known about one checkout."""

from enum import Enum, auto
from typing import NamedTuple


class Orphan(Enum):
    """What a folder that was a worktree has lost."""

    RECORD = auto()
    REPOSITORY = auto()


class Absence(Enum):
    """What is known of a worktree whose folder is missing."""

    UNEXPLAINED = auto()  # its disk may be unplugged, or its path be a container's
    DELETED = auto()
    WITH_STAGED_WORK = auto()


class Worktree(NamedTuple):
    path: str
    record: str  # git's folder for it
    head: str | None  # None while its branch has no commit
    branch: str | None
    id: str = ""
    main: bool = False
    locked: str | None = None  # the reason, perhaps empty
    lock_is_dead: bool = False  # an agent wrote it, and that process is gone
    operation: str = ""  # a rebase, merge or the like that is under way
    held: tuple[str, ...] = ()  # branches that the operation will come back to
    missing: bool = False
    problem: str = ""  # what kept it from being inspected
    changes: int | None = None
    changed: tuple[str, ...] = ()  # their paths
    ignored: tuple[str, ...] = ()  # as git lists them, where folders end in "/"
    created: float = 0
    active: float = 0
    written: float = 0  # the latest write that only a deeper search than that behind `active` finds
    users: tuple[str, ...] = ()  # processes inside, and git's lock files
    caller_inside: bool = False
    nested: str = ""  # another worktree or a mount that lies in it
    own_commits: bool = True
    absence: Absence = Absence.UNEXPLAINED
    found_at: str = ""  # where its folder is, if that or the repository was moved by hand
    orphan: Orphan | None = None  # then it has no record, HEAD or branch
    unproved_files: tuple[str, ...] = ()  # of an orphan: those that are not ignored, and that no base holds
    changes_landed_in: str = ""  # the commit of a base that holds all its uncommitted changes

    @property
    def subject(self) -> str | None:
        """The branch that is being worked on, even while a rebase or bisect has HEAD detached."""
        return next(iter(self.branches), None)

    def idle_for(self, now: float) -> float:
        return now - max(self.active, self.written)

    @property
    def branches(self) -> tuple[str, ...]:
        return (self.branch, *self.held) if self.branch else self.held
