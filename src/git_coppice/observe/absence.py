"""Whether a worktree's missing folder was deleted, or may only be out of reach."""

import os
import re

from git_coppice.config.context import Context
from git_coppice.config.layout import worktree_homes
from git_coppice.model.worktree import Absence, Worktree
from git_coppice.system.files import inside, modified, names_in
from git_coppice.system.paths import real_path, with_slashes

# Where a disk's folder appears as it is plugged in, and goes with it.
_HOLDS_DISKS = re.compile(r"(\w:)?/|/Volumes|/mnt|/net|(/run)?/media(/[^/]+)?|/run/user/\d+/gvfs")


def _nearest_existing(path: str) -> str:
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _was_deleted(context: Context, worktree: Worktree) -> bool:
    above = _nearest_existing(worktree.path)
    if not os.path.isdir(above) or _HOLDS_DISKS.fullmatch(with_slashes(above)):
        return False
    # A deletion changes the folder above. A mount point shows as it was before its disk, and the worktree, came.
    info = os.stat(above)
    if max(info.st_mtime, info.st_ctime) < modified(os.path.join(worktree.record, "gitdir")):
        return False
    if above == os.path.dirname(worktree.path) and names_in(above):
        return True
    # Its parent is empty, like a mount point, or gone too. That is usual only where tools keep worktrees.
    homes = (real_path(home.folder) for home in worktree_homes(context.repo, context.settings) if home.depth > 1)
    return any(inside(worktree.path, home) and inside(above, os.path.dirname(home)) for home in homes)


def with_absence(context: Context, worktree: Worktree) -> Worktree:
    if not worktree.record or not _was_deleted(context, worktree):
        return worktree
    git = context.repo.git.at(GIT_DIR=worktree.record)
    has_staged_work = git.run("diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--").code != 0
    # One that was moved to somewhere unknown still works there, and git goes on writing its index.
    written = modified(os.path.join(worktree.record, "index"))
    return worktree._replace(absence=Absence.WITH_STAGED_WORK if has_staged_work else Absence.DELETED, written=written)
