"""When a local branch may go."""

from collections.abc import Collection, Iterable

from git_coppice.model.facts import Branch, Facts
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import BranchVerdict
from git_coppice.model.selection import Approvals, Selection
from git_coppice.model.worktree import Worktree
from git_coppice.rules.work import merge_finding, work_obstacle


def checkouts(worktrees: Iterable[Worktree]) -> dict[str, str]:
    """Where each branch is in use: checked out, or waited for by a rebase or bisect."""
    return {name: worktree.path for worktree in worktrees for name in worktree.branches}


def branch_obstacle(branch: Branch, checked_out: dict[str, str]) -> Finding | None:
    """What no approval covers."""
    if branch.protection:
        return Finding(Reason.PROTECTED, branch.pattern, protection=branch.protection)
    if not branch.tip:
        return Finding(Reason.BROKEN_BRANCH)
    if branch.name in checked_out:
        return Finding(Reason.CHECKED_OUT, checked_out[branch.name])
    return None


def needed_as_upstream(branches: dict[str, Branch], going: Collection[str]) -> dict[str, Finding]:
    """The branches that one which stays tracks, directly or down a stack."""
    needed: dict[str, Finding] = {}
    staying = [branch for branch in branches.values() if branch.name not in going]
    while staying:
        child = staying.pop()
        parent = branches.get(child.tracks)
        if parent and parent.name != child.name and parent.name not in needed:
            needed[parent.name] = Finding(Reason.HAS_DEPENDENTS, child.name)
            staying.append(parent)
    return needed


def _judge(
    branch: Branch, facts: Facts, selection: Selection, approvals: Approvals, checked_out: dict[str, str]
) -> BranchVerdict:
    proof = facts.branch_proof(branch)
    unproved = work_obstacle(proof, selection, approvals)
    stays = branch_obstacle(branch, checked_out) or unproved
    is_unknown = unproved is not None and unproved.reason is Reason.UNKNOWN
    if is_unknown and not branch.protection:  # the graver reason, even for one that is checked out
        stays = unproved
    return BranchVerdict(branch, proof, stays or merge_finding(proof), goes=stays is None)


_GRAVER_THAN_DEPENDENTS = (Reason.PROTECTED, Reason.BROKEN_BRANCH, Reason.UNKNOWN, Reason.CHECKED_OUT)


def judge_branches(
    names: Collection[str],
    offered: Collection[str],
    checked_out: dict[str, str],
    facts: Facts,
    selection: Selection,
    approvals: Approvals,
) -> tuple[BranchVerdict, ...]:
    """A verdict on each of `names`. Only those that the selection has `offered` can go."""
    verdicts = {}
    for name, branch in facts.branches.items():
        if name in names:
            verdict = _judge(branch, facts, selection, approvals, checked_out)
            verdicts[name] = verdict if name in offered else verdict._replace(goes=False)
    going = {name for name, verdict in verdicts.items() if verdict.goes}
    for name, finding in needed_as_upstream(facts.branches, going).items():
        if name in verdicts and verdicts[name].finding.reason not in _GRAVER_THAN_DEPENDENTS:
            verdicts[name] = verdicts[name]._replace(finding=finding, goes=False)
    return tuple(verdicts.values())
