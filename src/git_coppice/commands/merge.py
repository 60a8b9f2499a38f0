"""Landing a branch on its parent, and cleaning up after it, as one operation."""

import os
from collections.abc import Callable
from typing import NamedTuple

from git_coppice.answers.merge import conflict_error, merge_result, raise_if_failed
from git_coppice.answers.notes import recovery_notes
from git_coppice.answers.sync import move_refusal
from git_coppice.config.context import Context, Folder, open_context
from git_coppice.config.hooks import run_hooks
from git_coppice.git.refs import HEADS
from git_coppice.git.repo import Repo
from git_coppice.git.scratch import keep_objects, with_scratch_objects
from git_coppice.model.answers import MergeResult
from git_coppice.model.errors import Code, CoppiceError, UsageError, os_errors_as_ours
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.text import command
from git_coppice.model.units import DAY
from git_coppice.observe.bases import forms_of, no_base
from git_coppice.observe.names import branch_named
from git_coppice.observe.parents import Parent, landed_among
from git_coppice.oplog.ids import new_id
from git_coppice.oplog.repository_lock import repository_locked
from git_coppice.oplog.run import Run, carry_out
from git_coppice.planning.after_landing import MergePlan, plan_merge, push_for
from git_coppice.planning.committing import Committer
from git_coppice.planning.landing import Landing, LandingPlanner, Manner
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.moving import footing_of, overwriting_obstacles
from git_coppice.planning.replaying import Method
from git_coppice.rules.moves import checkout_obstacle, rewriting_obstacle
from git_coppice.system.lock import locked


class MergeOrder(NamedTuple):
    name: str | None = None
    manner: Manner = Manner.AS_GIT_WOULD
    into: str | None = None
    message: str | None = None
    keeps: bool = False
    pushes: bool = False


def manner_from(*, squash: bool = False, rebase: bool = False, no_ff: bool = False) -> Manner:
    options = {Manner.SQUASH: squash, Manner.REBASE: rebase, Manner.NO_FAST_FORWARD: no_ff}
    chosen = [manner for manner, is_given in options.items() if is_given]
    if len(chosen) > 1:
        raise UsageError("Give only one of --squash, --rebase and --no-ff.", "see `coppice merge --help`")
    return chosen[0] if chosen else Manner.AS_GIT_WOULD


def _parent(lineage: Lineage, branch: str, asked: str | None) -> Parent:
    parent = lineage.parents([branch]).get(branch)
    name = asked.removeprefix(HEADS) if asked else parent and parent.name
    if not name and branch not in lineage.base_names:
        raise no_base(lineage.context.settings.base)
    if not name or name == branch:
        advice = "name the branch to land, or where it is to land with --into"
        raise CoppiceError(Code.INPUT_INVALID, f"{branch} has no other branch to land on.", advice)
    name = lineage.refs.aliases.get(HEADS + name, name).removeprefix(HEADS)
    if not lineage.refs.tips.get(HEADS + name):
        advice = "name one with --into"
        for form in forms_of(lineage.repo, lineage.refs, name)[:1]:
            making = command("branch", form.name, form.label, folder=lineage.context.hint_folder, program="git")
            advice = f"make it with `{making}`, or {advice}"
        raise CoppiceError(Code.BASE_UNKNOWN, f"No local branch is called {name}.", advice)
    # The commits of a parent that was passed over, or that landed only on a remote, must land with it.
    is_usual = parent is not None and parent.name == name and lineage.form_of(name).tip == lineage.branches[name].tip
    return parent if parent and is_usual else Parent(name)


def _refusal(lineage: Lineage, branch: str, obstacle: Finding) -> CoppiceError:
    return move_refusal(branch, obstacle, next((one.path for one in lineage.checkouts(branch)), None))


def _refuse_if(lineage: Lineage, branch: str, obstacle: Finding | None) -> None:
    if obstacle:
        raise _refusal(lineage, branch, obstacle)


def _landing(lineage: Lineage, scratch: Repo, order: MergeOrder) -> Landing:
    """Raises unless it can be made."""
    if order.message is not None and order.manner is Manner.REBASE:
        raise UsageError("-m does not go with --rebase, which keeps each commit's message.")
    branch = branch_named(lineage.context, lineage.worktrees, lineage.branches, order.name)
    if not lineage.branches[branch].tip:
        raise _refusal(lineage, branch, Finding(Reason.BROKEN_BRANCH))
    parent = _parent(lineage, branch, order.into)
    if order.pushes:
        push_for(lineage, parent.name, "")
    lineage.read_status({branch, parent.name})
    present = [one for one in lineage.checkouts(branch) if not one.missing]
    _refuse_if(lineage, branch, checkout_obstacle(present))
    if changes := sum(one.changes or 0 for one in present):
        raise _refusal(lineage, branch, Finding(Reason.DIRTY, number=changes))
    _refuse_if(lineage, parent.name, checkout_obstacle(lineage.checkouts(parent.name)))
    landing = LandingPlanner(lineage, scratch, branch, parent, order.message).plan(order.manner)
    new = landing.replayed.tip
    if new is None:
        raise conflict_error(lineage, landing)
    if order.manner is Manner.REBASE and landing.replayed.drafts:
        _refuse_if(lineage, branch, rewriting_obstacle(lineage.branches[branch]))
    obstacles = overwriting_obstacles(lineage, scratch, {parent.name: (landing.old, new)})
    _refuse_if(lineage, parent.name, obstacles.get(parent.name))
    return landing


def _plan(lineage: Lineage, landing: Landing, new: str, order: MergeOrder, *, preview: bool) -> MergePlan:
    """A worktree in which nothing has been committed yet is not finished."""
    tips, into = {HEADS + landing.branch: landing.work.tip}, lineage.form_of(landing.into)._replace(tip=landing.old)
    is_finished = landing.moves or bool(landed_among(lineage.repo, lineage.refs, tips, [into]))
    return plan_merge(
        lineage, landing, new, cleans=is_finished and not order.keeps, pushes=order.pushes, preview=preview
    )


def _run_pre_merge(lineage: Lineage, landing: Landing, new: str, committer: Committer) -> None:
    """In the branch's own worktree if that has the very tree that lands, and else in a scratch checkout of it."""
    repo, commands, checkout = lineage.repo, lineage.context.settings.hooks_pre_merge, lineage.checkout(landing.branch)
    trees = repo.git.text("rev-parse", f"{new}^{{tree}}", f"{landing.work.tip}^{{tree}}").split()
    if checkout and trees[0] == trees[1]:
        run_hooks(repo, "pre_merge", commands, landing.branch, checkout.path)
        return
    from git_coppice.git.workbench import workbench

    with workbench(committer.hooks, checkout or lineage.checkout(landing.into), new, new, None) as bench:
        run_hooks(repo, "pre_merge", commands, landing.branch, bench.path)


def _committer(lineage: Lineage, landing: Landing) -> Committer:
    own, parents = lineage.checkout(landing.branch), lineage.checkout(landing.into)
    return Committer(lineage.repo, own if landing.replayed.method is Method.REBASE else parents or own, like=own)


def _made_final(lineage: Lineage, landing: Landing, final: dict[str, str]) -> str:
    """The commit that lands, once every hook has had its say."""
    replayed, committer = landing.replayed, _committer(lineage, landing)
    if replayed.method is Method.REBASE and replayed.drafts:
        committer.hooks.run("pre-rebase", landing.into, landing.branch)
    committer.commit_all(replayed.drafts, final)
    new = final.get(replayed.tip or "", replayed.tip or "")
    if landing.moves and lineage.context.settings.hooks_pre_merge:
        _run_pre_merge(lineage, landing, new, committer)
    return new


class _Shown(NamedTuple):
    tips: tuple[str, str, str]  # the parent's name, its tip and the branch's
    keys: set[str]


def _shown(landing: Landing, plan: MergePlan) -> _Shown:
    return _Shown((landing.into, landing.old, landing.work.tip), {step.key for step in plan.steps})


@os_errors_as_ours()
def _merge(context: Context, order: MergeOrder, shown: _Shown | None = None) -> MergeResult:
    repo, final = context.repo, dict[str, str]()
    # Merges queue here, for as long as hooks take. The repository's own lock is not held over those.
    with locked(os.path.join(repo.common, "coppice-merge"), DAY), repository_locked(repo) as lock:
        notes = recovery_notes(lock.recoveries)
        lock.release()
        lineage = Lineage(context._replace(repo=repo.refreshed()))
        with with_scratch_objects(lineage.repo) as scratch:
            landing = _landing(lineage, scratch, order)
            if shown and shown.tips != (landing.into, landing.old, landing.work.tip):
                raise move_refusal(landing.branch, Finding(Reason.CHANGED), None)
            if landing.replayed.drafts:
                keep_objects(scratch, repo, [landing.replayed.drafts[-1].id], [landing.old, landing.work.tip])
        new = _made_final(lineage, landing, final)
        plan = _plan(lineage, landing, new, order, preview=False)
        steps = [step for step in plan.steps if shown is None or step.key in shown.keys]
        lock.acquire()
        outcome = carry_out(lineage.repo, lock, Run(new_id(), "merge", steps, footing_of(lineage)))
        lock.release()
        if landing.moves and not outcome.results[0].obstacle:
            method = Method.FAST_FORWARD if landing.replayed.method is Method.REBASE else landing.replayed.method
            in_the_parent = Committer(lineage.repo, lineage.checkout(landing.into))
            notes += in_the_parent.tell_of(method, landing.replayed.drafts, final, landing.old, new)
    return raise_if_failed(merge_result(lineage, landing, new, plan, outcome, notes), lineage, landing, outcome)


@os_errors_as_ours()
def _preview(context: Context, order: MergeOrder) -> tuple[MergeResult, _Shown]:
    lineage = Lineage(context)
    with with_scratch_objects(context.repo) as scratch:
        landing = _landing(lineage, scratch, order)
    new = landing.replayed.tip or ""
    plan = _plan(lineage, landing, new, order, preview=True)
    return merge_result(lineage, landing, None if landing.replayed.drafts else new, plan, None), _shown(landing, plan)


def merge(context: Context, order: MergeOrder, *, dry_run: bool = False) -> MergeResult:
    """A dry run runs no hook."""
    return _preview(context, order)[0] if dry_run else _merge(context, order)


def propose_merge(folder: Folder | None, order: MergeOrder) -> tuple[MergeResult, Callable[[], MergeResult]]:
    """A preview, and a function that applies just what it showed."""
    preview, shown = _preview(open_context(folder), order)
    return preview, lambda: _merge(open_context(folder), order, shown)
