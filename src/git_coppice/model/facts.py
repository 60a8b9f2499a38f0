"""What is known about a repository. Unknown is a value, and means keep."""

from typing import NamedTuple


class Base(NamedTuple):
    """One form of a base: `main` as refs/heads/main, or as refs/remotes/origin/main."""

    name: str
    ref: str
    tip: str

    @property
    def label(self) -> str:
        return self.ref.split("/", 2)[2]


class Proof(NamedTuple):
    """How one commit stands to the bases: merged, squashed, reverted, unmerged or unknown."""

    state: str
    base: Base | None = None
    unique: int | None = None
    landed_in: str | None = None
    reverted_in: str | None = None
    problem: str = ""

    @property
    def proved(self) -> bool:
        return self.state in ("merged", "squashed")

    @property
    def kind(self) -> str | None:
        return {"merged": "ancestry", "squashed": "content"}.get(self.state)


class Branch(NamedTuple):
    name: str
    tip: str  # empty if the ref is broken
    protected: str = ""  # why
    tracks: str = ""  # the local branch that is its upstream


class Worktree(NamedTuple):
    path: str
    record: str  # git's folder for it
    head: str | None  # None while its branch has no commit
    branch: str | None
    id: str = ""
    main: bool = False
    locked: str | None = None  # the reason, perhaps empty
    operation: str = ""  # a rebase, merge or the like that is under way
    held: tuple[str, ...] = ()  # branches that the operation will come back to
    missing: bool = False
    problem: str = ""
    changes: int | None = None
    created: float = 0
    active: float = 0
    users: tuple[str, ...] = ()  # processes inside, and git's lock files
    caller_inside: bool = False
    nested: str = ""
    own_commits: bool = True

    @property
    def subject(self) -> str | None:
        """The branch that is being worked on, even while a rebase or bisect has HEAD detached."""
        return self.branch or (self.held[0] if self.held else None)

    @property
    def branches(self) -> tuple[str, ...]:
        return (self.branch, *self.held) if self.branch else self.held


class Facts(NamedTuple):
    bases: tuple[Base, ...]
    anchors: tuple[Base, ...]  # the bases that are expected to last
    branches: dict[str, Branch]
    worktrees: tuple[Worktree, ...]  # the main checkout included
    proofs: dict[str, Proof]  # by commit

    def proof(self, commit: str | None) -> Proof:
        if commit is None:
            return Proof("merged", unique=0)
        return self.proofs.get(commit) or Proof(
            "unknown", problem="its ref is broken" if self.bases else "no base is known"
        )

    def tip(self, worktree: Worktree) -> str | None:
        """The commit by which a worktree is judged."""
        branch = self.branches.get(worktree.subject or "")
        return branch.tip if branch else worktree.head

    @property
    def base_names(self) -> list[str]:
        return list(dict.fromkeys(base.name for base in self.bases))
