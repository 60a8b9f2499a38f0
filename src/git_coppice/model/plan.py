"""What may go (the policy), what will go (the plan), and what went (the outcome)."""

from typing import NamedTuple

from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Branch, Facts, Proof, Worktree


class Targets(NamedTuple):
    paths: frozenset[str] = frozenset()
    branches: frozenset[str] = frozenset()


class Policy(NamedTuple):
    """Every command that removes something is the same engine under one of these."""

    command: str
    targets: Targets | None = None  # only these, chosen by name; else the whole repository
    branches: bool = False  # proved branches that have no worktree
    worktrees: bool = False  # proved worktrees
    stale_after: float | None = None  # clean worktrees this idle, merged or not
    squashed: bool = True
    min_idle: float = 0
    spare_new: bool = False
    spare_caller: bool = False
    keep_branch: bool = False
    keep_unproved: bool = False  # remove the folder of an unproved branch, and keep the branch
    remote: bool = False
    slim: bool = False
    hooks: bool = True
    allow_dirty: bool = False
    force: bool = False
    unlock: bool = False
    delete_unmerged: bool = False
    believed_unmerged: bool = False  # a caller's word can take a proof away, never give one


class BranchVerdict(NamedTuple):
    branch: Branch
    proof: Proof
    goes: bool
    reason: str
    detail: str = ""


class WorktreeVerdict(NamedTuple):
    worktree: Worktree
    proof: Proof
    goes: bool
    reason: str
    detail: str = ""
    slim: bool = False


class Plan(NamedTuple):
    """Fixed data: execution may skip a step, and never adds one."""

    facts: Facts
    policy: Policy
    branches: tuple[BranchVerdict, ...]
    worktrees: tuple[WorktreeVerdict, ...]


class Outcome:
    """What happened, as read back. Worktrees are keyed by path and branches by name."""

    def __init__(self) -> None:
        self.operation: str | None = None
        self.removed: dict[str, list[str]] = {}  # with what the trash keeps of each
        self.deleted: set[str] = set()
        self.deleted_remote: set[str] = set()
        self.refused_worktrees: dict[str, CoppiceError] = {}
        self.refused_branches: dict[str, str] = {}
        self.tracking: dict[str, str] = {}
        self.freed: dict[str, int] = {}
        self.saved_bytes = 0
        self.notes: list[str] = []
        self.error: CoppiceError | None = None
