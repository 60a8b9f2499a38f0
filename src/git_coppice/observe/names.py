"""From a NAME to the one thing that it means."""

import os
from collections.abc import Collection, Sequence

from git_coppice.config.context import Context, absolute
from git_coppice.git.refs import HEADS
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.text import command
from git_coppice.model.worktree import Worktree
from git_coppice.observe.worktrees import checkout_around
from git_coppice.system.paths import folded, respelled, with_slashes


def _worktrees_called(context: Context, worktrees: Sequence[Worktree], name: str) -> list[Worktree]:
    path = absolute(context.start, name) if name else ""

    def is_called(worktree: Worktree) -> bool:
        return name == worktree.subject or path == worktree.path or (name == worktree.id and not worktree.main)

    called = list(filter(is_called, worktrees))
    linked = [worktree for worktree in called if not worktree.main]
    if any(worktree.subject == name for worktree in linked):
        return linked  # the main checkout may have the same branch, and only these can go
    return called


def _has_id_spelled(worktree: Worktree, name: str) -> bool:
    """An id is the end of a path, so the disk says which spellings mean it."""
    if worktree.main or folded(name) != folded(worktree.id):
        return False
    above = worktree.path[: -len(worktree.id)]
    return respelled(os.path.normpath(above + name)) == worktree.path


def find_named(context: Context, worktrees: Sequence[Worktree], branches: Collection[str], name: str) -> Worktree | str:
    """The worktree with this id, branch or path; else the one of `branches` that is meant, which has no worktree."""
    short = name.removeprefix(HEADS)
    if name not in branches and short in branches:
        return next((worktree for worktree in reversed(worktrees) if worktree.subject == short), short)
    called = _worktrees_called(context, worktrees, name)
    if not called and name not in branches:
        called = [worktree for worktree in worktrees if _has_id_spelled(worktree, name)]
    meanings = [worktree.path for worktree in called]
    is_id_of_another_branch = len(called) == 1 and called[0].id == name and called[0].subject not in (name, None)
    if is_id_of_another_branch and name in branches:
        meanings.append(f"the branch {HEADS}{name}")
    if len(meanings) > 1:
        message = f"'{name}' could mean {' or '.join(meanings)}."
        raise CoppiceError(Code.INPUT_INVALID, message, "give the one you mean in full")
    if called:
        return called[0]
    if name in branches:
        return name
    what = "worktree or branch" if branches else "worktree"
    listing = command("list", folder=context.hint_folder)
    raise CoppiceError(Code.WORKTREE_NOT_FOUND, f"No {what} is called '{name}'.", f"see the names with `{listing}`")


def worktree_here(context: Context, worktrees: Sequence[Worktree]) -> Worktree:
    """The one that the caller stands in."""
    worktree = checkout_around(worktrees, context.start)
    if worktree is None:
        raise CoppiceError(Code.WORKTREE_NOT_FOUND, "This folder is in no worktree.", "give a name")
    return worktree


def branch_named(context: Context, worktrees: Sequence[Worktree], branches: Collection[str], name: str | None) -> str:
    """With no name, that of the worktree that the caller stands in."""
    found = worktree_here(context, worktrees) if name is None else find_named(context, worktrees, branches, name)
    if isinstance(found, str):
        return found
    if found.subject not in branches:
        advice = f"give it one with `{command('switch', '-c', 'NAME', folder=found.path, program='git')}`, and commit"
        raise CoppiceError(Code.INPUT_INVALID, f"{found.path} is on no branch that has a commit.", advice)
    return found.subject or ""


def is_repository_called(path: str, name: str) -> bool:
    """The REPO of REPO:NAME is the end of its path, so more of that tells two of one name apart."""
    ends = (f"/{name}", f"/{name}.git")
    return with_slashes(os.sep + path).endswith(ends)
