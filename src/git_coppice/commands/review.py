"""What a sweep leaves for a person to decide, and carrying out the decision."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_coppice.answers.sweep import raise_if_partial, sweep_result
from git_coppice.answers.wording import evidence
from git_coppice.config.context import Folder
from git_coppice.git import history
from git_coppice.git.patches import untracked_files
from git_coppice.git.run import records
from git_coppice.model.answers import SweepResult
from git_coppice.model.errors import os_errors_as_ours
from git_coppice.model.facts import Facts, Proof
from git_coppice.model.findings import Reason
from git_coppice.model.plan import Verdicts
from git_coppice.model.selection import WORKTREES_AND_BRANCHES, Approval, Selection, Targets
from git_coppice.model.worktree import Worktree
from git_coppice.planning.judging import Job
from git_coppice.planning.removal import plan_removal
from git_coppice.planning.sweeping import Options, Swept, apply_approved, sweep_all
from git_coppice.rules.repository import decide
from git_coppice.rules.work import merge_finding
from git_coppice.rules.worktrees import last_obstacle, obstacles

# A tick approves the loss of uncommitted and unmerged work. What is locked or being used is never offered.
_TICK_APPROVES = frozenset({Approval.UNCOMMITTED, Approval.UNMERGED})
_NEVER_OFFERED = (Reason.PROTECTED, Reason.UNKNOWN, Reason.UNINSPECTABLE, Reason.BROKEN_BRANCH)
_OFFERED_BRANCHES = (Reason.UNMERGED, Reason.NEEDS_SQUASHED, Reason.REVERTED)


class Candidate(NamedTuple):
    job: Job
    facts: Facts
    name: str
    worktree: Worktree | None
    proof: Proof
    tip: str | None
    evidence: str

    @property
    def is_risky(self) -> bool:
        """It holds work that no base does."""
        return not self.proof.proved or bool(self.worktree and self.worktree.changes)


def _candidates_in(job: Job, verdicts: Verdicts) -> Iterator[Candidate]:
    facts = verdicts.facts
    for verdict in verdicts.worktrees:
        worktree, proof = verdict.worktree, verdict.proof
        if verdict.finding.reason not in _NEVER_OFFERED and not last_obstacle(worktree, _TICK_APPROVES):
            commits = evidence(merge_finding(proof)) if worktree.own_commits else "no commit of its own"
            in_the_way = obstacles(worktree, Selection(WORKTREES_AND_BRANCHES), frozenset())
            shown = "; ".join([*map(evidence, in_the_way), commits])
            yield Candidate(job, facts, worktree.id, worktree, proof, facts.tip(worktree), shown)
    for branch, proof, finding, _ in verdicts.branches:
        if finding.reason in _OFFERED_BRANCHES:
            yield Candidate(job, facts, branch.name, None, proof, branch.tip, evidence(merge_finding(proof)))


@os_errors_as_ours()
def candidates(folder: Folder | None, options: Options) -> tuple[list[Candidate], list[Swept]]:
    """And every repository that was looked at, with its error if it failed."""
    swept = sweep_all(folder, options._replace(fetch=False, forge=False, slim=False), None).swept
    found: list[Candidate] = []
    for one in swept:
        if one.job and one.plan:
            found += _candidates_in(one.job, one.plan.verdicts)
    return found, swept


class Discarded(NamedTuple):
    """The files that go to the trash with a candidate."""

    uncommitted: list[str]
    ignored: list[str]
    unlanded: list[str]  # changed by commits that no base holds


@os_errors_as_ours()
def discarded_with(candidate: Candidate) -> Discarded:
    repo, worktree, proof = candidate.job.repo, candidate.worktree, candidate.proof
    found = Discarded([], [], [])
    if worktree:
        found.uncommitted.extend(_uncommitted_files(candidate.job, worktree))
        found.ignored.extend(worktree.ignored)
    if not proof.proved and proof.base and candidate.tip:
        names = history.change_summary(repo.git, proof.base.tip, candidate.tip, "--name-only")
        found.unlanded.extend(records(names, "\0"))
    return found


def _uncommitted_files(job: Job, worktree: Worktree) -> list[str]:
    if worktree.orphan:
        return list(worktree.unproved_files)
    files = [name for name in worktree.changed if not name.endswith("/")]
    has_untracked_folders = len(files) < len(worktree.changed)
    if has_untracked_folders:
        files += untracked_files(job.repo, worktree)
    return sorted(set(files))


def _plan_one(chosen: Sequence[Candidate]) -> Swept:
    """From the facts that were shown, so that whatever has changed since is refused."""
    job, facts = chosen[0].job, chosen[0].facts
    paths = frozenset(one.worktree.path for one in chosen if one.worktree)
    branches = frozenset(one.name for one in chosen if not one.worktree)
    verdicts = decide(facts, Selection(WORKTREES_AND_BRANCHES, Targets(paths, branches)), _TICK_APPROVES, now=0)
    return Swept(job.repo.path, job, plan_removal(job, "review", verdicts, preview=True))


@os_errors_as_ours()
def plan_chosen(chosen: Sequence[Candidate]) -> tuple[SweepResult, list[Swept]]:
    """The preview to confirm, and the plans behind it."""
    by_repository: dict[str, list[Candidate]] = {}
    for one in chosen:
        by_repository.setdefault(one.job.repo.common, []).append(one)
    previews = [_plan_one(group) for group in by_repository.values()]
    return sweep_result("review", previews, applied=False), previews


@os_errors_as_ours()
def remove_confirmed(previews: Sequence[Swept]) -> SweepResult:
    return raise_if_partial(sweep_result("review", apply_approved(previews), applied=True))
