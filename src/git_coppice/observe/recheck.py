"""The last look at worktrees that a plan has chosen."""

from typing import NamedTuple

from git_coppice.git.repo import Repo
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.selection import Approvals
from git_coppice.model.worktree import Worktree
from git_coppice.observe.orphans import examine_orphan
from git_coppice.observe.strays import stray_at
from git_coppice.observe.usage import ProcessTable, with_usage
from git_coppice.observe.worktrees import find_worktrees, with_status
from git_coppice.rules.worktrees import last_obstacle
from git_coppice.system.threads import in_threads


class Rechecked(NamedTuple):
    worktree: Worktree | None
    obstacle: Finding | None


def recheck(repo: Repo, approvals: dict[str, Approvals], processes: ProcessTable) -> dict[str, Rechecked]:
    """Each worktree as it is now, by path. `approvals` names the paths."""
    everyone = find_worktrees(repo, repo.common) if approvals else []
    by_path = {worktree.path: worktree for worktree in everyone}

    def look(path: str) -> Rechecked:
        if path in by_path:
            worktree = with_status(repo, by_path[path])
        elif stray := stray_at(path):
            worktree = examine_orphan(repo, stray.as_orphan(), None)
        else:
            return Rechecked(None, Finding(Reason.CHANGED))
        worktree = with_usage(repo, worktree, everyone, processes)
        return Rechecked(worktree, last_obstacle(worktree, approvals[path]))

    paths = list(approvals)
    return dict(zip(paths, in_threads(look, paths), strict=True))
