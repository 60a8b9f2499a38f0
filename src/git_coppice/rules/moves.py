"""When a branch may be moved, with the checkouts that have it."""

from collections.abc import Collection, Iterable

from git_coppice.model.facts import Branch
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.text import some
from git_coppice.model.worktree import Worktree
from git_coppice.rules.worktrees import lock_obstacle


def rewriting_obstacle(branch: Branch) -> Finding | None:
    if branch.protection:
        return Finding(Reason.PROTECTED, branch.pattern, protection=branch.protection)
    return None if branch.tip else Finding(Reason.BROKEN_BRANCH)


def checkout_obstacle(checkouts: Iterable[Worktree]) -> Finding | None:
    """Its files could not be kept in line with the branch."""
    for checkout in checkouts:
        if checkout.problem:
            return Finding(Reason.UNINSPECTABLE, checkout.problem)
        if checkout.missing:
            return Finding(Reason.MISSING)
        if checkout.operation:
            return Finding(Reason.IN_PROGRESS, checkout.operation)
    return None


def unasked_obstacle(checkouts: Iterable[Worktree]) -> Finding | None:
    """For a branch that nobody named: someone may be at work in it."""
    for checkout in checkouts:
        if locked := lock_obstacle(checkout):
            return locked
        if checkout.users:
            return Finding(Reason.IN_USE, some(list(checkout.users), 3))
        if checkout.changes:
            return Finding(Reason.DIRTY, number=checkout.changes)
    return None


def overwriting_obstacle(written: Collection[str], changed: Iterable[str], in_the_way: Iterable[str]) -> Finding | None:
    """`written` are the files that a move changes. Uncommitted work in others is left as it is."""
    touched = sorted({*(name for name in changed if name in written), *in_the_way})
    return Finding(Reason.TOUCHED, some(touched)) if touched else None
