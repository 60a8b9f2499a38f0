"""What removals mean for rows."""

from collections.abc import Collection

from git_coppice.model.errors import CoppiceError
from git_coppice.model.plan import Plan
from git_coppice.tracking.file import find_rows, read_table
from git_coppice.tracking.table import PRESERVED


def row_fates(
    plan: Plan, removed: Collection[str], deleted: Collection[str]
) -> list[tuple[str | None, str | None, str]]:
    """Branch, path, and what becomes of the row."""
    fates: dict[str, tuple[str | None, str | None, str]] = {name: (name, None, "removed") for name in deleted}
    for worktree in (verdict.worktree for verdict in plan.worktrees if verdict.worktree.path in removed):
        branch = plan.facts.branches.get(worktree.subject or "")
        stays = branch and branch.name not in deleted
        fate = PRESERVED + " (protected)" * bool(branch.protected) if branch and stays else "removed"
        fates[worktree.subject or worktree.path] = worktree.subject, worktree.path, fate
    return list(fates.values())


def foreseen(file: str, plan: Plan) -> dict[str, str]:
    """The updates that carrying out a plan would make, by branch or else path."""
    removed = [verdict.worktree.path for verdict in plan.worktrees if verdict.goes]
    fates = row_fates(plan, removed, [verdict.branch.name for verdict in plan.branches if verdict.goes])
    try:
        table = read_table(file)
    except CoppiceError:
        return {branch or path or "": "failed" for branch, path, _ in fates}
    return {branch or path or "": fate for branch, path, fate in fates if find_rows(table, branch, path)}
