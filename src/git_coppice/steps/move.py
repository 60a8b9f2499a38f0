"""Moving a branch, together with the files and index of each checkout that has it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple
from zlib import crc32

from git_coppice.git import history, sandbox, writes
from git_coppice.git.failures import Cause, Failure, git_error, refused_file
from git_coppice.git.refs import HEADS, logged_commits, read_reflogs, read_refs
from git_coppice.git.switching import Switch, in_the_way
from git_coppice.git.worktrees import read_worktrees
from git_coppice.git.writes import RefUpdate
from git_coppice.model.findings import Finding, Reason, failed
from git_coppice.model.grouping import grouped
from git_coppice.model.steps import IN_EFFECT, Action, Description, State
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import forms_of, with_case_twins
from git_coppice.observe.worktrees import find_worktrees, link_problem
from git_coppice.oplog.kind import Kind
from git_coppice.oplog.operation import Operation
from git_coppice.rules.moves import checkout_obstacle, overwriting_obstacle
from git_coppice.system.encoding import encode
from git_coppice.system.threads import both, in_threads


def move_key(branch: str) -> str:
    return f"move:{branch}"


class BranchMove(NamedTuple):
    branch: str
    old: str
    new: str
    message: str  # for the reflog
    stacked_on: str | None = None  # the key of a move in the same batch, without which this one is not made
    landing: str | None = None  # the branch whose work this lands
    pushed_by: str | None = None  # the key of the step that publishes it
    needs: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return move_key(self.branch)

    @property
    def precondition(self) -> object:
        """Not `new`: the same commits, made a second later, have other ids."""
        return self.old

    @property
    def ref(self) -> str:
        return HEADS + self.branch

    def describe(self) -> Description:
        return Description(
            Action.MOVE, "branch", self.branch, self.old, aliases=(self.landing,) if self.landing else ()
        )


def _git_obstacle(failure: Failure) -> Finding:
    if failure.cause is Cause.WORK_IN_THE_WAY:
        return Finding(Reason.TOUCHED, refused_file(failure))
    if failure.cause is Cause.REF_DIFFERS:
        return Finding(Reason.MOVED_ON)
    return failed(git_error(failure.text))


def _levels(steps: Sequence[BranchMove]) -> Iterable[list[BranchMove]]:
    """Of stacks, from the bottom. Parents come before their children."""
    depths: dict[str | None, int] = {}
    for step in steps:
        depths[step.key] = depths.get(step.stacked_on, 0) + 1
    return grouped(steps, lambda step: depths[step.key]).values()


class MoveKind(Kind[BranchMove]):
    """An undo is the same move, the other way."""

    name = "move"
    step_type = BranchMove

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self._written: set[str] = set()  # the checkouts whose draft of the index is ours and current
        self._worktrees: list[Worktree] = []

    @classmethod
    def objects(cls, step: BranchMove) -> set[str]:
        return {step.old, step.new}  # mending a checkout that was cut short takes both

    def _ends(self, step: BranchMove) -> tuple[str, str]:
        return (step.new, step.old) if self.journal.state(step) is State.REVERTING else (step.old, step.new)

    def _switch(self, step: BranchMove, worktree: Worktree) -> Switch:
        owner = f"coppice-{self.journal.id}-{crc32(encode(step.branch)):08x}"
        return Switch(self.repo, worktree, owner, *self._ends(step))

    def _diffs(self, steps: Sequence[BranchMove]) -> list[sandbox.Diff]:
        return sandbox.diffs(self.repo.git, [(new, old) for old, new in map(self._ends, steps)])

    def _checkouts(self, steps: Sequence[BranchMove]) -> dict[str, list[Worktree]]:
        """By step."""
        self._worktrees = find_worktrees(self.repo, self.repo.common)
        found: dict[str, list[Worktree]] = {step.key: [] for step in steps}
        for worktree in with_case_twins(self.repo, self._worktrees, [step.branch for step in steps]):
            for key in found.keys() & map(move_key, worktree.branches):
                problem = worktree.problem or ("" if worktree.missing else link_problem(worktree))
                found[key].append(worktree._replace(problem=problem))
        return found

    def check(self, steps: Sequence[BranchMove]) -> None:
        """All is checked once the checkouts are locked."""

    def _lock(self, steps: Sequence[BranchMove]) -> dict[str, list[Worktree]]:
        """Returns each step's checkouts, as they are once no git can change them."""
        before = self._checkouts(steps)
        for step in steps:
            if obstacle := checkout_obstacle(before[step.key]):
                self.stop(step, obstacle)
            elif not all(self._switch(step, worktree).lock() for worktree in before[step.key]):
                self.stop(step, Finding(Reason.IN_USE, "git's index.lock"))
        refs, locked = both(lambda: read_refs(self.repo.git), lambda: self._checkouts(steps))
        for step in steps:
            if refs.tips.get(step.ref) != self._ends(step)[0] or step.ref in refs.aliases:
                self.stop(step, Finding(Reason.MOVED_ON))
            elif locked[step.key] != before[step.key]:
                self.stop(step, Finding(Reason.CHANGED))
        return locked

    def _write_files(self, step: BranchMove, worktree: Worktree, diff: sandbox.Diff) -> None:
        if obstacle := overwriting_obstacle(diff, (), in_the_way(worktree.path, diff)):
            self.stop(step, obstacle)
        elif failure := self._switch(step, worktree).write_files():
            self.stop(step, _git_obstacle(failure))
        else:
            self._written.add(worktree.path)

    def _ready(self, steps: Sequence[BranchMove], *, is_undo: bool) -> list[BranchMove]:
        """Parents come before their children."""
        if not is_undo:
            for step in steps:
                if step.stacked_on in self.operation.obstacles:
                    self.stop(step, Finding(Reason.STACKED, step.stacked_on.removeprefix(move_key(""))))
        return [step for step in steps if not self.is_stopped(step)]

    def _move(self, steps: Sequence[BranchMove], *, is_undo: bool) -> None:
        diffs, checkouts = both(lambda: self._diffs(steps), lambda: self._lock(steps))
        by_step = dict(zip(steps, diffs, strict=True))
        work = [(step, one) for step in self._ready(steps, is_undo=is_undo) for one in checkouts[step.key]]

        def write(pair: tuple[BranchMove, Worktree]) -> None:
            step, worktree = pair
            self.guarded(partial(self._write_files, worktree=worktree, diff=by_step[step]))(step)

        in_threads(write, work)
        for level in _levels(steps):  # a child moves only once its parent has
            self._update_refs(self._ready(level, is_undo=is_undo), is_undo=is_undo)

    def _update_refs(self, steps: Sequence[BranchMove], *, is_undo: bool) -> None:
        git = self.repo.git.configured(("core.logAllRefUpdates", "true"))  # a child finds its place by its parent's log
        for message, group in grouped(steps, lambda step: writes.UNDO_MESSAGE if is_undo else step.message).items():
            by_ref = {step.ref: step for step in group}
            updates = [RefUpdate(step.ref, *self._ends(step)) for step in group]
            for ref, failure in writes.update_refs(git, updates, message).items():
                self.stop(by_ref[ref], _git_obstacle(failure))

    def apply(self, steps: Sequence[BranchMove]) -> None:
        self._move(steps, is_undo=False)

    def _settle_checkouts(self, step: BranchMove, worktrees: Sequence[Worktree], tip: str | None) -> None:
        for switch in (self._switch(step, worktree) for worktree in worktrees if step.branch in worktree.branches):
            if not switch.has_begun:
                continue
            if tip == switch.new:
                switch.finish(is_draft_current=switch.worktree.path in self._written)
            elif tip == switch.old or self.is_stopped(step):
                switch.take_back(self._diffs([step])[0])
            else:  # someone has broken the lock and committed since the crash
                switch.release()

    def settle(self, steps: Sequence[BranchMove]) -> Iterable[BranchMove]:
        tips = read_refs(self.repo.git).tips
        worktrees = with_case_twins(self.repo, self._worktrees or read_worktrees(self.repo), [s.branch for s in steps])
        for step in steps:
            self._settle_checkouts(step, worktrees, tips.get(step.ref))

        def is_done(step: BranchMove) -> bool:
            if tips.get(step.ref) in (step.old, step.new):
                return tips[step.ref] == step.new
            if self.journal.state(step) is State.REVERTING:
                return True
            if self.is_stopped(step):
                return False
            # The branch has moved on since, so only its log tells whether this move was made.
            reflog = read_reflogs(self.repo, [step.ref])[step.ref]
            return step.new in logged_commits(reflog)

        return list(filter(is_done, steps))

    def _published_on(self, step: BranchMove) -> str | None:
        """Taking a landing back here would not take it back there."""
        if step.pushed_by and self.journal.states.get(step.pushed_by) in IN_EFFECT:
            return self.journal.steps[step.pushed_by].describe().name
        if not step.landing:
            return None
        for form in forms_of(self.repo, read_refs(self.repo.git), step.branch):
            is_remote = form.ref != step.ref
            if is_remote and history.contains(self.repo.git, form.tip, step.new):
                return form.label
        return None

    def revert(self, steps: Sequence[BranchMove]) -> None:
        tips = read_refs(self.repo.git).tips
        waiting = [step for step in steps if tips.get(step.ref) != step.old]
        for step in waiting:
            if tips.get(step.ref) != step.new:
                self.stop(step, Finding(Reason.MOVED_ON))
            elif remote := self._published_on(step):
                self.stop(step, Finding(Reason.PUSHED, remote))
        if ready := [step for step in waiting if not self.is_stopped(step)]:
            self._move(ready, is_undo=True)
