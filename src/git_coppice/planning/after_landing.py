"""The steps of a merge: the landing, and the cleanup that it makes safe."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from git_coppice.git.branch_logs import former_tips
from git_coppice.git.refs import HEADS, read_reflogs
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import Plan, Verdicts
from git_coppice.model.selection import WORKTREES_AND_BRANCHES, Approval, Selection, Targets
from git_coppice.model.steps import Step
from git_coppice.observe.parents import PARENT_KEY
from git_coppice.observe.usage import ProcessTable
from git_coppice.planning.judging import Job, judge
from git_coppice.planning.landing import Landing
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.removal import plan_removal
from git_coppice.planning.replaying import Method
from git_coppice.rules.repository import decide
from git_coppice.steps.move import BranchMove, move_key
from git_coppice.steps.push import BranchPush
from git_coppice.steps.ref import RefChange
from git_coppice.steps.setting import SettingChange

_LANDS = frozenset({Approval.UNMERGED})  # each step of the cleanup waits for the landing, which is its proof


class MergePlan(NamedTuple):
    steps: list[Step]
    grounds: dict[str, Finding]
    cleanup: Plan | None = None


def _reparenting(lineage: Lineage, landing: Landing) -> Iterator[SettingChange]:
    """Its children become its parent's."""
    repo, branch, into = lineage.repo, landing.branch, landing.into
    for child in lineage.branches.values():
        if child.name == into:
            continue
        if repo.setting(f"branch.{child.name}.{PARENT_KEY}") == branch:
            yield SettingChange(f"branch.{child.name}.{PARENT_KEY}", branch, into, branch)
        if child.tracks == branch:
            key = f"branch.{child.name}.merge"
            yield SettingChange(key, repo.setting(key), HEADS + into, branch)


def _with_remote_branch(job: Job, verdicts: Verdicts, landing: Landing, *, preview: bool) -> Verdicts:
    """What was pushed before a rebase has landed too."""
    from git_coppice.observe.remote_branches import observe_remote_branches
    from git_coppice.rules.remote_branches import judge_remote_branch

    (found,) = observe_remote_branches(job.repo, verdicts.facts, [landing.branch], (), (), may_fetch=not preview)
    if found.tip in former_tips(read_reflogs(job.repo, [HEADS + landing.branch])[HEADS + landing.branch]):
        found = found._replace(in_local_branch=True)
    if found.in_local_branch:  # then no commit of it, whoever wrote it, stays unmerged
        found = found._replace(other_authors=())
    return verdicts._replace(remote_branches=(judge_remote_branch(found, {landing.branch}, _LANDS),))


def _cleanup(lineage: Lineage, landing: Landing, *, pushes: bool, preview: bool) -> Plan:
    job = Job(lineage.context, ProcessTable())
    paths = frozenset(one.path for one in lineage.checkouts(landing.branch) if not one.main)
    selection = job.allowing_for_hooks(Selection(WORKTREES_AND_BRANCHES, Targets(paths, frozenset({landing.branch}))))
    verdicts = judge(job, selection, _LANDS)
    branches = dict(verdicts.facts.branches)
    if landing.branch not in branches or branches[landing.branch].tip != landing.work.tip:
        message = f"{landing.branch} has moved on since the plan, so nothing was merged."
        raise CoppiceError(Code.WORKTREE_IN_USE, message, "run the command again")
    children = [one for one in branches.values() if one.tracks == landing.branch and one.name != landing.into]
    branches |= {child.name: child._replace(tracks=landing.into) for child in children}
    verdicts = decide(verdicts.facts._replace(branches=branches), verdicts.selection, _LANDS, time.time())
    if pushes and verdicts.branches[0].goes:
        verdicts = _with_remote_branch(job, verdicts, landing, preview=preview)
    return plan_removal(job, "merge", verdicts, preview=preview)


def push_for(lineage: Lineage, into: str, tip: str) -> BranchPush:
    remote = lineage.repo.remote_of(into)
    if remote is None:
        raise CoppiceError(Code.INPUT_INVALID, f"{into} has no remote to push to.", "leave out --push")
    return BranchPush(remote, into, tip, lineage.checkout_path(into) or lineage.repo.common)


def _waiting_for(step: Step, *keys: str) -> Step:
    return step._replace(needs=(*step.needs, *keys))


def _after(cleanup: Plan, landed: list[str], pushed: list[str]) -> Iterator[Step]:
    for step in cleanup.steps:
        if isinstance(step, RefChange) and step.branch:
            yield _waiting_for(step._replace(lands=True), *landed)
        elif isinstance(step, RefChange):  # a remote-tracking ref, which has its own proof
            yield step
        elif step.describe().kind == "worktree":
            yield _waiting_for(step, *landed)
        elif step.describe().kind == "remote":
            yield _waiting_for(step, *pushed)
        else:
            yield step


def plan_merge(lineage: Lineage, landing: Landing, new: str, *, cleans: bool, pushes: bool, preview: bool) -> MergePlan:
    """`new` is the commit that lands, once the hooks have seen it."""
    branch, into, method = landing.branch, landing.into, landing.replayed.method
    push = push_for(lineage, into, new) if pushes else None
    cleanup = _cleanup(lineage, landing, pushes=pushes, preview=preview) if cleans else None
    steps: list[Step] = []
    if landing.moves:
        message = f"merge {branch} (coppice)" + (": Fast-forward" if new == landing.work.tip else "")
        steps.append(BranchMove(into, landing.old, new, message, landing=branch, pushed_by=push.key if push else None))
    landed = [step.key for step in steps]
    stays = cleanup is None or not cleanup.verdicts.branches[0].goes
    if landing.moves and method is Method.REBASE and stays and new != landing.work.tip:
        steps.append(BranchMove(branch, landing.work.tip, new, "rebase (coppice merge)", move_key(into)))
    if landing.moves or cleanup:
        steps += [_waiting_for(change, *landed) for change in _reparenting(lineage, landing)]
    if push:
        steps.append(_waiting_for(push, *landed))
    if cleanup:
        steps += _after(cleanup, landed, [push.key] if push else [])
    return MergePlan(steps, {step.key: Finding(Reason.LANDS, branch) for step in steps}, cleanup)
