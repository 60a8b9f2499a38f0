"""Adding a worktree on a person's behalf: their filters and git hooks work as they do for `git worktree add`."""

import os
import re
import stat
import time
from collections.abc import Sequence
from contextlib import suppress

from git_coppice.git import crypt
from git_coppice.git.failures import git_failed
from git_coppice.git.repo import Repo, git_dir_of, open_repo
from git_coppice.git.run import Git
from git_coppice.git.worktrees import read_index
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.encoding import decode
from git_coppice.system.files import inside, modified, read_text, write_atomic

_STDERR = 2
_REHASH_SECONDS = 25e-6  # for one small file


def _personal(repo: Repo) -> Git:
    return repo.git._replace(personal=True, online=True, config=())


def is_readable(path: str) -> bool:
    """Has git written enough of a new worktree's record for other commands not to stumble over it?"""
    record = git_dir_of(path)
    return bool(record and read_text(os.path.join(record, "commondir")))


def is_on_its_branch(path: str) -> bool:
    return is_readable(path) and (read_text(os.path.join(git_dir_of(path) or "", "HEAD")) or "").startswith("ref: ")


def is_locked_for(record: str, reason: str) -> bool:
    return (read_text(os.path.join(record, "locked")) or "").strip() == reason


def unlock(record: str, reason: str) -> None:
    if is_locked_for(record, reason):
        os.unlink(os.path.join(record, "locked"))


def add_worktree(repo: Repo, run_in: str, path: str, branch: str, lock_reason: str, *, is_unborn: bool) -> None:
    git = _personal(repo) if run_in == repo.common else _personal(repo).started_in(run_in)
    if "checkout.workers" not in repo.config:
        git = git.configured(("checkout.workers", "0"))
    keys_in = crypt.unlocked_git_dir(repo, run_in)
    if keys_in:
        git = crypt.with_keys(git, repo, keys_in)
    options = ("--quiet", "--lock", f"--reason={lock_reason}")
    operands = ("--orphan", "-b", branch, "--", path) if is_unborn else ("--", path, branch)
    result = git.run_with_hooks("worktree", "add", *options, *operands)
    if keys_in and is_readable(path):
        crypt.share_keys(keys_in, git_dir_of(path) or "")
    if not result.code:
        with suppress(OSError):
            os.write(_STDERR, os.fsencode(result.err))  # what the hook had to say
        return
    if is_readable(path):  # git takes back a worktree for any failure but the hook's
        message = f"git's post-checkout hook failed: {result.err.strip() or f'exit status {result.code}'}"
        raise CoppiceError(Code.HOOK_FAILED, message, "fix what the hook reports, then try again")
    raise git_failed("worktree add", result)


def has_staged_changes(repo: Repo, path: str) -> bool:
    """Or cannot tell."""
    return repo.git.inside(path).run("diff-index", "--cached", "--quiet", "HEAD", "--").code != 0


def has_edits(repo: Repo, path: str) -> bool:
    """To tracked files. Or cannot tell."""
    result = repo.git.inside(path).run("status", "--porcelain", "--untracked-files=no")
    return bool(result.code or result.out)


def make_index_newest(repo: Repo, path: str) -> None:
    """On every status, git rereads each file that is as new as the index. So wait, or date the files back."""
    index = os.path.join(git_dir_of(path) or "", "index")
    second = int(modified(index))
    racy = []
    for name in read_index(repo.git, path):
        with suppress(OSError):
            info = os.lstat(f"{path}/{name}")
            if info.st_mtime >= second and stat.S_ISREG(info.st_mode):
                racy.append(f"{path}/{name}")
    if not racy:
        return
    wait = second + 1.02 - time.time()
    if wait < len(racy) * _REHASH_SECONDS:
        time.sleep(max(wait, 0))
        os.utime(index)
        return
    for file in racy:
        os.utime(file, (second - 1, second - 1))
    repo.git.inside(path).run("update-index", "-q", "--refresh")


def superproject(repo: Repo) -> Repo | None:
    if f"{os.sep}modules{os.sep}" not in repo.common:
        return None
    top = decode(repo.git.inside(repo.path).run("rev-parse", "--show-superproject-working-tree").out[:-1])
    return open_repo(top) if top else None


def exclude_from_status(repo: Repo, paths: Sequence[str]) -> None:
    """Keep those of these paths that lie in the main checkout out of its status."""
    file = os.path.join(repo.common, "info", "exclude")
    old = text = read_text(file) or ""
    for path in paths:
        if repo.bare or not inside(os.path.dirname(path), repo.path) or inside(path, repo.common):
            continue
        pattern = "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", os.path.relpath(path, repo.path).replace(os.sep, "/"))
        is_covered = any(f"{pattern}/".startswith(f"{line}/") for line in text.split("\n") if line)
        if not is_covered and "\n" not in pattern:
            if text and not text.endswith("\n"):
                text += "\n"
            text += pattern + "\n"
    if text != old:
        write_atomic(os.path.realpath(file), text, durable=False)
