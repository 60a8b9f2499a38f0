"""Merges that are only looked at: of work into its parent, and of two such results with each other."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from git_coppice.git import history, sandbox
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.git.scratch import Merged, merge_trees, with_parent
from git_coppice.model.grouping import grouped
from git_coppice.observe.status_cache import cache_for_merges
from git_coppice.planning.replaying import Replayer
from git_coppice.system.threads import both, sharded

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_SHARING = 8  # merges, among the cores


class Trial(NamedTuple):
    """Work to merge into a parent. The cache knows it by these commits."""

    onto: str
    work: str
    is_behind: bool
    landed: str | None  # a commit of the work that the parent holds in some form


class Fit(NamedTuple):
    """Work, as merged into its parent."""

    conflicts: list[str]
    paths: list[str]  # that then differ from the parent's
    new_files: list[str]
    deleted_files: list[str]
    added: int  # lines
    deleted: int


class _Result(NamedTuple):
    commit: str  # among the scratch objects
    merged: Merged | None  # None if it was not behind


def _by_parent(
    work_out: Callable[[str, list[Item]], list[Result]], parent_of: Callable[[Item], str], items: Sequence[Item]
) -> list[Result]:
    """A merge follows its parent's attributes, and one git process reads them from one commit."""
    results = {onto: iter(work_out(onto, group)) for onto, group in grouped(items, parent_of).items()}
    return [next(results[parent_of(item)]) for item in items]


class TrialMerges:
    def __init__(self, scratch: Repo, checkout: str | None) -> None:
        self._scratch, self._checkout = scratch, checkout
        self._replayer = Replayer(scratch, may_fetch=False)
        self._cache = cache_for_merges(scratch, checkout)
        self._results: dict[Trial, _Result] = {}

    def _git(self, onto: str) -> Git:
        return self._replayer.git_for(self._checkout, onto)

    def _merged(self, onto: str, pairs: list[tuple[str, str]]) -> list[Merged]:
        return sharded(partial(merge_trees, self._git(onto)), pairs, _WORTH_SHARING)

    def _merged_into(self, onto: str, trials: list[Trial]) -> list[Merged]:
        holding = self._replayer.holding(onto, {trial.landed for trial in trials if trial.landed})
        return self._merged(onto, [(holding[trial.landed] if trial.landed else onto, trial.work) for trial in trials])

    def _run(self, trials: Sequence[Trial]) -> list[_Result]:
        """A trial whose fit was in the cache is run only if another needs its objects."""
        behind = [trial for trial in dict.fromkeys(trials) if trial.is_behind and trial not in self._results]
        for trial, merged in zip(behind, _by_parent(self._merged_into, lambda one: one.onto, behind), strict=True):
            self._results[trial] = _Result(with_parent(self._scratch, merged.tree, trial.onto, trial.work), merged)
        return [self._results.get(trial) or _Result(trial.work, None) for trial in trials]

    def _line_counts(self, onto: str, trials: list[Trial]) -> list[tuple[int, int]]:
        pairs = []
        for trial, (commit, merged) in zip(trials, self._run(trials), strict=True):
            if merged and not merged.is_clean:  # markers are not its lines
                forks = history.common_ancestors(self._scratch.git, [trial.work, onto])
                pairs.append((trial.work, next(iter(forks), onto)))
            else:
                pairs.append((commit, onto))
        return history.lines_changed(self._git(onto), pairs)

    def _plain_fits(self, onto: str, trials: list[Trial]) -> list[list[Any]]:
        results = self._run(trials)
        diffs, counts = both(
            lambda: sandbox.diffs(self._scratch.git, [(result.commit, onto) for result in results]),
            lambda: self._line_counts(onto, trials),
        )
        found = []
        for (_, merged), diff, count in zip(results, diffs, counts, strict=True):
            new = [path for path, (before, _) in diff.items() if sandbox.is_absent(before)]
            deleted = [path for path, (_, after) in diff.items() if sandbox.is_absent(after)]
            found.append(list(Fit(list(merged.conflicts) if merged else [], list(diff), new, deleted, *count)))
        return found

    def fits(self, trials: Sequence[Trial]) -> list[Fit]:
        work_out = partial(_by_parent, self._plain_fits, lambda trial: trial.onto)
        return [Fit(*fields) for fields in self._cache.recall_each(trials, work_out)]

    def _conflicts_between(self, onto: str, pairs: list[tuple[Trial, Trial]]) -> list[list[str]]:
        commits = [result.commit for result in self._run([trial for pair in pairs for trial in pair])]
        merges = self._merged(onto, list(zip(commits[::2], commits[1::2], strict=True)))
        return [list(merged.conflicts) for merged in merges]

    def conflicts_between(self, pairs: Sequence[tuple[Trial, Trial]]) -> list[list[str]]:
        """Each side is first merged into its parent, so what the parent itself changed is no conflict."""
        return self._cache.recall_each(pairs, partial(_by_parent, self._conflicts_between, lambda pair: pair[0].onto))
