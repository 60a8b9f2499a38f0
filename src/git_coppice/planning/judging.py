"""The one way from a repository to verdicts."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from git_coppice.config.context import Context
from git_coppice.git.refs import Refs, read_refs
from git_coppice.git.repo import Repo
from git_coppice.model.facts import TrackingRef
from git_coppice.model.forge import ForgeAnswer
from git_coppice.model.plan import Verdicts
from git_coppice.model.selection import Approvals, Selection, Take, Targets
from git_coppice.model.units import DAY
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import no_base
from git_coppice.observe.facts import BranchSettings, observe
from git_coppice.observe.strays import StraySearch
from git_coppice.observe.usage import ProcessTable
from git_coppice.observe.worktrees import find_worktrees
from git_coppice.planning.searching import with_landed_changes, with_searches
from git_coppice.rules.repository import decide
from git_coppice.system.threads import both

if TYPE_CHECKING:
    from git_coppice.observe.census import Census

FindTargets = Callable[[Refs, list[Worktree]], Targets]


class Job(NamedTuple):
    """One repository's part in a run, with the options that name bases and protect branches."""

    context: Context
    processes: ProcessTable
    base: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    forge: ForgeAnswer | None = None
    strays: StraySearch | None = None  # without it, orphans are not looked for
    census: "Census | None" = None  # for a preview that measures every checkout

    @property
    def repo(self) -> Repo:
        return self.context.repo

    def remembering(self) -> "Job":
        """One that does no diff or merge twice. It holds them all, so let go of it when the judging is done."""
        repo = self.repo._replace(git=self.repo.git._replace(memory={}))
        return self._replace(context=self.context._replace(repo=repo))

    def allowing_for_hooks(self, selection: Selection) -> Selection:
        """A pre_remove hook is often there to stop a worktree's servers, so the check for processes follows it."""
        if not self.context.settings.hooks_pre_remove:
            return selection
        return selection._replace(takes=selection.takes | {Take.OCCUPIED})

    @property
    def branch_settings(self) -> BranchSettings:
        settings = self.context.settings
        protected = settings.protected_branches + self.protect
        return BranchSettings(self.base or settings.base, settings.base + self.base, protected)


def _tracking_refs_wanted(selection: Selection) -> Callable[[TrackingRef], bool] | None:
    if selection.targets:
        named = selection.targets.leftovers
        return (lambda ref: ref.label in named) if named else None
    if Take.LEFTOVERS in selection.takes:
        return lambda ref: not ref.followers
    return lambda ref: ref.was_pushed  # to be counted


def judge(
    job: Job, selection: Selection, approvals: Approvals = frozenset(), find_targets: FindTargets | None = None
) -> Verdicts:
    """`find_targets` resolves names against the very refs and worktrees that are then judged."""
    repo = job.repo
    refs, worktrees = both(
        lambda: read_refs(repo.git), lambda: find_worktrees(repo, job.context.settings.worktree_base)
    )
    if job.strays:
        worktrees = job.strays.completed(job.context, worktrees)
    selection = selection._replace(stale_limit=job.context.settings.stale_days * DAY)
    if find_targets:
        selection = selection._replace(targets=find_targets(refs, worktrees))
    facts = observe(
        repo, refs, worktrees, job.branch_settings, job.processes, selection, _tracking_refs_wanted(selection)
    )
    facts = facts._replace(forge=job.forge)
    needs_a_base = bool(facts.branches) and Take.FOLDERS_OF_UNPROVED not in selection.takes
    if not facts.bases and (job.base or needs_a_base):
        raise no_base(job.branch_settings.base)
    verdicts = decide(facts, selection, approvals, time.time())
    for look_deeper in (with_landed_changes, partial(with_searches, census=job.census)):
        deeper = look_deeper(job.context, verdicts)
        if deeper != [verdict.worktree for verdict in verdicts.worktrees]:
            by_path = {worktree.path: worktree for worktree in deeper}
            facts = facts._replace(worktrees=tuple(by_path.get(one.path, one) for one in facts.worktrees))
            verdicts = decide(facts, selection, approvals, time.time())
    return verdicts
