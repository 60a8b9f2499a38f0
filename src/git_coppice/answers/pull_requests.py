"""A pull request as a row, and as a phrase."""

from git_coppice.model.answers import PullRequestRow
from git_coppice.model.forge import ForgeAnswer, PullRequest
from git_coppice.model.text import redact

_REVIEWS = {"approved": "approved", "changes_requested": "changes requested", "required": "needs a review"}


def pull_request_row(request: PullRequest | None) -> PullRequestRow | None:
    if request is None:
        return None
    return {
        "number": request.number,
        "url": redact(request.url),
        "state": request.state.value,
        "review": request.review.value if request.review else None,
        "checks": request.checks.value if request.checks else None,
    }


def pull_request_phrase(row: PullRequestRow) -> str:
    """Such as "#12 open, approved, checks failing"."""
    parts = [f"#{row['number']} {row['state']}"]
    if row["review"]:
        parts.append(_REVIEWS[row["review"]])
    if row["checks"]:
        parts.append(f"checks {row['checks']}")
    return ", ".join(parts)


def forge_notes(forge: ForgeAnswer | None) -> list[str]:
    problems = forge.problems if forge else {}
    return [redact(f"could not ask the forge of {remote}: {cause}") for remote, cause in problems.items()]
