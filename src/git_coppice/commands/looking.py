"""A close look at one worktree or branch: its diff, its commits and its size. It writes to no repository."""

from typing import NamedTuple

from git_coppice.config.context import open_context
from git_coppice.git import history, patches
from git_coppice.git.objects import empty_tree
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours
from git_coppice.model.facts import Base
from git_coppice.model.worktree import Worktree
from git_coppice.observe.details import Size, sizes
from git_coppice.observe.names import find_named
from git_coppice.observe.worktrees import with_status
from git_coppice.planning.lineage import Lineage

MOST_COMMITS = 200


class Diff(NamedTuple):
    parent: str | None
    uncommitted: tuple[str, ...]
    lines: list[str]
    is_cut: bool


class Commits(NamedTuple):
    parent: str | None
    rows: list[list[str]]  # abbreviated id, day, author and subject
    is_cut: bool


class _Work:
    def __init__(self, repository: str, name: str) -> None:
        self.lineage = lineage = Lineage(open_context(repository))
        found = find_named(lineage.context, lineage.worktrees, lineage.branches, name)
        self._worktree = found if isinstance(found, Worktree) else None
        self._branch = found.subject if isinstance(found, Worktree) else found
        self.tip = found.head if isinstance(found, Worktree) else lineage.branches[found].tip

    def parent(self) -> Base | None:
        parent = self.lineage.set_against([self._branch]).get(self._branch)
        return self.lineage.form_of(parent.name) if parent else None

    def checkout(self) -> Worktree | None:
        """With its status. None if there is no folder."""
        if self._worktree is None or self._worktree.missing:
            return None
        worktree = with_status(self.lineage.repo, self._worktree)
        if worktree.problem:
            message = f"{worktree.path} cannot be inspected: {worktree.problem}."
            raise CoppiceError(Code.WORKTREE_UNKNOWN, message, "the evidence says more")
        return worktree


@os_errors_as_ours()
def diff_of(repository: str, name: str) -> Diff:
    """All that it changes since it left its parent, uncommitted and untracked files included."""
    work = _Work(repository, name)
    repo, parent, checkout = work.lineage.repo, work.parent(), work.checkout()
    start = work.tip
    if work.tip and parent:
        start = next(iter(history.common_ancestors(repo.git, [work.tip, parent.tip])), None)
    start = start or empty_tree(repo.git)
    if checkout and checkout.changes:
        patch = patches.up_to_files(repo, start, checkout)
    else:
        patch = patches.between(repo, start, work.tip or start)
    return Diff(parent.label if parent else None, checkout.changed if checkout else (), *patch)


@os_errors_as_ours()
def commits_of(repository: str, name: str) -> Commits:
    """Those that its parent lacks, newest first."""
    work = _Work(repository, name)
    parent, rows = work.parent(), []
    if work.tip:
        span = f"{parent.tip}..{work.tip}" if parent else work.tip
        rows = history.subjects(work.lineage.repo.git, f"-{MOST_COMMITS + 1}", span)
    return Commits(parent.label if parent else None, rows[:MOST_COMMITS], len(rows) > MOST_COMMITS)


@os_errors_as_ours()
def size_of(repository: str, name: str) -> Size | None:
    """None if there is no folder."""
    work = _Work(repository, name)
    checkout = work.checkout()
    if checkout is None:
        return None
    _, total = sizes([(checkout, work.lineage.context.settings.disposable)])
    return total
