"""The answer of `merge`."""

from collections.abc import Iterator, Sequence

from git_coppice.answers.notes import plan_notes
from git_coppice.answers.steps import noun, step_rows
from git_coppice.answers.sync import move_refusal
from git_coppice.answers.wording import detail, evidence, rebase_words
from git_coppice.model.answers import MergeResult
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.findings import Reason
from git_coppice.model.steps import Outcome
from git_coppice.model.text import command, redact, some
from git_coppice.planning.after_landing import MergePlan
from git_coppice.planning.landing import Landing
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.replaying import Method


def _notes(lineage: Lineage, landing: Landing, plan: MergePlan, outcome: Outcome | None) -> Iterator[str]:
    yield from lineage.context.loaded.withheld.values()
    if not landing.moves and landing.replayed.tip:
        yield f"{landing.branch} has nothing that {landing.into} lacks"
    if (form := lineage.form_of(landing.into)).tip != landing.old:
        yield f"{landing.into} is behind {form.label}; `coppice sync` before a merge brings it up to date"
    if plan.cleanup:
        verdicts = plan.cleanup.verdicts
        yield from (f"the worktree is kept ({evidence(one.finding)})" for one in verdicts.worktrees if not one.goes)
        if all(one.goes for one in verdicts.worktrees):
            yield from (f"the branch is kept ({evidence(one.finding)})" for one in verdicts.branches if not one.goes)
        yield from plan_notes(plan.cleanup, outcome)
    for result in outcome.results if outcome else ():
        described = result.step.describe()
        if (
            result.obstacle
            and result.obstacle.reason is not Reason.WAITING
            and described.kind in ("worktree", "branch")
        ):
            yield f"the {noun(described.kind)} {described.name} is left as it is: {detail(result.obstacle)}"


def merge_result(
    lineage: Lineage,
    landing: Landing,
    new: str | None,
    plan: MergePlan,
    outcome: Outcome | None,
    notes: Sequence[str] = (),
) -> MergeResult:
    """With no outcome, the preview."""
    rows = step_rows(plan.steps, plan.grounds, outcome)
    done = {(row["action"], row["kind"]) for row in rows if row["outcome"] not in ("eligible", "refused")}
    has_landed = landing.moves and (outcome is None or not outcome.results[0].obstacle)
    return {
        "action": "merge",
        "applied": outcome is not None,
        "branch": landing.branch,
        "into": landing.into,
        "method": landing.replayed.method.value,
        "commit": new if has_landed else None,
        "conflicts": list(landing.replayed.conflicts),
        "worktree_removed": ("remove", "worktree") in done,
        "branch_deleted_local": ("delete", "branch") in done,
        "branch_deleted_remote": ("delete", "remote") in done,
        "pushed": ("update", "remote") in done,
        "operation": outcome.operation if outcome else None,
        "steps": rows,
        "notes": list(map(redact, [*notes, *_notes(lineage, landing, plan, outcome)])),
    }


def conflict_error(lineage: Lineage, landing: Landing) -> CoppiceError:
    branch, into, cut, checkout = landing.branch, landing.into, landing.work.cut, lineage.checkout(landing.branch)
    words = ["rebase", into] if landing.replayed.method is Method.REBASE else ["merge", into]
    if cut or not checkout:
        words = [*rebase_words(into, cut), branch]
    by_hand = command(*words, folder=checkout.path if checkout else lineage.repo.path, program="git")
    files = some(list(landing.replayed.conflicts)) or "its folders"
    return CoppiceError(
        Code.MERGE_CONFLICTS,
        f"{branch} conflicts with {into} in {files}. Nothing was changed.",
        f"resolve it with `{by_hand}`, then merge again",
        data=merge_result(lineage, landing, None, MergePlan([], {}), None),
    )


def raise_if_failed(result: MergeResult, lineage: Lineage, landing: Landing, outcome: Outcome) -> MergeResult:
    obstacle = outcome.results[0].obstacle if landing.moves else None
    if obstacle and not outcome.error:
        raise move_refusal(landing.into, obstacle, next((one.path for one in lineage.checkouts(landing.into)), None))
    if error := outcome.error:
        message = f"{landing.branch} has landed, but: {error.message}" if result["commit"] else error.message
        raise CoppiceError(error.code, message, error.suggested_action, data=result if outcome.operation else None)
    return result
