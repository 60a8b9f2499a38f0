"""Deleting from caches what the evidence allows."""

import os
import posixpath
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from git_coppice.caches.find import Cache
from git_coppice.caches.judge import count_files, judge
from git_coppice.caches.proof import Freeable
from git_coppice.caches.tree import Tree
from git_coppice.system.control import check_cancelled
from git_coppice.system.erase import erase_unchanged, make_writable, remove_if_empty
from git_coppice.system.helpers import FOR_DELETING, WORTH_IT, in_helpers


class Place(NamedTuple):
    """A worktree's folder, at home or in the trash."""

    top: str
    caches: list[Cache]
    in_place: bool


def _erase(tree: Tree, paths: list[str]) -> int:
    freed = 0
    for number, path in enumerate(paths):
        if number % 256 == 0:
            check_cancelled()
        freed += erase_unchanged(tree.path(path), tree.files[path])
    return freed


def _erase_in_order(tree: Tree, going: Freeable) -> int:
    freed = _erase(tree, going.markers)
    if any(os.path.lexists(tree.path(marker)) for marker in going.markers):
        return freed  # the tool would believe that the rest is still there
    # An installer refuses a package's metadata folder when that is empty.
    emptied = {posixpath.dirname(marker) for marker in going.markers}.intersection(going.folders)
    freed += remove_if_empty(*map(tree.path, sorted(emptied, reverse=True)))
    freed += _erase(tree, going.bulk) + _erase(tree, going.skeleton)
    return freed + remove_if_empty(*map(tree.path, going.folders))


def _free(tree: Tree, going: Freeable) -> int:
    if not (going.files or going.folders):
        return 0
    read_only = {tree.path(path): info for path, info in tree.folders.items() if not info.st_mode & stat.S_IWUSR}
    try:
        for folder in read_only:
            with suppress(OSError):
                make_writable(folder)
        return _erase_in_order(tree, going)
    finally:
        for folder, info in read_only.items():
            with suppress(OSError):
                os.chmod(folder, stat.S_IMODE(info.st_mode))


def _free_place(place: Place) -> list[int]:
    """All are judged before any is freed, as the evidence for one cache may lie in another."""
    judged = [judge(place.top, cache, in_place=place.in_place) for cache in place.caches]
    return [_free(tree, going) for tree, going in judged]


def free_caches(places: Sequence[Place]) -> list[list[int]]:
    """Returns the bytes freed in each cache of each."""
    folders = (os.path.join(place.top, cache.path) for place in places for cache in place.caches)
    return in_helpers(_free_place, [(place,) for place in places], count_files(folders, WORTH_IT), FOR_DELETING)
