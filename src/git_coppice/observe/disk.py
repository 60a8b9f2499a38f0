"""What a checkout takes on the disk, and what removing it or its caches would give back, from one look at each file.

This runs in helper processes.
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from git_coppice.caches.find import Cache, find_caches
from git_coppice.caches.judge import judge
from git_coppice.model.units import latest_credible_time
from git_coppice.system.control import check_cancelled
from git_coppice.system.files import with_parents
from git_coppice.system.folders import is_folder, space, walk
from git_coppice.system.space import Tally

_MANIFEST_ROW = 90  # bytes beside its path, which the trash keeps for each file that it drops


class Fate(Enum):
    STAYS = auto()
    LOSES_CACHES = auto()
    GOES = auto()


class Checkout(NamedTuple):
    top: str
    fate: Fate
    ignored: tuple[str, ...]  # as git lists them
    disposable: tuple[str, ...]
    tracked: dict[str, int]  # for one that goes: the size of each file that git can make again
    elsewhere: frozenset[str] = frozenset()  # folders in it that are counted by themselves


class CacheUsage(NamedTuple):
    whole: Tally
    freeable: Tally  # empty if the checkout stays as it is


class Usage(NamedTuple):
    files: Tally  # all that is not ignored
    ignored: Tally  # less the caches
    caches: dict[Cache, CacheUsage]
    dropped: Tally  # what its removal frees, besides caches
    last_ignored_write: float
    inner_checkouts: list[str]


class _Listing(NamedTuple):
    prefix: str
    folder: os.stat_result
    files: dict[str, os.stat_result]


def _listings(top: str, elsewhere: Collection[str]) -> Iterator[_Listing]:
    """It enters no other filesystem."""
    try:
        folders = {"": os.lstat(top)}
    except OSError:
        return
    devices = (folders[""].st_dev, 0)  # Windows gives 0 in a listing
    for prefix, names in walk(top):
        check_cancelled()
        files = {}
        for name, entry in list(names.items()):
            try:
                info = entry.stat(follow_symlinks=False)
            except OSError:
                del names[name]
                continue
            if not stat.S_ISDIR(info.st_mode) or not is_folder(entry):
                files[name] = info
                del names[name]
            elif entry.path in elsewhere or info.st_dev not in devices:
                del names[name]
            else:
                folders[f"{prefix}{name}/"] = info
        yield _Listing(prefix, folders.pop(prefix), files)


def tally_of(path: str, elsewhere: Collection[str] = ()) -> Tally:
    """Of a file, or of a whole folder."""
    tally = Tally()
    with suppress(OSError):
        if not stat.S_ISDIR((info := os.lstat(path)).st_mode):
            return Tally([info])
    for listing in _listings(path, elsewhere):
        tally.add_folders([listing.folder])
        tally.add_files(listing.files.values())
    return tally


class _Survey:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._caches = find_caches(checkout.top, checkout.ignored, checkout.disposable)
        self._ignored = {self._path(name) for name in checkout.ignored}
        self._apart = {*checkout.elsewhere, *(self._path(cache.path) for cache in self._caches)}
        self._horizon = latest_credible_time()
        self._last_write = 0.0
        self._inner_checkouts: list[str] = []

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._checkout.top, name))

    def _note_writes(self, files: Iterable[os.stat_result]) -> None:
        credible = (info.st_mtime for info in files if info.st_mtime < self._horizon)
        self._last_write = max(self._last_write, max(credible, default=0))

    def _walk(self, top: str, elsewhere: Collection[str]) -> Iterator[_Listing]:
        for listing in _listings(top, elsewhere):
            if listing.prefix.endswith("/.git/") or listing.prefix == ".git/":
                self._inner_checkouts.append(os.path.normpath(f"{top}/{listing.prefix}.."))
            elif ".git" in listing.files:
                self._inner_checkouts.append(os.path.normpath(f"{top}/{listing.prefix}"))
            yield listing

    def _add_ignored(self, top: str, tally: Tally) -> None:
        for listing in self._walk(top, self._apart):
            tally.add_folders([listing.folder])
            tally.add_files(listing.files.values())
            self._note_writes(listing.files.values())

    def _cache(self, cache: Cache) -> CacheUsage:
        usage, fate = CacheUsage(Tally(), Tally()), self._checkout.fate
        if fate is Fate.STAYS:
            self._add_ignored(self._path(cache.path), usage.whole)
            return usage
        tree, going = judge(self._checkout.top, cache, in_place=fate is Fate.LOSES_CACHES, is_estimate=True)
        # A disposable folder in it is a cache of its own.
        prefix = f"{cache.path}/"
        inner = tuple(f"{one.path.removeprefix(prefix)}/" for one in self._caches if one.path.startswith(prefix))
        usage.whole.add_files(info for path, info in tree.files.items() if not path.startswith(inner))
        usage.whole.add_folders(info for path, info in tree.folders.items() if not f"{path}/".startswith(inner))
        self._note_writes(tree.files.values())
        for folder in map(tree.path, tree.closed):
            if os.path.normpath(folder) not in self._checkout.elsewhere:
                self._add_ignored(folder, usage.whole)
        occupied = with_parents([*tree.files.keys() - going.files, *tree.closed])
        usage.freeable.add_files(tree.files[path] for path in going.files if not path.startswith(inner))
        emptied = (path for path in going.folders if path not in occupied and not f"{path}/".startswith(inner))
        usage.freeable.add_folders(tree.folders[path] for path in emptied)
        return usage

    def _other_ignored(self) -> Tally:
        tally = Tally()
        for path in self._ignored - self._apart:
            with suppress(OSError):
                info = os.lstat(path)
                if stat.S_ISDIR(info.st_mode):
                    self._add_ignored(path, tally)
                else:
                    tally.add_files([info])
                    self._note_writes([info])
        return tally

    def _not_ignored(self) -> tuple[Tally, Tally]:
        """All of it, and what a removal drops."""
        whole, dropped, tracked = Tally(), Tally(), self._checkout.tracked
        ignored, folders = set(self._checkout.ignored), {}
        occupied = {name.rpartition("/")[0] for name in ignored}
        occupied.difference_update(cache.path for cache in self._caches)
        for prefix, folder, files in self._walk(self._checkout.top, self._apart | self._ignored):
            own = {path: info for name, info in files.items() if (path := prefix + name) not in ignored}
            whole.add_folders([folder])
            whole.add_files(own.values())
            if not tracked:
                continue
            folders[prefix[:-1]] = folder
            for path, info in own.items():
                if tracked.get(path) == info.st_size and info.st_nlink < 2 and stat.S_ISREG(info.st_mode):
                    dropped.unshared += max(space(info) - _MANIFEST_ROW - len(path), 0)
                else:
                    occupied.add(prefix[:-1])
        dropped.add_folders(folders[path] for path in folders.keys() - with_parents(occupied))
        return whole, dropped

    def usage(self) -> Usage:
        caches = {cache: self._cache(cache) for cache in self._caches}
        ignored, (files, dropped) = self._other_ignored(), self._not_ignored()
        inner = [folder for folder in self._inner_checkouts if folder != self._checkout.top]
        return Usage(files, ignored, caches, dropped, self._last_write, inner)


def measure(checkout: Checkout) -> Usage:
    if checkout.top in checkout.elsewhere:  # a git directory whose checkout is unknown
        return Usage(Tally(), Tally(), {}, Tally(), 0, [])
    return _Survey(checkout).usage()
