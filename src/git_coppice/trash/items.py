"""What a journal records. docs/journal.md describes these as a format: a change here needs a new FORMAT."""

from typing import NamedTuple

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


def commit_of(item: Item) -> str | None:
    return item.head if isinstance(item, SavedWorktree) else None if isinstance(item, SavedRow) else item.tip
