"""When the files of a worktree were last written."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from git_coppice.git.blobs import blob_id
from git_coppice.git.repo import Repo
from git_coppice.git.run import records
from git_coppice.git.worktrees import read_status
from git_coppice.model.units import latest_credible_time
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import modified
from git_coppice.system.folders import is_folder, walk

_SUBMODULE = "160000"
_MOST_FOLDERS = 500  # of one untracked folder
GLANCE = 40  # entries of one ignored folder, for a listing
SEARCH = 50_000  # the same, before a worktree is taken for idle


def _latest_credible(times: Iterable[float]) -> float:
    horizon = latest_credible_time()
    return max((moment for moment in times if moment < horizon), default=0)


def last_edit(top: str, changed: Sequence[str]) -> float:
    times = []
    for name in changed:
        path = os.path.join(top, name)
        while not modified(path) and path != top:  # a deletion dates its folder
            path = os.path.dirname(path)
        times.append(modified(path))
        if name.endswith("/"):
            for _, names in islice(walk(path), _MOST_FOLDERS):
                names.pop(".git", None)
                times += [modified(entry.path) for entry in names.values()]
    return _latest_credible(times)


def _file_times(path: str, budget: int) -> list[float]:
    """Nearest the top first. Folders' own times do not count, since freeing a cache changes them."""
    times, waiting = [], deque([path])
    while waiting and budget:
        with suppress(OSError), os.scandir(waiting.popleft()) as found:
            for entry in islice(found, budget):
                budget -= 1
                if is_folder(entry):
                    waiting.append(entry.path)
                else:
                    times.append(modified(entry.path))
    return times


def last_ignored_write(top: str, ignored: Sequence[str], budget: int) -> float:
    times: list[float] = []
    for name in ignored:
        path = os.path.join(top, name.removesuffix("/"))
        with suppress(OSError):
            info = os.lstat(path)
            times += _file_times(path, budget) if stat.S_ISDIR(info.st_mode) else [info.st_mtime]
    return _latest_credible(times)


def last_hidden_write(repo: Repo, worktree: Worktree) -> float:
    """Writes that no status shows: edits to files that git is told to assume unchanged, and in submodules."""
    top, latest = worktree.path, 0.0
    for row in records(repo.git.inside(top).text("ls-files", "-v", "--stage", "--sparse", "-z"), "\0"):
        entry, _, name = row.partition("\t")
        tag, mode, blob, _ = entry.split(" ")
        path = os.path.join(top, name)
        if mode == _SUBMODULE and os.path.lexists(os.path.join(path, ".git")):
            latest = max(latest, last_ignored_write(path, read_status(repo.git, path).ignored, SEARCH))
        elif tag != "H" and os.path.isfile(path) and blob_id(path, os.path.getsize(path), repo.algorithm) != blob:
            latest = max(latest, modified(path))
    return latest
