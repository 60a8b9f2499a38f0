"""Where a new worktree may go, which branch it gets, and the steps that make it."""

import os
from collections.abc import Sequence

from git_coppice.config.context import Context
from git_coppice.config.layout import missing_parents
from git_coppice.git.refs import HEADS, Refs, is_valid_branch
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.steps import Step
from git_coppice.model.text import command
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import find_bases, with_case_twins
from git_coppice.observe.parents import PARENT_KEY
from git_coppice.observe.worktrees import checkout_around
from git_coppice.planning.start import Start
from git_coppice.steps.checkout import NewCheckout
from git_coppice.steps.ref import RefChange
from git_coppice.system.files import inside, is_vacant

LONGEST_NAME = 200


def check_name(context: Context, name: str) -> None:
    branch = context.settings.branch_prefix + name
    if any("\udc80" <= letter <= "\udcff" for letter in name):  # how Python holds a byte that it cannot decode
        raise CoppiceError(Code.INPUT_INVALID, "The name is not UTF-8.", "use a UTF-8 terminal, or an ASCII name")
    is_head = branch == "HEAD" or (branch.upper() == "HEAD" and context.repo.refs_ignore_case)
    looks_like_more = name.startswith(("-", "refs/")) or branch.startswith("-") or branch == "@" or is_head
    is_plain = name.isprintable() and len(name.encode()) <= LONGEST_NAME and not looks_like_more
    if not (is_plain and all(is_valid_branch(context.repo.git, one) for one in {name, branch})):
        advice = f"use up to {LONGEST_NAME} letters, digits, '-', '_', '.' and '/', as in fix/login-timeout"
        raise CoppiceError(Code.INPUT_INVALID, f"'{branch[:LONGEST_NAME]}' cannot name a branch and a folder.", advice)


def _has_a_worktree(context: Context, name: str, worktree: Worktree) -> CoppiceError:
    if worktree.missing:
        drop = command("remove", name=worktree.path, folder=context.hint_folder)
        advice = f"its folder is missing, and `{drop}` drops the record"
    else:
        advice = f"`{command('path', name=worktree.path, folder=context.hint_folder)}` prints its path"
    message = f"{name} already has the worktree {worktree.path}."
    return CoppiceError(Code.WORKTREE_EXISTS, message, f"choose another name, or use that one: {advice}")


def check_place(context: Context, name: str, path: str, branch: str, worktrees: Sequence[Worktree]) -> None:
    settings, advice = context.settings, "choose another name"
    for worktree in with_case_twins(context.repo, worktrees, [branch]):
        if worktree.path == path or branch in worktree.branches:
            raise _has_a_worktree(context, name, worktree)
        is_meant_to_hold_others = worktree.main or inside(settings.worktree_base, worktree.path)
        if inside(path, worktree.path) and not is_meant_to_hold_others:
            raise CoppiceError(Code.WORKTREE_EXISTS, f"{path} would lie inside the worktree {worktree.path}.", advice)
    if not is_vacant(path) or path == settings.tracking_path:
        raise CoppiceError(Code.WORKTREE_EXISTS, f"{path} already exists.", advice)
    if os.path.realpath(path) != path:
        raise CoppiceError(Code.INPUT_INVALID, f"{path} leads through a symbolic link.", advice)


def _included_from(context: Context, refs: Refs, worktrees: Sequence[Worktree], callers: str | None) -> str | None:
    """The main checkout. A bare layout has none: there the caller's checkout serves, or else the base's."""
    for worktree in worktrees:
        if worktree.main:
            return worktree.path
    if callers:
        return callers
    bases = [base.name for base in find_bases(context.repo, refs, context.settings.base).forms]
    present = {worktree.branch: worktree.path for worktree in worktrees if not worktree.missing}
    return next((present[name] for name in bases if name in present), None)


def creation_steps(
    context: Context, refs: Refs, worktrees: Sequence[Worktree], path: str, branch: str, start: Start
) -> list[Step]:
    settings, steps = context.settings, list[Step]()
    if start.label and start.tip:
        config = [("remote", start.tracks), ("merge", HEADS + branch)] if start.tracks else []
        if start.parent and not start.moves_from:
            config.append((PARENT_KEY, start.parent))
        message = f"branch: Created from {start.label}"
        steps.append(RefChange(HEADS + branch, start.moves_from, start.tip, message=message, config=tuple(config)))
    around_the_caller = checkout_around(worktrees, context.start)
    callers_checkout = around_the_caller.path if around_the_caller else None
    checkout = NewCheckout(
        path,
        branch,
        start.tip,
        run_in=callers_checkout or context.repo.common,
        needs=tuple(step.key for step in steps),
        included_from=_included_from(context, refs, worktrees, callers_checkout),
        not_included=(settings.worktree_base, settings.tracking_path, *(worktree.path for worktree in worktrees)),
        parents=missing_parents(path),
    )
    return [*steps, checkout]
