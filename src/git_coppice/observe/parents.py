"""Each branch's parent: the branch that it is to be kept up to date with, and to land on."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.branch_logs import amended_tips, former_tips, made_here
from git_coppice.git.refs import HEADS, PUSHED, Refs, log_entries, logged_commits, logs_a_commit, read_reflogs
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Base, Branch, MergeState
from git_coppice.observe.bases import forms_of
from git_coppice.observe.proof.graph import first_parent_line
from git_coppice.observe.proof.partly import Past

PARENT_KEY = "coppiceparent"  # among a branch's settings


def landed_among(repo: Repo, refs: Refs, tips: dict[str, str], bases: Collection[Base]) -> set[str]:
    """`tips` are by ref. A branch that only marks a point of the base's own line has had no work to land."""
    if not tips or not bases:
        return set()
    from git_coppice.observe.proof.later import prove_with_later_tips

    local = {ref.removeprefix(HEADS): tip for ref, tip in tips.items() if ref.startswith(HEADS)}
    by_commit, by_branch = prove_with_later_tips(repo, refs, set(tips.values()), local, bases)
    states = {ref: (by_branch.get(ref.removeprefix(HEADS)) or by_commit[tip]).state for ref, tip in tips.items()}
    logs = read_reflogs(repo, [ref for ref, state in states.items() if state is MergeState.MERGED])

    def was_worked_on(ref: str) -> bool:
        if logs_a_commit(logs[ref]) or any(entry.message == PUSHED for entry in log_entries(logs[ref])):
            return True
        return bool(history.off_mainline(repo.git, [tips[ref]], [base.tip for base in bases]))

    return {
        ref for ref, state in states.items() if state is MergeState.SQUASHED or (ref in logs and was_worked_on(ref))
    }


class Parent(NamedTuple):
    name: str
    past: Past = Past()


class _Family:
    def __init__(self, repo: Repo, refs: Refs, branches: dict[str, Branch], bases: Collection[Base]) -> None:
        self._repo, self._refs, self._branches, self._bases = repo, refs, branches, bases
        self._base_names = list(dict.fromkeys(base.name for base in bases))
        self._topics = {name: one.tip for name, one in branches.items() if one.tip and name not in self._base_names}
        self._logs: dict[str, str] = {}
        self._holders: dict[str, list[str]] = {}  # by commit: the branches that have been at it

    def _read_logs(self) -> None:
        logs = read_reflogs(self._repo, [HEADS + name for name in self._topics])
        self._logs = {ref.removeprefix(HEADS): log for ref, log in logs.items()}
        for name, tip in self._topics.items():
            if HEADS + name not in self._refs.aliases:
                for commit in {tip, *logged_commits(self._logs[name])}:
                    self._holders.setdefault(commit, []).append(name)

    def _tips_of(self, name: str) -> set[str]:
        return {self._topics[name], *former_tips(self._logs[name])} if name in self._topics else set()

    def _had_it_first(self, other: str, name: str, commit: str) -> bool:
        """Two branches have been at one commit, and only one of them was built on the other."""
        if commit in made_here(self._logs[name]) or commit not in self._tips_of(other):
            return False
        if commit in made_here(self._logs[other]):
            return True
        # No log tells, as in a bare repository or for fetched branches. A log may begin at a commit, though.
        began_there = self._logs[other].startswith(commit) and not self._logs[name].startswith(commit)
        return began_there or commit == self._topics[other] != self._topics[name]

    def _built_on(self, name: str, graph: dict[str, list[str]]) -> Iterator[str]:
        """Nearest first."""
        for commit in first_parent_line(graph, self._topics[name]):
            others = [other for other in self._holders.get(commit, ()) if other != name]
            earlier = [other for other in others if self._had_it_first(other, name, commit)]
            yield from sorted(earlier, key=lambda other: commit not in made_here(self._logs[other]))

    def _candidates(self, name: str, graph: dict[str, list[str]]) -> list[str]:
        named = self._repo.setting(f"branch.{name}.{PARENT_KEY}")
        forms = forms_of(self._repo, self._refs, named) if named else []
        is_here = forms and (forms[0].name in self._branches or forms[0].name in self._base_names)
        chosen = [forms[0].name if is_here else forms[0].label] if forms else []
        tracked = self._branches[name].tracks
        chosen += [tracked] if self._refs.tips.get(HEADS + tracked) else []
        return [other for other in dict.fromkeys([*chosen, *self._built_on(name, graph)]) if other != name]

    def _nearest_base(self, name: str) -> str | None:
        """The one that lacks the fewest of its commits; among equals, the one that it was created from."""
        if len(self._base_names) < 2:
            return next(iter(self._base_names), None)
        first_entry = self._logs[name].partition("\n")[0]

        def distance(base: str) -> tuple[int, bool]:
            tips = [form.tip for form in self._bases if form.name == base]
            is_its_origin = first_entry.endswith((f" from {base}", f"/{base}"))
            return len(history.lacking(self._repo.git, [self._topics[name]], tips)), not is_its_origin

        return min(self._base_names, key=distance)

    def parents(self, names: Iterable[str]) -> dict[str, Parent]:
        names = [name for name in names if name in self._topics]
        if not names:
            return {}
        self._read_logs()
        span = [self._topics[name] for name in names], [one.tip for one in self._bases]
        graph = self._repo.cache.recall(("lacking", span), lambda: history.lacking(self._repo.git, *span))
        candidates = {name: self._candidates(name, graph) for name in names}
        may_land = {other for own in candidates.values() for other in own if other in self._topics}
        tips = {HEADS + other: self._topics[other] for other in may_land if not self._branches[other].protection}
        landed = landed_among(self._repo, self._refs, tips, self._bases)
        found: dict[str, Parent] = {}
        for name in names:
            waiting = [other for other in candidates[name] if HEADS + other not in landed]
            parent = next((other for other in waiting if not _leads_to(found, other, name)), None)
            gone = [other for other in candidates[name] if HEADS + other in landed]
            past = Past(
                landed=frozenset(tip for other in gone for tip in self._tips_of(other)),
                parents=frozenset(self._tips_of(parent or "")),
                amended=frozenset(amended_tips(self._logs.get(parent or "", ""))),
            )
            if parent := parent or self._nearest_base(name):
                found[name] = Parent(parent, past)
        return found


def _leads_to(parents: dict[str, Parent], start: str, name: str) -> bool:
    """Branches may track each other."""
    while start != name and start in parents:
        start = parents[start].name
    return start == name


def remote_parents(repo: Repo) -> set[str]:
    """The remote branches that were named as parents, less their remote's name."""
    named = (repo.setting(key).partition("/") for key in repo.config if key.endswith(f".{PARENT_KEY}"))
    return {branch for remote, _, branch in named if remote in repo.remotes}


def find_parents(
    repo: Repo, refs: Refs, branches: dict[str, Branch], bases: Collection[Base], names: Iterable[str]
) -> dict[str, Parent]:
    """A base has none. A branch that has landed is nobody's parent."""
    return _Family(repo, refs, branches, bases).parents(names)
