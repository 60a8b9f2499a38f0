"""What is using a worktree, and what lies inside it."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from git_coppice.git.repo import Repo, git_dir_of
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import inside, names_in
from git_coppice.system.folders import walk
from git_coppice.system.paths import Spellings, lies_in

if TYPE_CHECKING:
    from git_coppice.system.process_scan import Scan, User

_SCAN_LIFETIME = 2  # seconds


class ProcessTable:
    """Processes and mounts. One scan serves all the repositories of a run, for as long as it is fresh."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._scan: Scan | None = None
        self._folders = Spellings(())
        self._expiry = 0.0

    def scan(self) -> "Scan":
        from git_coppice.system.process_scan import scan_processes

        with self._guard:
            if self._scan is None or time.monotonic() > self._expiry:
                self._scan = scan_processes()
                self._folders = Spellings(self._scan.users)
                self._expiry = time.monotonic() + _SCAN_LIFETIME
            return self._scan

    def users_of(self, folder: str) -> "list[User]":
        """A process may spell a folder as it was typed."""
        users = self.scan().users
        return list(dict.fromkeys(user for spelling in self._folders.of(folder) for user in users.get(spelling, ())))

    def forget(self) -> None:
        with self._guard:
            self._scan = None


def _nested(repo: Repo, worktree: Worktree, everyone: Sequence[Worktree], mounts: list[str]) -> str:
    if not worktree.main:  # that never goes, so it may hold any
        for other in everyone:
            if other.path != worktree.path and not other.missing and inside(other.path, worktree.path):
                return f"the worktree {other.path}"
    for mount in mounts:
        if lies_in(mount, worktree.path):
            return f"the mount {mount}"
    holds_records = not worktree.main and inside(worktree.record or repo.common, worktree.path)
    return "git's own records" if holds_records else ""


def with_usage(repo: Repo, worktree: Worktree, everyone: Sequence[Worktree], processes: ProcessTable) -> Worktree:
    from git_coppice.observe.agent_locks import is_dead_agents_lock
    from git_coppice.system.process_scan import is_running

    scan = processes.scan()
    # The scan also catches passers-by, our own `git status` among them.
    users = [f"{name} (pid {pid})" for name, pid in processes.users_of(worktree.path) if is_running(pid)]
    if worktree.record and not worktree.problem:
        users += [f"git's {name}" for name in names_in(worktree.record) if name.endswith(".lock")]
    return worktree._replace(
        users=tuple(users),
        caller_inside=any(lies_in(cwd, worktree.path) for cwd in scan.callers),
        nested=_nested(repo, worktree, everyone, scan.mounts),
        lock_is_dead=is_dead_agents_lock(worktree),
    )


def inner_checkouts(top: str) -> Iterator[str]:
    for prefix, names in walk(top):
        dot_git = names.pop(".git", None)
        if prefix and dot_git:
            yield os.path.dirname(dot_git.path)


def foreign_worktree(checkouts: Iterable[str]) -> str:
    """Among those inside a worktree: some other repository's worktree, or a repository with worktrees elsewhere."""
    for folder in checkouts:
        with suppress(OSError):
            git_dir = git_dir_of(folder) or folder
            if os.path.isfile(os.path.join(git_dir, "commondir")):
                return f"the worktree {folder}"
            if names_in(os.path.join(git_dir, "worktrees")):
                return f"the repository {folder}, which has worktrees of its own"
    return ""
