"""Measuring many checkouts."""

import os
from collections.abc import Collection, Sequence

from git_coppice.caches.judge import count_files
from git_coppice.config.context import Context
from git_coppice.git.held import held_files
from git_coppice.git.objects import describe
from git_coppice.git.unindexed import read_unindexed
from git_coppice.git.worktrees import read_index
from git_coppice.model.events import Measured
from git_coppice.model.facts import Facts
from git_coppice.model.worktree import Worktree
from git_coppice.observe.disk import Checkout, Fate, Usage, measure, tally_of
from git_coppice.system import control
from git_coppice.system.files import inside
from git_coppice.system.helpers import MOST_HELPERS, WORTH_IT, Helpers, in_helpers
from git_coppice.system.space import Tally, Used
from git_coppice.system.threads import in_threads


def _tracked_sizes(context: Context, worktree: Worktree, facts: Facts) -> dict[str, int]:
    """A file that a filter or a line-ending rule has changed has another size than its blob, and is saved."""
    git = context.repo.git
    if worktree.orphan:
        files, bases = read_unindexed(git, worktree.path).changed, [base.tip for base in facts.bases]
        return {name: held.size for name, held in held_files(context.repo, worktree.path, files, bases).items()}
    index = read_index(git, worktree.path)
    blobs = describe(git, set(index.values()))
    return {path: blobs[blob].size for path, blob in index.items() if blob in blobs}


def as_checkout(context: Context, worktree: Worktree, fate: Fate, facts: Facts) -> Checkout:
    tracked = _tracked_sizes(context, worktree, facts) if fate is Fate.GOES and not worktree.missing else {}
    others = (context.repo.common, *(other.path for other in facts.worktrees if other.path != worktree.path))
    elsewhere = frozenset(path for path in others if inside(path, worktree.path))
    return Checkout(worktree.path, fate, worktree.ignored, context.settings.disposable, tracked, elsewhere)


def measure_all(checkouts: Sequence[Checkout]) -> list[Usage]:
    files = count_files((checkout.top for checkout in checkouts), WORTH_IT) if len(checkouts) > 1 else 0
    return in_helpers(measure, [(checkout,) for checkout in checkouts], files)


def space_used(folders: Collection[str]) -> int:
    """Some may lie in others."""
    calls = [(folder, {other for other in folders if other.startswith(folder + os.sep)}) for folder in folders]
    return Used().by(*in_helpers(tally_of, calls, count_files(folders, WORTH_IT)))


class Census:
    """Every checkout of a run, each measured once for as long as its fate is the same."""

    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers
        self._known: dict[tuple[str, Fate], Usage] = {}

    def usage(self, context: Context, fates: dict[Worktree, Fate], facts: Facts) -> dict[str, Usage]:
        """By path."""

        def one(worktree: Worktree) -> Usage:
            key = worktree.path, fates[worktree]
            if key not in self._known:
                self._known[key] = self._helpers.call(measure, as_checkout(context, worktree, key[1], facts))
                control.emit(Measured(worktree.path))
            return self._known[key]

        found = in_threads(one, list(fates), MOST_HELPERS)
        return {worktree.path: usage for worktree, usage in zip(fates, found, strict=True)}

    def tally(self, folder: str, elsewhere: Collection[str] = ()) -> Tally:
        return self._helpers.call(tally_of, folder, elsewhere)
