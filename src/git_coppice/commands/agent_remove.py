"""Removing the worktree that an agent has finished with. Asking twice is no error."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from git_coppice.commands.cleanup import Order, cleanup, cleanup_selection
from git_coppice.config.context import Context, open_context
from git_coppice.git.worktrees import read_worktrees
from git_coppice.model.answers import CleanupResult
from git_coppice.model.errors import CoppiceError, os_errors_as_ours
from git_coppice.model.selection import Selection, Take
from git_coppice.system.agent import find_agent, serving
from git_coppice.system.files import is_missing
from git_coppice.system.paths import folded, real_path
from git_coppice.system.process_scan import our_pipeline


def _remove(context: Context, path: str) -> CleanupResult:
    """The folder goes if it is clean, and its local branch only if proved."""
    takes = cleanup_selection(keep_remote=True).takes | {Take.FOLDERS_OF_UNPROVED}
    with serving(find_agent(our_pipeline())):
        return cleanup(context, Order(path, Selection(takes)))


def _likely_repositories(path: str) -> Iterator[str]:
    """For a folder that is gone: the one that it lay in, and the one whose default `worktree_base` it lay in."""
    while path != os.path.dirname(path):
        path = os.path.dirname(path)
        if os.path.lexists(os.path.join(path, ".git")):
            yield path
        if path.endswith("-worktrees"):
            yield path.removesuffix("-worktrees")
            yield path.removesuffix("-worktrees") + ".git"


def _drop_record(path: str, hints: Sequence[str]) -> CleanupResult | None:
    """A folder that was deleted by hand leaves a record. One that cannot be found, or must stay, is left to a sweep."""
    for folder in filter(os.path.isdir, (*_likely_repositories(path), *hints)):
        with suppress(CoppiceError), os_errors_as_ours():
            context = open_context(folder)
            spell = folded if context.repo.ignores_case else str
            for worktree in read_worktrees(context.repo):
                if spell(worktree.path) == spell(path):
                    return _remove(context, worktree.path)
    return None


@os_errors_as_ours()
def remove_for_agent(path: str, hints: Sequence[str]) -> CleanupResult | None:
    """None if it was gone already. `hints` are folders that may belong to the same repository."""
    resolved = real_path(path)
    if is_missing(path):
        return _drop_record(resolved, hints)
    try:
        return _remove(open_context(resolved), resolved)
    except CoppiceError as error:
        lost_a_race = error.data is None and is_missing(path)
        if lost_a_race:
            return None
        raise
