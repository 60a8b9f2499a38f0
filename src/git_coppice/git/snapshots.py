"""A worktree's uncommitted state, as trees."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from git_coppice.git.failures import git_failed
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import scratch_folder
from git_coppice.system.folders import disk_usage

_MOST_BYTES = 100_000_000  # of changes: they are copied
_ADD_ALL = ("add", "--all", "--sparse", "--ignore-errors")
_ADDED_THE_REST = 1  # an exit status


class Snapshot(NamedTuple):
    staged: str
    files: str  # all that is not ignored


def _is_too_large(worktree: Worktree) -> bool:
    return sum(disk_usage(os.path.join(worktree.path, name)) for name in worktree.changed) > _MOST_BYTES


@contextmanager
def on_a_copy_of_its_index(repo: Repo, worktree: Worktree) -> Iterator[Git]:
    """Git in a worktree, with an index in a scratch folder. Whatever adding files would store goes there too."""
    with scratch_folder() as folder:
        index = os.path.join(folder, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(os.path.join(worktree.record, "index"), index)  # git trusts entries by the index's date
        git = repo.git.inside(worktree.path).at(GIT_INDEX_FILE=index)
        yield git.configured(("core.splitIndex", "false"), ("core.untrackedCache", "false"), ("lfs.storage", folder))


def snapshot(repo: Repo, worktree: Worktree) -> Snapshot | None:
    """`repo` must have scratch objects. None if the changes are too large."""
    if _is_too_large(worktree):
        return None
    with on_a_copy_of_its_index(repo, worktree) as git:
        staged = git.text("write-tree").strip()
        git.raw(*_ADD_ALL)
        return Snapshot(staged, git.text("write-tree").strip())


def tree_of_files(repo: Repo, worktree: Worktree) -> str | None:
    """A snapshot's files, less what git cannot add, such as a repository within that has no commit."""
    if _is_too_large(worktree):
        return None
    with on_a_copy_of_its_index(repo, worktree) as git:
        added = git.run(*_ADD_ALL)
        if added.code not in (0, _ADDED_THE_REST):
            raise git_failed("add", added)
        return git.text("write-tree").strip()
