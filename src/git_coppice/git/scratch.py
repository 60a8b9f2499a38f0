"""Commits and merges that are first only looked at. Their objects go to a scratch folder, until they are kept."""

import hashlib
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from git_coppice.git.objects import revision_range
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines, records
from git_coppice.git.sandbox import borrowed_objects
from git_coppice.system.encoding import decode, encode
from git_coppice.system.files import scratch_folder

# Git looks for a merge base from the newest commit down, so a stand-in with an old date makes it read all history.
_NOBODY = "coppice <coppice@invalid> 4000000000 +0000"


class CommitText(NamedTuple):
    tree: str
    parents: Sequence[str]
    author: str = _NOBODY  # with the date, as git stores it
    committer: str = _NOBODY
    message: str = ""


@contextmanager
def with_scratch_objects(repo: Repo) -> Iterator[Repo]:
    with scratch_folder() as folder:
        git = repo.git.at(GIT_OBJECT_DIRECTORY=folder, GIT_ALTERNATE_OBJECT_DIRECTORIES=borrowed_objects(repo))
        yield repo._replace(git=git.configured(("core.looseCompression", "0"), ("core.fsync", "none")))


def write_commit(scratch: Repo, commit: CommitText) -> str:
    """As a loose object. A rebase needs two for each commit, and a process for each would be most of its time."""
    parents = "".join(f"parent {parent}\n" for parent in commit.parents)
    body = encode(
        f"tree {commit.tree}\n{parents}author {commit.author}\ncommitter {commit.committer}\n\n{commit.message}"
    )
    stored = b"commit %d\0%b" % (len(body), body)
    name = hashlib.new(scratch.algorithm, stored).hexdigest()
    path = os.path.join(scratch.git.env["GIT_OBJECT_DIRECTORY"], name[:2], name[2:])
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(zlib.compress(stored, 0))
    return name


def with_parent(scratch: Repo, tree: str, *parents: str) -> str:
    """A stand-in commit. Merging it takes these parents for its history: git 2.39 has no option for a merge's base."""
    return write_commit(scratch, CommitText(tree, parents))


class Merged(NamedTuple):
    tree: str
    is_clean: bool
    conflicts: tuple[str, ...]


def merge_trees(git: Git, pairs: Sequence[tuple[str, str]]) -> list[Merged]:
    """With the repository's own settings, attributes and merge drivers."""
    options = ("--stdin", "--no-messages", "--name-only", "--allow-unrelated-histories")
    output = git.raw("merge-tree", *options, stdin=lines(f"{ours} {theirs}" for ours, theirs in pairs))
    answers = (answer.split("\0") for answer in records(decode(output), "\0\0"))
    found = []
    for (ours, theirs), (status, tree, *files) in zip(pairs, answers, strict=True):
        # Git names a file that is in a folder's way after the side that it came from.
        names = dict.fromkeys(name.removesuffix(f"~{ours}").removesuffix(f"~{theirs}") for name in files)
        found.append(Merged(tree, status.endswith("1"), tuple(names)))  # a merge driver's output comes before that
    return found


def keep_objects(scratch: Repo, repo: Repo, tips: Collection[str], present: Collection[str]) -> None:
    """Copy into the repository all that `tips` need. `present` are commits that it has."""
    revisions = revision_range(tips, present)
    options = ("--revs", "--local", "--window=0", "--missing=allow-any", "--stdout", "--quiet")
    pack = scratch.git.raw("pack-objects", *options, stdin=revisions)
    repo.git.raw("unpack-objects", "-q", stdin=pack)
