"""Refusals and failures, as errors whose advice gives the safe step first."""

from typing import NamedTuple

from git_coppice.answers.wording import detail
from git_coppice.git.keeping import LOCK_REASON
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.plan import RemoteVerdict, Verdicts
from git_coppice.model.text import command, count, redact, some
from git_coppice.model.worktree import Worktree

_CODES = {
    Reason.UNMERGED: Code.WORKTREE_UNMERGED,
    Reason.REVERTED: Code.WORKTREE_UNMERGED,
    Reason.DIRTY: Code.WORKTREE_DIRTY,
    Reason.UNPROVED_FILES: Code.WORKTREE_DIRTY,
    Reason.TOUCHED: Code.WORKTREE_DIRTY,
    Reason.IN_PROGRESS: Code.WORKTREE_IN_PROGRESS,
    Reason.IN_USE: Code.WORKTREE_IN_USE,
    Reason.CALLER_INSIDE: Code.WORKTREE_IN_USE,
    Reason.CHANGED: Code.WORKTREE_IN_USE,
    Reason.BASE_REWRITTEN: Code.WORKTREE_IN_USE,
    Reason.MOVED_ON: Code.WORKTREE_IN_USE,
    Reason.LOCKED: Code.WORKTREE_LOCKED,
    Reason.NESTED: Code.WORKTREE_NESTED,
}


def code_of(finding: Finding) -> Code:
    return finding.error.code if finding.error else _CODES.get(finding.reason, Code.WORKTREE_UNKNOWN)


class Subject(NamedTuple):
    """What was refused, as the caller named it."""

    name: str
    worktree: Worktree | None
    folder: str | None  # the -C that advised commands need
    verb: str = "cleanup"
    if_approved: Verdicts | None = None  # with --delete-unmerged
    options: tuple[str, ...] = ()  # those that were given, which an approval is added to

    def ours(self, verb: str) -> str:
        return f"`{command(verb, name=self.name, folder=self.folder)}`"

    @property
    def git_status(self) -> str:
        return f"`{command('status', folder=self.worktree.path if self.worktree else self.folder, program='git')}`"


def _remote_fate(verdict: RemoteVerdict) -> str:
    remote, name = verdict.branch.remote, verdict.branch.name
    if verdict.goes:
        return f"here and on {remote}"
    if verdict.finding.reason is Reason.NO_REMOTE:
        return "here"
    if verdict.finding.reason in (Reason.NOT_ON_REMOTE, Reason.REMOTE_UNPROVED, Reason.OTHERS_COMMITS):
        # These rest on the remote as it was last fetched.
        return f"here, and on {remote} only if that branch turns out to be yours and to hold nobody else's work"
    return f"here only ({remote}/{name} would stay)"


def what_approval_deletes(subject: Subject) -> str:
    """Follows "--delete-unmerged" in advice."""
    verdicts = subject.if_approved
    if verdicts is None:
        return "which deletes those commits"
    things = [f"the worktree {verdict.worktree.path}" for verdict in verdicts.worktrees if verdict.goes]
    where = next(map(_remote_fate, verdicts.remote_branches), "here only")
    for branch, proof, _, goes in verdicts.branches:
        if goes:
            things.append(f"the branch {branch.name} with {count(proof.unique or 0, 'unmerged commit')}, {where}")
    if not verdicts.branches:
        things.append("its detached commits, here only")
    return f"which deletes {' and '.join(things) or 'nothing yet'}".replace("`", "'")


def _approvable(error: CoppiceError, subject: Subject, option: str, for_agents: str, effect: str) -> CoppiceError:
    """With the option that overrides it. Only a person is given the whole command."""
    whole = command(subject.verb, *subject.options, option, name=subject.name, folder=subject.folder)
    error.for_people = [error.suggested_action, *map(redact, (f"or this, {effect}:", f"  {whole}"))]
    error.suggested_action += redact(for_agents)
    return error


def _unmerged(subject: Subject) -> CoppiceError:
    steps = f"{subject.ours('why')} shows what the base lacks"
    if subject.worktree and subject.worktree.subject:
        steps += f", {subject.ours('remove')} frees the folder and keeps the branch"
    error = CoppiceError(Code.WORKTREE_UNMERGED, "branch has unmerged commits; explicit approval required", steps)
    effect = what_approval_deletes(subject)
    _approvable(
        error, subject, "--delete-unmerged", f", and a person approves with --delete-unmerged, {effect}", effect
    )
    error.suggested_action = f"merge branch or provide explicit approval to delete: {error.suggested_action}"
    return error


def _plain_refusal(finding: Finding, subject: Subject) -> CoppiceError:
    code = code_of(finding)
    if finding.reason is Reason.UNPROVED_FILES:
        return CoppiceError(code, f"{subject.name} is an orphan: {detail(finding)}.", "copy what you need")
    if finding.reason is Reason.LOCKED and finding.subject == LOCK_REASON:
        release = command("keep", "--off", name=subject.name, folder=subject.folder)
        return CoppiceError(code, f"{subject.name} is kept.", f"leave it, unless whoever kept it runs `{release}`")
    what, advice = {
        Code.WORKTREE_DIRTY: ("has uncommitted work", f"commit or stash what {subject.git_status} shows"),
        Code.WORKTREE_IN_PROGRESS: (
            "is in the middle of something",
            f"finish or abort it, as {subject.git_status} explains",
        ),
        Code.WORKTREE_IN_USE: ("is in use", f"let that finish, then run {subject.ours(subject.verb)} again"),
        Code.WORKTREE_LOCKED: ("is locked", f"ask whoever locked it ({subject.ours('why')} says more)"),
        Code.WORKTREE_NESTED: ("cannot be removed", "remove, move or unmount what it holds first"),
        Code.WORKTREE_UNKNOWN: (
            "cannot be inspected, so it is kept",
            f"repair the cause; {subject.ours('why')} says more",
        ),
    }[code]
    files = f" ({finding.subject})" if finding.reason is Reason.DIRTY and finding.subject else ""
    return CoppiceError(code, f"{subject.name} {what}: {detail(finding)}{files}.", advice)


def refusal(finding: Finding, subject: Subject) -> CoppiceError:
    if finding.error:
        return finding.error
    code, anyway = code_of(finding), "which removes it anyway, and can be undone"
    if code is Code.WORKTREE_UNMERGED:
        return _unmerged(subject)
    error = _plain_refusal(finding, subject)
    if code is Code.WORKTREE_LOCKED:
        return _approvable(error, subject, "--unlock", "; a person approves with --unlock", anyway)
    if code in (Code.WORKTREE_DIRTY, Code.WORKTREE_IN_PROGRESS, Code.WORKTREE_IN_USE):
        return _approvable(error, subject, "--force", "; a person approves removal with --force", anyway)
    return error


def repositories_failed(paths: list[str], result: object) -> CoppiceError:
    """It carries the result, in which each of them has its own error."""
    message = f"{count(len(paths), 'repository')} failed: {some(paths)}."
    return CoppiceError(Code.SWEEP_PARTIAL, message, "the rest was done; see each error for its cause", data=result)


def unproved_leftover(verdicts: Verdicts) -> CoppiceError | None:
    """For a cleanup of a branch that is only on a remote, or only remembered from there."""
    if not verdicts.facts.tracking_refs or any(verdict.goes for verdict in verdicts.remote_branches):
        return None
    leftover, reason = verdicts.facts.tracking_refs[0], verdicts.remote_branches[0].finding.reason
    if reason not in (Reason.REMOTE_UNPROVED, Reason.NOT_ON_REMOTE):
        return None
    checkout = command("branch", "--", leftover.name, leftover.label, program="git")
    advice = f"merge it, or leave it; after `{checkout}`, `coppice why` shows what the base lacks"
    return CoppiceError(Code.WORKTREE_UNMERGED, f"{leftover.label} has unmerged commits.", advice)
