"""Where each checkout of a repository stands."""

from enum import StrEnum, auto
from functools import partial
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.refs import REMOTES
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.git.scratch import with_scratch_objects
from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Base, Facts, MergeState
from git_coppice.model.grouping import grouped
from git_coppice.model.worktree import Worktree
from git_coppice.observe.details import observe_worktrees
from git_coppice.observe.parents import Parent
from git_coppice.observe.proof.graph import behind, reachable
from git_coppice.observe.usage import ProcessTable
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.outlook import Candidate, Outlook, outlooks
from git_coppice.system.threads import both, in_threads


class WorkState(StrEnum):
    """A checkout has the first that applies."""

    UNKNOWN = auto()
    MISSING = auto()
    IN_PROGRESS = auto()
    BASE = auto()
    CONFLICTS = auto()
    WORKING = auto()
    NEW = auto()
    LANDED = auto()
    READY = auto()


class Position(NamedTuple):
    """A tip, set against that of its parent."""

    parent: Parent
    onto: Base
    ahead: int
    behind: int
    is_related: bool


class Standing(NamedTuple):
    worktree: Worktree
    state: WorkState
    position: Position | None
    outlook: Outlook | None  # None if that could not be worked out
    unpushed: int | None
    subject: str | None


class Standings(NamedTuple):
    facts: Facts
    rows: list[Standing]
    outlook_error: CoppiceError | None


def _distances(git: Git, onto: str, tips: list[str]) -> dict[str, list[int]]:
    """By tip: the commits that it is ahead, those that it is behind, and those at which its own meet the rest."""
    graph = history.since_fork(git, onto, tips) if tips != [onto] else {}
    lacking, held = behind(graph, onto, tips), reachable(graph, onto) if onto in graph else set()
    found = {}
    for tip in tips:
        own = reachable(graph, tip) - held if tip in graph else set()
        forks = {parent for commit in own for parent in graph[commit]} - own
        found[tip] = [len(own), lacking[tip], len(forks)]
    return found


def _positions(lineage: Lineage, tips: dict[str, str]) -> dict[str, Position]:
    """`tips` and the result are by path."""
    repo, names = lineage.repo, {one.path: one.subject for one in lineage.worktrees if one.path in tips}
    by_name = lineage.set_against(names.values())
    parents = {path: by_name[name] for path, name in names.items() if name in by_name}
    by_parent = grouped(parents, lambda path: parents[path].name)
    found = {}
    for name, paths in by_parent.items():
        onto, own_tips = lineage.form_of(name), sorted({tips[path] for path in paths})
        question = "distances", onto.tip, own_tips
        distances = repo.cache.recall(question, partial(_distances, repo.git, onto.tip, own_tips))
        for path in paths:
            ahead, lacking, forks = distances[tips[path]]
            found[path] = Position(parents[path], onto, ahead, lacking, is_related=not ahead or forks > 0)
    return found


def _state(facts: Facts, worktree: Worktree, position: Position | None, outlook: Outlook | None) -> WorkState:
    proof, is_base = facts.worktree_proof(worktree), worktree.subject in facts.base_names
    is_on_its_parent = position is not None and not position.ahead
    has_no_commits = not worktree.own_commits or (is_on_its_parent and not proof.proved)
    cannot_be_judged = proof.state is MergeState.UNKNOWN or (position is not None and not position.is_related)
    states = {
        WorkState.UNKNOWN: bool(worktree.problem) or cannot_be_judged,
        WorkState.MISSING: worktree.missing,
        WorkState.IN_PROGRESS: bool(worktree.operation),
        WorkState.BASE: is_base,
        WorkState.CONFLICTS: bool(outlook and outlook.conflicts),
        WorkState.WORKING: bool(worktree.changes),
        WorkState.NEW: has_no_commits or worktree.head is None,
        WorkState.LANDED: proof.proved,
    }
    may_conflict = outlook is None and position is not None and position.behind > 0
    otherwise = WorkState.UNKNOWN if may_conflict else WorkState.READY
    return next((state for state, applies in states.items() if applies), otherwise)


def _candidates(facts: Facts, tips: dict[str, str], positions: dict[str, Position]) -> list[Candidate]:
    found = []
    for worktree in facts.worktrees:
        position, has_landed = positions.get(worktree.path), facts.worktree_proof(worktree).proved
        if position is None or not position.is_related or worktree.problem:
            continue
        if worktree.operation:  # its files are on their way to some other state
            worktree = worktree._replace(changes=0)
        if worktree.changes or (position.ahead and not has_landed):
            parent, onto, ahead, lacking, _ = position
            found.append(Candidate(worktree, tips[worktree.path], parent, onto, lacking > 0, has_landed and ahead > 0))
    return found


def _subjects(repo: Repo, tips: list[str]) -> dict[str, str]:
    """By tip."""

    def read() -> dict[str, str]:
        return {tip: message.text.partition("\n")[0] for tip, message in history.messages(repo.git, tips).items()}

    return repo.cache.recall(("subjects", tips), read)


def _unpushed(lineage: Lineage, tips: list[str]) -> dict[str, int]:
    """By tip: how many of its commits no remote has."""
    repo = lineage.repo
    if not repo.remotes or not tips:
        return {}

    def count() -> dict[str, int]:
        graph = history.unpublished(repo.git, tips)
        return {tip: len(reachable(graph, tip)) if tip in graph else 0 for tip in tips}

    published = [tip for ref, tip in lineage.refs.tips.items() if ref.startswith(REMOTES)]
    return repo.cache.recall(("unpushed", tips, published), count)


def _outlooks(lineage: Lineage, candidates: list[Candidate]) -> tuple[dict[str, Outlook], CoppiceError | None]:
    """By path, less those whose objects are damaged, or not in a partial clone."""

    def attempt(some: list[Candidate]) -> tuple[dict[str, Outlook], CoppiceError | None]:
        try:
            with with_scratch_objects(lineage.repo) as scratch:
                return outlooks(lineage, scratch, some), None
        except CoppiceError as error:
            return {}, error

    found, error = attempt(candidates)
    if error and len(candidates) > 1:
        alone = in_threads(lambda candidate: attempt([candidate])[0], candidates)
        found, _ = attempt([candidate for candidate, own in zip(candidates, alone, strict=True) if own])
    return found, error


def find_standings(lineage: Lineage, processes: ProcessTable) -> Standings:
    def tip_of(worktree: Worktree) -> str | None:
        return lineage.branches[worktree.subject].tip if worktree.subject in lineage.branches else worktree.head

    tips = {one.path: tip for one in lineage.worktrees if not one.problem and (tip := tip_of(one))}
    commits = sorted(set(tips.values()))
    facts, from_history = both(
        lambda: observe_worktrees(lineage.context, lineage.refs, lineage.worktrees, processes, with_main=True),
        lambda: (_positions(lineage, tips), _unpushed(lineage, commits), _subjects(lineage.repo, commits)),
    )
    positions, unpushed, subjects = from_history
    candidates = _candidates(facts, tips, positions)
    found, error = _outlooks(lineage, candidates)
    without_work = positions.keys() - {candidate.worktree.path for candidate in candidates}
    rows = []
    for worktree in facts.worktrees:
        path, tip = worktree.path, tips.get(worktree.path, "")
        outlook = Outlook() if path in without_work else found.get(path)
        state = _state(facts, worktree, positions.get(path), outlook)
        rows.append(Standing(worktree, state, positions.get(path), outlook, unpushed.get(tip), subjects.get(tip)))
    return Standings(facts, rows, error)
