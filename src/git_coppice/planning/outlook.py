"""How each worktree's work, uncommitted included, would merge: into its parent, and with each other's."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import NamedTuple

from git_coppice.git.objects import describe
from git_coppice.git.repo import Repo
from git_coppice.git.scratch import with_parent
from git_coppice.git.snapshots import tree_of_files
from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Base
from git_coppice.model.worktree import Worktree
from git_coppice.observe.parents import Parent
from git_coppice.observe.proof.known_heads import read_known_heads
from git_coppice.observe.proof.partly import own_work
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.trial_merges import Fit, Trial, TrialMerges
from git_coppice.system.files import with_parents
from git_coppice.system.threads import both, in_threads


class Candidate(NamedTuple):
    """A worktree that has work."""

    worktree: Worktree
    head: str
    parent: Parent
    onto: Base
    is_behind: bool
    has_landed: bool  # its commits; it may still have uncommitted work


class Outlook(NamedTuple):
    added: int = 0
    deleted: int = 0
    conflicts: tuple[str, ...] = ()
    collisions: Sequence[tuple[Worktree, list[str]]] = ()
    lacks_uncommitted: bool = False  # they are too large, or could not be read
    landed_up_to: str | None = None  # of one that conflicts: the last of its commits that its parent holds


def _work(scratch: Repo, candidate: Candidate) -> str:
    """A commit that stands for all of it."""
    with suppress(CoppiceError, OSError):
        if candidate.worktree.changes and (tree := tree_of_files(scratch, candidate.worktree)):
            return with_parent(scratch, tree, candidate.head)
    return candidate.head


def _last_landed(lineage: Lineage, scratch: Repo, candidate: Candidate) -> str | None:
    """The newest of its commits that its parent holds in some form."""
    head, onto, past = candidate.head, candidate.onto, candidate.parent.past.with_landed(lineage.tips_in_trash)

    def search() -> str | None:
        return own_work(scratch, {head: past}, onto.name, onto.tip)[head].cut

    # The answer also rests on fetched heads, and on old tips. gc may drop either.
    heads = [later.tip for own in read_known_heads(scratch).containing.values() for later in own]
    present = describe(scratch.git, {*past.landed, *past.parents, *heads})
    old_tips = [sorted(tips) for tips in past]
    return scratch.cache.recall(("last landed", head, onto, old_tips, heads, sorted(present)), search)


def _sharing_a_path(paths: list[set[str]]) -> set[tuple[int, int]]:
    """A file also meets a folder of its name."""
    files: dict[str, list[int]] = {}
    for number, own in enumerate(paths):
        for path in own:
            files.setdefault(path, []).append(number)
    pairs = {pair for numbers in files.values() for pair in combinations(numbers, 2)}
    for number, own in enumerate(paths):
        for folder in (with_parents(own) - own) & files.keys():
            pairs.update((min(number, other), max(number, other)) for other in files[folder])
    return pairs


def _adding_to_a_moved_folder(fits: list[Fit]) -> set[tuple[int, int]]:
    """They share no path, but git will not guess whether the new file moves too."""
    movers: dict[str, list[int]] = {}
    for number, fit in enumerate(fits):
        may_have_moved = fit.deleted_files if fit.new_files else []
        for folder in {posixpath.dirname(path) for path in may_have_moved} - {""}:
            movers.setdefault(folder, []).append(number)
    pairs = set()
    for number, fit in enumerate(fits):
        others = {other for folder in with_parents(fit.new_files) for other in movers.get(folder, ())} - {number}
        pairs |= {(min(number, other), max(number, other)) for other in others}
    return pairs


def _collisions(merges: TrialMerges, trials: list[Trial], fits: list[Fit]) -> list[list[tuple[int, list[str]]]]:
    """For each, the numbers of those that it collides with, and in which files."""
    paths = [set(fit.paths) for fit in fits]
    pairs = sorted(_sharing_a_path(paths) | _adding_to_a_moved_folder(fits))
    conflicts = merges.conflicts_between([(trials[one], trials[other]) for one, other in pairs])
    found: list[list[tuple[int, list[str]]]] = [[] for _ in trials]
    for (one, other), files in zip(pairs, conflicts, strict=True):
        if trials[one].onto != trials[other].onto:  # then the parents may conflict too
            files = [name for name in files if name in paths[one] and name in paths[other]]
        if files:
            found[one].append((other, files))
            found[other].append((one, files))
    return found


def outlooks(lineage: Lineage, scratch: Repo, candidates: Sequence[Candidate]) -> dict[str, Outlook]:
    """By path."""
    if not candidates:
        return {}
    checkout = next((one.path for one in lineage.worktrees if not one.missing and not one.problem), None)
    merges, works = both(
        lambda: TrialMerges(scratch, checkout), lambda: in_threads(partial(_work, scratch), candidates)
    )
    trials = [
        Trial(one.onto.tip, work, one.is_behind, one.head if one.has_landed else None)
        for one, work in zip(candidates, works, strict=True)
    ]
    fits = merges.fits(trials)

    # A conflict may come only from commits that have landed in another form.
    doubted = [number for number, fit in enumerate(fits) if fit.conflicts and not trials[number].landed]
    found = in_threads(lambda number: _last_landed(lineage, scratch, candidates[number]), doubted)
    cuts = {number: cut for number, cut in zip(doubted, found, strict=True) if cut}
    for number, cut in cuts.items():
        trials[number] = trials[number]._replace(landed=cut)
    for number, fit in zip(cuts, merges.fits([trials[number] for number in cuts]), strict=True):
        fits[number] = fit

    collisions = _collisions(merges, trials, fits)
    return {
        candidate.worktree.path: Outlook(
            fits[number].added,
            fits[number].deleted,
            conflicts=tuple(fits[number].conflicts),
            collisions=[(candidates[other].worktree, files) for other, files in collisions[number]],
            lacks_uncommitted=bool(candidate.worktree.changes) and works[number] == candidate.head,
            landed_up_to=cuts.get(number),
        )
        for number, candidate in enumerate(candidates)
    }
