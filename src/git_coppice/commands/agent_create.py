"""Giving Claude Code the worktree that it asks for, wherever it could have made one by itself."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from git_coppice.commands.cleanup import Order, cleanup, cleanup_selection
from git_coppice.commands.create import create
from git_coppice.config.claude_code import Session, WorktreeSettings, requested_number, worktree_settings
from git_coppice.config.context import Context
from git_coppice.git.refs import read_refs
from git_coppice.git.repo import git_dir_of
from git_coppice.git.shaping import link_to_main, make_sparse
from git_coppice.model.answers import CreateResult
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import find_bases, find_branches, is_protected_name
from git_coppice.observe.worktrees import checkout_around, find_worktrees, worktree_for
from git_coppice.planning.agent_start import start_for, start_of_request
from git_coppice.system.agent import agent_arguments
from git_coppice.system.paths import real_path

_ACCEPTED_BY_CLAUDE_CODE = re.compile(r"[\w.-]+(/[\w.-]+)*", re.ASCII)
_NAME_OF_A_SUBAGENT = re.compile(r"agent-[0-9a-f]{7,}")
_NAME_IS_NOT_FREE = (Code.INPUT_INVALID, Code.WORKTREE_EXISTS, Code.WORKTREE_LOCKED)


class Opened(NamedTuple):
    path: str
    notes: list[str]


def _worktree_called(context: Context, worktrees: Sequence[Worktree], name: str) -> Worktree | None:
    path = os.path.join(context.settings.worktree_base, *name.split("/"))
    return worktree_for(worktrees, path, context.settings.branch_prefix + name)


def _made_by_claude_code(context: Context, worktrees: Sequence[Worktree], name: str) -> str | None:
    """Before the plugin was installed."""
    path = os.path.join(context.repo.path, ".claude", "worktrees", name.replace("/", "+"))
    is_there = any(worktree.path == path for worktree in worktrees) and git_dir_of(path)
    return path if is_there else None


def _is_protected(context: Context, name: str) -> bool:
    repo, settings = context.repo, context.settings
    branch = settings.branch_prefix + name
    if is_protected_name(branch, settings.protected_branches):
        return True
    refs = read_refs(repo.git)
    bases = find_bases(repo, refs, settings.base)
    branches = find_branches(repo, refs, bases, settings.base)
    is_base = any(form.name == branch for form in bases.forms)  # perhaps only on the remote so far
    return is_base or (branch in branches and branches[branch].protection is not None)


def _names_to_try(context: Context, name: str) -> list[str]:
    """The spare is the branch that Claude Code itself would make, which is unlikely to be taken."""
    if not _ACCEPTED_BY_CLAUDE_CODE.fullmatch(name):
        return [name]
    spare = "worktree-" + name.replace("/", "+")
    return [spare] if _is_protected(context, name) else [name, spare]


def _agents_checkout(context: Context, worktrees: Sequence[Worktree], name: str) -> Worktree | None:
    """Except for a subagent, Claude Code gives the main checkout as `cwd` even if it was started in a linked one."""
    given = checkout_around(worktrees, context.start)
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    may_be_elsewhere = context.start == context.repo.path and not _NAME_OF_A_SUBAGENT.fullmatch(name)
    if project and may_be_elsewhere:
        return checkout_around(worktrees, real_path(project)) or given
    return given


def _session(context: Context, checkout: Worktree | None) -> Session:
    main = context.repo.path
    if project := os.environ.get("CLAUDE_PROJECT_DIR"):
        return Session(agent_arguments(), [project], main)
    return Session(agent_arguments(), [main, checkout.path if checkout else main, context.start], main)


def _create(context: Context, worktrees: Sequence[Worktree], name: str, base: str | None) -> CreateResult:
    earlier = _worktree_called(context, worktrees, name)
    if earlier and earlier.missing:  # its record would stand in the way
        cleanup(context, Order(earlier.path, cleanup_selection(keep_branch=True)))
    return create(context, name, base=base, reopen=True)


def _create_by_first_free_name(
    context: Context, worktrees: Sequence[Worktree], names: Sequence[str], base: str | None
) -> CreateResult:
    for name in names[:-1]:
        try:
            return _create(context, worktrees, name, base)
        except CoppiceError as error:
            if error.code not in _NAME_IS_NOT_FREE:
                raise
    return _create(context, worktrees, names[-1], base)


def _shape(context: Context, path: str, settings: WorktreeSettings) -> list[str]:
    """Returns notes. A whole worktree serves the agent too, so a failure here stops nothing."""
    try:
        with os_errors_as_ours():
            if settings.sparse_paths:
                make_sparse(context.repo, path, settings.sparse_paths)
            for folder in settings.symlink_directories:
                link_to_main(context.repo, path, folder)
    except CoppiceError as error:
        return [f"Claude Code's worktree settings were not all applied: {error.message}"]
    return []


@os_errors_as_ours()
def open_for_agent(context: Context, name: str) -> Opened:
    worktrees = find_worktrees(context.repo, context.settings.worktree_base)
    names = _names_to_try(context, name)
    for candidate in names:
        earlier = _worktree_called(context, worktrees, candidate)
        if earlier and git_dir_of(earlier.path):
            result = create(context, candidate, reopen=True)  # which waits, if it is still being made
            return Opened(result["path"], result["notes"])
    if path := _made_by_claude_code(context, worktrees, name):
        return Opened(path, [])

    checkout = _agents_checkout(context, worktrees, name)
    session = _session(context, checkout)
    settings = worktree_settings(session)
    number = requested_number(session.arguments)
    base: str | None
    if number and name == f"pr-{number}":
        base = start_of_request(context.repo, number)
    else:
        base = start_for(context, checkout, settings.base_ref)
    result = _create_by_first_free_name(context, worktrees, names, base)
    return Opened(result["path"], result["notes"] + _shape(context, result["path"], settings))
