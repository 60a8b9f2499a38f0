"""What is known about a repository. Unknown is a value, and means keep."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from git_coppice.model.forge import ForgeAnswer, PullRequest
from git_coppice.model.worktree import Worktree


class Base(NamedTuple):
    """One form of a base: `main` as refs/heads/main, or as refs/remotes/origin/main."""

    name: str
    ref: str
    tip: str

    @property
    def label(self) -> str:
        return self.ref.split("/", 2)[2]


class MergeState(StrEnum):
    MERGED = auto()  # proved by ancestry
    SQUASHED = auto()  # proved by content
    REVERTED = auto()
    UNMERGED = auto()
    UNKNOWN = auto()


class Gap(Enum):
    """Why a merge state is unknown."""

    NO_BASE = auto()
    BROKEN_REF = auto()
    SHALLOW_HISTORY = auto()
    MISSING_OBJECTS = auto()


class LaterTip(NamedTuple):
    """What a branch became on a remote: its own remote branch, or the head of a pull request."""

    ref: str  # a remote-tracking ref, or the remote's own name for the head
    tip: str
    remote: str


class Proof(NamedTuple):
    """How one commit stands to the bases."""

    state: MergeState
    base: Base | None = None
    unique: int | None = None  # commits that the base lacks
    landed_in: str | None = None
    reverted_in: str | None = None
    gap: Gap | None = None
    via: LaterTip | None = None  # which contains the commit, and is what landed

    @property
    def proved(self) -> bool:
        return self.state in (MergeState.MERGED, MergeState.SQUASHED)


class Protection(Enum):
    DEFAULT_BRANCH = auto()
    BASE = auto()
    GIT_FLOW = auto()
    SYMBOLIC = auto()
    SYMBOLIC_TARGET = auto()
    PATTERN = auto()
    GIT_CONFIG = auto()
    CASE_TWIN = auto()


class Branch(NamedTuple):
    name: str
    tip: str  # empty if the ref is broken
    protection: Protection | None = None
    pattern: str = ""  # the glob that protects it
    tracks: str = ""  # the local branch that is its upstream
    upstream_is_gone: bool = False  # it tracks a remote branch of which this clone has no ref
    own_proof: Proof | None = None  # in place of its commit's, since it holds for no other branch at that commit


class Ownership(Enum):
    OURS = auto()  # this clone pushed to it, or made its tip
    ONLY_FETCHED = auto()  # the local branch was made from it, and never pushed
    NEVER_PUSHED = auto()  # as far as anything here tells


class TrackingRef(NamedTuple):
    """A remote's branch, as it was last seen."""

    remote: str
    name: str
    tip: str
    was_pushed: bool  # from this clone
    followers: tuple[str, ...] = ()  # local branches that track it, or have its name

    @property
    def label(self) -> str:
        return f"{self.remote}/{self.name}"


class RemoteBranch(NamedTuple):
    """A branch on the repository that a push would reach: a local one's namesake, or one that is left over."""

    name: str
    remote: str | None
    problem: str = ""  # what kept the remote from being asked
    tip: str | None = None  # None if the remote has no such branch
    aliased: bool = False  # the remote's HEAD, a symbolic branch, or the target of one
    followers: tuple[str, ...] = ()  # local branches that track it
    proof: Proof | None = None  # against that remote's own base
    in_local_branch: bool = False  # for one that is left over: in its remote-tracking ref
    ownership: Ownership = Ownership.NEVER_PUSHED
    other_authors: tuple[str, ...] = ()  # of its unproved commits
    needs_fetch: bool = False  # a preview lacks commits that would tell
    stale_tip: str | None = None  # of its remote-tracking ref, if the branch is gone
    stale_proof: Proof | None = None

    @property
    def proved(self) -> bool:
        return self.proof is not None and self.proof.proved


class Facts(NamedTuple):
    bases: tuple[Base, ...]
    lasting_bases: tuple[Base, ...]  # the default branch and develop, whichever bases were asked for
    branches: dict[str, Branch]
    worktrees: tuple[Worktree, ...]  # the main checkout included
    proofs: dict[str, Proof]  # by commit
    published_protected: tuple[str, ...] = ()  # the tips of remote branches whose names are protected
    tracking_refs: tuple[TrackingRef, ...] = ()  # those that were asked about; none is protected
    forge: ForgeAnswer | None = None  # None unless it was asked

    def proof(self, commit: str | None) -> Proof:
        if commit is None:  # a branch with no commit has no work to lose
            return Proof(MergeState.MERGED, unique=0)
        if commit in self.proofs:
            return self.proofs[commit]
        return Proof(MergeState.UNKNOWN, gap=Gap.BROKEN_REF if self.bases else Gap.NO_BASE)

    def branch_proof(self, branch: Branch) -> Proof:
        return branch.own_proof or self.proof(branch.tip)

    def worktree_proof(self, worktree: Worktree) -> Proof:
        branch = self.branch_of(worktree)
        return self.branch_proof(branch) if branch else self.proof(worktree.head)

    def pull_request(self, branch: str | None) -> PullRequest | None:
        return self.forge.own.get(branch or "") if self.forge else None

    def branch_of(self, worktree: Worktree) -> Branch | None:
        return self.branches.get(worktree.subject or "")

    def tip(self, worktree: Worktree) -> str | None:
        """The commit by which a worktree is judged."""
        branch = self.branch_of(worktree)
        return branch.tip if branch else worktree.head

    @property
    def base_names(self) -> list[str]:
        return list(dict.fromkeys(base.name for base in self.bases))
