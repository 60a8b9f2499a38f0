"""What is in git's record of a linked worktree: the folder `worktrees/<name>` of the repository."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

from git_coppice.git.refs import head_ref, hides_worktree_refs, logged_commits, read_reflogs
from git_coppice.git.repo import Repo, follow
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import names_in, read_text
from git_coppice.system.folders import is_folder, walk
from git_coppice.system.paths import respelled

Fingerprint = set[tuple[str, int, int, int]]
_HOLD_NO_IDS = ("index", "FETCH_HEAD", "gitdir", "commondir", "COMMIT_EDITMSG", "patch")
_HOLD_SHORT_IDS = ("todo", "done", "stopped-sha")
_OWN_REFS = ("*HEAD", "AUTO_MERGE", "MERGE_AUTOSTASH", "refs/worktree/", "refs/bisect/", "refs/rewritten/")


def record_for(repo: Repo, path: str) -> str | None:
    """The record that points at a worktree's path."""
    folder = os.path.join(repo.common, "worktrees")
    dot_git = respelled(os.path.join(path, ".git"))
    for name in names_in(folder):
        if follow(os.path.join(folder, name), "gitdir") == dot_git:
            return os.path.join(folder, name)
    return None


def _files(record: str) -> dict[str, os.stat_result]:
    files = {}
    for prefix, names in walk(record):
        if not prefix:
            names.pop("modules", None)  # whole repositories, kept as they are
        for name, entry in names.items():
            # A shared index is named after its content, and git touches it on every read.
            if not is_folder(entry) and not name.startswith("sharedindex."):
                with suppress(OSError):
                    files[prefix + name] = os.lstat(entry.path)
    return files


def _checksum(path: str, info: os.stat_result) -> int:
    """Size and time miss a quick rewrite, and on exFAT or a network disk an inode does not last."""
    if stat.S_ISREG(info.st_mode):
        with suppress(OSError), open(path, "rb") as file:
            return crc32(file.read())
    return 0


def fingerprint(folders: Iterable[str]) -> Fingerprint:
    """Of a record's parts. Any commit, checkout, staging or lock in the worktree changes it. Moving them does not."""
    return {
        (name, info.st_size, info.st_mtime_ns, _checksum(os.path.join(folder, name), info))
        for folder in folders
        for name, info in _files(folder).items()
    }


def _ids_in_files(record: str) -> set[str]:
    found: set[str] = set()
    for name, info in _files(record).items():
        if not stat.S_ISREG(info.st_mode) or name in _HOLD_NO_IDS or name.startswith("reftable/"):
            continue
        text = read_text(os.path.join(record, name)) or ""
        found.update(re.findall(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b", text))
        if name.endswith(_HOLD_SHORT_IDS):
            found.update(re.findall(r"(?m)^(?:\w+ (?:-[cC] )?)?([0-9a-f]{4,})\b", text))
    return found


def held_objects(repo: Repo, worktree: Worktree) -> set[str]:
    """All that only this worktree may be keeping alive: HEAD, its reflog, its own refs, an operation, staged blobs.

    Some may be abbreviated, or not be objects at all.
    """
    git = repo.git.at(GIT_DIR=worktree.record)
    found = _ids_in_files(worktree.record)
    if hides_worktree_refs(repo):
        found.update(git.text("for-each-ref", "--include-root-refs", "--format=%(objectname)", *_OWN_REFS).split())
        head = head_ref(worktree)
        found.update(logged_commits(read_reflogs(repo, [head])[head]))
    # Even a clean index can name objects that no commit does, such as the sides of a resolved conflict.
    options = ["--single-worktree", "--objects", "--no-object-names", "--missing=allow-any", "--indexed-objects"]
    if worktree.head:
        found.add(worktree.head)
        options.append(f"^{worktree.head}^{{tree}}")
    return found.union(git.text("rev-list", *options).split())
