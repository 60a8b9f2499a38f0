"""The state of an orphan: a folder that was a worktree, and that git no longer knows."""

import os
from collections.abc import Sequence

from git_coppice.git.held import held_files
from git_coppice.git.repo import Repo
from git_coppice.git.unindexed import read_unindexed
from git_coppice.model.worktree import Orphan, Worktree
from git_coppice.observe.activity import GLANCE, last_edit, last_ignored_write
from git_coppice.system.files import modified


def examine_orphan(repo: Repo, orphan: Worktree, base_tips: Sequence[str] | None) -> Worktree:
    """With no `base_tips`, its files are not set against anything."""
    top = orphan.path
    files, ignored, problem = read_unindexed(repo.git, top)
    if problem:
        return orphan._replace(problem=problem)
    created = modified(os.path.join(top, ".git"))
    active = max(created, last_edit(top, files), last_ignored_write(top, ignored, GLANCE))
    orphan = orphan._replace(created=created, active=active, ignored=tuple(ignored))
    if base_tips is None or orphan.orphan is Orphan.REPOSITORY:
        return orphan
    held = held_files(repo, top, files, base_tips)
    return orphan._replace(unproved_files=tuple(name for name in files if name not in held))
