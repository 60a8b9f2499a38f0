"""The answer of `status`."""

from git_coppice.answers.pull_requests import forge_notes, pull_request_row
from git_coppice.answers.wording import detail, rebase_words
from git_coppice.config.context import Context
from git_coppice.git.keeping import LOCK_REASON
from git_coppice.model.answers import RepositoryStatus, StatusRow
from git_coppice.model.facts import Facts, MergeState
from git_coppice.model.text import command, redact
from git_coppice.model.units import iso
from git_coppice.model.worktree import Worktree
from git_coppice.observe.agents import agent_of
from git_coppice.planning.standing import Standing, Standings, WorkState
from git_coppice.rules.work import merge_finding

# What needs a person comes first.
_ORDER = ("conflicts", "in_progress", "unknown", "missing", "collides", "ready", "landed", "working", "new", "base")


def urgency(row: StatusRow) -> tuple[int, bool]:
    """Lowest first."""
    ranks = [_ORDER.index(row["state"]), *([_ORDER.index("collides")] if row["collisions"] else [])]
    return min(ranks), row["in_use"]


def _next(context: Context, facts: Facts, standing: Standing) -> str | None:
    worktree, state, position = standing.worktree, standing.state, standing.position
    name, branch = worktree.subject or worktree.id, facts.branch_of(worktree)

    def ours(verb: str) -> str:
        return command(verb, name=name, folder=context.hint_folder)

    def git(*words: str) -> str:
        return command(*words, folder=worktree.path, program="git")

    if state is WorkState.BASE:
        is_behind = position is not None and position.behind > 0
        return ours("sync") if is_behind else None
    if state is WorkState.CONFLICTS and position and not worktree.changes:
        cut = standing.outlook.landed_up_to if standing.outlook else None
        return git(*rebase_words(position.onto.label, cut))
    if state in (WorkState.CONFLICTS, WorkState.IN_PROGRESS, WorkState.WORKING):
        return git("status")
    if state is WorkState.READY:
        return ours("merge") if branch else git("log", "--oneline", "-5")
    if state is WorkState.NEW:
        return ours("sync") if position and position.behind and branch else git("status")
    if worktree.main:
        return git("switch", facts.base_names[0]) if state is WorkState.LANDED else git("status")
    if worktree.locked == LOCK_REASON:
        return None
    return ours({WorkState.LANDED: "cleanup", WorkState.MISSING: "remove"}.get(state, "why"))


def _detail(facts: Facts, standing: Standing) -> str | None:
    worktree, position = standing.worktree, standing.position
    if standing.state is WorkState.IN_PROGRESS:
        return f"a {worktree.operation} is under way"
    if standing.state is not WorkState.UNKNOWN:
        return "kept" if worktree.locked == LOCK_REASON else None
    if position and not position.is_related:
        return f"it shares no history with {position.onto.label} in this clone"
    proof = facts.worktree_proof(worktree)
    if not worktree.problem and proof.state is not MergeState.UNKNOWN:
        return "it could not be merged with its parent, to look for conflicts"
    return redact(worktree.problem) or detail(merge_finding(proof))


def _row(
    context: Context, facts: Facts, standing: Standing, current: Worktree | None, tracked: tuple[str, str]
) -> StatusRow:
    worktree, state, position, outlook, unpushed, subject = standing
    branch, (purpose, owner) = facts.branch_of(worktree), tracked
    return {
        "path": worktree.path,
        "id": worktree.id,
        "branch": worktree.subject,
        "main": worktree.main,
        "current": worktree == current,
        "state": state.value,
        "detail": _detail(facts, standing),
        "parent": position.parent.name if position and position.parent.name != worktree.subject else None,
        "ahead": position.ahead if position else None,
        "behind": position.behind if position else None,
        "unpushed": unpushed,
        "changes": worktree.changes,
        "added": outlook.added if outlook else None,
        "deleted": outlook.deleted if outlook else None,
        "subject": subject and redact(subject),
        "purpose": redact(purpose) or None,
        "last_activity": iso(worktree.active),
        "agent": agent_of(worktree, owner),
        "in_use": bool(worktree.users),
        "protected": bool(branch and branch.protection),
        "conflicts": list(outlook.conflicts) if outlook else [],
        "collisions": [
            {"path": other.path, "branch": other.subject, "files": files}
            for other, files in (outlook.collisions if outlook else ())
        ],
        "pull_request": pull_request_row(facts.pull_request(worktree.subject)),
        "next": _next(context, facts, standing),
    }


def repository_status(
    context: Context, found: Standings, current: Worktree | None, tracked: dict[str, tuple[str, str]]
) -> RepositoryStatus:
    """`tracked` has each one's purpose and owner, by path."""
    facts, notes = found.facts, forge_notes(found.facts.forge)
    if found.outlook_error:
        notes.append(f"some conflicts and collisions could not be worked out: {found.outlook_error.message}")
    for standing in found.rows:
        if standing.outlook and standing.outlook.lacks_uncommitted:
            notes.append(f"the uncommitted work in {standing.worktree.id} is too large or unreadable, and was left out")
    rows = [_row(context, facts, one, current, tracked.get(one.worktree.path, ("", ""))) for one in found.rows]
    rows.sort(key=lambda row: row["last_activity"], reverse=True)
    return {
        "path": context.repo.path,
        "bases": facts.base_names,
        "error": None,
        "notes": notes,
        "worktrees": sorted(rows, key=urgency),
    }
