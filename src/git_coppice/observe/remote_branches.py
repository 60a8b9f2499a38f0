"""Asking remotes about their branches."""

from collections.abc import Collection, Sequence

from git_coppice.git import history, remote
from git_coppice.git.objects import describe
from git_coppice.git.refs import Refs, read_refs, tracking_ref
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Base, Facts, RemoteBranch, TrackingRef
from git_coppice.observe.bases import find_bases, remotes_of
from git_coppice.observe.ownership import with_ownership
from git_coppice.observe.proof.later import prove_commits
from git_coppice.observe.tracking_refs import followers_by_branch, remote_tips


def _present_tips(repo: Repo, tips: dict[str, str]) -> dict[str, str]:
    known = describe(repo.git, set(tips.values()))
    return {branch: tip for branch, tip in tips.items() if tip in known}


class _Remote:
    """One remote's branches, as it has just listed them or as they were last seen."""

    def __init__(self, repo: Repo, facts: Facts, refs: Refs, name: str, there: remote.Advertised) -> None:
        self._repo = repo
        self._facts = facts
        self._name = name
        self._there = there
        self._followers = followers_by_branch(repo, refs)
        self._seen = {branch: tip for owner, branch, tip in remote_tips(repo, refs) if owner == name}

    def _gone(self, branch: RemoteBranch) -> RemoteBranch:
        # A remote-tracking ref stands for what is fetched from, which need not be what is pushed to.
        seen = self._seen.get(branch.name) if self._there.source == self._name else None
        return branch._replace(stale_tip=seen, stale_proof=self._facts.proof(seen)) if seen else branch

    def _is_known_here(self, branch: str, tip: str, *, is_comparable: bool) -> bool:
        local = self._facts.branches.get(branch)
        known = local.tip if local else self._seen.get(branch)
        return tip == known or bool(known and is_comparable and history.contains(self._repo.git, known, tip))

    def describe(self, branches: list[str], *, may_fetch: bool) -> list[RemoteBranch]:
        repo, facts, name, there = self._repo, self._facts, self._name, self._there
        if there.failure:
            return [RemoteBranch(branch, name, there.failure.text) for branch in branches]
        existing = [branch for branch in branches if branch in there.tips]
        base_names = [base for base in facts.base_names if base in there.tips]
        tips = {branch: there.tips[branch] for branch in (*existing, *base_names)}
        present = _present_tips(repo, tips) if existing else tips
        if may_fetch and present != tips:
            remote.fetch_commits(repo, name, there.source, tips.keys() - present.keys())
            present = _present_tips(repo, tips)
        bases = [Base(base, tracking_ref(name, base), present[base]) for base in base_names if base in present]
        lacks_a_base = len(bases) < len(base_names)
        if name != "upstream":  # nobody keeps a fork's own base up to date
            bases += [base for base in facts.bases if base.ref == tracking_ref("upstream", base.name)]
        proofs = prove_commits(repo, {present[branch] for branch in existing if branch in present}, bases)

        def found(branch: str) -> RemoteBranch:
            described = RemoteBranch(branch, name, followers=tuple(self._followers.get((name, branch), ())))
            if branch not in there.tips:
                return self._gone(described)
            tip = tips[branch]
            proved = tip in proofs and proofs[tip].proved
            return described._replace(
                tip=tip,
                aliased=branch in there.aliased,
                proof=proofs.get(tip),
                in_local_branch=self._is_known_here(branch, tip, is_comparable=branch in present and not proved),
                needs_fetch=not may_fetch and (branch not in present or lacks_a_base),
            )

        # A preview may lack the remote's newest base. Then the form that was last seen tells whose commits are whose.
        seen_bases = [base.tip for base in bases or facts.bases]
        return with_ownership(repo, [found(branch) for branch in branches], set(present.values()), seen_bases)


def observe_remote_branches(
    repo: Repo,
    facts: Facts,
    namesakes: Sequence[str],
    leftovers: Sequence[TrackingRef],
    if_gone: Sequence[TrackingRef],
    *,
    may_fetch: bool,
) -> list[RemoteBranch]:
    """Asks the very repository that a push would reach, and proves each tip against that repository's base.

    `if_gone` are other people's branches, of which only the absence matters.
    """
    by_remote: dict[str | None, list[str]] = {}
    for branch in namesakes:
        by_remote.setdefault(repo.remote_of(branch), []).append(branch)
    for leftover in leftovers:
        by_remote.setdefault(leftover.remote, []).append(leftover.name)
    for leftover in if_gone:
        by_remote.setdefault(leftover.remote, [])
    found = [RemoteBranch(branch, None) for branch in by_remote.pop(None, ())]
    refs = read_refs(repo.git) if by_remote else Refs({}, {}, "")
    for name in filter(None, by_remote):
        there = remote.advertised(repo, name)
        gone = [one.name for one in if_gone if one.remote == name and one.name not in there.tips]
        found += _Remote(repo, facts, refs, name, there).describe([*by_remote[name], *gone], may_fetch=may_fetch)
    return found


def as_last_seen(repo: Repo, facts: Facts, branch: str) -> RemoteBranch:
    """A branch's namesake by the remote-tracking refs alone, for advice that must not wait on the network."""
    name = repo.remote_of(branch)
    if name is None:
        return RemoteBranch(branch, None)
    refs, prefix = read_refs(repo.git), tracking_ref(name, "")
    tips = {ref.removeprefix(prefix): tip for ref, tip in refs.tips.items() if ref.startswith(prefix) and tip}
    return _Remote(repo, facts, refs, name, remote.Advertised(name, tips, set())).describe([branch], may_fetch=False)[0]


def fetch_bases(repo: Repo, asked: Collection[str], patience: float, others: Collection[str] = ()) -> dict[str, str]:
    """Returns the cause for each remote that failed."""
    bases = find_bases(repo, read_refs(repo.git), tuple(asked))
    # A base that this clone lacks so far may still be on a remote.
    names = [form.name for form in bases.forms] or [*asked, *filter(None, [bases.default])]
    wanted: dict[str, list[str]] = {}
    for name in dict.fromkeys((*names, *others)):
        for source in remotes_of(repo, name):
            wanted.setdefault(source, []).append(name)
    if not asked and repo.primary_remote:
        wanted.setdefault(repo.primary_remote, [])
    causes = {}
    for source, branches in wanted.items():
        seeks_default = not asked and source == repo.primary_remote
        failure = remote.fetch_branches(
            repo, source, branches, patience, default=bases.default, seeks_default=seeks_default
        )
        if failure:
            causes[source] = failure.text
    return causes
