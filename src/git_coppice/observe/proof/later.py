"""Proving a branch that is behind what landed: a later tip contains it, and that tip has the content proof.

Reviewers, bots and a forge's buttons add commits that the author's clone never sees.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.objects import describe
from git_coppice.git.refs import Refs, tracking_ref
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Base, LaterTip, MergeState, Proof
from git_coppice.observe.proof.graph import reachable
from git_coppice.observe.proof.known_heads import read_known_heads
from git_coppice.observe.proof.prove import prove

_LANDED = (MergeState.SQUASHED, MergeState.REVERTED)


class Proofs(NamedTuple):
    by_commit: dict[str, Proof]
    by_branch: dict[str, Proof]  # only those that their own remote branch decides


def _own_remote_branches(repo: Repo, refs: Refs, name: str, local: Collection[str]) -> Iterator[LaterTip]:
    """Its namesake where it is pushed; and its upstream, unless that is another local branch's namesake."""
    places = [(repo.remote_of(name), name)]
    remote, upstream = repo.upstream_of(name)
    if upstream == name or upstream not in local:
        places.append((remote, upstream))
    for source, branch in dict.fromkeys(places):
        ref = tracking_ref(source or "", branch)
        if source and refs.tips.get(ref) and ref not in refs.aliases:
            yield LaterTip(ref, refs.tips[ref], source)


def _fetched_heads(repo: Repo, tips: Collection[str]) -> dict[str, list[LaterTip]]:
    """By the tip that each was fetched for, less those that gc has dropped since."""
    known = read_known_heads(repo).containing
    sought = known.keys() & tips
    present = describe(repo.git, {head.tip for tip in sought for head in known[tip]})
    return {tip: [head for head in known[tip] if head.tip in present] for tip in sought}


def containing(repo: Repo, pairs: Collection[tuple[str, str]], bases: Collection[Base]) -> set[tuple[str, str]]:
    """Of pairs of a commit that no base has and a later tip, those in which the tip contains the commit."""
    if not pairs:
        return set()
    later_tips = {later for _, later in pairs}
    parents = history.lacking(repo.git, later_tips, [base.tip for base in bases])
    histories = {later: reachable(parents, later) for later in later_tips if later in parents}
    return {(commit, later) for commit, later in pairs if commit in histories.get(later, ())}


def _overrules(repo: Repo, later: Proof, own: Proof) -> bool:
    """A revert of the commit's own change stands, unless the later tip landed after it."""
    if own.proved or later.state not in _LANDED:
        return False
    if own.reverted_in is None:
        return True
    return later.proved and history.contains(repo.git, later.landed_in or "", own.reverted_in)


def prove_commits(repo: Repo, tips: Collection[str], bases: Collection[Base]) -> dict[str, Proof]:
    """For tips that are no local branch's, so that only heads can serve."""
    return prove_with_later_tips(repo, Refs({}, {}, ""), tips, {}, bases).by_commit


def prove_with_later_tips(
    repo: Repo,
    refs: Refs,
    tips: Collection[str],
    branches: Mapping[str, str],
    bases: Collection[Base],
) -> Proofs:
    """`branches` are those whose remote branches may serve, with their tips, which are among `tips`."""
    local = refs.branches
    remote_branches = {
        name: [later for later in _own_remote_branches(repo, refs, name, local) if later.tip != tip]
        for name, tip in branches.items()
    }
    heads = _fetched_heads(repo, tips)
    pairs = {(branches[name], later.tip) for name, later_tips in remote_branches.items() for later in later_tips}
    pairs |= {(tip, head.tip) for tip, later_tips in heads.items() for head in later_tips}
    proofs = prove(repo, {*tips, *(later for _, later in pairs)}, bases)
    if not proofs:
        return Proofs({}, {})
    hopeful = [(tip, later) for tip, later in pairs if not proofs[tip].proved and proofs[later].state in _LANDED]
    contained = containing(repo, hopeful, bases)

    def through(tip: str, own: Proof, later_tips: list[LaterTip]) -> Proof:
        for via in later_tips:
            if (tip, via.tip) in contained and _overrules(repo, proofs[via.tip], own):
                own = proofs[via.tip]._replace(unique=own.unique, via=via)
        return own

    by_commit = proofs | {tip: through(tip, proofs[tip], later_tips) for tip, later_tips in heads.items()}
    by_branch = {name: through(tip, by_commit[tip], remote_branches[name]) for name, tip in branches.items()}
    return Proofs(by_commit, {name: proof for name, proof in by_branch.items() if proof != by_commit[branches[name]]})
