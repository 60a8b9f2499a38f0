"""Reading branches and their reflogs."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from git_coppice.git.failures import broken_refs, git_failed
from git_coppice.git.objects import describe
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines, records
from git_coppice.model.worktree import Worktree
from git_coppice.system.encoding import decode
from git_coppice.system.files import can_read, read_text
from git_coppice.system.paths import respelled, with_slashes

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"
PUSHED = "update by push"  # in the log of a remote-tracking ref


class Refs(NamedTuple):
    tips: dict[str, str]  # by full name; empty for a ref that leads to no commit
    aliases: dict[str, str]  # symbolic refs and their targets
    head: str

    @property
    def branches(self) -> dict[str, str]:
        return {ref[len(HEADS) :]: tip for ref, tip in self.tips.items() if ref.startswith(HEADS)}


def read_refs(git: Git) -> Refs:
    """Local and remote-tracking branches, the broken ones included."""
    fields, patterns = "--format=%(refname) %(objectname) %(symref) %(if)%(HEAD)%(then)*%(end) ", (HEADS, REMOTES)
    result = git.run("for-each-ref", fields + "%(objecttype)", *patterns)
    lacks_an_object = result.code != 0  # one is fatal to a listing with types
    if lacks_an_object:
        result = git.run("for-each-ref", fields, *patterns)
        if result.code:
            raise git_failed("for-each-ref", result)
    rows = [row.split(" ") for row in records(decode(result.out))]
    known = describe(git, [row[1] for row in rows]) if lacks_an_object else {}
    tips, aliases, head = {}, {}, ""
    for ref, tip, target, head_mark, kind in rows:
        is_commit = (known[tip].kind if tip in known else kind) == "commit"
        tips[ref] = tip if is_commit else ""
        if target:
            aliases[ref] = target
        if head_mark:
            head = ref
    return Refs(tips | dict.fromkeys(broken_refs(result), ""), aliases, head)


def is_valid_branch(git: Git, name: str) -> bool:
    return git.run("check-ref-format", HEADS + name).code == 0


def stored_spelling(repo: Repo, branch: str) -> str:
    """Where case is ignored and fix/one exists, a new FIX/two lands in the same folder, and git lists it as fix/two."""
    heads = os.path.join(repo.ref_store, "refs", "heads", "")
    stored = with_slashes(respelled(heads + branch.replace("/", os.sep))[len(heads) :])
    if stored == branch:
        return branch
    from unicodedata import normalize

    return normalize("NFC", stored)  # as git on a Mac lists it, whatever form the disk keeps


def tracking_ref(remote: str, branch: str) -> str:
    return f"{REMOTES}{remote}/{branch}"


def hides_worktree_refs(repo: Repo) -> bool:
    """Then a worktree's HEAD and its other refs are no plain files in its record, and only git can read them."""
    return repo.reftable or repo.ref_store != repo.common


def head_ref(worktree: Worktree) -> str:
    return "HEAD" if worktree.main else f"worktrees/{os.path.basename(worktree.record)}/HEAD"


def refs_of_record(repo: Repo, record: str) -> str | None:
    """Where a worktree's HEAD and other refs are, if they are not in its record."""
    if repo.ref_store == repo.common:
        return None
    return os.path.join(repo.ref_store, "worktrees", os.path.basename(record))


def reflog_path(repo: Repo, ref: str) -> str:
    if ref.startswith("worktrees/"):
        return os.path.join(repo.ref_store, ref.removesuffix("/HEAD"), "logs", "HEAD")
    return os.path.join(repo.ref_store, "logs", ref)


def _read_log(path: str) -> str:
    try:
        return read_text(path) or ""
    except (PermissionError, IsADirectoryError):  # a folder holds the logs of refs below this name
        return ""


def unreadable_logs(repo: Repo, refs: Collection[str]) -> list[str]:
    """Those that `read_reflogs` gives as empty, though they are not."""
    paths = {ref: reflog_path(repo, ref) for ref in refs}
    return [ref for ref, path in paths.items() if not can_read(path) and os.path.lexists(path)]


def read_reflogs(repo: Repo, refs: Collection[str]) -> dict[str, str]:
    """Each ref's log, in the format of git's log files. A worktree's is named `worktrees/<id>/HEAD`."""
    if not repo.reftable:
        return {ref: _read_log(reflog_path(repo, ref)) for ref in refs}
    logs = dict.fromkeys(refs, "")
    if not refs:
        return logs
    options = ("--walk-reflogs", "--date=raw", "--format=%H %gD%x09%gn <%ge>%x09%gs", "--ignore-missing", "--stdin")
    previous: dict[str, str] = {}
    for row in reversed(records(repo.git.text("log", *options, stdin=lines(refs)))):
        entry = re.fullmatch(r"(\w+) (.+?)@\{(.+?)\}\t(.*?)\t(.*)", row)
        if entry and entry[2] in logs:
            new, ref, date, who, message = entry.groups()
            old = previous.get(ref, "0" * len(new))
            logs[ref] += f"{old} {new} {who} {date}\t{message}\n"
            previous[ref] = new
    return logs


class LogEntry(NamedTuple):
    new: str
    name: str
    email: str
    date: str
    message: str


def log_entries(reflog: str) -> list[LogEntry]:
    found = (re.fullmatch(r"\w+ (\w+) (.*?) ?<(.*?)> (\d+ [+-]\d+)\t?(.*)", line) for line in records(reflog))
    return [LogEntry(*entry.groups()) for entry in found if entry]


def logged_commits(reflog: str) -> list[str]:
    """Every id in a log, in order of appearance."""
    ids = (word for entry in records(reflog) for word in entry.split(" ", 2)[:2])
    return list(dict.fromkeys(word for word in ids if re.fullmatch("[0-9a-f]{40,64}", word) and word.strip("0")))


def logged_span(reflog: str) -> tuple[float, float] | None:
    """The times of the first and last entries."""
    entries = records(reflog)
    if not entries:
        return None
    first, last = (re.search(r"> (\d{1,11}) [+-]\d+(\t|$)", entry) for entry in (entries[0], entries[-1]))
    return (int(first[1]), int(last[1])) if first and last else None


def logs_a_commit(reflog: str) -> bool:
    return bool(re.search(r"\t(commit|cherry-pick|revert|am)[: ]", reflog))
