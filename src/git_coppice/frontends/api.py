"""The Python API. Each function returns what the command's `--json` gives as `data`, and prints nothing.

`repo` is any folder of the repository, like -C. `cancel` stops the call from another thread, and `progress` hears of
each event, from any thread. Every refusal and failure is a CoppiceError.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from git_coppice.commands import cleanup as _cleanup
from git_coppice.commands import create as _create
from git_coppice.commands import each as _each
from git_coppice.commands import keep as _keep
from git_coppice.commands import listing as _listing
from git_coppice.commands import merge as _merge
from git_coppice.commands import reclaim as _reclaim
from git_coppice.commands import status as _status
from git_coppice.commands import sweep as _sweep
from git_coppice.commands import sync as _sync
from git_coppice.commands import undo as _undo
from git_coppice.config.context import Folder, open_context
from git_coppice.model.answers import (
    CleanupResult,
    CreateResult,
    EachResult,
    KeepResult,
    Listed,
    MergeResult,
    ReclaimResult,
    StatusResult,
    SweepResult,
    SyncResult,
    UndoResult,
)
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.events import Event
from git_coppice.model.selection import approvals_from
from git_coppice.observe.stray_names import context_for
from git_coppice.planning.sweeping import Options
from git_coppice.system.control import Cancelled, CancelToken, cancellable, listening

__all__ = [
    "CancelToken",
    "CoppiceError",
    "cleanup",
    "create",
    "each",
    "keep",
    "list_worktrees",
    "merge",
    "reclaim",
    "status",
    "sweep",
    "sync",
    "undo",
]
Item = TypeVar("Item", bound=Folder)
Progress = Callable[[Event], None]


def _many(value: Item | Sequence[Item]) -> tuple[Item, ...]:
    """A lone string is one item, not its letters."""
    return (value,) if isinstance(value, str | os.PathLike) else tuple(value)


@contextmanager
def controlled(cancel: CancelToken | None, progress: Progress | None = None) -> Iterator[None]:
    try:
        with cancellable(cancel or CancelToken()), listening(progress):
            yield
    except Cancelled:
        advice = "`coppice log` shows anything that was removed"
        raise CoppiceError(Code.RUN_CANCELLED, "The run was cancelled.", advice) from None


def list_worktrees(
    roots: Folder | Sequence[Folder] = (),
    *,
    repo: Folder | None = None,
    long: bool = False,
    size: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> list[Listed]:
    """Every linked worktree of the repository, or of all those under `roots`, newest first."""
    with controlled(cancel, progress):
        return _listing.list_worktrees(repo, _many(roots), long=long, size=size).rows


def status(
    roots: Folder | Sequence[Folder] = (),
    *,
    repo: Folder | None = None,
    forge: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> StatusResult:
    """Every checkout with its conflicts and collisions, those that need a person first."""
    with controlled(cancel, progress):
        return _status.status(repo, _many(roots), asks_forge=forge)


def create(
    name: str,
    *,
    repo: Folder | None = None,
    base: str | None = None,
    purpose: str = "",
    owner: str = "",
    fetch: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> CreateResult:
    """Make a worktree, on a new branch unless one has this name."""
    with controlled(cancel, progress):
        return _create.create(open_context(repo), name, base=base, purpose=purpose, owner=owner, fetches=fetch)


def sync(
    names: Folder | Sequence[Folder] = (),
    *,
    repo: Folder | None = None,
    all: bool = False,
    roots: Folder | Sequence[Folder] = (),
    merge: bool = False,
    fetch: bool = True,
    dry_run: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> SyncResult:
    """Bring branches up to date with their parents; by default, the one that is checked out at `repo`. Acts at once."""
    order = _sync.SyncOrder([os.fspath(name) for name in _many(names)], all, _many(roots), merges=merge, fetches=fetch)
    with controlled(cancel, progress):
        return _sync.sync(repo, order, dry_run=dry_run)


def merge(
    name: Folder | None = None,
    *,
    repo: Folder | None = None,
    squash: bool = False,
    rebase: bool = False,
    no_ff: bool = False,
    into: str | None = None,
    message: str | None = None,
    keep: bool = False,
    push: bool = False,
    dry_run: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> MergeResult:
    """Land a branch on its parent, and clean up. Acts at once."""
    manner = _merge.manner_from(squash=squash, rebase=rebase, no_ff=no_ff)
    order = _merge.MergeOrder(None if name is None else os.fspath(name), manner, into, message, keeps=keep, pushes=push)
    with controlled(cancel, progress):
        return _merge.merge(open_context(repo), order, dry_run=dry_run)


def cleanup(
    name: Folder,
    *,
    repo: Folder | None = None,
    dry_run: bool = False,
    keep_branch: bool = False,
    keep_remote: bool = False,
    force: bool = False,
    delete_unmerged: bool = False,
    unlock: bool = False,
    delete_remote: bool = False,
    forge: bool = False,
    base: str | Sequence[str] = (),
    protect: str | Sequence[str] = (),
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> CleanupResult:
    """Remove one finished worktree and delete its branch, here and on its remote. Acts at once."""
    order = _cleanup.Order(
        os.fspath(name),
        _cleanup.cleanup_selection(keep_branch=keep_branch, keep_remote=keep_remote),
        approvals_from(force=force, delete_unmerged=delete_unmerged, unlock=unlock, delete_remote=delete_remote),
        base=_many(base),
        protect=_many(protect),
        asks_forge=forge,
    )
    with controlled(cancel, progress):
        return _cleanup.cleanup(context_for(repo, order.name), order, dry_run=dry_run)


def sweep(
    roots: Folder | Sequence[Folder] = (),
    *,
    repo: Folder | None = None,
    apply: bool = False,
    squashed: bool | None = None,
    worktrees: bool | None = None,
    min_idle: str | None = None,
    slim: bool | None = None,
    fetch: bool | None = None,
    forge: bool | None = None,
    base: str | Sequence[str] = (),
    protect: str | Sequence[str] = (),
    report: Folder | None = None,
    notes: Folder | None = None,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """A preview unless `apply`. None leaves an option to the settings. On `sweep.partial`, see the error's `data`."""
    options = Options(
        _many(roots),
        squashed=squashed,
        worktrees=worktrees,
        min_idle=None if min_idle is None else str(min_idle),
        slim=slim,
        fetch=fetch,
        forge=forge,
        base=_many(base) or None,
        protect=_many(protect),
        report=None if report is None else os.fspath(report),
        notes=None if notes is None else os.fspath(notes),
    )
    with controlled(cancel, progress):
        return _sweep.sweep(repo, options, apply=apply)


def reclaim(
    roots: Folder | Sequence[Folder] = (),
    *,
    repo: Folder | None = None,
    apply: bool = False,
    need: str | int | None = None,
    min_idle: str | None = None,
    fetch: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> ReclaimResult:
    """Where the disk is, and what can be had back. A preview unless `apply`. `need` is bytes, or like "20G"."""
    wanted, idle = (None if value is None else str(value) for value in (need, min_idle))
    with controlled(cancel, progress):
        return _reclaim.reclaim(repo, _many(roots), wanted, idle, fetch=fetch, apply=apply)


def keep(
    name: Folder,
    *,
    repo: Folder | None = None,
    off: bool = False,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> KeepResult:
    """Protect a branch and its worktree."""
    with controlled(cancel, progress):
        return _keep.keep(repo, os.fspath(name), off=off)


def each(
    command: str | Sequence[str],
    *,
    repo: Folder | None = None,
    roots: Folder | Sequence[Folder] = (),
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> EachResult:
    """Run a command in every checkout; a string goes through the shell. If any fails, see the error's `data`."""
    with controlled(cancel, progress):
        return _each.each(repo, _many(command), _many(roots))


def undo(
    operation: str | None = None,
    *,
    repo: Folder | None = None,
    only: str | None = None,
    cancel: CancelToken | None = None,
    progress: Progress | None = None,
) -> UndoResult:
    """Take back a sync, a merge or a removal; by default, the newest."""
    with controlled(cancel, progress):
        return _undo.undo(repo, operation, only)
