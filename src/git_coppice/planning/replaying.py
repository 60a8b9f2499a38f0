"""Rebases and merges, worked out among scratch objects. No checkout is touched, so a conflict costs nothing.

tests/faults/test_same_as_git.py holds this to `git rebase` and `git merge`.
"""

from collections import deque
from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.history import Change
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.git.scratch import CommitText, Merged, merge_trees, with_parent, write_commit
from git_coppice.observe.proof.partly import Work
from git_coppice.system.threads import in_threads


class Method(StrEnum):
    FAST_FORWARD = auto()
    REBASE = auto()
    MERGE = auto()
    SQUASH = auto()


class Draft(NamedTuple):
    """A commit among the scratch objects, which no hook has seen and nobody has signed."""

    id: str
    text: CommitText
    method: Method
    original: str | None = None  # the commit that it was picked from


class Replayed(NamedTuple):
    method: Method
    tip: str | None  # None if it conflicts
    drafts: Sequence[Draft] = ()
    conflicts: tuple[str, ...] = ()


class Rebase(NamedTuple):
    work: Work
    checkout: str | None


class _Rebasing:
    def __init__(self, rebase: Rebase, onto: str) -> None:
        self.work, self.checkout = rebase
        self.tip = onto
        self.waiting = deque(change for change in self.work.own if len(change.parents) < 2)
        self.drafts: list[Draft] = []
        self.conflict: Merged | None = None
        self.changes_attributes = any(
            path.endswith(".gitattributes") for change in self.waiting for path in self.work.paths.get(change.id, ())
        )

    @property
    def result(self) -> Replayed:
        if self.conflict:
            return Replayed(Method.REBASE, None, conflicts=self.conflict.conflicts)
        return Replayed(Method.REBASE if self.work.own or self.work.cut else Method.FAST_FORWARD, self.tip, self.drafts)


class Replayer:
    def __init__(self, scratch: Repo, *, may_fetch: bool = True) -> None:
        """`may_fetch` is about the blobs that a partial clone lacks."""
        self._scratch = scratch
        self._online = may_fetch and scratch.partial
        self._trees: dict[str, str] = {}

    def _identity(self, role: str) -> str:
        return self._scratch.git.text("var", f"GIT_{role}_IDENT").removesuffix("\n")

    @cached_property
    def committer(self) -> str:
        return self._identity("COMMITTER")

    @cached_property
    def author(self) -> str:
        return self._identity("AUTHOR")

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self._scratch.git.text("rev-parse", f"{commit}^{{tree}}").strip()
        return self._trees[commit]

    def draft(self, method: Method, tree: str, parents: list[str], message: str, source: Change | None = None) -> Draft:
        text = CommitText(tree, parents, source.author if source else self.author, self.committer, message)
        draft = Draft(write_commit(self._scratch, text), text, method, source.id if source else None)
        self._trees[draft.id] = tree
        return draft

    def git_for(self, checkout: str | None, attributes_of: str) -> Git:
        """Merge drivers and submodules need a real checkout. Before 2.41, git takes its attributes from that too."""
        git = self._scratch.git.inside(checkout) if checkout else self._scratch.git
        return git.at(GIT_ATTR_SOURCE=attributes_of)._replace(online=self._online)

    def holding(self, side: str, landed: Collection[str]) -> dict[str, str]:
        """For each commit that this side may hold in squashed form, a stand-in in which it counts as really merged."""
        merged = history.ancestors_of(self._scratch.git, side, landed) if landed else set()
        return {
            one: side if one in merged else with_parent(self._scratch, self.tree_of(side), side, one) for one in landed
        }

    def merged(self, ours: str, theirs: str, checkout: str | None, *, landed: str | None = None) -> Merged:
        """`landed` is a commit of one that has landed on the other."""
        git = self.git_for(checkout, ours)
        if landed:
            ours, theirs = (self.holding(side, [landed])[landed] for side in (ours, theirs))
        return merge_trees(git, [(ours, theirs)])[0]

    def _record_pick(self, rebasing: _Rebasing, merged: Merged, onto: str) -> None:
        change = rebasing.waiting.popleft()
        if not merged.is_clean:
            # Git leaves out a commit that was picked before, whose lines may have been edited since.
            if change.id not in history.already_picked(self._scratch.git, onto, rebasing.work.tip):
                rebasing.conflict = merged
                rebasing.waiting.clear()
            return
        has_become_empty = merged.tree == self.tree_of(rebasing.tip) and rebasing.work.paths.get(change.id)
        if not has_become_empty:
            rebasing.drafts.append(self.draft(Method.REBASE, merged.tree, [rebasing.tip], change.message, change))
            rebasing.tip = rebasing.drafts[-1].id

    def _pick_next(self, git: Git, group: list[_Rebasing], onto: str) -> None:
        picks = [(rebasing.waiting[0], self.tree_of(rebasing.tip)) for rebasing in group]
        pairs = [(with_parent(self._scratch, tree, *change.parents), change.id) for change, tree in picks]
        for rebasing, merged in zip(group, merge_trees(git, pairs), strict=True):
            self._record_pick(rebasing, merged, onto)

    def rebased(self, rebases: Sequence[Rebase], onto: str, parents_checkout: str | None) -> list[Replayed]:
        """All advance together, a commit at a time, so the processes do not grow with the branches."""
        everyone = [_Rebasing(rebase, onto) for rebase in rebases]
        while True:
            groups: dict[tuple[str | None, str], list[_Rebasing]] = {}
            for rebasing in everyone:
                while rebasing.waiting and rebasing.waiting[0].parents == [rebasing.tip]:  # it is in place already
                    rebasing.tip = rebasing.waiting.popleft().id
                if rebasing.waiting and rebasing.changes_attributes:
                    groups.setdefault((rebasing.checkout, rebasing.tip), []).append(rebasing)
                elif rebasing.waiting:
                    groups.setdefault((parents_checkout or rebasing.checkout, onto), []).append(rebasing)
            if not groups:
                return [rebasing.result for rebasing in everyone]
            work = [(self.git_for(*place), group) for place, group in groups.items()]
            in_threads(lambda pair: self._pick_next(*pair, onto), work)
