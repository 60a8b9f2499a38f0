"""Finding strays: folders whose `.git` file names a worktree's record that does not point back at them.

A stray is an orphan, unless its record is still there and only one of the two was moved by hand.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from git_coppice.caches.names import CACHE_NAMES
from git_coppice.config.context import Context
from git_coppice.config.layout import worktree_homes
from git_coppice.git.repo import follow
from git_coppice.model.worktree import Orphan, Worktree
from git_coppice.system.files import is_missing, with_parents
from git_coppice.system.folders import entries, is_folder
from git_coppice.system.paths import real_path


class Stray(NamedTuple):
    path: str
    record: str  # the one that it names

    @property
    def common(self) -> str:
        return os.path.dirname(os.path.dirname(self.record))

    @property
    def has_no_repository(self) -> bool:
        return is_missing(os.path.join(self.common, "HEAD"))

    def as_orphan(self) -> Worktree:
        lost = Orphan.REPOSITORY if self.has_no_repository else Orphan.RECORD
        return Worktree(self.path, "", None, None, id=os.path.basename(self.path), orphan=lost)


def stray_at(folder: str) -> Stray | None:
    """None too where that cannot be told."""
    with suppress(OSError):
        record = follow(folder, ".git", "gitdir: ")
        if not record or os.path.basename(os.path.dirname(record)) != "worktrees":
            return None
        if is_missing(record):
            return Stray(folder, record)
        owner = follow(record, "gitdir")  # git gives a pruned record's name to the next worktree that fits it
        if owner and (is_missing(owner) or not os.path.samefile(os.path.dirname(owner), folder)):
            return Stray(folder, record)
    return None


def _strays_in(folder: str, depth: int) -> list[str]:
    found = []
    with suppress(OSError):
        for name, entry in entries(folder).items():
            if not is_folder(entry) or name in CACHE_NAMES or name.startswith(".coppice-"):
                continue
            if stray_at(entry.path):
                found.append(entry.path)
            elif depth > 1 and not os.path.lexists(os.path.join(entry.path, ".git")):
                found += _strays_in(entry.path, depth - 1)
    return found


def _is_the_folder_of(stray: Stray, worktree: Worktree) -> bool:
    if stray.path == worktree.path:
        return True
    if stray.record == worktree.record:
        return worktree.missing
    ends = os.path.basename(stray.record), os.path.basename(stray.path)
    have_both_moved = worktree.missing and stray.has_no_repository
    return have_both_moved and ends == (os.path.basename(worktree.record), os.path.basename(worktree.path))


class StraySearch:
    """One run's. Each folder is searched once, however many repositories keep worktrees in it."""

    def __init__(self, known: Iterable[str] = (), is_excluded: Callable[[str], bool] | None = None) -> None:
        """`known` are strays under the roots. With no `is_excluded`, there is no search for others."""
        self._known = set(known)
        self._is_excluded = is_excluded
        self._search = cache(_strays_in)
        self._claimed: set[str] = set()

    def _near(self, context: Context, worktrees: Sequence[Worktree]) -> set[str]:
        if self._is_excluded is None:
            return set()
        found: set[str] = set()
        beside = {os.path.dirname(worktree.path) for worktree in worktrees}
        for folder in beside:
            found.update(self._search(folder, 1))
        for home in worktree_homes(context.repo, context.settings):
            found.update(self._search(real_path(home.folder), home.depth))
        return {path for path in found if not any(map(self._is_excluded, with_parents([path])))}

    def completed(self, context: Context, worktrees: Sequence[Worktree]) -> list[Worktree]:
        """A repository's worktrees, with where the moved ones are; and then its orphans."""
        by_path = {worktree.path: worktree for worktree in worktrees}
        for stray in filter(None, map(stray_at, sorted(self._known | self._near(context, worktrees)))):
            owner = next((one for one in worktrees if not one.main and _is_the_folder_of(stray, one)), None)
            if owner and (owner.missing or stray.has_no_repository):
                by_path[owner.path] = owner._replace(found_at=stray.path)
                self._claimed.add(stray.path)
            elif not owner and stray.common == context.repo.common:
                by_path.setdefault(stray.path, stray.as_orphan())
        return list(by_path.values())

    def without_repository(self) -> list[Worktree]:
        """Under the roots. Ask once every repository has had its turn."""
        strays = filter(None, map(stray_at, sorted(self._known - self._claimed)))
        return [stray.as_orphan() for stray in strays if stray.has_no_repository]


class LostRepository(StraySearch):
    """Gives the known orphans that have no repository to whichever one asks."""

    def completed(self, context: Context, worktrees: Sequence[Worktree]) -> list[Worktree]:
        return self.without_repository()
