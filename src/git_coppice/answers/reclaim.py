"""The answer of `reclaim`."""

from collections import Counter
from typing import Literal

from git_coppice.answers.log import largest_saved
from git_coppice.answers.notes import fetch_notes, plan_notes, recovery_notes, repair_command
from git_coppice.answers.refusals import repositories_failed
from git_coppice.answers.steps import step_rows
from git_coppice.answers.wording import detail, reason_word
from git_coppice.model.answers import DiskUse, ReclaimItem, ReclaimResult
from git_coppice.model.disk import ItemKind, Use
from git_coppice.model.findings import UNLANDED, Finding, Reason, failed
from git_coppice.model.text import command, redact
from git_coppice.model.units import iso, size
from git_coppice.model.worktree import Worktree
from git_coppice.oplog.ids import trashes
from git_coppice.planning.inventory import Item
from git_coppice.planning.reclaiming import Part, Survey, Taken, chosen_steps
from git_coppice.system.folders import disk_usage
from git_coppice.system.space import Gained, Used

_MOST_FILES = 50
Outcome = Literal["eligible", "removed", "freed", "kept", "refused"]


def _next_command(finding: Finding, worktree: Worktree, repository: str) -> str | None:
    reason, name = finding.reason, worktree.path if worktree.orphan else worktree.id
    if worktree.found_at:
        return repair_command(repository, worktree)
    if reason is Reason.NOT_NEEDED:
        return command("reclaim", folder=repository)
    if worktree.main or reason is Reason.PROTECTED:
        return None
    if reason is Reason.UNPROVED_FILES:
        return command("cleanup", "--force", name=name)
    if reason is Reason.RECENT:
        return command("cleanup", name=name, folder=repository)
    if reason in (*UNLANDED, Reason.MISSING) and worktree.subject:
        return command("remove", name=name, folder=repository)
    return command("why", name=name, folder=repository)


def _row(item: Item, repository: str | None, outcome: Outcome, finding: Finding, amount: int) -> ReclaimItem:
    worktree = item.checkout
    is_whole_checkout = worktree is not None and item.kind is not ItemKind.CACHE
    advice = None
    if item.record_in and outcome == "kept":
        advice = command("undo", item.record_in, folder=repository)
    elif worktree and outcome == "kept" and repository:
        advice = _next_command(finding, worktree, repository)
    elif worktree and outcome == "kept":  # an orphan whose repository is gone
        advice = command("-la", worktree.path, program="ls")
    return {
        "kind": item.kind.value,
        "path": item.path,
        "repository": repository,
        "branch": worktree.branch if worktree else None,
        "bytes": amount,
        "outcome": outcome,
        "reason": reason_word(finding),
        "detail": detail(finding),
        "files": list(worktree.unproved_files[:_MOST_FILES]) if worktree and is_whole_checkout else [],
        "next": advice,
    }


def _what_became_of(item: Item, taken: Taken) -> int | Finding:
    """The bytes freed, or why it was not taken."""
    if item.saved:
        return taken.thinned[item.path]
    swept = taken.swept
    if swept is None or swept.outcome is None:
        return failed(swept.error) if swept and swept.error else Finding(Reason.NOT_REACHED)
    results = [one for one in swept.outcome.results if item.step in (one.step.key, *one.step.needs)]
    obstacle = next((one.obstacle for one in results if one.step.key == item.step), Finding(Reason.CHANGED))
    return obstacle or sum(one.freed_bytes for one in results)


def _item_row(item: Item, repository: str | None, chosen: dict[str, int], taken: Taken | None) -> ReclaimItem:
    if not item.can_go:
        return _row(item, repository, "kept", item.finding, Used().by(*item.tallies) - Used().by(*item.going))
    if item.path not in chosen:
        return _row(item, repository, "kept", Finding(Reason.NOT_NEEDED), Gained().by(*item.tallies))
    if taken is None:
        return _row(item, repository, "eligible", item.finding, chosen[item.path])
    result = _what_became_of(item, taken)
    if isinstance(result, Finding):
        return _row(item, repository, "refused", result, chosen[item.path])
    outcome: Outcome = "freed" if item.kind in (ItemKind.CACHE, ItemKind.TRASH) else "removed"
    return _row(item, repository, outcome, item.finding, result)


def _saved_rows(part: Part) -> list[ReclaimItem]:
    """The largest things that the trash keeps, unless they can be freed."""
    going = {(item.saved[0].stored.id, item.saved[0].original(item.saved[1].path)) for item in part.items if item.saved}
    rows = []
    for stored in part.inventory.operations if part.inventory else ():
        for saved in largest_saved(stored):
            if (stored.id, saved["path"]) not in going:
                item = Item(ItemKind.TRASH, saved["path"], Finding(Reason.SAVED, stored.id), ())
                rows.append(_row(item, part.swept.path, "kept", item.finding, saved["bytes"]))
                rows[-1]["next"] = saved["next"]
    return rows


def _disk_use(part: Part, chosen: dict[str, int], taken: Taken | None, used: Used) -> DiskUse:
    inventory, previewed = part.inventory, part.swept
    swept = taken.swept if taken and taken.swept else previewed
    by_kind = {use.value: used.by(*inventory.uses[use]) if inventory else 0 for use in Use}
    if part.without_repository:
        by_kind[Use.GIT] = 0  # the stand-in's
    error = swept.error or (swept.outcome.error if swept.outcome else None)
    notes = [
        *fetch_notes(dict(previewed.fetch_failures)),
        *map(detail, previewed.old_views),
        *recovery_notes(swept.recoveries),
    ]
    return {
        "path": None if part.without_repository else previewed.path,
        "bytes": sum(by_kind.values()),
        "by_kind": by_kind,
        "steps": step_rows(chosen_steps(part, chosen), swept.plan.grounds, swept.outcome) if swept.plan else [],
        "old_stashes": [
            {"name": stash.name, "time": iso(stash.time), "message": redact(stash.message)}
            for stash in (inventory.old_stashes if inventory else ())
        ],
        "notes": notes + (plan_notes(swept.plan, swept.outcome) if swept.plan else []),
        "error": error.info() if error else None,
    }


def _trash_now(parts: list[Part]) -> int:
    repos = (part.swept.job.repo for part in parts if part.swept.job and not part.without_repository)
    return sum(disk_usage(trash) for repo in repos for trash in trashes(repo.common))


def reclaim_result(found: Survey, taken: list[Taken] | None, need: int | None) -> ReclaimResult:
    """With nothing `taken`, the preview."""
    parts, chosen = found
    used = Used()
    repositories, items = [], []
    by_kind: Counter[str] = Counter()
    for number, part in enumerate(parts):
        own = taken[number] if taken else None
        repositories.append(_disk_use(part, chosen, own, used))
        by_kind.update(repositories[-1]["by_kind"])
        items += [*(_item_row(item, repositories[-1]["path"], chosen, own) for item in part.items), *_saved_rows(part)]
    reclaimable = sum(chosen.values())
    outcomes = [one.swept.outcome for one in taken or () if one.swept and one.swept.outcome]
    falls_short = need is not None and reclaimable < need
    return {
        "action": "reclaim",
        "applied": taken is not None,
        "operation": next((outcome.operation for outcome in outcomes if outcome.operation), None),
        "items": sorted(items, key=lambda row: (row["outcome"] == "kept", -row["bytes"])),
        "repositories": sorted(repositories, key=lambda one: -one["bytes"]),
        "summary": {
            "total_bytes": by_kind.total(),
            "reclaimable_bytes": reclaimable,
            "freed_bytes": sum(row["bytes"] for row in items if row["outcome"] in ("removed", "freed")),
            "trash_bytes": _trash_now(parts) if taken else by_kind[Use.TRASH],
            "by_kind": dict(by_kind),
            "old_stashes": sum(len(one["old_stashes"]) for one in repositories),
        },
        "notes": [f"only {size(reclaimable)} of the {size(need or 0)} can go safely"] if falls_short else [],
    }


def raise_if_partial(result: ReclaimResult) -> ReclaimResult:
    failures = [one["path"] or "orphans" for one in result["repositories"] if one["error"]]
    if failures:
        raise repositories_failed(failures, result)
    return result
