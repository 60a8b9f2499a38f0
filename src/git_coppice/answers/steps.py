"""Steps as rows and as phrases. Previews, approvals, MCP and results all show these."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_coppice.answers.wording import detail, reason_word
from git_coppice.model.findings import Finding
from git_coppice.model.steps import Action, Outcome, Step, StepResult
from git_coppice.model.units import size

if TYPE_CHECKING:
    from git_coppice.model.answers import StepRow

_NOUNS = {"remote": "remote branch", "tracking": "tracking row", "tracking_ref": "remote-tracking ref"}


def noun(kind: str) -> str:
    return _NOUNS.get(kind, kind)


def past_tense(action: Action | str) -> str:
    return f"{action}d"


def _row(step: Step, ground: Finding | None, result: StepResult | None) -> "StepRow":
    described = step.describe()
    outcome, finding, freed = "eligible", ground, described.size
    if result and result.obstacle:
        outcome, finding = "refused", result.obstacle
    elif result:
        outcome, freed = past_tense(described.action), result.freed_bytes or None
    return {
        "action": described.action.value,
        "kind": described.kind,
        "name": described.name,
        "tip": described.tip,
        "outcome": outcome,
        "reason": reason_word(finding) if finding else "",
        "detail": detail(finding) if finding else "",
        "bytes": freed,
    }


def step_rows(steps: Sequence[Step], grounds: dict[str, Finding], outcome: Outcome | None) -> "list[StepRow]":
    """With no outcome, the preview."""
    if outcome is None:
        return [_row(step, grounds.get(step.key), None) for step in steps]
    return [_row(result.step, grounds.get(result.step.key), result) for result in outcome.results]


def results_by_name(outcome: Outcome | None, *kinds: str) -> dict[str, StepResult]:
    described = ((result.step.describe(), result) for result in outcome.results) if outcome else iter(())
    return {description.name: result for description, result in described if description.kind in kinds}


def sentence(row: "StepRow") -> str:
    """Such as "Would delete the branch x" in a preview, and "Deleted the branch x" afterwards."""
    text = phrase(row)
    return f"Would {text}" if row["outcome"] == "eligible" else text[0].upper() + text[1:]


def phrase(row: "StepRow") -> str:
    """Such as "delete the branch x" in a preview, and "deleted the branch x" afterwards."""
    verb = row["outcome"] if row["outcome"] == past_tense(row["action"]) else row["action"]
    text = f"{verb} the {noun(row['kind'])} {row['name']}"
    if row["action"] == Action.FREE and row["bytes"] is not None:
        text += f" ({size(row['bytes'])})"
    if row["reason"] == "needs_fetch" and row["outcome"] == "eligible":
        text += f", {row['detail']}"
    return text
