"""The files of a folder that has lost its index."""

import os
from collections.abc import Collection

from git_coppice.git.failures import complaint, unseen_paths
from git_coppice.git.objects import empty_tree
from git_coppice.git.run import Git, lines, records
from git_coppice.git.worktrees import Status
from git_coppice.system.encoding import decode, encode
from git_coppice.system.files import scratch_folder

_LISTING = ("ls-files", "-z", "--others", "--exclude-standard")
_MOST_PATHSPECS = 200


def tracked_on_any_branch(git: Git, names: Collection[str]) -> dict[str, str]:
    """At or below these names: each path, with its mode and blob in some branch."""
    trees = set(git.text("for-each-ref", "--format=%(tree)", "refs/heads", "refs/remotes").split()) if names else set()
    if not trees:
        return {}
    empty = empty_tree(git)
    pathspecs = names if len(names) <= _MOST_PATHSPECS else {name.partition("/")[0] for name in names}
    listing = ("diff-tree", "--stdin", "-r", "-z", "--", *pathspecs)
    output = git.at(GIT_LITERAL_PATHSPECS="1").run(*listing, stdin=lines(f"{empty} {tree}" for tree in trees)).out
    fields = decode(output).split("\0")  # a line that names the trees comes before the first entry of each
    entries = (entry.rpartition(":")[2].split(" ") for entry in fields[:-1:2])
    return {path: f"{mode} {blob}" for (_, mode, _, blob, _), path in zip(entries, fields[1::2], strict=True)}


def _ignored(git: Git) -> list[str]:
    """A folder is listed too if all that it holds is ignored, and may then be followed by its contents."""
    ignored: list[str] = []
    for name in records(git.text(*_LISTING, "--ignored", "--directory"), "\0"):
        if not (ignored and ignored[-1].endswith("/") and name.startswith(ignored[-1])):
            ignored.append(name)
    return ignored


def read_unindexed(repository: Git, path: str) -> Status:
    """Each file that is not ignored is a change. A repository in it ends in "/"."""
    with scratch_folder() as scratch:
        git = repository.at(path, GIT_WORK_TREE=path, GIT_INDEX_FILE=os.path.join(scratch, "index"))
        ignored = _ignored(git)
        # A file that is tracked is not ignored, whatever pattern it matches. Any branch may have been checked out.
        tracked = tracked_on_any_branch(repository, ignored)
        present = [name for name in tracked if os.path.lexists(os.path.join(path, name))]
        if present:
            entries = encode("".join(f"{tracked[name]}\t{name}\0" for name in present))
            git.configured(("core.splitIndex", "false")).raw("update-index", "-z", "--index-info", stdin=entries)
            ignored = _ignored(git)
        files = git.run(*_LISTING, "--cached")
    if files.code or unseen_paths(files):
        return Status([], [], complaint(files))
    return Status(records(decode(files.out), "\0"), ignored, "")
