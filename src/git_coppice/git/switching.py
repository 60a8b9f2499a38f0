"""Bringing a checkout's files and index from one commit to another, so that a crash at any point can be mended.

Git's own lock on the index is held throughout, so nobody commits in between. `git read-tree` writes the files and a
draft of the index. The caller then moves the branch, which decides: `finish` if it moved, and else `take_back`.
"""

import os
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

from git_coppice.git.failures import Cause, Failure, classify
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, records
from git_coppice.git.sandbox import Diff, Entry, is_absent, is_blob, is_submodule
from git_coppice.model.worktree import Worktree
from git_coppice.system.encoding import encode
from git_coppice.system.erase import remove_if_empty
from git_coppice.system.files import read_text, scratch_folder, with_parents
from git_coppice.system.folders import is_folder, walk
from git_coppice.system.paths import folded

_LOCK_PATIENCE = 2  # seconds: an editor's `git status` takes the lock for a moment
_MERGE = ("read-tree", "-m", "--no-recurse-submodules")


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def in_the_way(top: str, diff: Diff) -> list[str]:
    """What lies where new files must go. Git overwrites such a file without a word if it is ignored."""
    added = {path: new for path, (old, new) in diff.items() if is_absent(old)}
    leaving = {folded(path) for path, (_, new) in diff.items() if is_absent(new)}
    found = []
    for path in sorted(with_parents(added) - {""}):
        place = os.path.join(top, path)
        if not os.path.lexists(place) or any(folded(above) in leaving for above in with_parents([path])):
            continue
        if not _is_real_folder(place):
            found.append(path)
        elif path in added and not is_submodule(added[path]):
            held = (prefix + name for prefix, names in walk(place) for name in names if not is_folder(names[name]))
            found += [f"{path}/{name}" for name in held if folded(f"{path}/{name}") not in leaving]
    return found


class Switch(NamedTuple):
    repo: Repo
    worktree: Worktree
    owner: str  # unique to this move, and fit for a file's name
    old: str
    new: str

    @property
    def _index(self) -> str:
        return os.path.join(self.worktree.record, "index")

    @property
    def _lock(self) -> str:
        return self._index + ".lock"

    @property
    def _draft(self) -> str:
        """While it exists, files may have been written."""
        return f"{self._index}.{self.owner}"

    def _git(self, index: str) -> Git:
        """Online, since LFS and a partial clone fetch what they lack."""
        return self.repo.git.inside(self.worktree.path).at(GIT_INDEX_FILE=index)._replace(online=True)

    @property
    def _holds_the_lock(self) -> bool:
        with suppress(OSError):
            return os.path.getsize(self._lock) == len(self.owner) and read_text(self._lock) == self.owner
        return False

    @property
    def has_begun(self) -> bool:
        return os.path.exists(self._draft) or self._holds_the_lock

    def lock(self) -> bool:
        until = time.monotonic() + _LOCK_PATIENCE
        while not self._holds_the_lock:
            try:
                descriptor = os.open(self._lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
            except FileExistsError:
                if time.monotonic() > until:
                    return False
                time.sleep(0.02)
                continue
            try:
                os.write(descriptor, self.owner.encode())
            except BaseException:
                os.unlink(self._lock)
                raise
            finally:
                os.close(descriptor)
        return True

    def release(self) -> None:
        for path in (self._draft + ".lock", self._draft):
            with suppress(FileNotFoundError):
                os.unlink(path)
        if self._holds_the_lock:
            os.unlink(self._lock)

    def _begin_draft(self) -> Git:
        with suppress(FileNotFoundError):
            os.unlink(self._draft + ".lock")  # a git of ours was killed
        shutil.copy2(self._index, self._draft)  # git trusts entries by the index's date
        return self._git(self._draft)

    def write_files(self) -> Failure | None:
        """Only those that differ. Git refuses, before it writes any, if one of them has uncommitted changes."""
        git = self._begin_draft()
        result = git.run(*_MERGE, "-u", self.old, self.new)
        if result.code and classify(result).cause is Cause.WORK_IN_THE_WAY:  # or a file only has another date
            git.run("update-index", "-q", "--refresh")
            result = git.run(*_MERGE, "-u", self.old, self.new)
        if result.code and classify(result).cause is Cause.WORK_IN_THE_WAY:
            os.unlink(self._draft)
        return classify(result) if result.code else None

    def finish(self, *, is_draft_current: bool) -> None:
        """After a crash, someone may have broken the lock and used the index."""
        if os.path.exists(self._draft) and self.lock():
            if not is_draft_current:
                git = self._begin_draft()
                if git.run(*_MERGE, "-i", self.old, self.new).code:  # they have staged work of their own there
                    git = self._begin_draft()
                git.run("update-index", "-q", "--refresh")
            os.replace(self._draft, self._index)
        self.release()

    def _differing(self, entries: dict[str, Entry]) -> set[str]:
        """Those that are not checked out as these entries, by git's own comparison, with its filters."""
        with scratch_folder() as folder:
            git = self._git(os.path.join(folder, "index")).configured(("core.splitIndex", "false"))
            listing = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
            git.raw("update-index", "-z", "--index-info", stdin=encode(listing))
            git.run("update-index", "-q", "--refresh")
            return set(records(git.text("diff-files", "--name-only", "-z"), "\0"))

    def _was_cut_short(self, path: str, entry: Entry) -> bool:
        place = os.path.join(self.worktree.path, path)
        if not is_blob(entry[0]) or os.path.islink(place) or not os.path.isfile(place):
            return False
        whole = self._git(self._index).run("cat-file", "--filters", f"--path={path}", entry[1]).out
        with open(place, "rb") as file:
            return whole.startswith(file.read(len(whole) + 1))

    def _written_by_us(self, diff: Diff) -> list[str]:
        """The new version, or the beginning of either. Anything else is someone's edit, and is left."""
        old = {path: entry for path, (entry, _) in diff.items() if is_blob(entry[0])}
        new = {path: entry for path, (_, entry) in diff.items() if is_blob(entry[0])}
        not_old, not_new = self._differing(old) | (new.keys() - old.keys()), self._differing(new)

        def is_ours(path: str) -> bool:
            return (path in new and path not in not_new) or any(self._was_cut_short(path, one) for one in diff[path])

        return list(filter(is_ours, not_old))

    def take_back(self, diff: Diff) -> None:
        if os.path.exists(self._draft) and self.lock():
            os.truncate(self._draft, 0)  # the disk may be full
            top = self.worktree.path
            for path in self._written_by_us(diff):
                os.unlink(os.path.join(top, path))
            added = [path for path, (old, _) in diff.items() if is_absent(old)]
            remove_if_empty(*(os.path.join(top, path) for path in sorted(with_parents(added) - {""}, reverse=True)))
            git = self._git(self._index)
            gone = diff.keys() & records(git.text("ls-files", "-z", "--deleted"), "\0")
            git.raw("checkout-index", "-z", "--stdin", stdin=encode("".join(f"{path}\0" for path in gone)))
        self.release()
