"""What the kinds that remove a checkout's folder share: it goes to the trash, less what git can make again."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from typing import Protocol, TypeVar

from git_coppice.git.repo import Repo
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.steps import Step
from git_coppice.model.text import some
from git_coppice.oplog.journal import Journal
from git_coppice.oplog.kind import Kind
from git_coppice.oplog.operation import Operation
from git_coppice.system.erase import remove_if_empty
from git_coppice.system.helpers import in_helpers
from git_coppice.system.threads import in_threads
from git_coppice.trash import restore
from git_coppice.trash.manifest import (
    Tracked,
    drop_files,
    read_manifest,
    remaining_files,
    summed_up,
    survey,
    write_manifest,
)
from git_coppice.trash.saved import only_in_trash, saved_in
from git_coppice.trash.slot import Slot


class FolderRemoval(Step, Protocol):
    @property
    def path(self) -> str: ...

    @property
    def caches(self) -> tuple[str, ...]:
        """Other steps free these."""

    @property
    def parents(self) -> tuple[str, ...]:
        """Folders that go with it, if it leaves them empty."""

    @property
    def mode(self) -> int | None:
        """Its folder's; None if that is missing."""

    def slot_in(self, journal: Journal) -> Slot: ...


Removal = TypeVar("Removal", bound=FolderRemoval)


class FolderKind(Kind[Removal]):
    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self._tracked: dict[str, dict[str, Tracked]] = {}  # by step. `save` fills this in
        self._put_away: set[str] = set()

    @abstractmethod
    def _take(self, step: Removal) -> None:
        """Rename it away from its place."""

    def apply(self, steps: Sequence[Removal]) -> None:
        """This only moves and copies, so all of it can be taken back."""
        for step in steps:
            self.guarded(self._take)(step)
        taken = [step for step in steps if not self.is_stopped(step)]
        surveys = {
            step.key: (place, self._tracked[step.key], step.caches, self.repo.algorithm)
            for step in taken
            if (place := step.slot_in(self.journal).files.place)
        }
        file_count = sum(len(self._tracked[key]) for key in surveys)
        manifests = dict(zip(surveys, in_helpers(survey, list(surveys.values()), file_count), strict=True))

        def store(step: Removal) -> None:
            slot = step.slot_in(self.journal)
            for part in slot.record_parts:
                part.copy_to_trash()
            if manifest := manifests.get(step.key):
                write_manifest(slot.manifest, manifest)
                slot.files.copy_to_trash({*manifest.files, *step.caches})
            self._put_away.add(step.key)

        in_threads(self.guarded(store), taken)

    def finish(self, steps: Sequence[Removal]) -> None:
        slots = {step.key: step.slot_in(self.journal) for step in steps}
        manifests = {key: read_manifest(slot.manifest) for key, slot in slots.items() if slot.files.place}
        drops = {key: (slots[key].files.place, manifest) for key, manifest in manifests.items() if manifest}
        file_count = sum(len(manifest.files) for _, manifest in drops.values())
        self.operation.freed.update(zip(drops, in_helpers(drop_files, list(drops.values()), file_count), strict=True))

        def list_what_is_kept(key: str) -> None:
            slot, manifest = slots[key], manifests.get(key)
            for part in (*slot.record_parts, slot.files):
                part.leave_only_in_trash()
            if manifest:
                saved = self.operation.files[key] = summed_up(remaining_files(slot.files.stored, manifest.links))
                if saved != manifest.saved:
                    write_manifest(slot.manifest, manifest._replace(saved=saved))

        in_threads(list_what_is_kept, list(slots))
        remove_if_empty(*sorted({parent for step in steps for parent in step.parents}, reverse=True))

    def _put_back(self, step: Removal) -> None:
        slot = step.slot_in(self.journal)
        saved_but_gone, manifest = restore.lost_from_trash(slot), read_manifest(slot.manifest)
        if manifest and manifest.purged:
            self.remark(step, Finding(Reason.PURGED, some(list(manifest.purged))))
        if lost := restore.bring_back(self.repo, slot, step.mode):
            self.remark(step, Finding(Reason.FILES_MISSING, some(lost)))
        if saved_but_gone:
            self.stop(step, Finding(Reason.TRASH_LOST, f"{some(saved_but_gone)}; the rest of it is back"))

    @classmethod
    def saved_files(cls, journal: Journal, step: Removal) -> list[str]:
        slot = step.slot_in(journal)
        if not slot.files.place:
            return []
        manifest = read_manifest(slot.manifest)
        # The manifest's list is filled in by `finish`, which an unfinished operation may not have reached.
        if manifest and not os.path.exists(journal.unfinished):
            return manifest.saved
        return summed_up(saved_in(slot))

    @classmethod
    def only_copies(cls, repo: Repo, journal: Journal, step: Removal) -> list[str]:
        slot = step.slot_in(journal)
        return [os.path.join(step.path, path) for path in summed_up(only_in_trash(repo, slot, saved_in(slot)))]

    @classmethod
    def purge(cls, journal: Journal, step: Removal) -> None:
        slot = step.slot_in(journal)
        for part in (slot.files, *slot.record_parts):
            part.erase_transit()
