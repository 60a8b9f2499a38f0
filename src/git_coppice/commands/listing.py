"""Listing worktrees. This is the command that must start fastest, so it imports little."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_coppice.config.context import Context, Folder, context_if_any, open_context
from git_coppice.config.load import user_settings
from git_coppice.git.refs import read_refs
from git_coppice.model.errors import CoppiceError, os_errors_as_ours
from git_coppice.model.text import redact
from git_coppice.model.units import DAY, iso
from git_coppice.model.worktree import Worktree
from git_coppice.observe.worktrees import examine, find_worktrees, with_status
from git_coppice.system.files import modified
from git_coppice.system.threads import both, in_threads

if TYPE_CHECKING:
    from git_coppice.model.answers import Listed
    from git_coppice.observe.usage import ProcessTable

    Found = list[tuple[Worktree, Listed]]


class Listing:
    """Not a NamedTuple: that would compile the quoted type, and a process's first compile takes a millisecond."""

    def __init__(self, rows: "list[Listed]", limit: int | None, notes: list[str], ages: dict[str, float]) -> None:
        self.rows = rows
        self.limit = limit  # None across repositories
        self.notes = notes
        self.ages = ages  # in seconds, by path
        self.size: tuple[int, int] | None = None  # of them all, and of their caches


def _is_stale(context: Context, worktree: Worktree) -> bool:
    return time.time() - worktree.active > context.settings.stale_days * DAY


def _row(context: Context, worktree: Worktree) -> "Listed":
    if context.repo.only_shown and context.repo.has_file_monitor and _is_stale(context, worktree):
        worktree = with_status(context.repo._replace(only_shown=False), worktree)  # for ignored files further down
    problem = "missing: its folder is not there" if worktree.missing else redact(worktree.problem)
    return {
        "storyId": worktree.id,
        "path": worktree.path,
        "branch": worktree.branch,
        "createdAt": iso(worktree.created),
        "uncommittedChanges": worktree.changes,
        "status": "stale" if _is_stale(context, worktree) else "active",
        "lastActivityAt": iso(worktree.active),
        "repository": context.repo.path,
        "locked": worktree.locked is not None,
        "missing": worktree.missing,
        "problem": problem or None,
    }


def _plain_rows(context: Context) -> "Found":
    everyone = find_worktrees(context.repo, context.settings.worktree_base)
    linked = examine(context.repo, [worktree for worktree in everyone if not worktree.main])
    return [(worktree, _row(context, worktree)) for worktree in linked]


def _long_rows(context: Context, processes: "ProcessTable", notes: list[str]) -> "Found":
    from git_coppice.observe import details
    from git_coppice.observe.bases import no_base

    settings = context.settings
    repo = context.repo
    refs, worktrees = both(lambda: read_refs(repo.git), lambda: find_worktrees(repo, settings.worktree_base))
    facts = details.observe_worktrees(context, refs, worktrees, processes)
    linked = [worktree for worktree in facts.worktrees if not worktree.main]
    tracked, behind = details.read_tracked(context, facts.worktrees), details.commits_behind(context, facts, linked)
    if tracked.error:
        notes.append(tracked.error.message)
    notes += [f"{worktree.id} has no row in {settings.tracking_path}" for worktree in tracked.without_row]
    notes += [f"the row for {name} in {settings.tracking_path} matches no worktree" for name in tracked.stray_rows]
    if linked and not facts.bases:
        notes.append(no_base(settings.base).message)
    found = []
    for worktree in linked:
        row, tip = _row(context, worktree), facts.tip(worktree)
        proof = facts.worktree_proof(worktree)
        purpose, owner = tracked.fields.get(worktree.path, ("", ""))
        row["mergeState"], row["ahead"], row["behind"] = proof.state.value, proof.unique, behind.get(tip or "")
        row["empty"] = not worktree.own_commits
        row["inUse"] = [*worktree.users, worktree.operation] if worktree.operation else list(worktree.users)
        row["purpose"], row["owner"] = redact(purpose) or None, redact(owner) or None
        found.append((worktree, row))
    return found


def _add_sizes(contexts: list[Context], found: "Found") -> tuple[int, int]:
    """Returns the total."""
    from git_coppice.observe.details import sizes

    disposable = {context.repo.path: context.settings.disposable for context in contexts}
    each, total = sizes([(worktree, disposable[row["repository"]]) for worktree, row in found])
    for (_, row), size in zip(found, each, strict=True):
        row["sizeBytes"], row["cacheBytes"] = size
    return total


def _contexts_under(folder: Folder | None, roots: Sequence[Folder], notes: list[str]) -> list[Context]:
    from git_coppice.observe.repositories import Broken, open_repositories

    user = user_settings()
    repositories = open_repositories(folder, roots, user, user.settings.sweep_exclude).repositories
    contexts = [one for one in repositories if isinstance(one, Context)]
    broken = [one for one in repositories if isinstance(one, Broken)]
    if broken and not contexts:
        path, error = broken[0]
        raise CoppiceError(error.code, f"{path}: {error.message}", error.suggested_action)
    if not repositories:
        notes.append("no repository was found at or under the roots; without one, list takes the one you are in")
    notes += [f"{one.path}: {one.error.message}" for one in broken]
    return contexts


@os_errors_as_ours()
def list_worktrees(
    folder: Folder | None, roots: Sequence[Folder] = (), *, long: bool = False, size: bool = False
) -> Listing:
    notes: list[str] = []
    here = None if roots else context_if_any(folder)
    if not here:
        roots = roots or user_settings().settings.sweep_roots
    contexts = _contexts_under(folder, roots, notes) if roots else [here or open_context(folder)]
    processes = None
    if long:
        from git_coppice.observe.usage import ProcessTable

        processes = ProcessTable()

    def rows_of(context: Context) -> "Found":
        context = context if size else context.for_showing()  # sizes need all that is ignored
        try:
            return _long_rows(context, processes, notes) if processes else _plain_rows(context)
        except CoppiceError as error:
            if not roots:
                raise
            notes.append(f"{context.repo.path}: {error.message}")
            return []

    found = [pair for pairs in in_threads(rows_of, contexts) for pair in pairs]
    # Reflogs count whole seconds. The record's own date orders worktrees that were made within one.
    found.sort(key=lambda pair: (pair[0].created, modified(f"{pair[0].record}/commondir")), reverse=True)
    ages = {worktree.path: time.time() - worktree.created for worktree, _ in found}
    limit = None if roots else contexts[0].settings.max_worktrees
    listing = Listing([row for _, row in found], limit, notes, ages)
    if size:
        listing.size = _add_sizes(contexts, found)
    return listing
