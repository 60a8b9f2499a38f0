"""Making a linked worktree, through git's own `worktree add`."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_coppice.config.worktreeinclude import copy_included
from git_coppice.git import adding
from git_coppice.git.objects import tree_files
from git_coppice.git.records import record_for
from git_coppice.git.refs import refs_of_record
from git_coppice.git.repo import Repo, git_dir_of
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.findings import Finding, Reason, failed
from git_coppice.model.steps import Action, Description, State
from git_coppice.oplog.journal import Journal
from git_coppice.oplog.kind import Kind
from git_coppice.oplog.operation import Operation
from git_coppice.system.erase import erase_tree, remove_if_empty
from git_coppice.system.files import is_vacant
from git_coppice.system.threads import alongside
from git_coppice.trash.manifest import Tracked, drop_files, remaining_files, survey
from git_coppice.trash.slot import Slot

_POLL = 0.002
_HEAD_PATIENCE = 0.5  # seconds. Setting HEAD runs the reference-transaction hook


class NewCheckout(NamedTuple):
    path: str
    branch: str
    tip: str | None  # None in a repository that has no commit yet
    run_in: str  # git takes hooks and sparse patterns from the checkout that it is run in
    needs: tuple[str, ...] = ()
    included_from: str | None = None  # the checkout whose .worktreeinclude applies
    not_included: tuple[str, ...] = ()  # folders in it that are never copied from
    parents: tuple[str, ...] = ()  # folders that go with it, if it is taken back and they are empty

    @property
    def key(self) -> str:
        return f"checkout:{self.branch}"

    @property
    def precondition(self) -> object:
        return self.path, self.tip

    def describe(self) -> Description:
        return Description(Action.CREATE, "worktree", self.path, aliases=(self.branch,))


class CheckoutKind(Kind[NewCheckout]):
    name = "checkout"
    step_type = NewCheckout

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self._completed: set[str] = set()

    @classmethod
    def relocated(cls, step: NewCheckout, moved: Callable[[str], str]) -> NewCheckout:
        return step._replace(path=moved(step.path))

    def check(self, steps: Sequence[NewCheckout]) -> None:
        for step in steps:
            if not is_vacant(step.path):
                self.stop(step, Finding(Reason.PATH_TAKEN))

    @property
    def _lock_reason(self) -> str:
        """The lock keeps other commands off a worktree that is not whole, and tells recovery that it is ours."""
        return f"coppice is creating it ({self.journal.id})"

    def _add(self, step: NewCheckout) -> None:
        """Other runs wait only until git has registered the worktree: filters and hooks may go to the network."""
        git_has_ended = threading.Event()

        def add() -> None:
            try:
                adding.add_worktree(
                    self.repo, step.run_in, step.path, step.branch, self._lock_reason, is_unborn=not step.tip
                )
            finally:
                git_has_ended.set()

        def release_once_registered() -> None:
            while not adding.is_readable(step.path) and not git_has_ended.wait(_POLL):
                continue
            until = time.monotonic() + _HEAD_PATIENCE
            while not adding.is_on_its_branch(step.path) and time.monotonic() < until and not git_has_ended.wait(_POLL):
                continue
            self.operation.repository_lock.release()

        alongside(add, release_once_registered)

    def _complete(self, step: NewCheckout) -> None:
        if step.included_from:
            included = copy_included(self.repo, step.included_from, step.path, step.not_included)
            self.operation.files[step.key] = included.copied
            for omission in included.omitted:
                self.remark(step, omission)
        adding.unlock(git_dir_of(step.path) or "", self._lock_reason)
        self._completed.add(step.key)

    def apply(self, steps: Sequence[NewCheckout]) -> None:
        for step in steps:
            self.operation.repository_lock.acquire()
            self._add(step)
            adding.make_index_newest(self.repo, step.path)
            self._complete(step)

    def _has_been_used(self, step: NewCheckout, record: str) -> bool:
        """Files can wait in the trash, but commits and staged work cannot, and nor can a person who is inside."""
        from git_coppice.observe.recheck import recheck

        is_checked_out = os.path.exists(os.path.join(record, "index"))
        if not is_checked_out or not os.path.isdir(step.path):
            return False
        worktree, _ = recheck(self.repo, {step.path: frozenset()}, self.operation.processes)[step.path]
        is_as_made = worktree is not None and (worktree.branch, worktree.head) == (step.branch, step.tip)
        if not worktree or not is_as_made or worktree.nested or adding.has_staged_changes(self.repo, step.path):
            return True
        is_occupied = bool(worktree.users) or worktree.caller_inside
        return self.operation.is_recovery and (is_occupied or adding.has_edits(self.repo, step.path))

    def _take_away(self, step: NewCheckout, record: str | None) -> None:
        """Whatever is not the commit's own stays in the trash: nobody knows who wrote it."""
        slot = _slot(self.journal, step, record)
        if record:
            os.makedirs(slot.folder, exist_ok=True)
            if os.path.isdir(step.path) and not slot.files.place:
                slot.files.take()
            slot.record.take()
            if own_refs := refs_of_record(self.repo, record):
                erase_tree(own_refs)
        if place := slot.files.place:
            files = tree_files(self.repo.git, step.tip, ()) if step.tip else []
            tracked = {path: Tracked(blob.id, blob.size) for path, blob in files}
            drop_files(place, survey(place, tracked, (), self.repo.algorithm))
            if self.saved_files(self.journal, step):
                slot.files.leave_only_in_trash()
            else:
                erase_tree(place)
        if slot.record.place:
            erase_tree(slot.record.place)
        slot.vacate()
        remove_if_empty(step.path, *step.parents)

    def _settle_one(self, step: NewCheckout) -> bool:
        if step.key in self._completed:
            return True
        if self.journal.state(step) is not State.PLANNED:
            return self.is_stopped(step)
        if not all(self.journal.states[key] is State.DONE for key in step.needs):  # then it never began
            return False
        record = record_for(self.repo, step.path)
        if record and not adding.is_locked_for(record, self._lock_reason):  # it is whole, or someone else's by now
            return True
        if record and self._has_been_used(step, record):
            self._complete(step)
            return True
        self.operation.repository_lock.acquire()
        self._take_away(step, record)
        return False

    def settle(self, steps: Sequence[NewCheckout]) -> Iterable[NewCheckout]:
        return [step for step in steps if self._settle_one(step)]

    def revert(self, steps: Sequence[NewCheckout]) -> None:
        """A whole worktree may hold work by now, so only a removal, with its checks, may take it."""
        for step in steps:
            error = CoppiceError(Code.WORKTREE_EXISTS, f"{step.path} is complete.", "remove it with `coppice cleanup`")
            self.stop(step, failed(error))

    @classmethod
    def saved_files(cls, journal: Journal, step: NewCheckout) -> list[str]:
        place = _slot(journal, step, None).files.place
        return remaining_files(place, ()) if place else []

    @classmethod
    def only_copies(cls, repo: Repo, journal: Journal, step: NewCheckout) -> list[str]:
        return [os.path.join(step.path, path) for path in cls.saved_files(journal, step)]


def _slot(journal: Journal, step: NewCheckout, record: str | None) -> Slot:
    number = list(journal.steps).index(step.key) + 1
    return Slot(journal.common, journal.folder, number, step.path, os.path.basename(record or step.path), None)
