"""Moving a folder into the trash and back, so that a crash at any point leaves one whole copy.

The whole copy is `stored` if that exists, else `transit` if that exists, else `home`. `transit` lies beside `home`,
and is used only when the trash is on another filesystem.
"""

import errno
import os
import shutil
import stat
from collections.abc import Collection
from typing import NamedTuple

from git_coppice.disk.caches import entries, is_folder, is_repository
from git_coppice.disk.erase import erase_tree, make_writable
from git_coppice.disk.files import flush
from git_coppice.trash.items import SavedWorktree
from git_coppice.trash.journal import Journal


def _copy(source: str, target: str, dropped: Collection[str], cached: Collection[str]) -> None:
    """A durable copy with modes, links and hard links. Of the paths in `cached`, only repositories are copied."""
    first_links: dict[int, str] = {}
    folders, waiting = [], [("", False)]
    while waiting:
        prefix, in_cache = waiting.pop()
        here, there = os.path.join(source, prefix), os.path.join(target, prefix)
        names = entries(here)
        in_cache = in_cache and not is_repository(names)
        if not in_cache:
            os.makedirs(there, 0o700, exist_ok=True)
            folders.append((here, there))
        for name, entry in names.items():
            path, copy, info = prefix + name, there + name, entry.stat(follow_symlinks=False)
            if is_folder(entry):
                waiting.append((path + "/", in_cache or path in cached))
            elif in_cache or path in cached or path in dropped:
                continue
            elif info.st_nlink > 1 and first_links.setdefault(info.st_ino, copy) != copy:
                os.link(first_links[info.st_ino], copy, follow_symlinks=False)
            elif entry.is_symlink():
                os.symlink(os.readlink(entry.path), copy)
            elif stat.S_ISREG(info.st_mode):
                shutil.copyfile(entry.path, copy)
                flush(copy)
                shutil.copystat(entry.path, copy)
            else:
                os.mknod(copy, info.st_mode, info.st_rdev)
            if os.name == "posix" and os.geteuid() == 0 and os.path.lexists(copy):
                os.lchown(copy, info.st_uid, info.st_gid)
    for here, there in reversed(folders):
        flush(there)
        shutil.copystat(here, there)


def _renamed(source: str, target: str) -> bool:
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


class Shelf(NamedTuple):
    home: str
    transit: str
    stored: str

    @property
    def place(self) -> str | None:
        """Where the folder is, if it has left home."""
        return next((path for path in (self.stored, self.transit) if os.path.lexists(path)), None)

    @property
    def original(self) -> str:
        """Where the files that left home are, as against any copy of them."""
        return self.transit if os.path.lexists(self.transit) else self.stored

    def take(self) -> str:
        """One rename, after which nothing that knows the old path can write there."""
        make_writable(self.home)
        if _renamed(self.home, self.stored):
            return self.stored
        os.rename(self.home, self.transit)
        return self.transit

    def store(self, dropped: Collection[str] = (), cached: Collection[str] = ()) -> None:
        if self.place == self.transit:
            _copy(self.transit, self.stored + ".part", dropped, cached)
            os.rename(self.stored + ".part", self.stored)
            flush(os.path.dirname(self.stored))

    def clear_leftovers(self) -> None:
        erase_tree(self.stored + ".part")
        if self.place == self.stored:
            erase_tree(self.transit)

    def give_back(self) -> None:
        self.clear_leftovers()
        if self.place:
            os.makedirs(os.path.dirname(self.home), exist_ok=True)
        if self.place == self.stored and not _renamed(self.stored, self.home):
            _copy(self.stored, self.transit, (), ())
            os.rename(self.stored, self.stored + ".part")
        if self.place == self.transit:
            os.rename(self.transit, self.home)
        self.clear_leftovers()


def slot_of(journal: Journal, item: SavedWorktree) -> str:
    return os.path.join(journal.folder, "worktrees", item.slot)


def shelves(journal: Journal, item: SavedWorktree) -> tuple[Shelf, Shelf]:
    """For a worktree's files, and for git's record of it."""
    slot, transit = slot_of(journal, item), f".coppice-{journal.id}-{item.slot}"
    files = Shelf(item.name, os.path.join(os.path.dirname(item.name), transit), os.path.join(slot, "files"))
    home = os.path.join(journal.common, "worktrees", item.record)
    return files, Shelf(home, os.path.join(journal.common, transit + "-record"), os.path.join(slot, "record"))
