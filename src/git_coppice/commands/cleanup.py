"""Cleaning up one worktree, one branch that has none, or one that is left only on a remote."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from git_coppice.answers.cleanup import cleanup_result, raise_if_failed
from git_coppice.answers.notes import fetch_notes, recovery_notes
from git_coppice.answers.pull_requests import forge_notes
from git_coppice.answers.refusals import Subject, refusal, unproved_leftover
from git_coppice.config.context import Context, Folder, open_context
from git_coppice.git.refs import Refs
from git_coppice.model.answers import CleanupResult
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours
from git_coppice.model.findings import UNLANDED, Finding, Reason
from git_coppice.model.plan import Plan, Verdicts
from git_coppice.model.selection import FORCE, Approval, Approvals, Selection, Take, Targets
from git_coppice.model.steps import Outcome
from git_coppice.model.text import command
from git_coppice.model.worktree import Worktree
from git_coppice.observe.names import find_named, worktree_here
from git_coppice.observe.stray_names import context_for, strays_named
from git_coppice.observe.tracking_refs import leftover_called
from git_coppice.observe.usage import ProcessTable
from git_coppice.observe.worktrees import find_worktrees
from git_coppice.planning.judging import FindTargets, Job, judge
from git_coppice.planning.removal import plan_removal
from git_coppice.rules.work import work_obstacle

if TYPE_CHECKING:
    from git_coppice.oplog.repository_lock import RepositoryLock


def cleanup_selection(*, keep_branch: bool = False, keep_remote: bool = False) -> Selection:
    takes = {Take.WORKTREES, Take.SQUASHED}
    if keep_branch:
        return Selection(frozenset({*takes, Take.FOLDERS_OF_UNPROVED}))
    takes |= {Take.VACATED_BRANCHES, Take.LOOSE_BRANCHES}
    if not keep_remote:
        takes |= {Take.REMOTE_BRANCHES, Take.LEFTOVERS}
    return Selection(frozenset(takes))


class Order(NamedTuple):
    name: str
    selection: Selection
    approvals: Approvals = frozenset()
    base: Sequence[str] = ()
    protect: Sequence[str] = ()
    branch: str | None = None  # `name` must be this branch, or its worktree
    asks_forge: bool = False

    @property
    def takes_branch(self) -> bool:
        return Take.VACATED_BRANCHES in self.selection.takes

    @property
    def verb(self) -> str:
        return "cleanup" if self.takes_branch else "remove"

    @property
    def options(self) -> tuple[str, ...]:
        """As they are typed after `verb`."""
        flags = {
            "--keep-remote": self.takes_branch and Take.REMOTE_BRANCHES not in self.selection.takes,
            "--force": self.approvals >= FORCE,
            "--delete-unmerged": Approval.UNMERGED in self.approvals,
            "--unlock": Approval.LOCKED in self.approvals,
            "--remote": self.takes_branch and Approval.OTHERS_REMOTE_BRANCH in self.approvals,
            "--forge": self.takes_branch and self.asks_forge,
        }
        given = [flag for flag, is_given in flags.items() if is_given]
        return (*given, *(f"--base={base}" for base in self.base), *(f"--protect={glob}" for glob in self.protect))


def named_targets(context: Context, order: Order, refs: Refs, worktrees: list[Worktree]) -> Targets:
    name = order.name
    if name == order.branch:  # then it means a branch, and never another worktree's id
        worktrees = [worktree._replace(id="") for worktree in worktrees if worktree.subject == name]
        linked = [worktree.path for worktree in worktrees if not worktree.main]
        name = linked[0] if len(linked) == 1 else name
    try:
        found = find_named(context, worktrees, refs.branches if order.takes_branch else (), name)
    except CoppiceError as error:
        may_be_left_over = error.code is Code.WORKTREE_NOT_FOUND and Take.LEFTOVERS in order.selection.takes
        if may_be_left_over and (leftover := leftover_called(context.repo, refs, name)):
            return Targets(leftovers=frozenset([leftover]))
        raise
    if isinstance(found, str):
        return Targets(branches=frozenset([found]))
    if order.branch is not None and found.subject != order.branch:
        message = f"{found.path} holds {found.subject or 'a detached HEAD'}, not {order.branch}."
        raise CoppiceError(Code.INPUT_INVALID, message, "correct the path, or leave it out")
    if found.main:
        advice = f"name a linked worktree; `{command('list', folder=context.hint_folder)}` shows them"
        raise CoppiceError(Code.WORKTREE_MAIN, f"{found.path} is the main checkout, which is never removed.", advice)
    return Targets(paths=frozenset([found.path]))


def _judge(job: Job, order: Order) -> Verdicts:
    selection = job.allowing_for_hooks(order.selection)
    verdicts = judge(job, selection, order.approvals, partial(named_targets, job.context, order))
    if not (verdicts.worktrees or verdicts.branches or verdicts.facts.tracking_refs):
        message = f"No worktree or local branch is called '{order.name}', and the remote branch is protected."
        raise CoppiceError(Code.WORKTREE_NOT_FOUND, message, "leave it")
    return verdicts


def _judge_unless_no_base(job: Job, order: Order) -> Verdicts | None:
    """The remote may know a default branch that this clone does not."""
    try:
        return _judge(job, order)
    except CoppiceError as error:
        lacks_a_default_branch = error.code is Code.BASE_UNKNOWN and not job.branch_settings.base
        if lacks_a_default_branch and Take.REMOTE_BRANCHES in order.selection.takes:
            return None
        raise


def _objection(verdicts: Verdicts) -> Finding | None:
    """Why nothing may be done. A branch that stays for being protected or tracked is no error."""
    if verdicts.worktrees:
        return None if verdicts.worktrees[0].goes else verdicts.worktrees[0].finding
    if not verdicts.branches:
        return None  # of a leftover, only its remote can tell
    verdict = verdicts.branches[0]
    if verdict.goes or verdict.finding.reason is Reason.PROTECTED:
        return None
    if verdict.finding.reason is Reason.BROKEN_BRANCH:
        return verdict.finding
    return work_obstacle(verdict.proof, verdicts.selection, verdicts.approvals)


def may_gain_from_a_fetch(verdicts: Verdicts) -> bool:
    objection, selection, facts = _objection(verdicts), verdicts.selection, verdicts.facts
    if facts.tracking_refs:
        return not facts.proof(facts.tracking_refs[0].tip).proved
    if objection is None or objection.proof is None or selection.disbelieved:
        return False
    is_unproved = not objection.proof.proved
    return is_unproved and Take.FOLDERS_OF_UNPROVED not in selection.takes


def _subject(job: Job, order: Order, verdicts: Verdicts) -> Subject:
    worktree = verdicts.worktrees[0].worktree if verdicts.worktrees else None
    return Subject(order.name, worktree, job.context.hint_folder, order.verb, options=order.options)


def refusal_of(job: Job, order: Order, verdicts: Verdicts) -> CoppiceError | None:
    objection, subject = _objection(verdicts), _subject(job, order, verdicts)
    if objection and objection.reason in UNLANDED:
        from git_coppice.planning.forecast import if_unmerged_were_approved

        subject = subject._replace(if_approved=if_unmerged_were_approved(job, verdicts))
    return refusal(objection, subject) if objection else None


def _raise_any_objection(job: Job, order: Order, verdicts: Verdicts, notes: Sequence[str] = ()) -> None:
    if error := refusal_of(job, order, verdicts):
        error.add_advice("".join(f" (note: {note})" for note in (*notes, *forge_notes(job.forge))))
        raise error


def _answer(job: Job, plan: Plan, outcome: Outcome | None, notes: Sequence[str] = ()) -> CleanupResult:
    context = job.context
    if not plan.steps and (error := unproved_leftover(plan.verdicts)):
        raise error
    notes = [*notes, *context.loaded.withheld.values()]
    return cleanup_result(plan, outcome, notes, tracking=context.settings.tracking_enabled)


def job_for(context: Context, order: Order, names: Sequence[str], find_targets: FindTargets) -> Job:
    """With the orphans that `names` may mean, and what the forge says if the order asks it."""
    job = Job(context, ProcessTable(), tuple(order.base), tuple(order.protect), strays=strays_named(context, *names))
    if not order.asks_forge:
        return job
    from git_coppice.planning.consulting import consult_forge

    return consult_forge(job, find_targets)


def _job(context: Context, order: Order) -> Job:
    return job_for(context, order, [order.name], partial(named_targets, context, order))


def _preview(job: Job, order: Order) -> Plan:
    verdicts = _judge(job, order)
    notes = []
    if may_gain_from_a_fetch(verdicts) and job.repo.remotes:
        notes.append("a preview fetches nothing; a real cleanup fetches, and goes on if the base then holds the work")
    _raise_any_objection(job, order, verdicts, notes)
    return plan_removal(job, order.verb, verdicts, preview=True)


def second_look(
    job: Job, lock: "RepositoryLock", look: Callable[[Job], Verdicts], may_gain: Callable[[Verdicts], bool]
) -> tuple[Verdicts, dict[str, str]]:
    """After a fetch. Also returns the cause for each remote that failed."""
    from git_coppice.git.remote import PATIENCE
    from git_coppice.planning.fetching import Fetcher

    fetcher = Fetcher(job, PATIENCE)
    with lock.released():
        fetcher.fetch_bases()
    job.processes.forget()
    return fetcher.judge_with_heads(look, lock.released, may_gain), fetcher.failures


def _apply(job: Job, order: Order, approved: Plan | None = None) -> CleanupResult:
    from git_coppice.oplog.ids import new_id
    from git_coppice.oplog.repository_lock import repository_locked
    from git_coppice.planning.applying import apply_removal

    with repository_locked(job.repo) as lock:
        notes = recovery_notes(lock.recoveries)
        verdicts = _judge_unless_no_base(job, order)
        if verdicts is None or may_gain_from_a_fetch(verdicts):
            verdicts, failures = second_look(job, lock, partial(_judge, order=order), may_gain_from_a_fetch)
            notes += fetch_notes(failures)
        _raise_any_objection(job, order, verdicts, notes)
        plan, outcome = apply_removal(job, order.verb, verdicts, lock, new_id(), approved)
    return raise_if_failed(_answer(job, plan, outcome, notes), outcome, _subject(job, order, verdicts), job.repo.path)


@os_errors_as_ours()
def name_here(folder: Folder | None) -> str:
    """The path of the worktree that the caller stands in."""
    context = open_context(folder)
    return worktree_here(context, find_worktrees(context.repo, context.settings.worktree_base)).path


@os_errors_as_ours()
def cleanup(context: Context, order: Order, *, dry_run: bool = False) -> CleanupResult:
    job = _job(context, order)
    return _answer(job, _preview(job, order), None) if dry_run else _apply(job, order)


@os_errors_as_ours()
def propose_cleanup(folder: Folder | None, order: Order) -> tuple[CleanupResult, Callable[[], CleanupResult]]:
    """A preview, and a function that applies just what it showed."""
    job = _job(context_for(folder, order.name), order)
    plan = _preview(job, order)

    @os_errors_as_ours()
    def apply() -> CleanupResult:
        return _apply(_job(context_for(folder, order.name), order), order, plan)

    return _answer(job, plan, None), apply
