"""The repositories that a dashboard watches, and the names in them, which are known long before their status."""

from collections.abc import Sequence
from typing import NamedTuple

from git_coppice.config.context import Context, Folder, absolute, context_if_any
from git_coppice.model.errors import CoppiceError, os_errors_as_ours
from git_coppice.model.worktree import Worktree
from git_coppice.observe.repositories import Broken, here_or_under
from git_coppice.observe.worktrees import find_worktrees


class Scope(NamedTuple):
    """Every path is absolute, since an action may remove the folder that the process stands in."""

    folder: str
    roots: list[str]
    standing_in: str

    @os_errors_as_ours()
    def places(self) -> list[Context | Broken]:
        return here_or_under(self.folder, self.roots, ["."])


@os_errors_as_ours()
def scope_of(folder: Folder | None, roots: Sequence[Folder]) -> Scope:
    start = absolute(folder)
    here = None if roots else context_if_any(folder)
    return Scope(here.repo.path if here else start, [absolute(folder, root) for root in roots], start)


def path_of(place: Context | Broken) -> str:
    return place.path if isinstance(place, Broken) else place.repo.path


def checkouts_in(place: Context | Broken) -> list[Worktree]:
    """From git's records alone. A failure is left for `status_of` to report."""
    if isinstance(place, Broken):
        return []
    try:
        return find_worktrees(place.repo, place.settings.worktree_base)
    except (CoppiceError, OSError):
        return []
