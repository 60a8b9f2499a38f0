"""What a person should know about a run, besides its rows."""

from collections.abc import Iterable

from git_coppice.answers.pull_requests import forge_notes
from git_coppice.answers.steps import results_by_name
from git_coppice.answers.wording import detail
from git_coppice.model.findings import Reason
from git_coppice.model.plan import Plan, RemoteVerdict
from git_coppice.model.selection import Approval
from git_coppice.model.steps import Action, Outcome, Recovery
from git_coppice.model.text import command, redact, some
from git_coppice.model.worktree import Worktree

_UNFINISHED = (Reason.REMOTE_UNPROVED, Reason.NOT_ON_REMOTE)


def recovery_notes(recoveries: Iterable[Recovery]) -> list[str]:
    notes = []
    for operation, error, kept_in in recoveries:
        if error:
            notes.append(f"could not tidy up after the interrupted operation {operation}: {error.message}")
        elif kept_in:
            notes.append(f"took back the interrupted operation {operation}; files that it had are in {kept_in}")
        else:
            notes.append(f"tidied up after the interrupted operation {operation}")
    return notes


def fetch_notes(failures: dict[str, str]) -> list[str]:
    return [redact(f"could not fetch from {remote}: {cause}") for remote, cause in failures.items()]


def lost_repository_notes(orphans: Iterable[Worktree]) -> list[str]:
    return [
        redact(f"{one.path} was a worktree of a repository that is gone; `coppice reclaim` frees its caches")
        for one in orphans
    ]


def repair_command(repository: str, worktree: Worktree) -> str:
    return command("worktree", "repair", worktree.found_at, folder=repository, program="git")


def _remote_note(verdict: RemoteVerdict, *, applied: bool) -> str:
    remote, name, reason = verdict.branch.remote, verdict.branch.name, verdict.finding.reason
    if reason is Reason.NO_REMOTE:
        return f"{name} has no remote"
    if reason is Reason.NOT_ON_REMOTE:
        return f"{remote} has no branch {name}"
    verb = "was" if applied else "would be"
    if reason is Reason.REMOTE_UNREACHABLE:
        return f"nothing {verb} deleted on {remote}: {detail(verdict.finding)}"
    return f"{remote}/{name} {verb} kept: {detail(verdict.finding)}"


def _is_news(verdict: RemoteVerdict) -> bool:
    """Among many, it is none that a branch has no remote, or that one which is only there is unfinished."""
    reason, is_left_over = verdict.finding.reason, not verdict.branch.followers
    return reason is not Reason.NO_REMOTE and not (is_left_over and reason in _UNFINISHED)


def plan_notes(plan: Plan, outcome: Outcome | None) -> list[str]:
    """On remote branches that stay, on the tracking file and on the index of operations."""
    is_named = plan.verdicts.selection.targets is not None
    notes = forge_notes(plan.verdicts.facts.forge)
    notes += [
        _remote_note(verdict, applied=outcome is not None)
        for verdict in plan.verdicts.remote_branches
        if not verdict.goes and (is_named or _is_news(verdict))
    ]
    if outcome is None and Approval.IN_USE not in plan.verdicts.approvals:
        occupied = [verdict.worktree for verdict in plan.verdicts.worktrees if verdict.goes and verdict.worktree.users]
        notes += [
            f"{one.id} is used by {some(list(one.users), 3)}, and goes only if pre_remove ends that" for one in occupied
        ]
    for name, result in results_by_name(outcome, "remote").items():
        is_deletion = result.step.describe().action is Action.DELETE
        if is_deletion and result.obstacle and result.obstacle.reason is not Reason.WAITING:
            notes.append(f"{name} was not deleted: {detail(result.obstacle)}")
    row_errors = (result.obstacle.error for result in results_by_name(outcome, "tracking").values() if result.obstacle)
    if error := plan.tracking_error or next(filter(None, row_errors), None):
        notes.append(f"the tracking file was not updated: {error.message}")
    if outcome and outcome.index_error:
        notes.append(f"undo will find this operation only from inside the repository: {outcome.index_error.message}")
    return list(dict.fromkeys(map(redact, notes)))
