"""What `list --long` and `list --size` add to a worktree."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_coppice.config.context import Context
from git_coppice.git import history
from git_coppice.git.refs import Refs
from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Facts
from git_coppice.model.selection import Selection, Take, Targets
from git_coppice.model.worktree import Worktree
from git_coppice.observe.facts import BranchSettings, observe
from git_coppice.observe.proof.graph import behind
from git_coppice.observe.usage import ProcessTable
from git_coppice.system.files import inside
from git_coppice.tracking.file import find_rows, read_table
from git_coppice.tracking.table import PRESERVED


def observe_worktrees(
    context: Context, refs: Refs, worktrees: list[Worktree], processes: ProcessTable, *, with_main: bool = False
) -> Facts:
    """The reads that `list --long` and `status` share."""
    base, targets = context.settings.base, Targets(frozenset(worktree.path for worktree in worktrees))
    selection = Selection(frozenset({Take.MAIN_CACHES} if with_main else ()), targets)
    settings = BranchSettings(base, base, context.settings.protected_branches)
    return observe(context.repo, refs, worktrees, settings, processes, selection)


def commits_behind(context: Context, facts: Facts, worktrees: Sequence[Worktree]) -> dict[str, int]:
    """By tip."""
    tips_by_base: dict[str, set[str]] = {}
    for worktree in worktrees:
        tip = facts.tip(worktree)
        if tip and (base := facts.proof(tip).base):
            tips_by_base.setdefault(base.tip, set()).add(tip)
    counts: dict[str, int] = {}
    for base_tip, tips in tips_by_base.items():
        counts |= behind(history.since_fork(context.repo.git, base_tip, tips), base_tip, tips)
    return counts


class Tracked(NamedTuple):
    """The tracking file, set against the worktrees."""

    fields: dict[str, tuple[str, str]]  # by path: purpose and owner
    without_row: Sequence[Worktree] = ()
    stray_rows: Sequence[str] = ()  # their branches
    error: CoppiceError | None = None


def read_tracked(context: Context, worktrees: Sequence[Worktree]) -> Tracked:
    file = context.settings.tracking_path
    if not context.settings.tracking_enabled or not os.path.exists(file):
        return Tracked({})
    try:
        table = read_table(file)
    except CoppiceError as error:
        return Tracked({}, error=error)

    def is_ours(worktree: Worktree) -> bool:
        return not worktree.main and inside(worktree.path, context.settings.worktree_base)

    rows = {worktree.path: find_rows(table, worktree.subject, worktree.path) for worktree in worktrees}
    unmatched = sorted(set(range(len(table.rows))).difference(*rows.values()))
    strays = [table.get(row, "branch") for row in unmatched if PRESERVED not in table.rows[row]]
    return Tracked(
        {path: (table.get(own[0], "purpose"), table.get(own[0], "owner")) for path, own in rows.items() if own},
        [worktree for worktree in worktrees if not rows[worktree.path] and is_ours(worktree)],
        list(filter(None, strays)),
    )


class Size(NamedTuple):
    whole: int
    caches: int  # the part that could be freed


def sizes(worktrees: Sequence[tuple[Worktree, tuple[str, ...]]]) -> tuple[list[Size], Size]:
    """Each comes with its `disposable` setting. In the total, what several hold or link to counts once."""
    from git_coppice.observe.census import measure_all
    from git_coppice.observe.disk import Checkout, Fate, Usage
    from git_coppice.system.space import Gained, Used

    def size_of(wholes: Iterable[Usage], with_caches: Iterable[Usage]) -> Size:
        used = Used()
        whole = sum(used.by(one.files, one.ignored, *(cache.whole for cache in one.caches.values())) for one in wholes)
        return Size(whole, Gained().by(*(cache.freeable for one in with_caches for cache in one.caches.values())))

    usages = measure_all([Checkout(one.path, Fate.GOES, one.ignored, disposable, {}) for one, disposable in worktrees])
    nested = {folder for usage in usages for folder in usage.inner_checkouts}
    outermost = [usage for (one, _), usage in zip(worktrees, usages, strict=True) if one.path not in nested]
    return [size_of([usage], [usage]) for usage in usages], size_of(outermost, usages)
