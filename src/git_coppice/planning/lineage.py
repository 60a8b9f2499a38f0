"""A repository's branches, checkouts and parents, as `sync`, `merge` and `status` need them."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property

from git_coppice.config.context import Context
from git_coppice.git import history
from git_coppice.git.branch_logs import former_tips
from git_coppice.git.refs import HEADS, read_refs
from git_coppice.git.repo import TRASH
from git_coppice.model.facts import Base
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import find_bases, find_branches, forms_of, freshest, with_case_twins
from git_coppice.observe.parents import Parent, find_parents
from git_coppice.observe.worktrees import find_worktrees, with_status
from git_coppice.system.threads import both, in_threads


class Lineage:
    def __init__(self, context: Context) -> None:
        self.context, self.repo = context, context.repo
        repo, settings = self.repo, context.settings
        self.refs, worktrees = both(lambda: read_refs(repo.git), lambda: find_worktrees(repo, settings.worktree_base))
        self.bases = find_bases(repo, self.refs, settings.base)
        self.branches = find_branches(repo, self.refs, self.bases, settings.base, settings.protected_branches)
        self.worktrees = list(with_case_twins(repo, worktrees, self.branches))
        self._freshest: dict[str, Base] = {}

    @property
    def base_names(self) -> list[str]:
        return list(dict.fromkeys(base.name for base in self.bases.forms))

    def checkouts(self, branch: str) -> list[Worktree]:
        return [worktree for worktree in self.worktrees if branch in worktree.branches]

    def checkout(self, branch: str) -> Worktree | None:
        """One in which git can be run."""
        return next((one for one in self.checkouts(branch) if not one.missing and not one.problem), None)

    def checkout_path(self, branch: str) -> str | None:
        checkout = self.checkout(branch)
        return checkout.path if checkout else None

    def read_status(self, branches: Collection[str]) -> None:
        """Of the checkouts that have these branches."""

        def look(worktree: Worktree) -> Worktree:
            is_wanted = worktree.changes is None and any(name in branches for name in worktree.branches)
            return with_status(self.repo, worktree) if is_wanted else worktree

        self.worktrees = in_threads(look, self.worktrees)

    def parents(self, names: Iterable[str]) -> dict[str, Parent]:
        return find_parents(self.repo, self.refs, self.branches, self.bases.forms, names)

    def set_against(self, names: Collection[str | None]) -> dict[str | None, Parent]:
        """Parents, for showing: a base is its own, and the first base is that of a detached HEAD, which is None."""
        found: dict[str | None, Parent] = dict(self.parents(filter(None, names)).items())
        found |= {name: Parent(name) for name in self.base_names}
        if self.base_names:
            found[None] = Parent(self.base_names[0])
        return found

    def form_of(self, parent: str) -> Base:
        """A base counts in its freshest form. Any other parent is the local branch, if there is one."""
        if parent not in self.base_names and parent in self.branches:
            return Base(parent, HEADS + parent, self.branches[parent].tip)
        if parent not in self._freshest:
            self._freshest[parent] = freshest(self.repo, forms_of(self.repo, self.refs, parent))
        return self._freshest[parent]

    def has_stale_submodules(self, checkout: str) -> bool:
        """Like git, a move leaves their checkouts where they were."""
        if not os.path.exists(os.path.join(checkout, ".gitmodules")):
            return False
        return b":160000 " in self.repo.git.inside(checkout).run("diff-files", "--ignore-submodules=dirty").out

    def is_behind_its_base(self, name: str) -> bool:
        branch = self.branches[name]
        if branch.protection:
            return False
        return not history.ancestors_of(self.repo.git, branch.tip, [self.form_of(base).tip for base in self.base_names])

    @cached_property
    def tips_in_trash(self) -> set[str]:
        """Of branches that were deleted for having landed. A child may be built on any, not only on the last."""
        if not os.path.isdir(os.path.join(self.repo.common, TRASH)):
            return set()
        from git_coppice.model.steps import State
        from git_coppice.oplog.stored import stored_in
        from git_coppice.steps.ref import RefChange

        steps = (step for stored in stored_in(self.repo) for step in stored.journal.having(State.DONE))
        landed = [step for step in steps if isinstance(step, RefChange) and step.has_landed]
        return {tip for step in landed for tip in (step.old, *former_tips(step.reflog)) if tip}
