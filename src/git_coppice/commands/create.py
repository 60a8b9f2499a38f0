"""Starting a task in a new worktree."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

from git_coppice.answers.notes import fetch_notes, recovery_notes
from git_coppice.answers.wording import detail
from git_coppice.config.context import Context
from git_coppice.config.hooks import run_hooks
from git_coppice.git.adding import exclude_from_status, superproject
from git_coppice.git.owner import for_its_owner
from git_coppice.git.refs import HEADS, Refs, is_valid_branch, read_refs, stored_spelling
from git_coppice.git.repo import git_dir_of
from git_coppice.model.answers import CreateResult
from git_coppice.model.errors import Code, CoppiceError, UsageError, os_errors_as_ours
from git_coppice.model.steps import Outcome
from git_coppice.model.text import command, some
from git_coppice.model.worktree import Worktree
from git_coppice.observe.worktrees import find_worktrees, worktree_for
from git_coppice.oplog.anchors import Footing
from git_coppice.oplog.ids import new_id, operation_folder
from git_coppice.oplog.journal import CREATE
from git_coppice.oplog.repository_lock import RepositoryLock, repository_locked
from git_coppice.oplog.run import Run, carry_out
from git_coppice.planning.creation import check_name, check_place, creation_steps
from git_coppice.planning.start import Start, brought_forward, fresh_start, has_landed, reused_start
from git_coppice.system.files import inside
from git_coppice.system.lock import locked
from git_coppice.system.paths import folded, respelled
from git_coppice.system.threads import both
from git_coppice.tracking.file import editing, find_rows

LONGEST_TEXT = 10_000


def _check_request(context: Context, name: str, purpose: str, owner: str) -> None:
    withheld = context.loaded.withheld
    if problem := withheld.get("worktree_base") or withheld.get("tracking_path"):
        advice = f"read the file, then run `{command('trust', folder=context.hint_folder)}` or change the path"
        raise CoppiceError(Code.CONFIG_INVALID, f"A path leads out of the repository: {problem}.", advice)
    if len(purpose) + len(owner) > LONGEST_TEXT:
        message = f"Purpose and owner are over {LONGEST_TEXT:,} characters."
        raise CoppiceError(Code.INPUT_INVALID, message, "shorten them")
    check_name(context, name)


def _finished_worktrees(context: Context) -> list[str]:
    from git_coppice.model.selection import Selection, Spare, Take
    from git_coppice.observe.usage import ProcessTable
    from git_coppice.planning.judging import Job, judge

    selection = Selection(frozenset({Take.WORKTREES, Take.SQUASHED}), spares=frozenset({Spare.NEW}))
    with suppress(CoppiceError):
        verdicts = judge(Job(context, ProcessTable()), selection)
        return [verdict.worktree.id for verdict in verdicts.worktrees if verdict.goes]
    return []


def _check_limit(context: Context, worktrees: Sequence[Worktree]) -> None:
    limit = context.settings.max_worktrees
    ours = [worktree for worktree in worktrees if inside(worktree.path, context.settings.worktree_base)]
    present = [worktree for worktree in ours if not worktree.main and not worktree.missing]
    if not limit or len(present) < limit:
        return
    folder = context.hint_folder
    if finished := _finished_worktrees(context):
        first = f"{some(finished)} could be cleaned up: see `{command('cleanup', '--merged', folder=folder)}`"
    else:
        first = f"finish one and run cleanup on it (`{command('list', '--long', folder=folder)}`)"
    advice = f"{first}; or raise max_worktrees in .coppice.toml (0 is no limit)"
    raise CoppiceError(Code.WORKTREE_LIMIT, f"This repository is at its limit of {limit} worktrees.", advice)


def _existing(worktrees: Sequence[Worktree], path: str, branch: str) -> str | None:
    found = worktree_for([worktree for worktree in worktrees if git_dir_of(worktree.path)], path, branch)
    return found.path if found else None


def _raise_if_failed(outcome: Outcome, branch: str, path: str, kept_in: str) -> None:
    if error := outcome.error:
        fate = "Nothing was created."
        if git_dir_of(path):
            fate = f"{path} has been worked in, so it was kept."
        elif os.path.isdir(kept_in):
            fate = f"The worktree was taken back; files that it had are in {kept_in}."
        raise CoppiceError(error.code, f"{error.message.rstrip('.')}. {fate}", error.suggested_action)
    for result in outcome.results:
        if result.obstacle:
            cause = result.obstacle.subject or detail(result.obstacle)
            raise CoppiceError(Code.WORKTREE_EXISTS, f"{branch} cannot be made: {cause}", "choose another name")


def _retire(context: Context, branch: str, lock: RepositoryLock) -> str | None:
    """Delete a branch that has landed, as `cleanup` would. Returns the operation, unless the branch must stay."""
    from git_coppice.model.selection import Selection, Take, Targets
    from git_coppice.observe.usage import ProcessTable
    from git_coppice.planning.applying import apply_removal
    from git_coppice.planning.judging import Job, judge

    job = Job(context, ProcessTable())
    selection = Selection(frozenset({Take.LOOSE_BRANCHES, Take.SQUASHED}), Targets(branches=frozenset({branch})))
    return apply_removal(job, CREATE, judge(job, selection), lock, new_id())[1].operation


def _choose_start(
    context: Context, refs: Refs, branch: str, base: str | None, lock: RepositoryLock, notes: list[str]
) -> Start:
    if not refs.tips.get(HEADS + branch):
        return fresh_start(context, refs, branch, base)
    if base != branch and has_landed(context, refs, branch, HEADS + branch):
        start = fresh_start(context, refs, branch, base)
        if operation := _retire(context, branch, lock):
            notes.append(f"the old {branch} had landed, so it is in the trash ({operation}) and the name starts afresh")
            return start
        notes.append(f"{branch} has landed, but cannot be deleted, so it was used as it is")
    return reused_start(context, refs, branch)


def _fetch(context: Context, branch: str, base: str | None) -> dict[str, str]:
    """Returns the cause for each remote that failed."""
    from git_coppice.git.remote import PATIENCE
    from git_coppice.observe.remote_branches import fetch_bases

    repo = context.repo
    remote, _, rest = (base or "").partition("/")
    named = rest if remote in repo.remotes else base
    others = [name for name in (branch, named) if name and is_valid_branch(repo.git, name)]
    return fetch_bases(repo, context.settings.base, PATIENCE, others)


def _hide(context: Context, path: str, *, is_new_base: bool) -> None:
    """Keep what we made out of `git status`. An older folder may hold the project's own files."""
    settings = context.settings
    ours = [settings.worktree_base if is_new_base else path]
    is_our_file = inside(settings.tracking_path, settings.worktree_base) or not os.path.lexists(settings.tracking_path)
    if settings.tracking_enabled and is_our_file:
        ours.append(settings.tracking_path)
    for repo in filter(None, (context.repo, superproject(context.repo))):
        exclude_from_status(repo, ours)


def _make(context: Context, name: str, base: str | None, result: CreateResult, *, for_an_agent: bool) -> bool:
    """Fills in the result. False if the worktree was there already."""
    repo, settings = context.repo, context.settings
    path, branch, notes = result["path"], result["branch"], result["notes"]
    with repository_locked(repo) as lock:
        notes += recovery_notes(lock.recoveries)
        refs, worktrees = both(lambda: read_refs(repo.git), lambda: find_worktrees(repo, settings.worktree_base))
        if for_an_agent and (existing := _existing(worktrees, path, branch)):
            result["path"] = existing
            return False
        check_place(context, name, path, branch, worktrees)
        if not for_an_agent:
            _check_limit(context, worktrees)
        start = _choose_start(context, refs, branch, base, lock, notes)
        if for_an_agent and base and start.label is None:
            start = brought_forward(context, refs, branch, base) or start
        is_new_base = not os.path.lexists(settings.worktree_base)
        steps = creation_steps(context, refs, worktrees, path, branch, start)
        run = Run(new_id(), CREATE, steps, Footing([start.tip] if start.tip else []), atomic=True)
        outcome = carry_out(repo, lock, run)
        _raise_if_failed(outcome, branch, path, operation_folder(repo.common, run.operation))
        lock.acquire()
        _hide(context, path, is_new_base=is_new_base)
    if base and base not in (start.label, branch) and (start.tracks or not start.label):
        notes.append(f"{branch} already exists and was used as it is, not started from {base}")
    notes += map(detail, start.remarks)
    notes += [f".worktreeinclude: not copied: {detail(omission)}" for omission in outcome.results[-1].remarks]
    result["base"], result["branch_created"] = start.label or base, start.label is not None
    result["copied"] = list(outcome.results[-1].files)
    return True


def _track(context: Context, result: CreateResult, purpose: str, owner: str) -> str:
    if not context.settings.tracking_enabled:
        return "disabled"
    today, branch = time.strftime("%Y-%m-%d"), result["branch"]
    values = {"path": result["path"], "purpose": purpose, "owner": owner, "status": "active", "lastchecked": today}
    try:
        with os_errors_as_ours(), editing(context.settings.tracking_path) as table:
            if rows := find_rows(table, branch, result["path"]):
                table.rows[rows[0]] = table.with_values(rows[0], {key: text for key, text in values.items() if text})
                table.rows[rows[0]] = table.without_note(rows[0])
                return "updated"
            base = result["base"] if result["branch_created"] else None
            table.append(values | {"branch": branch, "base": base or "", "created": today})
            return "added"
    except CoppiceError as error:
        result["notes"].append(error.message)
        return "failed"


def _run_post_create(context: Context, result: CreateResult) -> None:
    try:
        run_hooks(context.repo, "post_create", context.settings.hooks_post_create, result["branch"], result["path"])
    except CoppiceError as error:  # the hook may have left work there, so the worktree stays
        message = f"{error.message} The worktree was kept."
        raise CoppiceError(error.code, message, error.suggested_action, data=result) from None


@os_errors_as_ours()
def create(
    context: Context,
    name: str,
    *,
    base: str | None = None,
    purpose: str = "",
    owner: str = "",
    reopen: bool = False,
    fetches: bool = False,
) -> CreateResult:
    """With `reopen`, a worktree of this name that is already there is the answer, and no limit applies."""
    repo, settings = context.repo, context.settings
    request = re.fullmatch(r"(pr|mr):([1-9][0-9]{0,8})", name)
    if request and base:
        raise UsageError("--base does not go with a pull request.")
    name = f"{request[1]}-{request[2]}" if request else name
    _check_request(context, name, purpose, owner)
    fetch_failures = _fetch(context, settings.branch_prefix + name, base) if fetches else {}
    if request:
        from git_coppice.planning.agent_start import start_of_request

        base = start_of_request(repo, request[2], ["upstream"])
    result: CreateResult = {
        "action": "create",
        "branch": stored_spelling(repo, settings.branch_prefix + name),
        "base": None,
        "path": respelled(os.path.join(settings.worktree_base, *name.split("/"))),
        "branch_created": False,
        "tracking_update": "unchanged",
        "copied": [],
        "notes": [*context.loaded.withheld.values(), *fetch_notes(fetch_failures)],
    }
    with for_its_owner(repo, result["path"]):
        # A second request for this name waits here, so that it is never handed a worktree that is still being made.
        with locked(os.path.join(repo.common, f"coppice-create-{crc32(folded(name).encode()):08x}")):
            if not _make(context, name, base, result, for_an_agent=reopen):
                return result
        result["tracking_update"] = _track(context, result, purpose, owner)
        _run_post_create(context, result)
    return result
