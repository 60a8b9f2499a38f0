"""Packing commits away, and back."""

import os
from collections.abc import Collection

from git_coppice.git.history import ancestors_of
from git_coppice.git.objects import describe, revision_range
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines
from git_coppice.system.files import flush, write_atomic
from git_coppice.system.owners import hand_over


def write_pack(repo: Repo, wanted: Collection[str], left_out: Collection[str], path: str) -> None:
    """A blob that the repository already lacks cannot be lost, and holds up nothing."""
    options = ["--revs", "--delta-base-offset", "--missing=allow-any", "--stdout", "--quiet"]
    if not repo.partial:  # there, git would fetch the blobs that a thin pack's deltas are made against
        options.append("--thin")
    with open(path, "wb") as file:
        repo.git.raw("pack-objects", *options, stdin=revision_range(wanted, left_out), stdout=file)
    hand_over(path)
    flush(path)


def unpack(repo: Repo, path: str) -> None:
    with open(path, "rb") as file:
        object_count = file.read(12)[8:]
    if object_count == bytes(4):
        return
    options = ["--promisor"] if repo.partial else []
    with open(path, "rb") as file:
        repo.git.raw("index-pack", "--stdin", "--fix-thin", *options, stdin=file)


def is_intact(path: str, algorithm: str) -> bool:
    """Does a pack end in the checksum of the rest of it?"""
    import hashlib

    digest = hashlib.new(algorithm)
    left = os.path.getsize(path) - digest.digest_size
    with open(path, "rb") as file:
        while left > 0:
            chunk = file.read(min(left, 1 << 20))
            digest.update(chunk)
            left -= len(chunk)
        return file.read() == digest.digest()


def restore_shallow_marks(repo: Repo, marks: Collection[str]) -> None:
    """gc forgets where a shallow clone's history was cut, along with the commits."""
    forgotten = describe(repo.git, set(marks) - set(repo.shallow))
    lack_parents = [commit for commit in forgotten if repo.git.run("rev-list", "--quiet", "-2", commit).code]
    if lack_parents:
        write_atomic(os.path.join(repo.common, "shallow"), lines((*repo.shallow, *lack_parents)).decode())


def is_whole(git: Git, commits: Collection[str], trusted: Collection[str]) -> bool:
    """Is the whole history of these commits in the repository? That of `trusted` ones is taken to be."""
    return git.run("rev-list", "--quiet", "--stdin", stdin=revision_range(commits, trusted)).code == 0


def size_of(git: Git, wanted: Collection[str], left_out: Collection[str]) -> int:
    """About what a pack would take."""
    options = ("--objects", "--disk-usage", "--missing=allow-any", "--stdin")
    return int(git.run("rev-list", *options, stdin=revision_range(wanted, left_out)).out or 0)


def objects_in(git: Git, wanted: Collection[str], left_out: Collection[str]) -> list[str]:
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--stdin")
    return git.text("rev-list", *options, stdin=revision_range(wanted, left_out)).split()


def meeting_points(git: Git, wanted: Collection[str], bases: Collection[str]) -> list[str]:
    """The commits in the bases' history that are themselves wanted, or that a wanted commit is built on."""
    commits = {found.id for found in describe(git, wanted).values() if found.kind == "commit"}
    listed = git.text("rev-list", "--boundary", "--stdin", stdin=revision_range(commits, bases)).split()
    return sorted({name[1:] for name in listed if name[0] == "-"} | commits.difference(listed))


def independent(git: Git, commits: Collection[str]) -> list[str]:
    """Those that are in no other's history."""
    return git.text("merge-base", "--independent", *commits).split() if len(commits) > 1 else list(commits)


def holds_any(git: Git, commit: str, others: Collection[str]) -> bool:
    """Is one of `others` in its history? Those that no longer exist are not."""
    return bool(ancestors_of(git, commit, describe(git, others).keys()))
