"""A whole repository: first its worktrees, then the branches, some of which those set free."""

from collections.abc import Sequence

from git_coppice.model.facts import Facts
from git_coppice.model.plan import Verdicts
from git_coppice.model.selection import Approvals, Selection, Take
from git_coppice.model.worktree import Worktree
from git_coppice.rules.branches import checkouts, judge_branches
from git_coppice.rules.work import without_disbelieved
from git_coppice.rules.worktrees import judge_worktree


def selected_worktrees(worktrees: Sequence[Worktree], selection: Selection) -> list[Worktree]:
    """The main checkout is among them only for its caches."""
    targets = selection.targets
    eligible = [worktree for worktree in worktrees if not worktree.main or Take.MAIN_CACHES in selection.takes]
    return [worktree for worktree in eligible if targets is None or worktree.path in targets.paths]


def _subjects(worktrees: Sequence[Worktree]) -> set[str]:
    return set(filter(None, (worktree.subject for worktree in worktrees)))


def decide(facts: Facts, selection: Selection, approvals: Approvals, now: float) -> Verdicts:
    facts = without_disbelieved(facts, selection)
    targets = selection.targets
    selected = selected_worktrees(facts.worktrees, selection)
    worktrees = tuple(judge_worktree(worktree, facts, selection, approvals, now) for worktree in selected)

    leaving = [verdict.worktree for verdict in worktrees if verdict.goes]
    leaving_paths = {worktree.path for worktree in leaving}
    checked_out = checkouts(worktree for worktree in facts.worktrees if worktree.path not in leaving_paths)
    asked_for = set(facts.branches if targets is None else targets.branches)
    offered: set[str] = set()
    if Take.VACATED_BRANCHES in selection.takes:
        offered |= _subjects(leaving)
    if Take.LOOSE_BRANCHES in selection.takes:
        offered |= asked_for
    branches = judge_branches(asked_for | _subjects(selected), offered, checked_out, facts, selection, approvals)
    return Verdicts(facts, selection, approvals, worktrees, branches)
