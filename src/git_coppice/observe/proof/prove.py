"""Judging commits against the bases, in a number of processes that does not depend on how many there are."""

from collections.abc import Collection
from typing import Any, NamedTuple

from git_coppice.git.history import beyond
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Base, Gap, MergeState, Proof
from git_coppice.observe.proof.graph import BaseHistory, Divergence, divergences
from git_coppice.system.fact_cache import NO_CACHE

# Between bases the best answer stands. Between the forms of one base, a revert that either has seen does.
_BETWEEN_BASES = (MergeState.SQUASHED, MergeState.REVERTED, MergeState.UNKNOWN, MergeState.UNMERGED)
_BETWEEN_FORMS = (MergeState.REVERTED, MergeState.SQUASHED, MergeState.UNKNOWN, MergeState.UNMERGED)


class Comparison(NamedTuple):
    """One form of a base, against the tips and the other bases."""

    base: Base
    lacking: dict[str, Divergence]  # each commit of theirs that the base lacks
    boundary_times: dict[str, int]  # when each commit where they meet the base was made

    def contains(self, tip: str) -> bool:
        return tip not in self.lacking


def compare(repo: Repo, tips: Collection[str], bases: Collection[Base]) -> list[Comparison]:
    """One for each form of a base, unless another form of it holds all that it does."""

    def supersedes(comparison: Comparison, other: Base) -> bool:
        return comparison.base.name == other.name and comparison.contains(other.tip)

    every_tip = {*tips, *(base.tip for base in bases)}
    comparisons: list[Comparison] = []
    for base in bases:
        if any(supersedes(earlier, base) for earlier in comparisons):
            continue
        parents, boundary_times = beyond(repo.git, every_tip, base.tip)
        comparison = Comparison(base, divergences(parents), boundary_times)
        comparisons = [earlier for earlier in comparisons if not supersedes(comparison, earlier.base)]
        comparisons.append(comparison)
    return comparisons


def _is_cut_off(divergence: Divergence, shallow: set[str]) -> bool:
    """Might the branch meet the base in history that a shallow clone lacks?"""
    if not shallow:
        return False
    return not divergence.boundary or not shallow.isdisjoint(divergence.roots)


def since_forks(repo: Repo, comparison: Comparison, tips: list[str]) -> tuple[BaseHistory, dict[str, list[int]]] | None:
    """The base's history since these tips left it, and their merge bases in it. None if it has not moved on."""
    base, lacking, boundary_times = comparison
    related = [tip for tip in tips if lacking[tip].boundary]
    fork_times = {commit: boundary_times[commit] for tip in related for commit in lacking[tip].boundary}
    if all(fork == base.tip for fork in fork_times):
        return None
    history = BaseHistory(repo.git, base.tip, fork_times)
    return history, {tip: history.merge_bases(lacking[tip].boundary) for tip in related}


def _by_content(repo: Repo, comparison: Comparison, tips: list[str]) -> dict[str, Proof]:
    """For tips that are not ancestors of this form of a base."""
    base, lacking, _ = comparison
    shallow = set(repo.shallow)
    proofs = {tip: Proof(MergeState.UNMERGED, base, lacking[tip].unique) for tip in tips}
    cut_off = {tip for tip in tips if _is_cut_off(lacking[tip], shallow)}

    if since := since_forks(repo, comparison, [tip for tip in tips if tip not in cut_off]):
        from git_coppice.git.sandbox import MissingTrees
        from git_coppice.observe.proof.content import find_landings

        history, merge_bases = since
        # Where the base's own history is cut short, other than before the fork, the landing may be in the gap.
        cuts = [history.number[commit] for commit in shallow if commit in history.number]
        for tip, (newest_fork, *_) in merge_bases.items():
            if not all(history.descends(newest_fork, cut) for cut in cuts):
                cut_off.add(tip)
        try:
            landings = find_landings(repo, history, merge_bases, {tip: lacking[tip].unique for tip in merge_bases})
        except MissingTrees:
            landings = dict.fromkeys(merge_bases, Proof(MergeState.UNKNOWN, gap=Gap.MISSING_OBJECTS))
        for tip, proof in landings.items():
            proofs[tip] = proof._replace(base=base, unique=lacking[tip].unique)

    for tip in cut_off:
        if proofs[tip].state is MergeState.UNMERGED:
            proofs[tip] = Proof(MergeState.UNKNOWN, gap=Gap.SHALLOW_HISTORY)
    return proofs


def _best(proofs: list[Proof], order: tuple[str, ...]) -> Proof:
    return min(proofs, key=lambda proof: (order.index(proof.state), proof.unique or 0))


def _best_by_content(repo: Repo, comparisons: list[Comparison], tips: list[str]) -> dict[str, Proof]:
    answers: dict[str, list[dict[str, Proof]]] = {}  # by the name of a base: each form's proofs
    for comparison in comparisons:
        answers.setdefault(comparison.base.name, []).append(_by_content(repo, comparison, tips))
    proofs = {}
    for tip in tips:
        for_each_base = [_best([form[tip] for form in forms], _BETWEEN_FORMS) for forms in answers.values()]
        proofs[tip] = _best(for_each_base, _BETWEEN_BASES)
    return proofs


def _prove(repo: Repo, tips: Collection[str], bases: Collection[Base]) -> dict[str, Proof]:
    # Here and below in reverse, so that of several bases that hold a commit, the first is the one named.
    proofs = {base.tip: Proof(MergeState.MERGED, base, 0) for base in reversed(list(bases))}
    tips = set(tips) - proofs.keys()
    if not tips:
        return proofs
    comparisons = compare(repo, tips, bases)
    for comparison in reversed(comparisons):
        ancestors = tips - comparison.lacking.keys()
        proofs |= dict.fromkeys(ancestors, Proof(MergeState.MERGED, comparison.base, 0))
    unproved = sorted(tips - proofs.keys())
    if unproved:
        proofs |= _best_by_content(repo, comparisons, unproved)
    return proofs


def _plain(proof: Proof) -> list[Any]:
    state, base, unique, landed_in, reverted_in, gap, _ = proof
    return [state.value, base and list(base), unique, landed_in, reverted_in, gap and gap.name]


def _from_plain(fields: list[Any]) -> Proof:
    state, base, unique, landed_in, reverted_in, gap = fields
    return Proof(MergeState(state), base and Base(*base), unique, landed_in, reverted_in, gap and Gap[gap])


def prove(repo: Repo, tips: Collection[str], bases: Collection[Base]) -> dict[str, Proof]:
    """`tips` must be commits that exist."""
    if not bases:
        return {}
    if repo.cache is NO_CACHE:
        return _prove(repo, tips, bases)
    # They are kept as one fact, because the tries that a tip gets depend on how many others there are.
    plain = repo.cache.recall(
        ("proofs", sorted(tips), list(bases)),
        lambda: {tip: _plain(proof) for tip, proof in _prove(repo, tips, bases).items()},
    )
    proofs = {tip: _from_plain(fields) for tip, fields in plain.items()}
    if any(proof.gap for proof in proofs.values()):
        repo.cache.doubt()
    return proofs
