"""Choosing, across repositories, what gives the disk back; and taking it."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from git_coppice.config.context import Folder
from git_coppice.config.places import state
from git_coppice.model.disk import ItemKind
from git_coppice.model.errors import CoppiceError, os_errors_as_ours
from git_coppice.model.findings import Finding, Reason, failed
from git_coppice.model.plan import Plan
from git_coppice.model.selection import Take
from git_coppice.model.settings import Settings
from git_coppice.model.steps import Step
from git_coppice.model.worktree import Worktree
from git_coppice.observe.census import Census
from git_coppice.planning.inventory import Inventory, Item, take_inventory
from git_coppice.planning.stand_in import stand_in_job
from git_coppice.planning.sweeping import (
    Options,
    Request,
    Swept,
    apply_approved,
    sweep_all,
    sweep_one,
    unattended_selection,
)
from git_coppice.planning.thinning import free_saved_cache
from git_coppice.system.files import scratch_folder
from git_coppice.system.helpers import Helpers
from git_coppice.system.space import Gained
from git_coppice.system.threads import CORES, in_threads

_TAKES = (
    *(Take.WORKTREES, Take.SQUASHED, Take.VACATED_BRANCHES, Take.RECORDS, Take.LANDED_CHANGES),
    *(Take.IDLE_CACHES, Take.MAIN_CACHES),
)


class Part(NamedTuple):
    """One repository's; or that of the orphans which have none."""

    swept: Swept
    inventory: Inventory | None  # None if it failed
    without_repository: Sequence[Worktree] = ()

    @property
    def items(self) -> list[Item]:
        return self.inventory.items if self.inventory else []


class Survey(NamedTuple):
    parts: list[Part]
    chosen: dict[str, int]  # the items that go, by path, with what each frees


def _request(settings: Settings) -> Request:
    return Request("reclaim", unattended_selection(_TAKES, settings))


def _part(swept: Swept, census: Census) -> Part:
    if not (swept.job and swept.plan):
        return Part(swept, None)
    try:
        with os_errors_as_ours():
            return Part(swept, take_inventory(swept.job, swept.plan, census))
    except CoppiceError as error:
        return Part(Swept(swept.path, error=error), None)


def _regret(item: Item) -> tuple[int, bool, float]:
    checkout = item.checkout
    idle = checkout.idle_for(time.time()) if checkout else 0
    return list(ItemKind).index(item.kind), bool(checkout and checkout.main), -idle


def _choose(parts: Sequence[Part], need: int | None) -> dict[str, int]:
    taken: list[tuple[Item, int]] = []
    gained, total = Gained(), 0
    for item in sorted((item for part in parts for item in part.items if item.can_go), key=_regret):
        if need is not None and total >= need:
            break
        taken.append((item, gained.by(*item.tallies)))
        total += taken[-1][1]
    # The last may be large enough to spare some before it. One with hard links may be needed for another's gain.
    chosen = {}
    for item, amount in reversed(taken):
        if need is not None and total - amount >= need and not any(tally.has_links for tally in item.tallies):
            total -= amount
        else:
            chosen[item.path] = amount
    return chosen


def survey(folder: Folder | None, options: Options, need: int | None) -> Survey:
    """It changes nothing, but for a fetch."""
    # Each helper holds a whole cache's listing, so they are few.
    with Helpers(min(CORES, 4)) as helpers:
        census = Census(helpers)
        settings, swept, orphans = sweep_all(folder, options, None, _request, census)
        parts = in_threads(lambda one: _part(one, census), swept)
        if orphans:
            with scratch_folder() as scratch:
                job = stand_in_job(scratch, orphans)._replace(census=census)
                part = _part(sweep_one(job, _request(settings), None), census)
                parts.append(part._replace(without_repository=orphans))
    return Survey(parts, _choose(parts, need))


def chosen_steps(part: Part, chosen: dict[str, int]) -> tuple[Step, ...]:
    """Those of the chosen items, and those that follow from them."""
    keys = {item.step for item in part.items if item.path in chosen}
    steps = []
    for step in part.swept.plan.steps if part.swept.plan else ():
        if step.key in keys or (step.needs and keys.issuperset(step.needs)):
            keys.add(step.key)
            steps.append(step)
    return tuple(steps)


def _approved(part: Part, plan: Plan, chosen: dict[str, int]) -> Swept:
    swept = part.swept._replace(plan=plan._replace(steps=chosen_steps(part, chosen)))
    if part.without_repository:  # this stand-in lasts, to hold the journal
        return swept._replace(job=stand_in_job(state(), part.without_repository))
    return swept


class Taken(NamedTuple):
    swept: Swept | None  # None where no step was chosen
    thinned: dict[str, int | Finding]  # by the item's path: the bytes freed, or why not


def _thin(part: Part, chosen: dict[str, int]) -> dict[str, int | Finding]:
    thinned: dict[str, int | Finding] = {}
    for item in part.items:
        if item.saved and item.path in chosen and part.swept.job:
            try:
                with os_errors_as_ours():
                    freed = free_saved_cache(part.swept.job.repo, *item.saved)
                thinned[item.path] = Finding(Reason.CHANGED) if freed is None else freed
            except CoppiceError as error:
                thinned[item.path] = failed(error)
    return thinned


def take(found: Survey) -> list[Taken]:
    """For each part. The trash comes first: a full disk needs room for the journal."""
    parts, chosen = found
    thinned = in_threads(lambda part: _thin(part, chosen), parts)
    approved = {
        number: _approved(part, part.swept.plan, chosen)
        for number, part in enumerate(parts)
        if part.swept.plan and chosen_steps(part, chosen)
    }
    applied = dict(zip(approved, apply_approved(list(approved.values())), strict=True))
    return [Taken(applied.get(number), thinned[number]) for number in range(len(parts))]
