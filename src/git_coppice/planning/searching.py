"""The dearer looks at a worktree. They are taken only where a first verdict says that they could matter."""

from typing import TYPE_CHECKING

from git_coppice.config.context import Context
from git_coppice.git.run import OutOfTime
from git_coppice.model.errors import CoppiceError
from git_coppice.model.findings import Reason
from git_coppice.model.plan import Verdicts, WorktreeVerdict
from git_coppice.model.selection import Selection, Take
from git_coppice.model.worktree import Worktree
from git_coppice.observe.activity import SEARCH, last_hidden_write, last_ignored_write
from git_coppice.observe.usage import foreign_worktree, inner_checkouts
from git_coppice.system.threads import in_threads

if TYPE_CHECKING:
    from git_coppice.observe.census import Census
    from git_coppice.observe.disk import Usage


def with_landed_changes(context: Context, verdicts: Verdicts) -> list[Worktree]:
    """Each judged worktree."""

    def look(verdict: WorktreeVerdict) -> Worktree:
        worktree, proof = verdict.worktree, verdict.proof
        if verdict.finding.reason is not Reason.DIRTY or not proof.proved:
            return worktree
        from git_coppice.observe.proof.uncommitted import changes_landed_in

        since = proof.landed_in or worktree.head or ""
        try:
            return worktree._replace(changes_landed_in=changes_landed_in(context.repo, worktree, since, bases))
        except OutOfTime:
            raise
        except (CoppiceError, OSError):  # such as for an unreadable file: then nothing is proved
            return worktree

    bases = verdicts.facts.bases
    if Take.LANDED_CHANGES not in verdicts.selection.takes:
        return [verdict.worktree for verdict in verdicts.worktrees]
    return in_threads(look, verdicts.worktrees)


def _searched(context: Context, verdict: WorktreeVerdict, selection: Selection, usage: "Usage | None") -> Worktree:
    """Searching a whole folder is worth it only for one that might go, or lose its caches."""
    worktree, top = verdict.worktree, verdict.worktree.path
    if worktree.missing:
        if verdict.finding.reason is not Reason.MISSING or Take.RECORDS not in selection.takes:
            return worktree
        from git_coppice.observe.absence import with_absence

        return with_absence(context, worktree)
    is_affected = verdict.goes or verdict.loses_caches or verdict.finding.reason is Reason.NEEDS_WORKTREES
    if is_affected and (selection.min_idle or selection.stale_after or worktree.main):
        ignored = usage.last_ignored_write if usage else last_ignored_write(top, worktree.ignored, SEARCH)
        hidden = 0 if worktree.orphan else last_hidden_write(context.repo, worktree)
        worktree = worktree._replace(written=max(ignored, hidden))
    if (is_affected or selection.targets) and not (worktree.main or worktree.nested or worktree.problem):
        worktree = worktree._replace(nested=foreign_worktree(usage.inner_checkouts if usage else inner_checkouts(top)))
    return worktree


def with_searches(context: Context, verdicts: Verdicts, census: "Census | None") -> list[Worktree]:
    """Each judged worktree. A census walks every folder anyway, and then tells what the searches would."""
    usage = {}
    if census:
        from git_coppice.planning.measuring import usage_of

        usage = usage_of(context, census, verdicts, verdicts.worktrees)
    return in_threads(
        lambda verdict: _searched(context, verdict, verdicts.selection, usage.get(verdict.worktree.path)),
        verdicts.worktrees,
    )
