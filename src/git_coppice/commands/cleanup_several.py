"""Cleaning up several names of one repository as one operation. One that is refused stops no other."""

from collections.abc import Sequence

from git_coppice.answers.refusals import unproved_leftover
from git_coppice.answers.sweep import raise_if_partial, sweep_result
from git_coppice.commands.cleanup import Order, job_for, may_gain_from_a_fetch, named_targets, refusal_of, second_look
from git_coppice.config.context import Context
from git_coppice.git.refs import Refs
from git_coppice.model.answers import SweepResult
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours
from git_coppice.model.plan import Plan, Verdicts
from git_coppice.model.selection import Targets
from git_coppice.model.text import count, some
from git_coppice.model.worktree import Worktree
from git_coppice.oplog.ids import new_id
from git_coppice.oplog.repository_lock import repository_locked
from git_coppice.planning.applying import apply_removal
from git_coppice.planning.judging import Job, judge
from git_coppice.planning.removal import plan_removal
from git_coppice.planning.sweeping import Swept


def _part_for(targets: Targets, verdicts: Verdicts) -> Verdicts:
    worktrees = tuple(one for one in verdicts.worktrees if one.worktree.path in targets.paths)
    names = {*targets.branches, *(one.worktree.subject for one in worktrees)}
    leftovers = tuple(ref for ref in verdicts.facts.tracking_refs if ref.label in targets.leftovers)
    remote_names = names | {ref.name for ref in leftovers}
    return verdicts._replace(
        facts=verdicts.facts._replace(tracking_refs=leftovers),
        selection=verdicts.selection._replace(targets=targets),
        worktrees=worktrees,
        branches=tuple(one for one in verdicts.branches if one.branch.name in names),
        remote_branches=tuple(one for one in verdicts.remote_branches if one.branch.name in remote_names),
    )


class _Names:
    """What each name meant at the last look. A name that means nothing is an error before anything is done."""

    def __init__(self, context: Context, order: Order, names: Sequence[str]) -> None:
        self._context, self._order, self._names = context, order, names
        self._meanings: dict[Targets, Order] = {}

    def targets(self, refs: Refs, worktrees: list[Worktree]) -> Targets:
        orders = [self._order._replace(name=name) for name in self._names]
        self._meanings = {named_targets(self._context, order, refs, worktrees): order for order in orders}
        return Targets(
            paths=frozenset(path for one in self._meanings for path in one.paths),
            branches=frozenset(branch for one in self._meanings for branch in one.branches),
            leftovers=frozenset(label for one in self._meanings for label in one.leftovers),
        )

    def judge(self, job: Job) -> Verdicts:
        return judge(job, job.allowing_for_hooks(self._order.selection), self._order.approvals, self.targets)

    def may_gain(self, verdicts: Verdicts) -> bool:
        return any(may_gain_from_a_fetch(_part_for(targets, verdicts)) for targets in self._meanings)

    def refusals(self, job: Job, plan: Plan) -> dict[str, CoppiceError]:
        found = {}
        for targets, order in self._meanings.items():
            part = _part_for(targets, plan.verdicts)
            if error := refusal_of(job, order, part) or unproved_leftover(part):
                found[order.name] = error
        return found


def _apply(job: Job, verb: str, named: _Names) -> tuple[Plan, Swept]:
    with repository_locked(job.repo) as lock:
        verdicts, failures = named.judge(job), dict[str, str]()
        if named.may_gain(verdicts):
            verdicts, failures = second_look(job, lock, named.judge, named.may_gain)
        plan, outcome = apply_removal(job, verb, verdicts, lock, new_id())
    unfetched = tuple(failures.items())
    return plan, Swept(job.repo.path, job, plan, outcome, recoveries=lock.recoveries, fetch_failures=unfetched)


def _as_one(refusals: dict[str, CoppiceError], result: SweepResult) -> CoppiceError:
    """With the advice of the first."""
    first = next(iter(refusals.values()))
    message = f"{count(len(refusals), 'name')} refused: {some(list(refusals))}. The first: {first.message}"
    error = CoppiceError(Code.SWEEP_PARTIAL, message, first.suggested_action, data=result)
    error.for_people = first.for_people
    return error


@os_errors_as_ours()
def cleanup_several(context: Context, order: Order, names: Sequence[str], *, dry_run: bool) -> SweepResult:
    """`order` holds the options, which go for every name."""
    named = _Names(context, order, names)
    job = job_for(context, order, names, named.targets)
    if dry_run:
        plan = plan_removal(job, order.verb, named.judge(job), preview=True)
        swept = Swept(job.repo.path, job, plan)
    else:
        plan, swept = _apply(job, order.verb, named)
    result = raise_if_partial(sweep_result("cleanup", [swept], applied=not dry_run))
    if refusals := named.refusals(job, plan):
        raise _as_one(refusals, result)
    if refused := result["summary"]["refused"]:
        message = f"{count(refused, 'item')} could not be removed after all."
        raise CoppiceError(Code.SWEEP_PARTIAL, message, "the rest was done; see each one for its cause", data=result)
    return result
