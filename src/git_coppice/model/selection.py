"""What a command asks for: a selection of things to take, and the losses that a person has approved."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Approval(StrEnum):
    """Each covers only its own case."""

    UNCOMMITTED = auto()
    IN_PROGRESS = auto()
    IN_USE = auto()
    LOCKED = auto()
    UNMERGED = auto()
    OTHERS_REMOTE_BRANCH = auto()


Approvals = frozenset[Approval]
FORCE: Approvals = frozenset({Approval.UNCOMMITTED, Approval.IN_PROGRESS, Approval.IN_USE})


def approvals_from(
    *, force: bool = False, delete_unmerged: bool = False, unlock: bool = False, delete_remote: bool = False
) -> Approvals:
    """What the options of those names approve."""
    approved = set(FORCE) if force else set()
    if delete_unmerged:
        approved.add(Approval.UNMERGED)
    if unlock:
        approved.add(Approval.LOCKED)
    if delete_remote:
        approved.add(Approval.OTHERS_REMOTE_BRANCH)
    return frozenset(approved)


class Take(Enum):
    """A kind of thing that may go, once the rules allow it."""

    WORKTREES = auto()
    FOLDERS_OF_UNPROVED = auto()  # a worktree whose branch is unproved: the branch stays, and holds its commits
    VACATED_BRANCHES = auto()  # those whose worktree goes
    LOOSE_BRANCHES = auto()  # those that have no worktree
    SQUASHED = auto()  # work that has the content proof alone
    REMOTE_BRANCHES = auto()  # the namesakes of branches that go
    LEFTOVERS = auto()  # remote branches, and remote-tracking refs, that no local branch has or tracks
    OCCUPIED = auto()  # a worktree with processes in it, if its pre_remove hook then ends them
    IDLE_CACHES = auto()  # the caches of worktrees that stay
    MAIN_CACHES = auto()  # those of the main checkout, once it is stale
    RECORDS = auto()  # a stale worktree whose folder was deleted
    LANDED_CHANGES = auto()  # a worktree whose uncommitted changes have all landed


# What goes when a person names it.
WORKTREES_AND_BRANCHES = frozenset({Take.WORKTREES, Take.SQUASHED, Take.VACATED_BRANCHES, Take.LOOSE_BRANCHES})


class Spare(Enum):
    """A worktree that stays, though it could go."""

    NEW = auto()  # under a day old, with no commit of its own
    CALLERS = auto()  # the one that the command was started in


class Targets(NamedTuple):
    paths: frozenset[str] = frozenset()
    branches: frozenset[str] = frozenset()
    leftovers: frozenset[str] = frozenset()  # such as origin/topic


class Selection(NamedTuple):
    takes: frozenset[Take]
    targets: Targets | None = None  # only these, chosen by name; else the whole repository
    spares: frozenset[Spare] = frozenset()
    min_idle: float = 0
    stale_after: float | None = None  # take worktrees for being this idle, rather than for being merged
    stale_limit: float = float("inf")  # how idle a record or a main checkout must be
    disbelieved: frozenset[str] = frozenset()  # branches that a caller calls unmerged: that takes their proof away
