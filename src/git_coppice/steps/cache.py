"""Freeing a rebuildable cache, in a worktree that stays or in one that is on its way to the trash."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, cast

from git_coppice.caches.names import is_ignored
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.steps import Action, Description, State
from git_coppice.observe.recheck import recheck
from git_coppice.oplog.kind import Kind, Stage
from git_coppice.rules.worktrees import CACHE_APPROVALS
from git_coppice.steps.folder import FolderRemoval
from git_coppice.system.files import names_in
from git_coppice.system.folders import can_enter


class CacheFreeing(NamedTuple):
    worktree: str  # its path
    record: str  # the name of git's folder for it; for an orphan, its path
    cache: str  # below the worktree
    needs: tuple[str, ...] = ()  # the worktree's removal, if it goes
    size: int | None = None  # only a preview measures it
    tool: str = ""  # the name of its recipe
    rebuild: str = ""  # the command that makes it again

    @property
    def key(self) -> str:
        return f"cache:{self.record}/{self.cache}"

    @property
    def precondition(self) -> object:
        return self.worktree, self.needs, self.tool

    def describe(self) -> Description:
        path = os.path.join(self.worktree, self.cache)
        return Description(Action.FREE, "cache", path, size=self.size, aliases=(self.worktree,))


class CacheKind(Kind[CacheFreeing]):
    name = "cache"
    step_type = CacheFreeing
    stage = Stage.FINAL

    def _removal(self, step: CacheFreeing) -> FolderRemoval | None:
        """The step that takes its worktree to the trash, unless that stays."""
        if not step.needs:
            return None
        return cast(FolderRemoval, self.journal.steps[step.needs[0]])

    def _top(self, step: CacheFreeing) -> str | None:
        """Where its worktree's folder is now."""
        removal = self._removal(step)
        top = removal.slot_in(self.journal).files.place if removal else step.worktree
        return os.path.realpath(top) if top else None

    def _folder(self, step: CacheFreeing) -> str | None:
        """Where the cache is now, unless a link has taken the place of a folder on the way there."""
        top = self._top(step)
        if top is None:
            return None
        folder = os.path.join(top, *step.cache.split("/"))
        return folder if os.path.realpath(folder) == folder else None

    def check(self, steps: Sequence[CacheFreeing]) -> None:
        staying = {step.worktree: CACHE_APPROVALS for step in steps if not step.needs}
        found = recheck(self.repo, staying, self.operation.processes)
        for step in steps:
            if removal := self._removal(step):
                is_still_a_cache = step.cache in removal.caches
            else:
                worktree, obstacle = found[step.worktree]
                is_still_a_cache = worktree is not None and is_ignored(step.cache, worktree.ignored)
                if obstacle:
                    self.stop(step, obstacle)
            if not is_still_a_cache or self._folder(step) is None:
                self.stop(step, Finding(Reason.CHANGED))

    def apply(self, steps: Sequence[CacheFreeing]) -> None:
        from git_coppice.caches.find import Cache
        from git_coppice.caches.free import Place, free_caches

        by_top: dict[str, list[CacheFreeing]] = {}
        for step in steps:
            if self._folder(step) and (top := self._top(step)):
                by_top.setdefault(top, []).append(step)
        places = [
            Place(top, [Cache(step.cache, step.tool) for step in own], in_place=not own[0].needs)
            for top, own in by_top.items()
        ]
        for own, sizes in zip(by_top.values(), free_caches(places), strict=True):
            self.operation.freed.update((step.key, size) for step, size in zip(own, sizes, strict=True))

    def settle(self, steps: Sequence[CacheFreeing]) -> Iterable[CacheFreeing]:
        """After a crash, one may be partly freed. Counting it as done only makes undo advise a rebuild."""
        return [step for step in steps if self.journal.state(step) is State.PLANNED and self._may_have_begun(step)]

    def _may_have_begun(self, step: CacheFreeing) -> bool:
        return all(self.journal.states[key] is State.DONE for key in step.needs)

    @classmethod
    def relocated(cls, step: CacheFreeing, moved: Callable[[str], str]) -> CacheFreeing:
        return step._replace(worktree=moved(step.worktree))

    def revert(self, steps: Sequence[CacheFreeing]) -> None:
        """The finding's number is how many entries the cache still has."""
        for step in steps:
            folder = self._folder(step) or os.path.join(step.worktree, step.cache)  # its worktree may be back already
            kept = len(names_in(folder)) if can_enter(folder) else 0
            self.remark(step, Finding(Reason.REBUILD, step.rebuild, kept))
