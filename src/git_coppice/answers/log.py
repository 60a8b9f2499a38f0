"""An operation in the trash, as `log` and `purge` show it."""

import glob
import os

from git_coppice.answers.steps import noun, past_tense
from git_coppice.git.repo import Repo
from git_coppice.model.answers import Held, Logged, Purged, SavedPart
from git_coppice.model.steps import IN_EFFECT, Action, State, Step
from git_coppice.model.text import command, count
from git_coppice.model.units import iso
from git_coppice.oplog.ids import PURGED, half_purged, inaccessible_trash
from git_coppice.oplog.journal import Journal
from git_coppice.oplog.kind import kind_of
from git_coppice.oplog.purge import Doomed
from git_coppice.oplog.stored import StoredOperation
from git_coppice.planning.thinning import largest_parts, saved_folders
from git_coppice.system.files import modified
from git_coppice.system.folders import disk_usage

_WORTH_NAMING = 1_000_000  # bytes
_MOST_NAMED = 10
_STATE_WORDS = {
    State.PLANNED: "planned",
    State.SKIPPED: "skipped",
    State.REVERTING: "restoring",
    State.REVERTED: "restored",
    State.PARTLY_REVERTED: "detached",
}


def _state(stored: StoredOperation) -> str:
    journal = stored.journal
    if stored.unreadable:
        return "newer" if stored.unreadable.is_newer else "damaged"
    if os.path.exists(journal.unfinished):
        return "unfinished"
    if not journal.having(*IN_EFFECT):
        return "undone"
    return "partly undone" if journal.having(State.REVERTED) or journal.met_conflict else "in trash"


def _held(journal: Journal, step: Step) -> Held:
    described, state = step.describe(), journal.state(step)
    done = "removed" if described.action in (Action.DELETE, Action.UPDATE) else past_tense(described.action)
    if described.action is Action.FREE and state is State.REVERTED:  # no undo brings a cache back
        state = State.DONE
    return {
        "kind": described.kind,
        "name": described.name,
        "state": _STATE_WORDS.get(state, done),
        "tip": described.tip,
        "saved": kind_of(step).saved_files(journal, step),
    }


def largest_saved(stored: StoredOperation) -> list[SavedPart]:
    found: list[SavedPart] = []
    for saved in saved_folders(stored):
        for name, size in largest_parts(saved, _WORTH_NAMING):
            path = saved.original(name)
            drop = command("purge", stored.id, "--path", glob.escape(path), folder=stored.repository)
            found.append({"path": path, "bytes": size, "next": drop})
    return sorted(found, key=lambda part: -part["bytes"])[:_MOST_NAMED]


def logged(stored: StoredOperation) -> Logged:
    journal = stored.journal
    size = disk_usage(journal.folder)
    rows = ((journal.state(step), _held(journal, step)) for step in journal.steps.values())
    return {
        "operation": stored.id,
        "repository": stored.repository,
        "time": iso(stored.time),
        "command": journal.header.command,
        "state": _state(stored),
        "trash": journal.folder,
        "bytes": size,
        "items": [row for state, row in rows if state is not State.SKIPPED or row["saved"]],
        "largest": largest_saved(stored) if size >= _WORTH_NAMING else [],
        "problem": stored.unreadable.message if stored.unreadable else None,
    }


def out_of_reach(repo: Repo) -> list[Logged]:
    """What takes up room in the trash, though it is no operation that this user can undo."""
    problems = dict.fromkeys(half_purged(repo.common), "it was purged, but files of another user's remain")
    problems |= dict.fromkeys(inaccessible_trash(repo.common), "it belongs to another user")
    return [
        {
            "operation": os.path.basename(folder).removesuffix(PURGED),
            "repository": repo.path,
            "time": iso(modified(folder)),
            "command": "",
            "state": "out of reach",
            "trash": folder,
            "bytes": disk_usage(folder),
            "items": [],
            "largest": [],
            "problem": f"{folder}: {problem}",
        }
        for folder, problem in problems.items()
    ]


def purged(doomed: Doomed) -> Purged:
    only_copy = []
    for step, objects in doomed.objects:
        described = step.describe()
        what = count(len(objects), "earlier commit or staged file")
        if described.tip in objects:
            what = f"the commits up to {described.tip:.10}"
            if described.kind == "worktree" and len(objects) > 1:
                what += ", with any earlier commits and staged files"
        only_copy.append(f"{noun(described.kind)} {described.name}: {what}")
    if doomed.stored.unreadable:
        only_copy.append(f"perhaps anything in {doomed.stored.journal.folder}, since its journal cannot be read")
    return {**logged(doomed.stored), "only_copy": [*only_copy, *doomed.files], "paths": None}
