"""Removing an orphan: its folder goes to the trash, less the files that a base holds byte for byte."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_coppice.caches.names import is_ignored
from git_coppice.git.held import held_files
from git_coppice.git.unindexed import read_unindexed
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.selection import Approval
from git_coppice.model.steps import Action, Description, State
from git_coppice.model.worktree import Orphan
from git_coppice.observe.recheck import recheck
from git_coppice.oplog.journal import Journal
from git_coppice.steps.folder import FolderKind
from git_coppice.system.files import make_folders
from git_coppice.system.threads import in_threads
from git_coppice.trash import restore
from git_coppice.trash.manifest import Tracked
from git_coppice.trash.slot import Slot

_NO_RECORD = "-"  # its slot's record never leaves home, so any name will do


class OrphanRemoval(NamedTuple):
    name: str  # its path when this was planned
    path: str
    slot: int
    bases: tuple[str, ...]  # their tips, whose history holds the files that are dropped
    active: float
    approvals: tuple[Approval, ...] = ()
    caches: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    mode: int | None = None
    size: int | None = None  # only a preview measures it

    @property
    def key(self) -> str:
        return f"orphan:{self.name}"

    @property
    def precondition(self) -> object:
        return self.path, self.active

    def describe(self) -> Description:
        aliases = (os.path.basename(self.path),)
        return Description(Action.REMOVE, "orphan", self.path, size=self.size, aliases=aliases)

    def slot_in(self, journal: Journal) -> Slot:
        return Slot(journal.common, journal.folder, self.slot, self.path, _NO_RECORD, None)


class OrphanKind(FolderKind[OrphanRemoval]):
    name = "orphan"
    step_type = OrphanRemoval

    @classmethod
    def objects(cls, step: OrphanRemoval) -> set[str]:
        return set(step.bases)

    def _saved(self, step: OrphanRemoval) -> OrphanRemoval:
        files, ignored, _ = read_unindexed(self.repo.git, step.path)
        held = held_files(self.repo, step.path, files, step.bases)
        self._tracked[step.key] = {name: Tracked(one.blob, one.size) for name, one in held.items() if one.is_verbatim}
        caches = tuple(cache for cache in step.caches if is_ignored(cache, ignored))
        return step._replace(mode=stat.S_IMODE(os.lstat(step.path).st_mode), caches=caches)

    def save(self, steps: Sequence[OrphanRemoval]) -> Sequence[OrphanRemoval]:
        return list(filter(None, in_threads(self.guarded(self._saved), steps)))

    def check(self, steps: Sequence[OrphanRemoval]) -> None:
        found = recheck(self.repo, {step.path: frozenset(step.approvals) for step in steps}, self.operation.processes)
        for step in steps:
            orphan, obstacle = found[step.path]
            if orphan is None or orphan.orphan is not Orphan.RECORD or orphan.active > step.active:
                self.stop(step, Finding(Reason.CHANGED))
            elif obstacle:
                self.stop(step, obstacle)

    def _take(self, step: OrphanRemoval) -> None:
        slot = step.slot_in(self.journal)
        make_folders(slot.folder)
        slot.files.take()

    def _settle_one(self, step: OrphanRemoval) -> bool:
        """A removal that was not seen to its end is taken back."""
        slot = step.slot_in(self.journal)
        was_not_given_back = self.journal.state(step) is State.REVERTING and slot.files.place
        if step.key in self._put_away or was_not_given_back or restore.in_the_way(self.repo, slot, had_folder=True):
            return True
        restore.bring_back(self.repo, slot, step.mode)
        return False

    def settle(self, steps: Sequence[OrphanRemoval]) -> Iterable[OrphanRemoval]:
        return [step for step in steps if self._settle_one(step)]

    def revert(self, steps: Sequence[OrphanRemoval]) -> None:
        for step in steps:
            if obstacle := restore.in_the_way(self.repo, step.slot_in(self.journal), had_folder=True):
                self.stop(step, obstacle)
        in_threads(self.guarded(self._put_back), [step for step in steps if not self.is_stopped(step)])

    def salvage(self, steps: Sequence[OrphanRemoval]) -> None:
        """It needs no commit, and names any file that cannot be made again."""
        in_threads(self.guarded(self._put_back), [step for step in steps if not os.path.lexists(step.path)])

    @classmethod
    def relocated(cls, step: OrphanRemoval, moved: Callable[[str], str]) -> OrphanRemoval:
        return step._replace(path=moved(step.path))
