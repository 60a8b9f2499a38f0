"""Deleting a branch on a remote. Its remote-tracking ref goes with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_coppice.git import remote, writes
from git_coppice.git.failures import Cause, Failure, git_error
from git_coppice.git.refs import logged_commits, read_reflogs, read_refs, tracking_ref
from git_coppice.git.remote import Push
from git_coppice.git.writes import DeletedRef, RefUpdate
from git_coppice.model.findings import Finding, Reason, failed
from git_coppice.model.grouping import grouped
from git_coppice.model.steps import Action, Description, State
from git_coppice.oplog.kind import Kind, Stage


class RemoteDeletion(NamedTuple):
    remote: str
    branch: str
    tip: str
    needs: tuple[str, ...] = ()
    seen: str | None = None  # the tip of its remote-tracking ref
    reflog: str = ""  # of that ref
    sent: bool = False  # from then on, only the remote knows whether it happened

    @property
    def key(self) -> str:
        return f"remote_ref:{self.remote}/{self.branch}"

    @property
    def precondition(self) -> object:
        return self.tip

    @property
    def ref(self) -> str:
        return tracking_ref(self.remote, self.branch)

    def describe(self) -> Description:
        return Description(Action.DELETE, "remote", f"{self.remote}/{self.branch}", self.tip, aliases=(self.branch,))


def _by_remote(steps: Iterable[RemoteDeletion]) -> dict[str, list[RemoteDeletion]]:
    return grouped(steps, lambda step: step.remote)


def _unreached(failure: Failure) -> Finding:
    return failed(git_error(failure.text))


class RemoteRefKind(Kind[RemoteDeletion]):
    name = "remote_ref"
    step_type = RemoteDeletion
    stage = Stage.ONLINE
    is_optional = True

    _pushed_back: frozenset[str] = frozenset()

    @classmethod
    def objects(cls, step: RemoteDeletion) -> set[str]:
        return {step.tip, step.seen or step.tip, *logged_commits(step.reflog)}

    def save(self, steps: Sequence[RemoteDeletion]) -> Sequence[RemoteDeletion]:
        tips = read_refs(self.repo.git).tips
        reflogs = read_reflogs(self.repo, [step.ref for step in steps])
        return [step._replace(seen=tips.get(step.ref) or None, reflog=reflogs[step.ref]) for step in steps]

    def check(self, steps: Sequence[RemoteDeletion]) -> None:
        """The remote itself checks the tip, through the push's lease."""

    def apply(self, steps: Sequence[RemoteDeletion]) -> None:
        for name, group in _by_remote(steps).items():
            self.journal.amend([step._replace(sent=True) for step in group])
            failures = remote.push_leased(self.repo, name, [Push(step.branch, step.tip, None) for step in group])
            rejected = []
            for step in group:
                failure = failures.get(step.branch)
                if failure and failure.cause in (Cause.REJECTED, Cause.REF_DIFFERS):
                    self.stop(step, Finding(Reason.GIT_REFUSED, failure.text))
                    rejected.append(step)
                elif failure:
                    self.stop(step, _unreached(failure))
            self.journal.amend(rejected)

    def settle(self, steps: Sequence[RemoteDeletion]) -> Iterable[RemoteDeletion]:
        """One that may have been deleted counts as done, since pushing it back does no harm."""
        return [
            step
            for step in steps
            if (step.sent or self.journal.state(step) is State.REVERTING) and step.key not in self._pushed_back
        ]

    def revert(self, steps: Sequence[RemoteDeletion]) -> None:
        for name, group in _by_remote(steps).items():
            silence = remote.advertised(self.repo, name).failure
            if silence and silence.cause is Cause.TIMED_OUT:
                failures = {step.branch: silence for step in group}
            else:
                failures = remote.push_leased(self.repo, name, [Push(step.branch, None, step.tip) for step in group])
            for step in group:
                if failure := failures.get(step.branch):
                    is_taken = failure.cause is Cause.REF_DIFFERS
                    self.stop(step, Finding(Reason.NAME_TAKEN) if is_taken else _unreached(failure))
            back = [step for step in group if step.branch not in failures]
            self._restore_tracking_refs([step for step in back if step.seen])
            self._pushed_back |= {step.key for step in back}

    def _restore_tracking_refs(self, steps: Sequence[RemoteDeletion]) -> None:
        """The push has put them at the remote's tip, with a log that says that this clone pushed them."""
        tips = read_refs(self.repo.git).tips
        writes.update_refs(
            self.repo.git, [RefUpdate(step.ref, tips[step.ref], None) for step in steps if step.ref in tips]
        )
        writes.recreate_refs(self.repo, [DeletedRef(step.ref, step.seen, step.reflog) for step in steps if step.seen])
        writes.restore_reflogs(self.repo, {step.ref: step.reflog for step in steps})
