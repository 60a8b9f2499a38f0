"""One repository's disk use, and each thing in it that `reclaim` could take or must leave."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from git_coppice.caches.find import DISPOSABLE, Cache
from git_coppice.git.stashes import Stash, read_stashes
from git_coppice.model.disk import ItemKind, Use
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import Plan, WorktreeVerdict
from git_coppice.model.steps import Action, State, Step
from git_coppice.model.worktree import Worktree
from git_coppice.observe.census import Census
from git_coppice.observe.disk import Checkout, Fate, Usage, measure
from git_coppice.observe.strays import stray_at
from git_coppice.oplog.ids import trashes
from git_coppice.oplog.stored import StoredOperation, stored_in
from git_coppice.planning.judging import Job
from git_coppice.planning.measuring import usage_of
from git_coppice.planning.thinning import SavedFolder, caches_in, saved_folders
from git_coppice.rules.worktrees import cache_obstacle
from git_coppice.steps.worktree import WorktreeRemoval, worktree_key
from git_coppice.system.space import Tally


class Item(NamedTuple):
    kind: ItemKind
    path: str
    finding: Finding
    tallies: tuple[Tally, ...]  # what it would free; or, if it stays, what it takes
    checkout: Worktree | None = None  # the one that it is, or lies in
    step: str | None = None  # the key of the step that takes it
    saved: tuple[SavedFolder, Cache] | None = None
    going: tuple[Tally, ...] = ()  # for one that stays: the part of it that other items free
    record_in: str | None = None  # for an orphan: the operation that removed its record

    @property
    def can_go(self) -> bool:
        return bool(self.step or self.saved)


class Inventory(NamedTuple):
    uses: dict[Use, list[Tally]]
    items: list[Item]
    operations: list[StoredOperation]
    old_stashes: list[Stash]


def _kind(worktree: Worktree) -> ItemKind:
    if worktree.orphan:
        return ItemKind.ORPHAN
    return ItemKind.RECORD if worktree.missing else ItemKind.WORKTREE


def _checkout_items(plan: Plan, verdict: WorktreeVerdict, usage: Usage, steps: dict[str, Step]) -> Iterator[Item]:
    """`steps` are by the path that they remove or free."""
    worktree = verdict.worktree
    if verdict.goes:
        freed = (usage.dropped, *(cache.freeable for cache in usage.caches.values()))
        yield Item(_kind(worktree), worktree.path, verdict.finding, freed, worktree, steps[worktree.path].key)
        return
    whole, going = (usage.files, usage.ignored, *(cache.whole for cache in usage.caches.values())), []
    for cache, its_usage in usage.caches.items():
        path = os.path.join(worktree.path, cache.path)
        if path in steps:
            going.append(its_usage.freeable)
            yield Item(ItemKind.CACHE, path, Finding(Reason.IDLE), (its_usage.freeable,), worktree, steps[path].key)
        elif worktree.main and (obstacle := cache_obstacle(worktree, plan.verdicts.selection, time.time())):
            yield Item(ItemKind.CACHE, path, obstacle, (its_usage.whole,), worktree)
    if not worktree.main:
        yield Item(_kind(worktree), worktree.path, verdict.finding, whole, worktree, going=tuple(going))


def _trash_items(job: Job, operations: list[StoredOperation]) -> Iterator[Item]:
    disposable = job.context.settings.disposable
    for saved in (saved for stored in operations for saved in saved_folders(stored)):
        caches = caches_in(job.repo, saved, disposable)
        folders = tuple(f"{cache.path}/" for cache in caches)
        measured = measure(Checkout(saved.top, Fate.GOES, folders, disposable, {})).caches if caches else {}
        for cache in caches:
            if cache in measured and not measured[cache].freeable.is_empty:
                finding = Finding(Reason.DISPOSABLE if cache.tool == DISPOSABLE else Reason.REBUILDABLE)
                path = os.path.join(saved.top, cache.path)
                yield Item(ItemKind.TRASH, path, finding, (measured[cache].freeable,), saved=(saved, cache))


def _with_lost_record(item: Item, operations: list[StoredOperation]) -> Item:
    """A folder that was away when its record went has come back as an orphan. Undo makes it a worktree again."""
    stray = stray_at(item.path) if item.kind is ItemKind.ORPHAN else None
    if not stray:
        return item
    for stored in operations:
        step = stored.journal.steps.get(worktree_key(stray.record))
        if isinstance(step, WorktreeRemoval) and step.missing and stored.journal.state(step) is State.DONE:
            return item._replace(record_in=stored.id)
    return item


def take_inventory(job: Job, plan: Plan, census: Census) -> Inventory:
    repo, verdicts = job.repo, plan.verdicts
    measured = usage_of(job.context, census, verdicts, verdicts.worktrees)
    steps = {
        step.describe().name: step for step in plan.steps if step.describe().action in (Action.REMOVE, Action.FREE)
    }
    uses: dict[Use, list[Tally]] = {use: [] for use in Use}
    items: list[Item] = []
    for verdict in verdicts.worktrees:
        usage = measured[verdict.worktree.path]
        caches = [cache.whole for cache in usage.caches.values()]
        if verdict.worktree.orphan:
            uses[Use.ORPHANS] += [usage.files, usage.ignored, *caches]
        else:
            uses[Use.CHECKOUTS].append(usage.files)
            uses[Use.IGNORED].append(usage.ignored)
            uses[Use.CACHES] += caches
        items += _checkout_items(plan, verdict, usage, steps)

    own_trashes = trashes(repo.common)
    uses[Use.GIT].append(census.tally(repo.common, {*own_trashes, *measured}))
    uses[Use.TRASH] += [census.tally(trash) for trash in own_trashes]
    operations = stored_in(repo)
    items = [_with_lost_record(item, operations) for item in items]
    limit = time.time() - verdicts.selection.stale_limit
    old_stashes = [stash for stash in read_stashes(repo) if stash.time < limit]
    return Inventory(uses, [*items, *_trash_items(job, operations)], operations, old_stashes)
