"""Questions about the commit graph, answered in memory."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.run import Git
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.units import DAY


class Divergence(NamedTuple):
    """The commits that a tip has and a base lacks."""

    unique: int  # how many they are
    boundary: frozenset[str]  # their parents that the base does have
    roots: frozenset[str]  # those of them that have no parent


def divergences(parents: dict[str, list[str]]) -> dict[str, Divergence]:
    """For every commit that a base lacks, given oldest first with its parents."""
    found: dict[str, Divergence] = {}
    for commit, its_parents in parents.items():
        if not its_parents:
            found[commit] = Divergence(1, frozenset(), frozenset([commit]))
        elif len(its_parents) == 1 and its_parents[0] in parents:  # by far the commonest case, so it copies no set
            parent = found[its_parents[0]]
            found[commit] = Divergence(parent.unique + 1, parent.boundary, parent.roots)
        else:
            found[commit] = _combine_parents(commit, parents, found)
    return found


def _combine_parents(commit: str, parents: dict[str, list[str]], known: dict[str, Divergence]) -> Divergence:
    boundary: set[str] = set()
    roots: set[str] = set()
    counts = []
    for parent in parents[commit]:
        if parent in parents:
            boundary |= known[parent].boundary
            roots |= known[parent].roots
            counts.append(known[parent].unique)
        else:
            boundary.add(parent)
    # The sides of a merge may share commits, which a sum would count twice.
    unique = len(reachable(parents, commit)) if len(counts) > 1 else 1 + sum(counts)
    return Divergence(unique, frozenset(boundary), frozenset(roots))


def reachable(parents: dict[str, list[str]], tip: str) -> set[str]:
    """The tip, and those of its ancestors that are among `parents`."""
    seen = {tip}
    waiting = [tip]
    while waiting:
        for parent in parents[waiting.pop()]:
            if parent in parents and parent not in seen:
                seen.add(parent)
                waiting.append(parent)
    return seen


def first_parent_line(parents: dict[str, list[str]], tip: str) -> Iterator[str]:
    """Newest first, for as long as it is among `parents`."""
    while tip in parents:
        yield tip
        tip = next(iter(parents[tip]), "")


def behind(parents: dict[str, list[str]], base: str, tips: Collection[str]) -> dict[str, int]:
    """How many of the base's commits each tip lacks, given commits newest first."""
    # One walk serves every tip: each has a bit, and a commit's mask has the bits of those that reach it.
    bits = {tip: 1 << number for number, tip in enumerate({base, *tips})}
    masks = dict(bits)
    for commit, its_parents in parents.items():
        for parent in its_parents:
            masks[parent] = masks.get(parent, 0) | masks[commit]
    masks_in_base = Counter(masks[commit] for commit in parents if masks[commit] & bits[base])
    lacking = {}
    for tip in tips:
        lacking[tip] = sum(commits for mask, commits in masks_in_base.items() if not mask & bits[tip])
    return lacking


def _commits_since(git: Git, tip: str, fork_times: dict[str, int]) -> list[history.Commit]:
    """Oldest first, and reaching back to every fork."""
    order = ("--topo-order", "--reverse")
    cutoff = max(min(fork_times.values()) - DAY, 0)
    recent = history.commits(git, [tip], *order, f"--max-age={cutoff}")
    if {commit.id for commit in recent}.issuperset(fork_times):
        return recent
    whole = history.commits(git, [tip], *order)  # some clock was wrong, so dates cannot bound the walk
    if lost := fork_times.keys() - {commit.id for commit in whole}:  # git passes a missing commit off as a fork
        raise CoppiceError(Code.GIT_FAILED, f"The repository has lost the commit {min(lost)}.", "check with `git fsck`")
    return whole


class BaseHistory:
    """A base's commits since the oldest fork, numbered so that a parent comes before its children.

    Throughout this package, a commit that is an `int` is such a number. The mainline is the first-parent history.
    """

    def __init__(self, git: Git, tip: str, fork_times: dict[str, int]) -> None:
        self.commits = _commits_since(git, tip, fork_times)
        self.number = {commit.id: number for number, commit in enumerate(self.commits)}
        self._parents = [
            [self.number[parent] for parent in commit.parents if parent in self.number] for commit in self.commits
        ]
        self.mainline = self._first_parent_history(tip)
        # With these two, most questions of ancestry need no walk. A mainline commit is its own answer in both.
        self._forked_at = self._last_mainline_ancestors()
        self._merged_at = self._first_mainline_descendants()

    def _first_parent_history(self, tip: str) -> set[int]:
        mainline = set()
        commit = self.number.get(tip)
        while commit is not None:
            mainline.add(commit)
            parents = self.commits[commit].parents
            commit = self.number.get(parents[0]) if parents else None
        return mainline

    def _last_mainline_ancestors(self) -> list[int]:
        ancestors: list[int] = []
        for commit, parents in enumerate(self._parents):
            if commit in self.mainline:
                ancestors.append(commit)
            else:
                ancestors.append(max((ancestors[parent] for parent in parents), default=-1))
        return ancestors

    def _first_mainline_descendants(self) -> list[int]:
        total = len(self.commits)
        descendants = [total] * total
        for commit in reversed(range(total)):
            if commit in self.mainline:
                descendants[commit] = commit
            for parent in self._parents[commit]:
                descendants[parent] = min(descendants[parent], descendants[commit])
        return descendants

    def descends(self, commit: int, ancestor: int) -> bool:
        """A commit counts as descending from itself."""
        if self._forked_at[commit] >= self._merged_at[ancestor]:
            return True  # by way of the mainline
        if ancestor in self.mainline:
            return False  # for it, the test above is exact
        if self._merged_at[commit] < self._merged_at[ancestor]:
            return False  # merging `commit` would have brought it in
        seen = {commit}
        waiting = [commit]
        while waiting:
            for parent in self._parents[waiting.pop()]:
                if parent >= ancestor and parent not in seen:
                    seen.add(parent)
                    waiting.append(parent)
        return ancestor in seen

    def merge_bases(self, boundary: Collection[str]) -> list[int]:
        """Of the commits where a branch meets the base, those that no other descends from. Newest first."""
        best: list[int] = []
        for commit in sorted((self.number[commit_id] for commit_id in boundary), reverse=True):
            if not any(self.descends(newer, commit) for newer in best):
                best.append(commit)
        return best
