"""The answer of `sync`."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from git_coppice.answers.refusals import code_of, repositories_failed
from git_coppice.answers.wording import detail, reason_word, rebase_words
from git_coppice.git.refs import tracking_ref
from git_coppice.model.answers import SyncedRepository, SyncResult, SyncRow
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.steps import Outcome
from git_coppice.model.text import command, some
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.replaying import Method
from git_coppice.planning.syncing import Update
from git_coppice.steps.move import BranchMove, move_key

_NO_FAILURE = (Reason.PROTECTED, Reason.STACKED)


class Synced(NamedTuple):
    """One repository's part."""

    path: str
    lineage: Lineage | None = None
    updates: Sequence[Update] = ()
    outcome: Outcome | None = None
    notes: Sequence[str] = ()
    error: CoppiceError | None = None

    def obstacles(self) -> dict[str, Finding]:
        """By branch: those that the plan found, and those that its steps met."""
        met = {result.step.key: result.obstacle for result in self.outcome.results} if self.outcome else {}
        found = {update.branch: update.obstacle or met.get(move_key(update.branch)) for update in self.updates}
        return {branch: obstacle for branch, obstacle in found.items() if obstacle}


def _by_hand(lineage: Lineage, update: Update) -> str | None:
    if not (update.onto and update.work and update.replayed):
        return None
    checkout, onto = lineage.checkout(update.branch), update.onto.label
    folder = checkout.path if checkout else lineage.repo.path
    if update.replayed.method is Method.MERGE:
        merge = command("merge", onto, folder=folder, program="git")
        return merge if checkout else f"{command('switch', update.branch, folder=folder, program='git')} && {merge}"
    words = rebase_words(onto, update.work.cut)
    return command(*words, *([] if checkout else [update.branch]), folder=folder, program="git")


def _row(lineage: Lineage, update: Update, obstacle: Finding | None, moves: dict[str, str] | None) -> SyncRow:
    """`moves` are the new tips by branch, and None in a preview."""
    replayed, checkouts = update.replayed, lineage.checkouts(update.branch)
    outcome: Literal["updated", "eligible", "current", "conflicts", "kept"] = "current"
    new: str | None = update.old
    if obstacle:
        outcome = "conflicts" if obstacle.reason is Reason.CONFLICTS else "kept"
        new = None
    elif replayed and moves is None:
        outcome = "eligible"
        # The id of a commit that is still to be made is not known.
        new = replayed.tip if update.onto and replayed.tip == update.onto.tip else None
    elif replayed and moves:
        outcome, new = "updated", moves[update.branch]
    onto = update.onto and (update.onto.label if update.onto.name == update.branch else update.onto.name)
    return {
        "branch": update.branch,
        "path": checkouts[0].path if checkouts else None,
        "outcome": outcome,
        "reason": reason_word(obstacle) if obstacle and outcome == "kept" else None,
        "detail": detail(obstacle) if obstacle else None,
        "method": replayed.method.value if replayed else None,
        "old": update.old or None,
        "new": new,
        "onto": onto,
        "commits": len(update.work.own) if update.work else 0,
        "left_out": update.work.left_out if update.work else 0,
        "conflicts": list(replayed.conflicts) if replayed else [],
        "next": _by_hand(lineage, update) if outcome == "conflicts" else None,
    }


def _notes(lineage: Lineage, rows: list[SyncRow], *, applied: bool) -> Iterator[str]:
    repo = lineage.repo
    if not applied and repo.remotes:
        yield "a preview fetches nothing, so this goes by the bases as they were last fetched"
    for row in rows:
        if row["outcome"] == "updated" and row["path"] and lineage.has_stale_submodules(row["path"]):
            yield f"submodules have moved: `{command('submodule', 'update', folder=row['path'], program='git')}`"
    listed = {row["branch"] for row in rows}
    for row in rows:
        parent = row["onto"] or ""
        if parent in lineage.branches and parent not in listed and lineage.is_behind_its_base(parent):
            both = command("sync", parent, row["branch"], folder=lineage.context.hint_folder)
            yield f"{row['branch']} is built on {parent}, which is itself behind; `{both}` updates both"
    rebased = [row["branch"] for row in rows if row["outcome"] == "updated" and row["method"] == Method.REBASE]
    if pushed := [name for name in rebased if tracking_ref(repo.remote_of(name) or "", name) in lineage.refs.tips]:
        yield f"rebased since the last push, so the next needs `git push --force-with-lease`: {some(pushed)}"


def _repository(synced: Synced, *, applied: bool) -> SyncedRepository:
    lineage, outcome, obstacles = synced.lineage, synced.outcome, synced.obstacles()
    steps = [result.step for result in outcome.results] if outcome else []
    moves = {step.branch: step.new for step in steps if isinstance(step, BranchMove)} if applied else None
    rows = [_row(lineage, one, obstacles.get(one.branch), moves) for one in synced.updates] if lineage else []
    error = synced.error or (outcome.error if outcome else None)
    error = error or next((one.error for one in obstacles.values() if one.reason is Reason.FAILED), None)
    notes = [*synced.notes, *(_notes(lineage, rows, applied=applied) if lineage else ())]
    if outcome and outcome.error:
        notes.append(
            "if that left a checkout half written, and locked, the next `coppice sync` or `coppice undo` mends it"
        )
    return {"path": synced.path, "error": error.info() if error else None, "notes": notes, "branches": rows}


def sync_result(synced: Sequence[Synced], *, applied: bool) -> SyncResult:
    return {
        "action": "sync",
        "applied": applied,
        "operation": next((one.outcome.operation for one in synced if one.outcome and one.outcome.operation), None),
        "repositories": [_repository(one, applied=applied) for one in synced],
    }


def move_refusal(branch: str, obstacle: Finding, checkout: str | None, data: object = None) -> CoppiceError:
    if obstacle.error:
        return CoppiceError(obstacle.error.code, obstacle.error.message, obstacle.error.suggested_action, data=data)
    status = f"`{command('status', folder=checkout, program='git')}`"
    advice = {
        Reason.TOUCHED: f"commit or stash what {status} shows, or move those files away",
        Reason.DIRTY: f"commit or stash what {status} shows",
        Reason.IN_PROGRESS: f"finish or abort it, as {status} explains",
        Reason.MISSING: f"bring {checkout} back, or drop its record with `{command('remove', name=branch)}`",
    }.get(obstacle.reason, "look at it, then run the command again")
    return CoppiceError(code_of(obstacle), f"{branch} was left as it is: {detail(obstacle)}.", advice, data=data)


def _named_failure(result: SyncResult, synced: Synced) -> CoppiceError | None:
    obstacles, bases = synced.obstacles(), synced.lineage.base_names if synced.lineage else []
    rows = [row for row in result["repositories"][0]["branches"] if row["branch"] in obstacles]
    for row in rows:
        if row["outcome"] == "conflicts":
            message = f"{row['branch']} conflicts with {row['onto']} {row['detail']}, and was left as it is."
            return CoppiceError(Code.MERGE_CONFLICTS, message, f"resolve it by hand: `{row['next']}`", data=result)
    # A base that stays behind does not keep others from being brought up to its remote form.
    is_only_bases = all(update.branch in bases for update in synced.updates)
    for row in rows:
        obstacle = obstacles[row["branch"]]
        matters = row["branch"] not in bases or (is_only_bases and obstacle.reason is not Reason.BASE_DIVERGED)
        if obstacle.reason is Reason.NOT_REACHED and synced.outcome and synced.outcome.error:
            obstacle = obstacle._replace(error=synced.outcome.error)
        if matters and obstacle.reason not in _NO_FAILURE:
            return move_refusal(row["branch"], obstacle, row["path"], result)
    return None


def raise_if_failed(result: SyncResult, synced: Sequence[Synced], *, is_named: bool) -> SyncResult:
    if is_named and (error := _named_failure(result, synced[0])):
        raise error
    if failures := [one["path"] for one in result["repositories"] if one["error"]]:
        raise repositories_failed(failures, result)
    return result
