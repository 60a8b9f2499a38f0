"""What a journal records. docs/journal.md describes these as a format: a change here needs a new FORMAT."""

from typing import NamedTuple

from git_coppice.git.refs import logged_commits

FORMAT = 1


class SavedBranch(NamedTuple):
    name: str
    tip: str
    config: list[tuple[str, str]]
    reflog: str
    proof: str | None = None


class SavedWorktree(NamedTuple):
    name: str  # its path
    id: str
    branch: str | None
    attached: bool
    shared: bool  # its branch was checked out elsewhere too
    head: str | None
    record: str  # the name of git's folder for it
    slot: str  # its folder in the trash
    mode: int | None  # None if its folder was missing
    objects: list[str]


class SavedRemote(NamedTuple):
    name: str
    remote: str
    tip: str
    seen: str  # the tip of its remote-tracking ref, which goes with it; empty if there was none
    reflog: str

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.name}"


class SavedRow(NamedTuple):
    name: str  # its branch, or the path of a detached worktree
    file: str
    position: int
    old: str
    new: str | None


Item = SavedBranch | SavedWorktree | SavedRemote | SavedRow
KINDS: dict[str, type[Item]] = {
    "branch": SavedBranch,
    "worktree": SavedWorktree,
    "remote": SavedRemote,
    "tracking": SavedRow,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def kind_of(item: Item) -> str:
    return _NAMES[type(item)]


def key_of(item: Item) -> str:
    return f"{kind_of(item)}:{item.name}" + (f":{item.position}" if isinstance(item, SavedRow) else "")


def label_of(item: Item) -> str:
    return f"{item.remote}/{item.name}" if isinstance(item, SavedRemote) else item.name


def objects_of(item: Item) -> set[str]:
    """All that an item may be the last to keep alive."""
    if isinstance(item, SavedWorktree | SavedRow):
        return set(item.objects) if isinstance(item, SavedWorktree) else set()
    return {
        item.tip,
        *logged_commits(item.reflog),
        *([item.seen] if isinstance(item, SavedRemote) and item.seen else ()),
    }


def commit_of(item: Item) -> str | None:
    return item.head if isinstance(item, SavedWorktree) else None if isinstance(item, SavedRow) else item.tip
