"""Bringing branches up to date with their parents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_coppice.answers.notes import fetch_notes, recovery_notes
from git_coppice.answers.sync import Synced, raise_if_failed, sync_result
from git_coppice.config.context import Context, Folder, open_context
from git_coppice.git.scratch import keep_objects, with_scratch_objects
from git_coppice.model.answers import SyncResult
from git_coppice.model.errors import Code, CoppiceError, UsageError, os_errors_as_ours
from git_coppice.model.findings import Finding, Reason
from git_coppice.observe.bases import no_base
from git_coppice.observe.names import branch_named
from git_coppice.observe.parents import remote_parents
from git_coppice.observe.repositories import Broken, here_or_under
from git_coppice.observe.usage import ProcessTable
from git_coppice.oplog.ids import new_id
from git_coppice.oplog.repository_lock import repository_locked
from git_coppice.oplog.run import Run, carry_out
from git_coppice.planning.committing import Committer
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.moving import footing_of
from git_coppice.planning.replaying import Method
from git_coppice.planning.syncing import SyncPlanner, Update
from git_coppice.steps.move import BranchMove, move_key
from git_coppice.system.threads import CORES, in_threads

# The first word says what happened to whoever reads a reflog, git and coppice included.
_LOGGED_AS = {
    Method.REBASE: "rebase (coppice sync)",
    Method.MERGE: "merge (coppice sync)",
    Method.FAST_FORWARD: "merge (coppice sync): Fast-forward",
}


class SyncOrder(NamedTuple):
    names: Sequence[str] = ()
    everything: bool = False
    roots: Sequence[Folder] = ()
    merges: bool = False
    fetches: bool = True

    @property
    def is_named(self) -> bool:
        return not (self.everything or self.roots)


def _branches(lineage: Lineage, order: SyncOrder) -> list[str]:
    if not lineage.bases.forms:
        raise no_base(lineage.context.settings.base)
    if order.is_named:
        names: Sequence[str | None] = order.names or [None]
        return [branch_named(lineage.context, lineage.worktrees, lineage.branches, name) for name in names]
    return [one.subject for one in lineage.worktrees if one.subject and one.subject in lineage.branches]


def _preview(context: Context, order: SyncOrder, processes: ProcessTable | None) -> Synced:
    lineage = Lineage(context)
    with with_scratch_objects(context.repo) as scratch:
        updates = SyncPlanner(lineage, scratch, merges=order.merges).plan(_branches(lineage, order), processes)
    return Synced(context.repo.path, lineage, updates)


def _is_as_shown(update: Update, shown: Synced) -> bool:
    """The preview moved this branch, from the same tip and onto the same one."""
    moved = [(one.branch, one.old, one.onto) for one in shown.updates if one.new]
    return (update.branch, update.old, update.onto) in moved


def _committed(lineage: Lineage, updates: list[Update], final: dict[str, str], shown: Synced | None) -> list[Update]:
    """A hook may refuse a branch, and then those that are stacked on it stay too."""
    done, refused = [], set()
    for update in updates:
        obstacle = None
        if update.new and update.replayed and update.onto:
            committer = Committer(lineage.repo, lineage.checkout(update.branch))
            try:
                if shown and not _is_as_shown(update, shown):
                    obstacle = Finding(Reason.CHANGED)
                elif update.onto.name in refused and update.onto.name not in lineage.base_names:
                    obstacle = Finding(Reason.STACKED, update.onto.name)
                else:
                    if update.replayed.method is Method.REBASE:
                        committer.hooks.run("pre-rebase", update.onto.label, update.branch)
                    committer.commit_all(update.replayed.drafts, final)
            except CoppiceError as error:
                obstacle = Finding(Reason.HOOK_FAILED if error.code is Code.HOOK_FAILED else Reason.FAILED, error=error)
        if obstacle:
            refused.add(update.branch)
        done.append(update._replace(obstacle=update.obstacle or obstacle))
    return done


def _steps(lineage: Lineage, updates: list[Update], final: dict[str, str]) -> list[BranchMove]:
    moving = {update.branch for update in updates if update.new}.difference(lineage.base_names)
    steps = []
    for update in updates:
        if update.new and update.replayed and update.onto:
            stacked_on = move_key(update.onto.name) if update.onto.name in moving else None
            new, message = final.get(update.new, update.new), _LOGGED_AS[update.replayed.method]
            steps.append(BranchMove(update.branch, update.old, new, message, stacked_on))
    return steps


def _apply(
    context: Context, order: SyncOrder, processes: ProcessTable | None, operation: str, shown: Synced | None
) -> Synced:
    repo, final = context.repo, dict[str, str]()
    with repository_locked(repo) as lock:
        notes = recovery_notes(lock.recoveries)
        lock.release()  # a move is made only if its branch is still where the plan saw it
        if order.fetches and repo.remotes:
            from git_coppice.git.remote import PATIENCE
            from git_coppice.observe.remote_branches import fetch_bases

            notes += fetch_notes(fetch_bases(repo, context.settings.base, PATIENCE, remote_parents(repo)))
        lineage = Lineage(context)
        with with_scratch_objects(repo) as scratch:
            updates = SyncPlanner(lineage, scratch, merges=order.merges).plan(_branches(lineage, order), processes)
            if made := [one.new for one in updates if one.new and one.replayed and one.replayed.drafts]:
                keep_objects(scratch, repo, made, {one.onto.tip for one in updates if one.onto})
        updates = _committed(lineage, updates, final, shown)
        lock.acquire()
        outcome = carry_out(repo, lock, Run(operation, "sync", _steps(lineage, updates, final), footing_of(lineage)))
        lock.release()
        moved = {result.step.key for result in outcome.results if not result.obstacle}
        for update in updates:
            if move_key(update.branch) in moved and update.replayed and update.new:
                committer, new = Committer(repo, lineage.checkout(update.branch)), final.get(update.new, update.new)
                notes += committer.tell_of(update.replayed.method, update.replayed.drafts, final, update.old, new)
    return Synced(repo.path, lineage, updates, outcome, notes)


def _places(folder: Folder | None, order: SyncOrder) -> list[Context | Broken]:
    if order.names and not order.is_named:
        raise UsageError("Names do not go with --all or --root.", "see `coppice sync --help`")
    return [open_context(folder)] if order.is_named else here_or_under(folder, order.roots)


def _in_each(places: list[Context | Broken], order: SyncOrder, work: Callable[[Context], Synced]) -> list[Synced]:
    """Among many, one that fails stops no other."""

    def visit(place: Context | Broken) -> Synced:
        if isinstance(place, Broken):
            return Synced(place.path, error=place.error)
        try:
            with os_errors_as_ours():
                return work(place)
        except CoppiceError as error:
            if len(places) == 1 and not order.roots:
                raise
            return Synced(place.repo.path, error=error)

    return in_threads(visit, places, CORES + 4)  # a fetch mostly waits


def _previews(folder: Folder | None, order: SyncOrder) -> list[Synced]:
    processes = None if order.is_named else ProcessTable()
    return _in_each(_places(folder, order), order, lambda context: _preview(context, order, processes))


@os_errors_as_ours()
def _sync(folder: Folder | None, order: SyncOrder, previews: Sequence[Synced] | None = None) -> SyncResult:
    processes = None if order.is_named else ProcessTable()
    operation = new_id()
    shown = {one.path: one for one in previews or ()}

    def apply(context: Context) -> Synced:
        its_preview = None if previews is None else shown.get(context.repo.path, Synced(context.repo.path))
        return _apply(context, order, processes, operation, its_preview)

    synced = _in_each(_places(folder, order), order, apply)
    return raise_if_failed(sync_result(synced, applied=True), synced, is_named=order.is_named)


@os_errors_as_ours()
def sync(folder: Folder | None, order: SyncOrder, *, dry_run: bool = False) -> SyncResult:
    """A dry run fetches nothing."""
    if not dry_run:
        return _sync(folder, order)
    previews = _previews(folder, order)
    return raise_if_failed(sync_result(previews, applied=False), previews, is_named=order.is_named)


@os_errors_as_ours()
def propose_sync(folder: Folder | None, order: SyncOrder) -> tuple[SyncResult, Callable[[], SyncResult]]:
    """A preview, and a function that applies just what it showed. Neither fetches."""
    order = order._replace(fetches=False)
    previews = _previews(folder, order)
    return sync_result(previews, applied=False), lambda: _sync(folder, order, previews)
