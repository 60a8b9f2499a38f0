"""Explaining one verdict."""

import time
from collections.abc import Sequence
from functools import partial

from git_coppice.answers.pull_requests import forge_notes, pull_request_row
from git_coppice.answers.refusals import Subject
from git_coppice.answers.why import Landing, confirmation, next_step
from git_coppice.answers.wording import detail, evidence, proof_kind, reason_word, via_ref
from git_coppice.commands.locating import locate
from git_coppice.config.context import Context, Folder, absolute
from git_coppice.git import history
from git_coppice.git.refs import HEADS, Refs
from git_coppice.git.run import Git
from git_coppice.model.answers import WhyResult
from git_coppice.model.errors import os_errors_as_ours
from git_coppice.model.facts import MergeState, Proof
from git_coppice.model.findings import UNLANDED, Finding, Reason
from git_coppice.model.plan import BranchVerdict, Verdicts, WorktreeVerdict
from git_coppice.model.selection import WORKTREES_AND_BRANCHES, Selection, Take, Targets
from git_coppice.model.text import count, redact
from git_coppice.model.worktree import Worktree
from git_coppice.observe.freshness import old_views
from git_coppice.observe.names import find_named
from git_coppice.observe.proof.partly import Work, own_work
from git_coppice.observe.stray_names import context_for, strays_named
from git_coppice.observe.strays import stray_at
from git_coppice.observe.usage import ProcessTable
from git_coppice.planning.judging import Job, judge
from git_coppice.rules.work import merge_finding
from git_coppice.rules.worktrees import obstacles

MOST = 50
_AS_CLEANUP = Selection(WORKTREES_AND_BRANCHES | {Take.REMOTE_BRANCHES})


def _targets(context: Context, name: str, refs: Refs, worktrees: list[Worktree]) -> Targets:
    found = find_named(context, worktrees, refs.branches, name)
    if isinstance(found, Worktree) and found.main:  # only its branch can be asked about
        found = find_named(context, (), refs.branches, found.subject or name)
    if isinstance(found, str):
        return Targets(branches=frozenset([found]))
    return Targets(paths=frozenset([found.path]))


def _meant(folder: Folder | None, name: str) -> tuple[Context, str]:
    """The repository, and the name in full."""
    if stray_at(absolute(folder, name)):
        return context_for(folder, name), name
    context, found = locate(folder, name, with_branches=True)
    if isinstance(found, str):
        return context, found
    return context, next((one for one in (found.subject, found.id) if one == name), found.path)


def _landing(git: Git, commit: str) -> Landing:
    short_id, day, _, subject = history.subjects(git, "-1", commit)[0]
    return Landing(short_id, day, subject, history.commits(git, [commit], "-1")[0].tree)


def _evidence(verdicts: Verdicts, finding: Finding, proof: Proof, landing: Landing | None) -> list[str]:
    findings = [finding]
    for verdict in verdicts.worktrees:
        findings += obstacles(verdict.worktree, verdicts.selection, verdicts.approvals)
    if not any(verdict.worktree.orphan for verdict in verdicts.worktrees):  # which has no commits
        findings.append(merge_finding(proof))
    if any(verdict.worktree.missing for verdict in verdicts.worktrees):
        findings.append(Finding(Reason.MISSING))
    is_empty = any(not verdict.worktree.own_commits for verdict in verdicts.worktrees)
    lines = list(dict.fromkeys(evidence(one) for one in findings if not (is_empty and one.reason is Reason.MERGED)))
    if is_empty:
        lines.append("empty: it has no commit of its own")
    if landing:
        lines.append(redact(f"landing: {landing.short_id} of {landing.day}, {landing.subject}"))
    return lines


def _unlanded(git: Git, proof: Proof, tip: str | None) -> tuple[list[str], list[str]]:
    """The commits that the base lacks, and the files that they change."""
    if proof.proved or not proof.base or not tip:
        return [], []
    rows = history.subjects(git, f"-{MOST}", f"{proof.base.tip}..{tip}")
    files = history.change_summary(git, proof.base.tip, tip, "--name-only").split("\0")[:-1]
    return [redact(f"{short_id} {subject}") for short_id, _, _, subject in rows], files[:MOST]


def _landed_part(context: Context, branch: str) -> tuple[str | None, Work | None]:
    """Its parent; and, if that holds some of its commits, its work."""
    from git_coppice.planning.lineage import Lineage

    lineage = Lineage(context)
    parent = lineage.parents([branch]).get(branch)
    if parent is None:
        return None, None
    tip, past = lineage.branches[branch].tip, parent.past.with_landed(lineage.tips_in_trash)
    work = own_work(context.repo, {tip: past}, parent.name, lineage.form_of(parent.name).tip)[tip]
    return parent.name, work if work.cut else None


def _landed_part_evidence(parent: str | None, work: Work | None) -> list[str]:
    if work is None:
        return []
    where = f"landed on {parent} in {work.landed_in:.10}" if work.landed_in else f"superseded on {parent}"
    return [f"partly landed: {count(work.left_out, 'commit')} up to {work.cut:.10} {where}, which `sync` leaves out"]


@os_errors_as_ours()
def why(
    folder: Folder | None, name: str, base: Sequence[str] = (), protect: Sequence[str] = (), *, asks_forge: bool = False
) -> WhyResult:
    context, name = _meant(folder, name)
    job = Job(context, ProcessTable(), tuple(base), tuple(protect), strays=strays_named(context, name))
    find_targets = partial(_targets, context, name)
    if asks_forge:
        from git_coppice.planning.consulting import consult_forge

        job = consult_forge(job, find_targets)
    verdicts = judge(job, _AS_CLEANUP, find_targets=find_targets)
    worktree = verdicts.worktrees[0].worktree if verdicts.worktrees else None
    branch = verdicts.branches[0].branch if verdicts.branches else None
    both: tuple[WorktreeVerdict | BranchVerdict, ...] = (*verdicts.worktrees, *verdicts.branches)
    verdict = next((verdict for verdict in both if not verdict.goes), both[0])
    proof, finding = verdict.proof, verdict.finding
    if worktree and worktree.unproved_files:
        proof = Proof(MergeState.UNMERGED)
    tip = revision = worktree.head if worktree else None
    if branch:
        tip, revision = branch.tip or None, HEADS + branch.name
    landing = _landing(job.repo.git, proof.landed_in) if proof.landed_in else None
    commits, files = _unlanded(job.repo.git, proof, tip)
    confirm = confirmation(finding.reason, proof, revision or "", landing, worktree, context.hint_folder)
    is_unmerged = branch is not None and proof.state is MergeState.UNMERGED
    parent, work = _landed_part(context, branch.name) if branch and is_unmerged else (None, None)
    subject = Subject(name, worktree, context.hint_folder)
    if finding.reason in UNLANDED:
        from git_coppice.planning.forecast import if_unmerged_were_approved

        subject = subject._replace(if_approved=if_unmerged_were_approved(job, verdicts))
    return {
        "action": "why",
        "branch": branch.name if branch else None,
        "path": worktree.path if worktree else None,
        "tip": tip,
        "can_go": verdict.goes,
        "reason": reason_word(finding),
        "merge_state": proof.state.value,
        "empty": bool(worktree and not worktree.own_commits),
        "base": proof.base.label if proof.base else None,
        "proof": proof_kind(proof),
        "unique_commits": proof.unique,
        "landed_in": proof.landed_in,
        "via": via_ref(proof),
        "parent": parent,
        "landed_commits": work.left_out if work else 0,
        "evidence": [*_evidence(verdicts, finding, proof, landing), *_landed_part_evidence(parent, work)],
        "commits": commits,
        "files": files,
        "confirm": confirm.command,
        "confirm_shows": confirm.shows,
        "next_step": next_step(verdicts, finding, subject),
        "pull_request": pull_request_row(verdicts.facts.pull_request(branch.name if branch else None)),
        "notes": [*forge_notes(job.forge), *map(detail, old_views(job.repo, verdicts.facts, time.time()))],
    }
