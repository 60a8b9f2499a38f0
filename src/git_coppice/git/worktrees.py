"""Reading git's records of worktrees, and the state of their files."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from git_coppice.git.blobs import blob_id
from git_coppice.git.failures import complaint, unseen_paths
from git_coppice.git.objects import describe
from git_coppice.git.refs import HEADS, hides_worktree_refs
from git_coppice.git.repo import Repo, follow
from git_coppice.git.run import Git, records
from git_coppice.model.worktree import Worktree
from git_coppice.system.encoding import decode, encode
from git_coppice.system.files import names_in, read_text
from git_coppice.system.paths import real_path

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or am",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
    "BISECT_START": "bisect",
}
_FIELDS_BEFORE_NAME = {"1": 8, "2": 9, "u": 10, "?": 1, "!": 1}  # in each kind of line of `status --porcelain=v2`
_STATUS = ("status", "--porcelain=v2", "-z", "-unormal", "--ignore-submodules=none")
_CHEAP_TO_HASH = 1 << 20
_RETURN_POINTS = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START", "rebase-merge/update-refs")


def _operation_under_way(repo: Repo, record: str) -> str:
    names = names_in(record)
    if hides_worktree_refs(repo):  # then some are refs, and not files in the record
        git = repo.git.at(GIT_DIR=record)
        names += decode(git.run("for-each-ref", "--include-root-refs", "--format=%(refname)", "*_HEAD").out).split()
    return next((operation for marker, operation in _OPERATIONS.items() if marker in names), "")


def _held_branches(record: str) -> tuple[str, ...]:
    held = []
    for name in _RETURN_POINTS:
        for line in records(read_text(os.path.join(record, name)) or ""):
            # A bisect records a branch by its short name, and a detached start by its id.
            is_bisected_branch = name == "BISECT_START" and not re.fullmatch("[0-9a-f]{40,}", line)
            if line.startswith(HEADS) or is_bisected_branch:
                held.append(line.removeprefix(HEADS))
    return tuple(held)


def _records_by_path(repo: Repo) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names_in(os.path.join(repo.common, "worktrees")):
        record = os.path.join(repo.common, "worktrees", name)
        with suppress(OSError):
            if dot_git := follow(record, "gitdir"):
                found.setdefault(os.path.dirname(dot_git), []).append(record)
    return found


def _worktree(repo: Repo, path: str, own_records: list[str], fields: dict[str, str]) -> Worktree:
    """From one block of `git worktree list --porcelain`."""
    record = own_records[0] if own_records else ""
    head = fields["HEAD"] if fields.get("HEAD", "").strip("0") else None
    ref = fields.get("branch", "")
    operation, held, problem = "", tuple[str, ...](), ""
    try:
        operation = _operation_under_way(repo, record) if record else ""
        held = _held_branches(record) if operation else ()
    except OSError as error:
        problem = str(error)
    if head is None and not ref:
        problem = "its HEAD is unreadable"
    elif len(own_records) != 1:
        problem = "git's record of it is unreadable, or there are two"
    return Worktree(
        path,
        record,
        head,
        ref.removeprefix(HEADS) if ref.startswith(HEADS) else None,
        main=record == repo.common,
        locked=fields.get("locked"),
        operation=operation,
        held=held,
        problem=problem,
    )


def read_worktrees(repo: Repo) -> list[Worktree]:
    """Every checkout, the main one first. A bare repository has no main one."""
    blocks = records(repo.git.text("worktree", "list", "--porcelain", "-z"), "\0\0")
    main, *linked = (dict(line.partition(" ")[::2] for line in block.split("\0")) for block in blocks)
    found = []
    if not repo.bare and "bare" not in main:
        found.append(_worktree(repo, repo.path, [repo.common], main))
    records_by_path = _records_by_path(repo)
    for fields in linked:
        path = fields["worktree"]
        if path not in records_by_path:
            path = real_path(os.path.join(repo.common, path))
        found.append(_worktree(repo, path, records_by_path.get(path, []), fields))
    return found


class Status(NamedTuple):
    changed: list[str]
    ignored: list[str]
    problem: str


def _is_as_committed(git: Git, file: str, fields: list[str]) -> bool:
    """Git calls a file modified if a filter or line-ending rule would now store it otherwise, even byte for byte."""
    _, letters, _, _, index_mode, file_mode, _, blob = fields
    if letters != ".M" or index_mode != file_mode or not file_mode.startswith("100"):
        return False
    try:
        size = os.lstat(file).st_size
    except OSError:
        return False
    if size > _CHEAP_TO_HASH and size not in (found.size for found in describe(git, [blob]).values()):
        return False
    return blob_id(file, size, "sha1" if len(blob) == 40 else "sha256") == blob


def _parsed(git: Git, path: str, output: bytes, problem: str = "") -> Status:
    status = Status([], [], problem)
    entries = iter(records(decode(output), "\0"))
    for entry in entries:
        kind = entry[0]
        if kind not in _FIELDS_BEFORE_NAME:  # a header
            continue
        *fields, name = entry.split(" ", _FIELDS_BEFORE_NAME[kind])
        if kind == "2":
            next(entries)  # the name that it had before
        if kind == "!":
            status.ignored.append(name)
        elif not (kind == "1" and _is_as_committed(git, os.path.join(path, name), fields)):
            status.changed.append(name)
    return status


def read_status(git: Git, path: str) -> Status:
    """A status that no setting can blind. One that could not see everything has a `problem`."""
    wary = git.inside(path).configured(
        ("status.showUntrackedFiles", "normal"),  # for submodules
        ("core.untrackedCache", "false"),
        ("core.preloadIndex", "false"),
    )
    result = wary.run(*_STATUS, "--ignored")
    if result.code:
        return Status([], [], complaint(result))
    # To list what is ignored, git also opens folders whose content is no change. Those may be unreadable.
    unseen = unseen_paths(wary.run(*_STATUS)) if unseen_paths(result) else []
    return _parsed(wary, path, result.out, "; ".join(unseen[:3]))


def monitored_status(git: Git, path: str) -> Status | None:
    """By the word of a file monitor, if one is running. Of what is ignored, it has only what lies at the top."""
    git = git.inside(path).configured(("status.showUntrackedFiles", "normal"))
    has_submodules = os.path.exists(os.path.join(path, ".gitmodules"))  # git would start a monitor in each
    if has_submodules or git.run("fsmonitor--daemon", "status").code:
        return None
    result = git.run("-c", "core.fsmonitor=true", *_STATUS)  # with --ignored, git would open every folder
    if result.code or result.err:
        return None
    at_the_top = [name for name in names_in(path) if name != ".git"]
    return _parsed(git, path, result.out)._replace(ignored=sorted(ignored_among(git, at_the_top)))


def read_index(git: Git, path: str) -> dict[str, str]:
    """The blob of each file and link in a worktree's index."""
    blobs = {}
    for row in records(git.inside(path).text("ls-files", "--stage", "--sparse", "-z"), "\0"):
        entry, _, name = row.partition("\t")
        mode, blob, stage = entry.split(" ")
        if mode.startswith(("100", "120")) and stage == "0":
            blobs[name] = blob
    return blobs


def untracked_matches(git: Git, path: str, patterns: str, *, whole_folders: bool) -> list[str]:
    """What is not tracked and matches the file `patterns`. A repository, or a whole folder, ends in "/"."""
    options = ["--others", "--ignored", f"--exclude-from={patterns}"]
    if whole_folders:
        options.append("--directory")
    return records(git.inside(path).text("ls-files", "-z", *options), "\0")


def ignored_among(git: Git, names: list[str]) -> set[str]:
    asked = b"".join(encode(f"./{name}\0") for name in names)  # the dot keeps a name from reading as magic
    listed = git.run("check-ignore", "-z", "--stdin", "--no-index", stdin=asked).out
    return {name.removeprefix("./") for name in records(decode(listed), "\0")}
