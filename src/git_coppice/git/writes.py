"""Changing local refs and their logs."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_coppice.git.failures import Failure, classify, refused_ref
from git_coppice.git.objects import describe
from git_coppice.git.refs import log_entries, logged_commits, read_reflogs, reflog_path
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines
from git_coppice.system.files import write_atomic

UNDO_MESSAGE = "coppice: undo"


class RefUpdate(NamedTuple):
    """Made only if the ref is still at `old`. None is absence."""

    ref: str
    old: str | None
    new: str | None

    @property
    def command(self) -> str:
        if self.old is None:
            return f"create {self.ref} {self.new}"
        if self.new is None:
            return f"delete {self.ref} {self.old}"
        return f"update {self.ref} {self.new} {self.old}"


def update_refs(git: Git, updates: Sequence[RefUpdate], message: str = "coppice") -> dict[str, Failure]:
    """One that fails holds up no other. Git does not check here whether a branch is checked out."""
    waiting = {update.ref: update.command for update in updates}
    failures = {}
    while waiting:
        result = git.run("update-ref", "--no-deref", "-m", message, "--stdin", stdin=lines(waiting.values()))
        if not result.code:
            break
        culprit = refused_ref(result)
        for ref in [culprit] if culprit in waiting else list(waiting):
            failures[ref] = classify(result)
            del waiting[ref]
    return failures


class DeletedRef(NamedTuple):
    ref: str
    tip: str
    reflog: str


def _replay_log(repo: Repo, deleted: DeletedRef, present: Collection[str]) -> str | None:
    """Walk a ref through its old tips, each with its author, date and message. Returns where that leaves it."""
    tip = None
    for entry in log_entries(deleted.reflog):
        if entry.new in present and entry.new != tip:
            who = {"GIT_COMMITTER_NAME": entry.name or "unknown", "GIT_COMMITTER_EMAIL": entry.email}
            git = repo.git.at(None, GIT_COMMITTER_DATE=f"@{entry.date}", **who)
            if update_refs(git, [RefUpdate(deleted.ref, tip, entry.new)], entry.message or UNDO_MESSAGE):
                break
            tip = entry.new
    return tip


def recreate_refs(repo: Repo, deleted: Sequence[DeletedRef]) -> dict[str, Failure]:
    reached = {}
    if repo.reftable:  # its logs cannot be written to
        present = describe(repo.git, {commit for one in deleted for commit in logged_commits(one.reflog)})
        reached = {one.ref: _replay_log(repo, one, present) for one in deleted}
    updates = [RefUpdate(ref, reached.get(ref), tip) for ref, tip, _ in deleted if reached.get(ref) != tip]
    return update_refs(repo.git, updates, UNDO_MESSAGE)


def restore_reflogs(repo: Repo, saved: dict[str, str]) -> None:
    """By ref. What has been logged since follows the saved entries, less undo's own creation of the ref."""
    if repo.reftable:
        return
    for ref, current in read_reflogs(repo, saved).items():
        if not current.startswith(saved[ref]):
            since = re.sub(rf"(?m)^0+ .*\t{UNDO_MESSAGE}\n", "", current)
            write_atomic(reflog_path(repo, ref), saved[ref] + since, durable=False)
