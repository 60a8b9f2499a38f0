"""Carrying out steps: save, record, then re-check, act and read back, a batch at a time."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from git_coppice.git.repo import Repo
from git_coppice.model.errors import CoppiceError, from_os, os_errors_as_ours
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.steps import IN_EFFECT, Outcome, State, Step
from git_coppice.observe.usage import ProcessTable
from git_coppice.oplog import index, pack
from git_coppice.oplog.anchors import Footing
from git_coppice.oplog.journal import Header, Journal
from git_coppice.oplog.kind import AnyKind, Kind, Stage, batches
from git_coppice.oplog.operation import Operation
from git_coppice.oplog.undo import take_back_if_incomplete
from git_coppice.system.files import make_folders
from git_coppice.system.folders import disk_usage
from git_coppice.system.lock import FileLock, locked

_NO_FOOTING = Footing()


class Run(NamedTuple):
    operation: str
    command: str
    steps: Sequence[Step]
    footing: Footing = _NO_FOOTING
    atomic: bool = False


def _stop_those_waiting(operation: Operation, steps: Sequence[Step], is_met: Callable[[str], bool]) -> list[Step]:
    for step in steps:
        if not all(map(is_met, step.needs)):
            operation.obstacles.setdefault(step.key, Finding(Reason.WAITING))
    return operation.unstopped(steps)


def _save(operation: Operation, kinds: dict[AnyKind, Kind[Any]], steps: Sequence[Step]) -> list[Step]:
    saved: dict[str, Step] = {}

    def save_batch(batch: Sequence[Step]) -> None:
        saved.update({step.key: step for step in operation.unstopped(kind.save(batch))})

    for kind_type, batch in batches(steps):
        kind = kinds[kind_type]
        operation.attempt(kind, save_batch, _stop_those_waiting(operation, batch, saved.__contains__))
    return list(saved.values())


def run_batch(operation: Operation, kind: Kind[Any], steps: Sequence[Step]) -> None:
    journal = operation.journal
    ready = _stop_those_waiting(operation, steps, lambda key: journal.states.get(key) is State.DONE)
    if ready and kind.stage is Stage.ONLINE:
        operation.repository_lock.release()
    operation.attempt(kind, kind.check, ready)
    ready = operation.unstopped(ready)
    journal.mark(State.SKIPPED, [step for step in steps if step.key in operation.obstacles])
    operation.attempt(kind, kind.apply, ready)
    operation.read_back(kind, ready)
    for step in ready:
        if journal.state(step) is not State.DONE:
            kind.stop(step, Finding(Reason.CHANGED))
    operation.announce(type(kind), operation.unstopped(ready))


def _record_and_apply(operation: Operation, kinds: dict[AnyKind, Kind[Any]], run: Run, steps: list[Step]) -> None:
    repo, journal = operation.repo, operation.journal
    left_out = tuple(pack.save_objects(repo, journal, steps, run.footing))
    header = Header(time.time(), run.command, repo.path, len(steps), left_out, tuple(repo.shallow), run.atomic)
    journal.begin(header, steps)
    for kind_type, batch in batches(steps):
        run_batch(operation, kinds[kind_type], batch)


def _journalled(operation: Operation, kinds: dict[AnyKind, Kind[Any]], run: Run, steps: list[Step]) -> None:
    journal = operation.journal
    with locked(journal.lock) as owner, operation.marked_unfinished():
        try:
            _record_and_apply(operation, kinds, run, steps)
        finally:
            operation.settle_open_steps()
            take_back_if_incomplete(operation)
            did_nothing = not journal.having(*IN_EFFECT)
            if did_nothing:
                operation.close(owner)
        if not did_nothing:  # after a cancel or a failure of the journal, this is left to the next run
            operation.finish()
            operation.close(owner)


def _register(repo: Repo, run: Run) -> CoppiceError | None:
    try:
        if not run.atomic:
            index.register(run.operation, repo.common, repo.path)
    except OSError as error:
        return from_os(error)
    return None


def carry_out(repo: Repo, repository_lock: FileLock, run: Run, processes: ProcessTable | None = None) -> Outcome:
    """The caller holds the repository's lock. A failure is part of the outcome, beside whatever was done before it."""
    journal = Journal(repo.common, run.operation)
    operation = Operation(repo, journal, repository_lock, processes)
    kinds = {kind: kind(operation) for kind, _ in batches(run.steps)}
    index_error = run_error = None
    try:
        with os_errors_as_ours():
            if steps := _save(operation, kinds, run.steps):
                repository_lock.acquire()  # it is let go of for hooks, and taking it again may have failed
                make_folders(os.path.dirname(journal.folder), 0o700)
                make_folders(journal.folder, 0o700)
                index_error = _register(repo, run)
                _journalled(operation, kinds, run, steps)
    except CoppiceError as error:
        run_error = error
    run_error = operation.first_error(run.steps) or run_error
    for step in run.steps:
        if journal.states.get(step.key) is not State.DONE:
            operation.obstacles.setdefault(step.key, Finding(Reason.NOT_REACHED))
    results = tuple(operation.result(journal.steps.get(step.key, step)) for step in run.steps)
    if run.atomic or not journal.having(*IN_EFFECT):
        return Outcome(results, error=run_error)
    return Outcome(results, run.operation, disk_usage(journal.folder), run_error, index_error)
