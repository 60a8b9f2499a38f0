"""Where Claude Code would start a new worktree's branch."""

import os
import time
from collections.abc import Sequence

from git_coppice.config.context import Context
from git_coppice.git.refs import REMOTES, read_refs, tracking_ref
from git_coppice.git.remote import PATIENCE, fetch_branches, fetch_ref
from git_coppice.git.repo import Repo, git_dir_of
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import find_bases
from git_coppice.system.files import modified

# Both in seconds.
_FETCH_LASTS = 24 * 3600
_FETCH_PATIENCE = 5


def _remote(repo: Repo) -> str | None:
    return "origin" if "origin" in repo.remotes else repo.primary_remote


def _remote_default(repo: Repo, checkout: Worktree | None) -> str | None:
    """The remote's default branch, fetched if nobody has fetched for a day. Offline, it is as it was last seen."""
    remote, default = _remote(repo), find_bases(repo, read_refs(repo.git)).default
    if not remote or not default:
        return None
    git_dirs = (repo.common, (checkout and git_dir_of(checkout.path)) or repo.common)
    last_fetch = max(modified(os.path.join(git_dir, "FETCH_HEAD")) for git_dir in git_dirs)
    if time.time() - last_fetch > _FETCH_LASTS:
        fetch_branches(repo, remote, [default], _FETCH_PATIENCE, default=default, seeks_default=False)
    ref = tracking_ref(remote, default)
    return ref.removeprefix(REMOTES) if ref in read_refs(repo.git).tips else None


def start_for(context: Context, checkout: Worktree | None, base_ref: str | None) -> str | None:
    """The `base` to create from, for an agent in `checkout`. None leaves it to coppice's own setting."""
    if base_ref is None and context.settings.base:
        return None
    if base_ref != "head" and (fresh := _remote_default(context.repo, checkout)):
        return fresh
    if checkout is None:
        return "HEAD"
    is_unborn = checkout.branch is not None and checkout.branch not in read_refs(context.repo.git).branches
    if is_unborn:
        return None
    return checkout.branch or checkout.head  # a name says more in the tracking file


def start_of_request(repo: Repo, number: str, first: Sequence[str] = ()) -> str:
    """`first` are remotes to ask before the usual one."""
    for remote in (name for name in (*first, _remote(repo)) if name and name in repo.remotes):
        for ref in (f"refs/pull/{number}/head", f"refs/merge-requests/{number}/head"):
            if tip := fetch_ref(repo, remote, ref, PATIENCE):
                return tip
    message = f"Pull request {number} could not be fetched."
    raise CoppiceError(Code.BASE_UNKNOWN, message, "check its number, and that origin can be reached")
