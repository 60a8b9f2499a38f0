"""Reading objects, many to a process."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from git_coppice.git.failures import Cause, classify
from git_coppice.git.run import Git, lines, records
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.encoding import decode

_BATCH_BYTES = 64 << 20


class Object(NamedTuple):
    id: str
    kind: str
    size: int


def empty_tree(git: Git) -> str:
    return git.text("hash-object", "-t", "tree", "--stdin").strip()


def revision_range(wanted: Iterable[str], left_out: Iterable[str]) -> bytes:
    """For git's stdin: all that `wanted` reach, less all that `left_out` do."""
    return lines((*wanted, *(f"^{commit}" for commit in left_out)))


def describe(git: Git, names: Collection[str]) -> dict[str, Object]:
    """The objects that exist, among these ids."""
    if not names:
        return {}
    result = git.run("cat-file", "--batch-check", "--buffer", stdin=lines(names))
    if result.code and classify(result).cause is Cause.PROMISED_OBJECT:  # some gits give up where they may not fetch
        everything = git.text("cat-file", "--batch-check", "--batch-all-objects", "--unordered")
        rows = {row[0]: row for row in map(str.split, records(everything))}
        return {name: Object(name, rows[name][1], int(rows[name][2])) for name in names if name in rows}
    if result.code:
        raise CoppiceError(Code.GIT_FAILED, f"git cat-file failed: {result.err.strip()}", "check with `git fsck`")
    answers = zip(names, map(str.split, records(decode(result.out))), strict=True)
    return {name: Object(row[0], row[1], int(row[2])) for name, row in answers if row[-1].isdigit()}


def contents(git: Git, sizes: dict[str, int]) -> Iterator[tuple[str, bytes]]:
    """Each blob's bytes as stored, a bounded amount at a time. A missing one is an error."""
    waiting = list(sizes)
    while waiting:
        batch, total = [], 0
        while waiting and total < _BATCH_BYTES:
            batch.append(waiting.pop())
            total += sizes[batch[-1]]
        data, start = git.raw("cat-file", "--batch", "--buffer", stdin=lines(batch)), 0
        for blob in batch:
            body = data.index(b"\n", start) + 1
            length = data[start:body].split()[-1]
            if not length.isdigit():
                raise CoppiceError(
                    Code.GIT_FAILED, f"The repository has lost the blob {blob}.", "check with `git fsck`"
                )
            start = body + int(length) + 1
            yield blob, data[body : start - 1]


def write_blob(git: Git, blob: str, path: str) -> None:
    """Streamed, for one that is too large to hold."""
    with open(path, "wb") as file:
        git.configured(
            ("core.bigFileThreshold", "1m"), ("core.packedGitLimit", "64m"), ("core.packedGitWindowSize", "16m")
        ).raw("cat-file", "blob", blob, stdout=file)


def tree_files(git: Git, commit: str, paths: Collection[str]) -> list[tuple[str, Object]]:
    """The regular files of a commit that are at or below these paths."""
    listing = git.at(GIT_LITERAL_PATHSPECS="1").text("ls-tree", "-r", "-l", "-z", "--full-tree", commit, "--", *paths)
    files = []
    for row in records(listing, "\0"):
        entry, _, path = row.partition("\t")
        mode, kind, blob, size = entry.split()
        if mode.startswith("100") and size.isdigit():
            files.append((path, Object(blob, kind, int(size))))
    return files
