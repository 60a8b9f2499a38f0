"""Guessing which commits of the base may hold a branch's change. A guess proves nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from git_coppice.git.history import commits as read_commits
from git_coppice.git.objects import contents
from git_coppice.git.run import Git
from git_coppice.git.sandbox import Entry, is_absent
from git_coppice.observe.proof.changes import BaseChanges, TopicBranch, later_than
from git_coppice.system.threads import sharded

_SHORTLIST = 8  # commits with the most hints, that the quick ranking compares
_MOST_WITH_SAME_DATE = 50
_PROBED_FILES = 2  # for each trial
_PROBED_LINES = 20  # in each file
_LARGEST_PROBE = 2_000_000  # bytes: enough for a lock file, which takes ten times as long to merge as to read
_MOST_IN_MEMORY = 40_000_000  # bytes


class Trial(NamedTuple):
    """A merge to try: of a branch into a commit of the base."""

    branch: TopicBranch
    commit: int


class _Probe(NamedTuple):
    """One file's blob ids."""

    at_fork: str
    in_branch: str
    in_commit: str


def earliest_landing(changes: BaseChanges, branch: TopicBranch) -> int | None:
    """No commit before this one can hold the change. None if none can."""
    may_rename = branch.deletes_files()
    earliest = 0
    for path in branch.taken_back or branch.diff:
        old, new = branch.diff[path]
        # A new file merges cleanly only with its twin, unless it is a renamed one.
        needs_same_entry = is_absent(new) or (is_absent(old) and not may_rename)
        commits = changes.setting[path, new] if needs_same_entry else changes.touching[path]
        commits = later_than(branch.search_after, commits)
        if not commits:
            return None
        earliest = max(earliest, commits[0])
    return earliest


class Nominator:
    """Ranks commits by hints that cost no diff: the same blob, the same growth of a file, the same author date."""

    def __init__(self, git: Git, changes: BaseChanges, branches: list[TopicBranch]) -> None:
        self._git = git
        self._changes = changes
        tips = read_commits(git, [branch.tip for branch in branches], "--no-walk")
        self._tips = {tip.id: tip for tip in tips}

        logs = changes.file_logs(branches)
        edits = [edit for branch in branches for edit in branch.diff.values()]
        changes.measure([*edits, *(changes.diffs[commit][name] for log in logs.values() for commit, name in log)])
        self._sizes = changes.sizes

        # Sorted lists of commits. A path is the name that the branch knows, whatever the file was renamed to.
        self._by_path: dict[str, list[int]] = {}
        self._by_growth: dict[tuple[str, int], list[int]] = defaultdict(list)
        self._by_author_date: dict[int, list[int]] = defaultdict(list)
        for path, log in logs.items():
            self._by_path[path] = sorted({commit for commit, _ in log})
            for commit, name in sorted(log):
                self._by_growth[path, changes.growth(changes.diffs[commit][name])].append(commit)
        for commit in sorted(changes.diffs):
            self._by_author_date[changes.history.commits[commit].authored].append(commit)

    def _hints(self, branch: TopicBranch, earliest: int) -> Counter[int]:
        """How many each commit has, from `earliest` on."""
        hints: Counter[int] = Counter()
        for path, edit in branch.diff.items():
            _, new = edit
            hints.update(later_than(earliest - 1, self._changes.setting[path, new]))
            hints.update(later_than(earliest - 1, self._by_growth[path, self._changes.growth(edit)]))
        # A rebase or a cherry-pick keeps the author date.
        same_date = later_than(earliest - 1, self._by_author_date[self._tips[branch.tip].authored])
        for commit in same_date[:_MOST_WITH_SAME_DATE]:
            if not self._changes.diffs[commit].keys().isdisjoint(branch.diff):
                hints[commit] += 1
        return hints

    def rank_hinted(self, branch: TopicBranch, earliest: int) -> list[int]:
        """The few commits with the most hints, likeliest first."""
        hints = self._hints(branch, earliest)
        shared_paths = {}
        for commit, _ in hints.most_common(_SHORTLIST):
            shared_paths[commit] = len(self._changes.diffs[commit].keys() & branch.diff.keys())
        return self._rank(branch, hints, shared_paths)

    def rank_all(self, branch: TopicBranch, earliest: int) -> list[int]:
        """Every commit that changes any of the same files, likeliest first."""
        shared_paths: Counter[int] = Counter()
        for path in branch.diff:
            shared_paths.update(later_than(earliest - 1, self._by_path[path]))
        return self._rank(branch, self._hints(branch, earliest), shared_paths)

    def _rank(self, branch: TopicBranch, hints: Counter[int], shared_paths: dict[int, int]) -> list[int]:
        diffs = self._changes.diffs
        commits = self._changes.history.commits
        branch_paths = len(branch.diff)
        tip_time = self._tips[branch.tip].committed

        def likeliest_first(commit: int) -> tuple[float, bool, int]:
            shared = shared_paths[commit]
            coverage = shared / branch_paths
            similarity = shared / (len(diffs[commit]) + branch_paths - shared)  # of the paths that either changes
            score = hints[commit] / branch_paths + coverage + similarity / 2
            predates_tip = commits[commit].committed < tip_time
            return -score, predates_tip, commit

        return sorted(shared_paths, key=likeliest_first)

    def plausible(self, trials: list[Trial]) -> list[Trial]:
        """Less those whose commit lacks a line that the branch adds. Reading blobs is cheaper than merging."""
        return sharded(self._plausible_batch, trials, 100)

    def _plausible_batch(self, trials: Sequence[Trial]) -> list[Trial]:
        probes_by_trial = [self._probes(trial) for trial in trials]
        sizes = {blob: self._sizes[blob] for probes in probes_by_trial for probe in probes for blob in probe}
        if sum(sizes.values()) > _MOST_IN_MEMORY and len(trials) > 1:
            half = len(trials) // 2
            return self._plausible_batch(trials[:half]) + self._plausible_batch(trials[half:])
        texts = dict(contents(self._git, sizes))

        @cache
        def some_added_lines(old: str, new: str) -> list[bytes]:
            added = set(texts[new].split(b"\n")).difference(texts[old].split(b"\n"))
            return sorted(added)[:_PROBED_LINES]

        def has_added_lines(probe: _Probe) -> bool:
            text = texts[probe.in_commit]
            return all(line in text for line in some_added_lines(probe.at_fork, probe.in_branch))

        return [
            trial for trial, probes in zip(trials, probes_by_trial, strict=True) if all(map(has_added_lines, probes))
        ]

    def _probes(self, trial: Trial) -> list[_Probe]:
        """The smallest few files in which the commit differs from the branch."""
        branch, commit = trial
        found = []
        for path, (old, new) in branch.diff.items():
            entry = self._known_entry(path, commit)
            if entry is None or entry == new:
                continue
            (_, at_fork), (_, in_branch), (_, in_commit) = old, new, entry
            if at_fork in self._sizes and in_branch in self._sizes and in_commit in self._sizes:
                untouched = path not in self._changes.diffs[commit]
                found.append((self._sizes[in_commit], untouched, at_fork, in_branch, in_commit))
        smallest = sorted(found)[:_PROBED_FILES]
        return [_Probe(*blobs) for size, _, *blobs in smallest if size < _LARGEST_PROBE]

    def _known_entry(self, path: str, commit: int) -> Entry | None:
        """A path's entry at a commit, if the diffs that were read tell it."""
        edit = self._changes.diffs[commit].get(path)
        if edit:
            _, new = edit
            return new
        if commit in self._changes.history.mainline:
            return self._changes.entry_at(path, commit)
        return None
