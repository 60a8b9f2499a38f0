"""Diffs for a person to read. They are bounded in size, and run no external diff and no textconv."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from git_coppice.git.failures import git_failed
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, records
from git_coppice.git.scratch import with_scratch_objects
from git_coppice.git.snapshots import on_a_copy_of_its_index
from git_coppice.model.worktree import Worktree
from git_coppice.system.encoding import decode

_MOST_BYTES = 200_000
_MOST_PATHS = 100
_INERT = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short")
_FORM = ("--patch", "--find-renames", "--stat=72", "--stat-graph-width=12", "--stat-count=40")
# Git calls a file above the threshold binary, and does not compare its lines.
_SETTINGS = (("core.bigFileThreshold", "1m"), ("core.quotePath", "false"))


class Patch(NamedTuple):
    lines: list[str]
    is_cut: bool = False


def _read_the_start(descriptor: int) -> bytes:
    with open(descriptor, "rb") as pipe:
        return pipe.read(_MOST_BYTES + 1)


def _diff(git: Git, *revisions: str, paths: Sequence[str] = ()) -> Patch:
    """Closing the pipe ends a git that has more to say."""
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as reader, open(writing, "wb") as pipe:
        start = reader.submit(_read_the_start, reading)
        result = git.configured(*_SETTINGS).run("diff", *_INERT, *_FORM, *revisions, "--", *paths, stdout=pipe)
    output = start.result()
    is_cut = len(output) > _MOST_BYTES
    if result.code and not is_cut:
        raise git_failed("diff", result)
    return Patch(records(decode(output)), is_cut)


def between(repo: Repo, start: str, tip: str) -> Patch:
    return _diff(repo.git, start, tip)


def _only_staged(git: Git) -> Patch:
    """What is in the index alone, as the files have changed again since."""
    staged, edited = (
        set(records(git.text("diff", "--name-only", "-z", *_INERT, "--diff-filter=AMDT", *side), "\0"))
        for side in (["--cached"], [])
    )
    paths = sorted(staged & edited)
    if not paths:
        return Patch([])
    patch = _diff(git.at(GIT_LITERAL_PATHSPECS="1"), "--cached", paths=paths[:_MOST_PATHS])
    return Patch(["", "Staged, and changed again since:", *patch.lines], patch.is_cut or len(paths) > _MOST_PATHS)


def up_to_files(repo: Repo, start: str, worktree: Worktree) -> Patch:
    """From a commit to a worktree's files. The untracked ones are entered in a copy of its index."""
    with with_scratch_objects(repo) as scratch, on_a_copy_of_its_index(scratch, worktree) as git:
        staged = _only_staged(git)
        # It fails for a repository within that has no commit, and still enters all the rest.
        git.run("add", "--intent-to-add", "--ignore-errors", "--sparse", "--ignore-removal", ".")
        files = _diff(git, start)
    return Patch([*files.lines, *staged.lines], files.is_cut or staged.is_cut)


def untracked_files(repo: Repo, worktree: Worktree) -> list[str]:
    """One by one, where `git status` names only their folder."""
    return records(repo.git.inside(worktree.path).text("ls-files", "-z", "--others", "--exclude-standard"), "\0")
