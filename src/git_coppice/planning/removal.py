"""From verdicts to the steps that remove what goes."""

import os
from collections.abc import Iterator

from git_coppice.git.refs import HEADS, tracking_ref
from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import TrackingRef
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import Plan, Verdicts
from git_coppice.model.selection import Take
from git_coppice.model.steps import Step
from git_coppice.model.worktree import Worktree
from git_coppice.planning.judging import Job
from git_coppice.steps.ref import RefChange, ref_key, witness_of

# A preview of a sweep mostly has only branches, so the other kinds of step are imported where they are needed.
Planned = Iterator[tuple[Step, Finding]]


def _leaving(verdicts: Verdicts) -> dict[str, Worktree]:
    """The worktrees that go, by the key of their step."""
    leaving = [verdict.worktree for verdict in verdicts.worktrees if verdict.goes and not verdict.worktree.orphan]
    if not leaving:
        return {}
    from git_coppice.steps.worktree import worktree_key

    return {worktree_key(worktree.record): worktree for worktree in leaving}


def _branch_steps(verdicts: Verdicts) -> Planned:
    vacated_by: dict[str, tuple[str, ...]] = {}
    for key, worktree in _leaving(verdicts).items():
        for name in worktree.branches:
            vacated_by[name] = (*vacated_by.get(name, ()), key)
    for branch, proof, finding, goes in verdicts.branches:
        if goes:
            needs, state = vacated_by.get(branch.name, ()), proof.state if proof.proved else None
            yield RefChange(HEADS + branch.name, branch.tip, None, needs, state, witness_of(proof, branch.tip)), finding


def _remote_steps(verdicts: Verdicts) -> Planned:
    for branch, finding, goes in verdicts.remote_branches:
        from git_coppice.steps.remote_ref import RemoteDeletion

        if not goes or not branch.remote:
            continue
        if branch.tip:
            needs = tuple(ref_key(HEADS + name) for name in branch.followers)
            yield RemoteDeletion(branch.remote, branch.name, branch.tip, needs), finding
        elif branch.stale_proof:
            ref, witness = tracking_ref(branch.remote, branch.name), witness_of(branch.stale_proof, branch.stale_tip)
            yield RefChange(ref, branch.stale_tip, None, witness=witness), finding


def _row_steps(verdicts: Verdicts, file: str) -> Planned:
    from git_coppice.steps.tracking_row import RowChange
    from git_coppice.tracking.file import find_rows, read_table
    from git_coppice.tracking.table import PRESERVED

    deleted = {
        verdict.branch.name: ref_key(HEADS + verdict.branch.name) for verdict in verdicts.branches if verdict.goes
    }
    changes = {name: RowChange(file, name, name, None, None, (key,)) for name, key in deleted.items()}
    for key, worktree in _leaving(verdicts).items():
        branch, name = verdicts.facts.branch_of(worktree), worktree.subject or worktree.path
        note = None
        if branch and branch.name not in deleted:
            note = f"{PRESERVED} (protected)" if branch.protection else PRESERVED
        changes[name] = RowChange(file, name, worktree.subject, worktree.path, note, (key,), deleted.get(name))
    table = read_table(file)
    for change in changes.values():
        if find_rows(table, change.branch, change.path):
            yield change, Finding(Reason.FOLLOWS)


def _with_remote_branches(job: Job, verdicts: Verdicts, *, may_fetch: bool) -> Verdicts:
    from git_coppice.observe.remote_branches import observe_remote_branches
    from git_coppice.rules.remote_branches import judge_remote_branch

    going = [verdict.branch.name for verdict in verdicts.branches if verdict.goes]
    leftovers, if_gone = _leftovers(verdicts)
    found = observe_remote_branches(job.repo, verdicts.facts, going, leftovers, if_gone, may_fetch=may_fetch)
    judged = (
        judge_remote_branch(branch, frozenset(going), verdicts.approvals, verdicts.facts.forge) for branch in found
    )
    return verdicts._replace(remote_branches=tuple(judged))


def _leftovers(verdicts: Verdicts) -> tuple[list[TrackingRef], list[TrackingRef]]:
    """Those that may go from the remote; and those of which only the remote-tracking ref may."""
    facts, selection = verdicts.facts, verdicts.selection
    if Take.LEFTOVERS not in selection.takes:
        return [], []
    if selection.targets:
        return list(facts.tracking_refs), []
    ours = [ref for ref in facts.tracking_refs if ref.was_pushed]
    return ours, [ref for ref in facts.tracking_refs if not ref.was_pushed and facts.proof(ref.tip).proved]


def asks_a_remote(verdicts: Verdicts) -> bool:
    has_namesakes = Take.REMOTE_BRANCHES in verdicts.selection.takes and any(one.goes for one in verdicts.branches)
    return has_namesakes or any(_leftovers(verdicts))


def plan_removal(job: Job, command: str, verdicts: Verdicts, *, preview: bool) -> Plan:
    """A preview measures what it would free, and fetches nothing."""
    settings = job.context.settings
    if asks_a_remote(verdicts):
        verdicts = _with_remote_branches(job, verdicts, may_fetch=not preview)
    planned: list[tuple[Step, Finding]] = []
    if any(verdict.goes or verdict.loses_caches for verdict in verdicts.worktrees):
        from git_coppice.planning.folders import folder_steps

        planned += folder_steps(job, verdicts, measure=preview)
    planned += [*_branch_steps(verdicts), *_remote_steps(verdicts)]
    tracking_error = None
    if planned and settings.tracking_enabled and os.path.exists(settings.tracking_path):
        try:
            planned += _row_steps(verdicts, settings.tracking_path)
        except CoppiceError as error:
            tracking_error = error
    steps = tuple(step for step, _ in planned)
    return Plan(command, verdicts, steps, {step.key: ground for step, ground in planned}, tracking_error)
