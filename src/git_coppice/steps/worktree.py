"""Removing a linked worktree: its folder and git's record of it go to the trash, less what git can make again."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_coppice.caches.names import is_ignored
from git_coppice.config.hooks import run_hooks
from git_coppice.git import writes
from git_coppice.git.objects import describe
from git_coppice.git.records import Fingerprint, held_objects, record_for
from git_coppice.git.refs import HEADS, read_refs, refs_of_record
from git_coppice.git.repo import Repo
from git_coppice.git.worktrees import read_index, read_worktrees
from git_coppice.git.writes import DeletedRef
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.selection import Approval, Approvals
from git_coppice.model.steps import IN_EFFECT, Action, Description, State
from git_coppice.model.worktree import Worktree
from git_coppice.observe.recheck import recheck
from git_coppice.oplog.journal import Journal
from git_coppice.oplog.operation import Operation
from git_coppice.steps.folder import FolderKind
from git_coppice.steps.ref import Witness, ref_key
from git_coppice.system.files import make_folders
from git_coppice.system.threads import both, in_threads
from git_coppice.trash import restore
from git_coppice.trash.manifest import Manifest, Tracked, read_manifest
from git_coppice.trash.slot import Slot

_GRACE = 2  # seconds


def worktree_key(record: str) -> str:
    return f"worktree:{os.path.basename(record)}"


class WorktreeRemoval(NamedTuple):
    path: str
    id: str
    record: str  # the name of git's folder for it
    slot: int
    branch: str | None
    attached: bool  # HEAD is on that branch
    shared: bool  # that branch is checked out elsewhere too
    head: str | None
    missing: bool
    needs: tuple[str, ...] = ()
    changes: int | None = None
    active: float = 0
    approvals: tuple[Approval, ...] = ()
    witness: Witness | None = None
    caches: tuple[str, ...] = ()  # other steps free these
    hooks: tuple[str, ...] = ()  # pre_remove
    parents: tuple[str, ...] = ()  # folders that go with it, if it leaves them empty
    mode: int | None = None  # of its folder
    objects: tuple[str, ...] = ()
    refs: str | None = None  # the folder with its HEAD, if that is not its record
    changes_landed: bool = False  # its uncommitted changes, as they were planned
    size: int | None = None  # only a preview measures it

    @property
    def key(self) -> str:
        return worktree_key(self.record)

    @property
    def precondition(self) -> object:
        return self.path, self.head, self.branch, self.attached, self.missing, self.changes, self.active

    def describe(self) -> Description:
        aliases = (self.id, self.branch) if self.branch else (self.id,)
        return Description(Action.REMOVE, "worktree", self.path, self.head, self.size, aliases)

    def matches(self, worktree: Worktree) -> bool:
        if self.changes_landed and (worktree.changes != self.changes or worktree.active > self.active):
            return False
        planned = self.record, self.head, self.branch if self.attached else None, self.missing
        return planned == (os.path.basename(worktree.record), worktree.head, worktree.branch, worktree.missing)

    @property
    def all_approvals(self) -> Approvals:
        """Changes that have landed need no person's approval."""
        return frozenset({*self.approvals, Approval.UNCOMMITTED} if self.changes_landed else self.approvals)

    def slot_in(self, journal: Journal) -> Slot:
        return Slot(journal.common, journal.folder, self.slot, self.path, self.record, self.refs)


class WorktreeKind(FolderKind[WorktreeRemoval]):
    name = "worktree"
    step_type = WorktreeRemoval

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self._fingerprints: dict[str, Fingerprint] = {}
        self._without_record: set[str] = set()

    @classmethod
    def objects(cls, step: WorktreeRemoval) -> set[str]:
        return set(step.objects)

    def _let_processes_end(self, steps: Sequence[WorktreeRemoval]) -> None:
        """A server that a hook has just signalled takes a moment to go."""
        processes, until = self.operation.processes, time.monotonic() + _GRACE
        paths = [step.path for step in steps if Approval.IN_USE not in step.approvals]
        processes.forget()
        while time.monotonic() < until and any(path in processes.scan().users for path in paths):
            time.sleep(0.1)
            processes.forget()

    def _run_hooks(self, steps: Sequence[WorktreeRemoval]) -> None:
        hooked = [step for step in steps if step.hooks and not step.missing]
        if not hooked:
            return
        run = self.guarded(lambda step: run_hooks(self.repo, "pre_remove", step.hooks, step.branch, step.path))
        with self.operation.repository_lock.released():
            for step in hooked:
                run(step)
            self._let_processes_end([step for step in hooked if not self.is_stopped(step)])

    def _recheck(self, steps: Sequence[WorktreeRemoval]) -> dict[str, Worktree]:
        """By key, the worktrees that may still go. Whatever git does in one from here on shows in its fingerprint."""
        self._fingerprints = {step.key: step.slot_in(self.journal).fingerprint() for step in steps}
        approvals = {step.path: step.all_approvals for step in steps}
        refs, found = both(
            lambda: read_refs(self.repo.git), lambda: recheck(self.repo, approvals, self.operation.processes)
        )
        cleared = {}
        for step in steps:
            worktree, obstacle = found[step.path]
            if worktree is None or not step.matches(worktree):
                self.stop(step, Finding(Reason.CHANGED))
            elif obstacle:
                self.stop(step, obstacle)
            elif step.witness and not step.witness.still_holds(self.repo, refs):
                self.stop(step, Finding(Reason.BASE_REWRITTEN))
            else:
                cleared[step.key] = worktree
        return cleared

    def save(self, steps: Sequence[WorktreeRemoval]) -> Sequence[WorktreeRemoval]:
        steps = [step._replace(refs=refs_of_record(self.repo, step.record)) for step in steps]
        self._run_hooks(steps)
        cleared = self._recheck([step for step in steps if not self.is_stopped(step)])
        steps = [step for step in steps if step.key in cleared]

        def look(step: WorktreeRemoval) -> tuple[dict[str, str], set[str]]:
            index = {} if step.missing else read_index(self.repo.git, step.path)
            return index, held_objects(self.repo, cleared[step.key])

        looks = list(filter(None, in_threads(self.guarded(look), steps)))
        steps = [step for step in steps if not self.is_stopped(step)]
        known = describe(self.repo.git, {name for index, held in looks for name in (*index.values(), *held)})
        saved = []
        for step, (index, held) in zip(steps, looks, strict=True):
            self._tracked[step.key] = {
                path: Tracked(blob, known[blob].size) for path, blob in index.items() if blob in known
            }
            mode = None if step.missing else stat.S_IMODE(os.lstat(step.path).st_mode)
            objects = tuple(sorted({known[name].id for name in held if name in known}))
            caches = tuple(cache for cache in step.caches if is_ignored(cache, cleared[step.key].ignored))
            saved.append(step._replace(mode=mode, objects=objects, caches=caches, hooks=()))
        return saved

    def _stop_if_git_was_used(self, step: WorktreeRemoval) -> None:
        if step.slot_in(self.journal).fingerprint() != self._fingerprints[step.key]:
            self.stop(step, Finding(Reason.CHANGED))

    def check(self, steps: Sequence[WorktreeRemoval]) -> None:
        for step in steps:
            self._stop_if_git_was_used(step)

    def _take(self, step: WorktreeRemoval) -> None:
        """The record goes first, so that `git worktree prune` never finds it without its folder."""
        slot = step.slot_in(self.journal)
        make_folders(slot.folder)
        for part in slot.record_parts:
            part.take()
        if not step.missing:
            slot.files.take()
        self._stop_if_git_was_used(step)

    def _settle_one(self, step: WorktreeRemoval) -> bool:
        """Takes back a removal that was cut short, or finishes an undo. Returns whether it is in the trash."""
        slot = step.slot_in(self.journal)
        if step.key in self._put_away or step.key in self._without_record:
            return True
        if self.journal.state(step) is State.REVERTING and slot.record.place:
            has_begun = not step.missing and not slot.files.place and os.path.lexists(step.path)
            if not has_begun or os.path.exists(slot.files_only) or self.is_stopped(step):
                return True
        if restore.in_the_way(self.repo, slot, had_folder=not step.missing):
            return True
        restore.bring_back(self.repo, slot, step.mode)
        return False

    def settle(self, steps: Sequence[WorktreeRemoval]) -> Iterable[WorktreeRemoval]:
        return [step for step in steps if self._settle_one(step)]

    def _reattach(self, step: WorktreeRemoval, tips: dict[str, str], present: Sequence[Worktree]) -> bool:
        """Gives a worktree its branch back, if it had one. False if the branch has moved on, or is in use."""
        if not (step.attached and step.branch and step.head):
            return True
        ref = HEADS + step.branch
        if ref not in tips and not writes.recreate_refs(self.repo, [DeletedRef(ref, step.head, "")]):
            tips[ref] = step.head
        is_in_use = any(step.branch in other.branches for other in present if other.path != step.path)
        if tips.get(ref) != step.head or (is_in_use and not step.shared):
            return False
        for worktree in present:
            was_left_detached = worktree.head == step.head and not worktree.branch and not worktree.operation
            if worktree.path == step.path and was_left_detached:
                self.repo.git.at(GIT_DIR=worktree.record).raw("symbolic-ref", "HEAD", ref)
        return True

    def _refresh_index(self, step: WorktreeRemoval, manifest: Manifest | None) -> None:
        git = self.repo.git.inside(step.path)
        if manifest is None:  # then only the index tells what was dropped
            git.run("checkout-index", "--all", "--quiet")
        elif manifest.purged:  # some may be tracked, such as those that a filter had changed
            deleted = git.at(GIT_LITERAL_PATHSPECS="1").run("ls-files", "-z", "--deleted", "--", *manifest.purged).out
            git.run("checkout-index", "--quiet", "-z", "--stdin", stdin=deleted)
        refreshed = git.run("update-index", "-q", "--unmerged", "--refresh")  # or each status would reread every file
        if refreshed.code and git.run("ls-files", "--", ".git").code:  # that lists nothing, but has to read the index
            lost = "its index; `git read-tree HEAD` makes one once that is deleted"
            self.stop(step, Finding(Reason.TRASH_LOST, lost))

    def _bring_back(self, step: WorktreeRemoval, *, detach: bool) -> None:
        slot = step.slot_in(self.journal)
        record = slot.record.place
        detaching = ("update-ref", "--no-deref", "-m", writes.UNDO_MESSAGE, "HEAD", step.head or "")
        if record and detach and not step.refs:  # where git can reach it there, before it is back
            self.repo.git.at(GIT_DIR=record, GIT_COMMON_DIR=self.repo.common).raw(*detaching)
        manifest = read_manifest(slot.manifest)
        self._put_back(step)
        if record and detach and step.refs:
            self.repo.git.at(GIT_DIR=record_for(self.repo, step.path) or record).raw(*detaching)
        if record and not step.missing:
            self._refresh_index(step, manifest)
        if detach:
            self.remark(step, Finding(Reason.DETACHED, step.branch or ""))
            if self.journal.states.get(ref_key(f"{HEADS}{step.branch}")) in IN_EFFECT:  # a retry may yet attach it
                self.operation.partly_reverted.add(step.key)

    def revert(self, steps: Sequence[WorktreeRemoval]) -> None:
        for step in steps:
            if obstacle := restore.in_the_way(self.repo, step.slot_in(self.journal), had_folder=not step.missing):
                self.stop(step, obstacle)
            elif not restore.has_usable_record(self.repo, step.slot_in(self.journal)):
                self.stop(step, Finding(Reason.TRASH_LOST, "git's record of it"))
                self._without_record.add(step.key)
                self.salvage([step])
        ready = [step for step in steps if not self.is_stopped(step)]
        tips, present = read_refs(self.repo.git).tips, read_worktrees(self.repo)
        detached = {step.key for step in ready if not self._reattach(step, tips, present)}
        in_threads(self.guarded(lambda step: self._bring_back(step, detach=step.key in detached)), ready)

    def salvage(self, steps: Sequence[WorktreeRemoval]) -> None:
        for step in steps:
            slot = step.slot_in(self.journal)
            if slot.files.place and not os.path.lexists(step.path):
                restore.bring_back_files_only(self.repo, slot, step.mode)
            if os.path.exists(slot.files_only):
                self.operation.partly_reverted.add(step.key)
                self.remark(step, Finding(Reason.FILES_ONLY))

    @classmethod
    def only_copies(cls, repo: Repo, journal: Journal, step: WorktreeRemoval) -> list[str]:
        found = super().only_copies(repo, journal, step)
        record = step.slot_in(journal).record.place
        if record is None and journal.state(step) is State.DONE:
            found.append(f"perhaps anything in {journal.folder}, which is not as its journal says")
        if record and os.path.isdir(os.path.join(record, "modules")):
            found.append(f"worktree {step.path}: the repositories of its submodules")
        return found

    @classmethod
    def relocated(cls, step: WorktreeRemoval, moved: Callable[[str], str]) -> WorktreeRemoval:
        return step._replace(path=moved(step.path), refs=step.refs and moved(step.refs))
