"""The state of each worktree: one `git status` apiece, and the rest from the disk."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from git_coppice.git.refs import head_ref, logged_span, read_reflogs
from git_coppice.git.repo import Repo, git_dir_of
from git_coppice.git.worktrees import monitored_status, read_status, read_worktrees
from git_coppice.model.worktree import Worktree
from git_coppice.observe.activity import GLANCE, last_edit, last_ignored_write
from git_coppice.system.files import inside, is_missing, modified
from git_coppice.system.paths import real_path
from git_coppice.system.threads import in_threads


def telling_ends(paths: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """Each one's last name, with as many parents as tell it from the others and from what is `taken`."""
    ends: dict[str, str] = {}
    unsettled = {path: path.split(os.sep) for path in paths}
    depth = 0
    while unsettled:
        depth += 1
        ends |= {path: "/".join(parts[-depth:]) for path, parts in unsettled.items()}
        uses = Counter([*taken, *ends.values()])
        unsettled = {path: parts for path, parts in unsettled.items() if uses[ends[path]] > 1 and depth < len(parts)}
    return ends


def _ids(paths: list[str], worktree_base: str) -> dict[str, str]:
    """The path below `worktree_base`, and elsewhere the end of the path."""
    ours = [path for path in paths if inside(os.path.dirname(path), worktree_base)]
    ids = {path: os.path.relpath(path, worktree_base).replace(os.sep, "/") for path in ours}
    return ids | telling_ends((path for path in paths if path not in ids), ids.values())


def find_worktrees(repo: Repo, worktree_base: str) -> list[Worktree]:
    """Every checkout with its id, from git's records alone."""
    worktrees = read_worktrees(repo)
    ids = _ids([worktree.path for worktree in worktrees if not worktree.main], worktree_base)
    return [
        worktree._replace(id=ids.get(worktree.path, repo.name), missing=is_missing(worktree.path))
        for worktree in worktrees
    ]


def checkout_around(worktrees: Iterable[Worktree], folder: str) -> Worktree | None:
    """The innermost."""
    around = (worktree for worktree in worktrees if inside(folder, worktree.path))
    return max(around, key=lambda worktree: len(worktree.path), default=None)


def worktree_for(worktrees: Sequence[Worktree], path: str, branch: str) -> Worktree | None:
    """The linked one at this path, or else on this branch."""
    linked = [worktree for worktree in worktrees if not worktree.main]
    at_the_path = [worktree for worktree in linked if worktree.path == path]
    on_the_branch = [worktree for worktree in linked if worktree.subject == branch]
    return next(iter(at_the_path + on_the_branch), None)


def link_problem(worktree: Worktree) -> str:
    """Unless the folder and the record point at each other, git would answer for some other repository."""
    try:
        found = git_dir_of(worktree.path)
    except OSError as error:
        return str(error)
    if found == worktree.record or found == real_path(worktree.record):
        return ""
    return f"its .git leads to {found}, not to this repository" if found else "its .git file is gone or unreadable"


def _span(worktree: Worktree, reflog: str) -> tuple[float, float]:
    if span := logged_span(reflog):
        return span
    made, *moved = (modified(os.path.join(worktree.record, name)) for name in ("commondir", "HEAD", "COMMIT_EDITMSG"))
    return made, max(moved)


def with_status(repo: Repo, worktree: Worktree) -> Worktree:
    """Fill in its changes, what git ignores in it, and its last edit."""
    if worktree.missing:
        return worktree
    if problem := worktree.problem or link_problem(worktree):
        return worktree._replace(problem=problem)
    status = monitored_status(repo.git, worktree.path) if repo.only_shown and repo.has_file_monitor else None
    status = status or read_status(repo.git, worktree.path)
    if status.problem:
        return worktree._replace(problem=status.problem)
    written = last_ignored_write(worktree.path, status.ignored, GLANCE)
    active = max(worktree.active, last_edit(worktree.path, status.changed), written)
    return worktree._replace(
        changes=len(status.changed), changed=tuple(status.changed), ignored=tuple(status.ignored), active=active
    )


def examine(repo: Repo, worktrees: Sequence[Worktree], base_tips: Sequence[str] = ()) -> list[Worktree]:
    """Fill in each one's status and times. An orphan's files are set against the bases."""
    reflogs = read_reflogs(repo, [head_ref(worktree) for worktree in worktrees if not worktree.orphan])

    def look(worktree: Worktree) -> Worktree:
        if worktree.orphan:
            from git_coppice.observe.orphans import examine_orphan

            return examine_orphan(repo, worktree, base_tips)
        created, moved = _span(worktree, reflogs[head_ref(worktree)])
        return with_status(repo, worktree._replace(created=created, active=max(created, moved)))

    return in_threads(look, worktrees)
