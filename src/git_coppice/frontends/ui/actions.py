"""Each action as a plan to read, and a function that carries out just that plan. Both run in threads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from git_coppice.answers.steps import noun, phrase, sentence
from git_coppice.commands import review
from git_coppice.commands.cleanup import Order, cleanup_selection, propose_cleanup
from git_coppice.commands.keep import keep
from git_coppice.commands.last_operation import propose_undo
from git_coppice.commands.merge import MergeOrder, manner_from, propose_merge
from git_coppice.commands.sync import SyncOrder, propose_sync
from git_coppice.frontends.text.moves import merge_text, sync_text
from git_coppice.frontends.text.results import cleanup_text, keep_text, undo_text
from git_coppice.frontends.text.terminal import Screen, how_to_undo, short_path
from git_coppice.frontends.ui.lines import Line, listed, plain, refusal
from git_coppice.frontends.ui.source import Entry
from git_coppice.model.answers import SweepResult
from git_coppice.model.errors import CoppiceError
from git_coppice.model.text import count
from git_coppice.system.threads import in_threads

Answer = TypeVar("Answer")


class Proposal(NamedTuple):
    plan: list[Line]
    apply: Callable[[], list[Line]] | None  # None if there is nothing to do


class Action(NamedTuple):
    title: str
    ways: dict[str, Callable[[], Proposal]]  # by name, where there is a choice; the first is the usual one


def _reporting(use_case: Callable[[], Answer], render: Callable[[Answer], str]) -> Callable[[], list[Line]]:
    """A failure may come with the part that was done."""

    def apply() -> list[Line]:
        try:
            return plain(render(use_case()))
        except CoppiceError as error:
            done = plain(render(error.data)) if error.data else []
            return [*refusal(error), *done]

    return apply


def syncing(entry: Entry) -> Action:
    def propose() -> Proposal:
        preview, apply = propose_sync(entry.repository, SyncOrder([entry.exact_name]))
        render = partial(sync_text, screen=Screen())
        plan = [*plain(render(preview)), Line("This fetches nothing; `coppice sync` does.", "dim")]
        has_work = any(row["outcome"] == "eligible" for one in preview["repositories"] for row in one["branches"])
        return Proposal(plan, _reporting(apply, render) if has_work else None)

    return Action(f"Sync {entry.name}", {"": propose})


def merging(entry: Entry) -> Action:
    def propose(way: str) -> Proposal:
        manner = manner_from(squash=way == "squash", rebase=way == "rebase")
        preview, apply = propose_merge(entry.repository, MergeOrder(entry.exact_name, manner))
        if not preview["steps"]:
            return Proposal(plain(merge_text(preview) or "There is nothing to merge."), None)
        return Proposal(plain(merge_text(preview)), _reporting(apply, merge_text))

    return Action(f"Merge {entry.name}", {way: partial(propose, way) for way in ("merge", "squash", "rebase")})


def cleaning_up(entry: Entry) -> Action:
    def propose() -> Proposal:
        preview, apply = propose_cleanup(entry.repository, Order(entry.exact_name, cleanup_selection()))
        return Proposal(plain(cleanup_text(preview)), _reporting(apply, cleanup_text) if preview["planned"] else None)

    return Action(f"Clean up {entry.name}", {"": propose})


def keeping(entry: Entry) -> Action:
    is_kept = entry.status is not None and entry.status["protected"]
    title, plan = f"Keep {entry.name}", f"Would protect {entry.name} from every sweep and cleanup."
    if is_kept:
        title, plan = f"Stop keeping {entry.name}", f"Would take off the protection that `keep` gave {entry.name}."
    apply = _reporting(lambda: keep(entry.repository, entry.exact_name, off=is_kept), keep_text)
    return Action(title, {"": lambda: Proposal([Line(plan)], apply)})


def undoing(repositories: Sequence[str]) -> Action:
    def propose() -> Proposal:
        logged, apply = propose_undo(repositories)
        plan = []
        for part in logged["operations"]:
            what = f"the {part['command']} {part['operation']} in {short_path(part['repository'])}"
            items = [f"{item['state']} {noun(item['kind'])} {item['name']}" for item in part["items"]]
            plan += [Line(f"Would undo {what}:"), *listed(items)]
        return Proposal(plan, _reporting(apply, undo_text))

    return Action("Undo", {"": propose})


def _discarded(candidate: review.Candidate) -> list[Line]:
    files, lines = review.discarded_with(candidate), []
    kinds = {
        "uncommitted files": files.uncommitted,
        "files changed by commits that no base holds": files.unlanded,
        "ignored files and folders": files.ignored,
    }
    for kind, names in kinds.items():
        if names:
            lines += [Line(f"{candidate.job.repo.name}:{candidate.name}, {kind}:", "yellow"), *listed(names)]
    return lines


def _removal_text(result: SweepResult) -> str:
    """Step by step, with what was refused first."""
    refused, rest = [], []
    for one in result["repositories"]:
        where = f" in {short_path(one['path'])}" if len(result["repositories"]) > 1 else ""
        for step in one["steps"]:
            if step["outcome"] == "refused":
                refused.append(f"Refused to {phrase(step)}{where}: {step['detail']}")
            else:
                rest.append(sentence(step) + where)
        if one["error"]:
            refused.append(f"Failed in {one['path']}: {one['error']['message']}")
        rest += [f"Note: {note}" for note in one["notes"]]
    rest += how_to_undo(result["operation"])
    if result["applied"] and not result["operation"]:
        refused.append("Nothing was removed.")
    return "\n".join([*refused, *rest])


def removing(chosen: Sequence[review.Candidate]) -> Action:
    def propose() -> Proposal:
        preview, plans = review.plan_chosen(chosen)
        plan = []
        if any(candidate.is_risky for candidate in chosen):
            plan.append(Line("Work that no base holds will be only in the trash.", "bold red"))
        plan += [line for lines in in_threads(_discarded, chosen) for line in lines]
        plan += plain(_removal_text(preview))
        return Proposal(plan, _reporting(lambda: review.remove_confirmed(plans), _removal_text))

    return Action(f"Remove {count(len(chosen), 'item')}", {"": propose})
