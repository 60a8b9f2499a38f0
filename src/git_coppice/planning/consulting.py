"""Asking the forge before a repository is judged, so that no lock is held meanwhile."""

from git_coppice.forges.asking import Forges
from git_coppice.git.refs import Refs, read_refs
from git_coppice.git.remote import PATIENCE, spellings
from git_coppice.model.selection import Targets
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import find_bases, find_branches, remotes_of
from git_coppice.observe.tracking_refs import find_tracking_refs
from git_coppice.observe.worktrees import find_worktrees
from git_coppice.planning.judging import FindTargets, Job


def _names(job: Job, refs: Refs, worktrees: list[Worktree], targets: Targets | None) -> set[str]:
    tracking_refs = find_tracking_refs(job.repo, refs)
    if targets:
        subjects = (one.subject for one in worktrees if one.path in targets.paths)
        leftovers = (ref.name for ref in tracking_refs if ref.label in targets.leftovers)
        return {*targets.branches, *filter(None, subjects), *leftovers}
    asked, named, globs = job.branch_settings
    branches = find_branches(job.repo, refs, find_bases(job.repo, refs, asked), named, globs)
    names = {*branches, *(ref.name for ref in tracking_refs if ref.was_pushed)}
    return {name for name in names if name not in branches or not branches[name].protection}


def consult_forge(
    job: Job, find_targets: FindTargets | None = None, forges: Forges | None = None, patience: float = PATIENCE
) -> Job:
    """The job, with what the forge says of the branches that it will judge."""
    repo = job.repo
    refs, worktrees = read_refs(repo.git), find_worktrees(repo, job.context.settings.worktree_base)
    names = _names(job, refs, worktrees, find_targets(refs, worktrees) if find_targets else None)
    bases = {base.name for base in find_bases(repo, refs, job.branch_settings.base).forms}
    sources = dict.fromkeys(source for name in sorted(bases) for source in remotes_of(repo, name))
    sources |= dict.fromkeys(filter(None, map(repo.remote_of, sorted(names))))
    taken = {*refs.branches, *bases}
    renamed = {}  # those that were pushed under another name
    for name in names:
        source, upstream = repo.upstream_of(name)
        if source in sources and upstream not in taken:
            renamed[name] = upstream
    remotes = {source: spellings(repo, source) for source in sources}
    answer = (forges or Forges()).ask(remotes, {*names, *renamed.values()}, patience)
    under_other_names = {name: answer.own[upstream] for name, upstream in renamed.items() if upstream in answer.own}
    return job._replace(forge=answer._replace(own=under_other_names | answer.own))
