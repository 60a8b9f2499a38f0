"""When a worktree may go, and when one that stays may lose its caches."""

from collections.abc import Iterator

from git_coppice.model.facts import Facts, Proof
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import WorktreeVerdict
from git_coppice.model.selection import Approval, Approvals, Selection, Spare, Take, Targets
from git_coppice.model.text import some
from git_coppice.model.units import DAY
from git_coppice.model.worktree import Absence, Orphan, Worktree
from git_coppice.rules.work import merge_finding, work_obstacle

# Freeing a cache does no harm to uncommitted work.
CACHE_APPROVALS: Approvals = frozenset({Approval.UNCOMMITTED})


def _missing(worktree: Worktree, selection: Selection) -> Iterator[Finding]:
    """Its disk may only be unplugged. Naming it is a person's word that it is not."""
    is_known_to_be_deleted = Take.RECORDS in selection.takes and worktree.absence is Absence.DELETED
    if worktree.missing and selection.targets is None:
        if worktree.found_at:
            yield Finding(Reason.MOVED, worktree.found_at)
        elif worktree.absence is Absence.WITH_STAGED_WORK:
            yield Finding(Reason.MISSING_WITH_STAGED)
        elif not is_known_to_be_deleted:
            yield Finding(Reason.MISSING)


def _uncommitted(worktree: Worktree, selection: Selection) -> Iterator[Finding]:
    have_landed = worktree.changes_landed_in and Take.LANDED_CHANGES in selection.takes
    if worktree.changes and not have_landed:
        yield Finding(Reason.DIRTY, some(list(worktree.changed)), number=worktree.changes)
    if worktree.unproved_files:
        yield Finding(Reason.UNPROVED_FILES, some(list(worktree.unproved_files)))


def lock_obstacle(worktree: Worktree) -> Finding | None:
    if worktree.locked is not None and not worktree.lock_is_dead:
        return Finding(Reason.LOCKED, worktree.locked)
    return None


def obstacles(worktree: Worktree, selection: Selection, approvals: Approvals) -> Iterator[Finding]:
    """What is using a worktree or lies in it, less what has been approved. The gravest first."""
    if worktree.problem:
        yield Finding(Reason.UNINSPECTABLE, worktree.problem)
    if worktree.nested:
        yield Finding(Reason.NESTED, worktree.nested)
    if (locked := lock_obstacle(worktree)) and Approval.LOCKED not in approvals:
        yield locked
    yield from _missing(worktree, selection)
    if worktree.operation and Approval.IN_PROGRESS not in approvals:
        yield Finding(Reason.IN_PROGRESS, worktree.operation)
    if worktree.users and Approval.IN_USE not in approvals and Take.OCCUPIED not in selection.takes:
        yield Finding(Reason.IN_USE, some(list(worktree.users), 3))
    if worktree.caller_inside and Spare.CALLERS in selection.spares and not worktree.main:
        yield Finding(Reason.CALLER_INSIDE)
    if Approval.UNCOMMITTED not in approvals:
        yield from _uncommitted(worktree, selection)


def _commits_obstacle(worktree: Worktree, facts: Facts, selection: Selection, approvals: Approvals) -> Finding | None:
    """A branch that stays holds the commits. A detached HEAD has nothing else to hold them."""
    branch = facts.branch_of(worktree)
    if branch and (branch.protection or Take.FOLDERS_OF_UNPROVED in selection.takes):
        return None
    return work_obstacle(facts.worktree_proof(worktree), selection, approvals)


def _youth(worktree: Worktree, selection: Selection, now: float) -> Finding | None:
    idle = worktree.idle_for(now)
    least = selection.min_idle if selection.stale_after is None else selection.stale_after
    if worktree.missing and selection.targets is None and idle < selection.stale_limit:
        return Finding(Reason.MISSING)
    if least and idle < least:
        return Finding(Reason.RECENT, number=idle)
    is_new = not worktree.own_commits and now - worktree.created < DAY
    if is_new and Spare.NEW in selection.spares:
        return Finding(Reason.NEW)
    return None


def _why_it_stays(
    worktree: Worktree, facts: Facts, selection: Selection, approvals: Approvals, now: float
) -> Finding | None:
    if worktree.main:
        return Finding(Reason.MAIN)
    if worktree.orphan is Orphan.REPOSITORY:
        return Finding(Reason.NO_REPOSITORY)
    branch = facts.branch_of(worktree)
    named = selection.targets is not None
    if branch and branch.protection and not named:
        return Finding(Reason.PROTECTED, branch.pattern, protection=branch.protection)
    if branch and not branch.tip:
        return Finding(Reason.BROKEN_BRANCH)
    unproved = _commits_obstacle(worktree, facts, selection, approvals)
    if unproved and unproved.reason is Reason.UNKNOWN and not named:
        return unproved
    finding = next(obstacles(worktree, selection, approvals), None) or unproved or _youth(worktree, selection, now)
    if finding is None and Take.WORKTREES not in selection.takes:
        return Finding(Reason.NEEDS_WORKTREES)
    return finding


def cache_obstacle(worktree: Worktree, selection: Selection, now: float) -> Finding | None:
    """Why a checkout that stays must keep its caches too."""
    idle = worktree.idle_for(now)
    least = max(selection.min_idle, selection.stale_limit) if worktree.main else selection.min_idle
    recent = Finding(Reason.RECENT, number=idle) if least and idle < least else None
    return next(obstacles(worktree, selection, CACHE_APPROVALS), recent)


def _loses_caches(worktree: Worktree, stays: Finding, selection: Selection, now: float) -> bool:
    if Take.IDLE_CACHES not in selection.takes or stays.reason in (Reason.UNKNOWN, Reason.BROKEN_BRANCH):
        return False
    return cache_obstacle(worktree, selection, now) is None


def _why_it_goes(worktree: Worktree, proof: Proof, selection: Selection, now: float) -> Finding:
    if worktree.orphan:
        return Finding(Reason.ORPHAN)
    if worktree.changes_landed_in:
        return Finding(Reason.LANDED, worktree.changes_landed_in)
    if selection.stale_after is not None:
        return Finding(Reason.STALE, number=worktree.idle_for(now))
    return merge_finding(proof)


def judge_worktree(
    worktree: Worktree, facts: Facts, selection: Selection, approvals: Approvals, now: float
) -> WorktreeVerdict:
    proof = facts.worktree_proof(worktree)
    stays = _why_it_stays(worktree, facts, selection, approvals, now)
    if stays:
        loses_caches = _loses_caches(worktree, stays, selection, now)
        return WorktreeVerdict(worktree, proof, stays, goes=False, loses_caches=loses_caches)
    return WorktreeVerdict(worktree, proof, _why_it_goes(worktree, proof, selection, now), goes=True)


def last_obstacle(worktree: Worktree, approvals: Approvals) -> Finding | None:
    """For a worktree that a plan has chosen, as it is now."""
    as_named = Selection(frozenset(), Targets(frozenset({worktree.path})))
    return next(obstacles(worktree, as_named, approvals), None)
