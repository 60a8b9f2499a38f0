"""Protecting a branch and its worktree, with git's own means, so that other tools see it too."""

from git_coppice.answers.wording import evidence
from git_coppice.config.context import Folder, open_context
from git_coppice.git import keeping
from git_coppice.git.repo import Repo
from git_coppice.model.answers import KeepResult
from git_coppice.model.errors import os_errors_as_ours
from git_coppice.model.worktree import Worktree
from git_coppice.observe.agent_locks import is_dead_agents_lock
from git_coppice.observe.names import find_named
from git_coppice.oplog.repository_lock import repository_locked
from git_coppice.planning.lineage import Lineage
from git_coppice.rules.moves import rewriting_obstacle


def _set_lock(repo: Repo, worktree: Worktree, *, off: bool) -> list[str]:
    """Someone else's lock is left as it is. Returns notes."""
    is_ours = worktree.locked == keeping.LOCK_REASON
    has_another_lock = worktree.locked is not None and not is_ours
    if has_another_lock and not is_dead_agents_lock(worktree):
        return [f"{worktree.id} has another lock, which was left as it is"]
    if off and is_ours:
        keeping.unlock(repo, worktree.path)
    elif not off and not is_ours:
        if has_another_lock:  # a dead agent's, which ours replaces
            keeping.unlock(repo, worktree.path)
        keeping.lock(repo, worktree.path)
    return []


@os_errors_as_ours()
def keep(folder: Folder | None, name: str, *, off: bool = False) -> KeepResult:
    context = open_context(folder)
    with repository_locked(context.repo):
        lineage = Lineage(context)
        found = find_named(context, lineage.worktrees, lineage.branches, name)
        branch = found if isinstance(found, str) else found.subject
        checkouts = [found] if isinstance(found, Worktree) else []
        notes = [note for one in checkouts if not one.main for note in _set_lock(lineage.repo, one, off=off)]
        if branch:
            keeping.set_protection(context.repo, branch, is_on=not off)
    if off and branch in lineage.branches:
        now = Lineage(context._replace(repo=context.repo.refreshed())).branches[branch]
        if obstacle := rewriting_obstacle(now):
            notes.append(f"{branch} is still {evidence(obstacle)}")
    path = checkouts[0].path if checkouts else None
    return {"action": "keep", "branch": branch, "path": path, "kept": not off, "notes": notes}
