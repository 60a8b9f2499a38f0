"""The advice in the answer of `why`."""

from typing import NamedTuple

from git_coppice.answers.refusals import Subject, refusal, what_approval_deletes
from git_coppice.model.facts import Proof
from git_coppice.model.findings import UNLANDED, Finding, Reason
from git_coppice.model.forge import PullState
from git_coppice.model.plan import Verdicts
from git_coppice.model.text import command
from git_coppice.model.worktree import Worktree

_UNKNOWN = (Reason.UNKNOWN, Reason.UNINSPECTABLE, Reason.BROKEN_BRANCH)
_SHOWN_BY_STATUS = (Reason.DIRTY, Reason.IN_PROGRESS, *_UNKNOWN)
_SHOWN_BY_LIST = (Reason.LOCKED, Reason.NESTED, Reason.CHECKED_OUT)
_NEXT_STEPS = {
    Reason.PROTECTED: "nothing: it is never deleted",
    Reason.HAS_DEPENDENTS: "clean up the branch that tracks it, or give that one another upstream",
    Reason.CHECKED_OUT: "switch that checkout to another branch",
    Reason.LOCKED: "ask whoever locked it; cleanup with --unlock overrides the lock",
    **dict.fromkeys(_UNKNOWN, "repair the cause; a shallow clone needs `git fetch --unshallow`"),
}


class Landing(NamedTuple):
    short_id: str
    day: str
    subject: str
    tree: str


class Confirmation(NamedTuple):
    command: str
    shows: str  # what it prints, if the verdict is right


def confirmation(
    reason: Reason, proof: Proof, revision: str, landing: Landing | None, worktree: Worktree | None, folder: str | None
) -> Confirmation:
    def git(*arguments: str) -> str:
        return command(*arguments, folder=folder, program="git")

    if worktree and worktree.orphan:
        return Confirmation(git("worktree", "list"), "each checkout that git knows, and not this one")
    if worktree and not worktree.missing and reason in _SHOWN_BY_STATUS:
        status = command("status", "-unormal", "--ignore-submodules=none", folder=worktree.path, program="git")
        return Confirmation(status, "what is in the way")
    if reason in _SHOWN_BY_LIST or not proof.base:
        return Confirmation(git("worktree", "list", "--verbose"), "each checkout, and its lock")
    if proof.reverted_in:
        show = git("show", "--stat", "--first-parent", proof.reverted_in)
        return Confirmation(show, "the commit that took some or all of the change back")
    if proof.landed_in and landing:
        via = proof.via
        commands = [git("merge-tree", "--write-tree", proof.landed_in, via.tip if via else revision)]
        if via:
            commands.insert(0, git("merge-base", "--is-ancestor", revision, via.tip))
        if via and not via.ref.startswith("refs/remotes/"):
            commands.insert(0, git("fetch", "--quiet", "--", via.remote, via.ref))
        return Confirmation(" && ".join(commands), f"the tree that {landing.short_id} already has, {landing.tree}")
    span = f"{proof.base.ref}..{revision}"
    if proof.proved:
        return Confirmation(git("rev-list", "--count", span), "0")
    return Confirmation(git("log", "--oneline", span), "the commits")


def next_step(verdicts: Verdicts, finding: Finding, subject: Subject) -> str:
    if any(verdict.goes for verdict in verdicts.branches):
        return f"{subject.ours('cleanup')} deletes it, and can be undone"
    if any(verdict.goes for verdict in verdicts.worktrees):
        removes = f"{subject.ours('cleanup')} removes the worktree"
        return f"{removes} and keeps the branch" if verdicts.branches else removes
    if finding.reason in UNLANDED:
        choices = ["merge it, or leave it"]
        request = verdicts.facts.pull_request(verdicts.branches[0].branch.name if verdicts.branches else None)
        if finding.reason is Reason.UNMERGED and request and request.state is PullState.MERGED:
            fetch = command("sweep", "--fetch", "--forge", folder=subject.folder)
            choices = [f"`{fetch}` looks for a proof in what was merged"]
        elif finding.reason is Reason.UNMERGED and any(one.branch.upstream_is_gone for one in verdicts.branches):
            choices.insert(
                0, f"if it was merged, `{command('sweep', '--fetch', folder=subject.folder)}` may prove that"
            )
        if subject.worktree and subject.worktree.subject:
            choices.append(f"{subject.ours('remove')} frees the folder and keeps the branch")
        return "; ".join([*choices, f"or run cleanup with --delete-unmerged, {what_approval_deletes(subject)}"])
    if finding.reason in _NEXT_STEPS:
        return _NEXT_STEPS[finding.reason]
    error = refusal(finding, subject)
    return f"{error.for_people[0]}; cleanup with --force overrides that" if error.for_people else error.suggested_action
