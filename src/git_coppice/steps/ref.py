"""Creating, moving or deleting a local ref, with a branch's settings and reflog."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_coppice.git import config_file, history, writes
from git_coppice.git.failures import Cause, Failure, git_error
from git_coppice.git.refs import HEADS, REMOTES, Refs, logged_commits, read_reflogs, read_refs, unreadable_logs
from git_coppice.git.repo import Repo
from git_coppice.git.second_check import merged_for_git
from git_coppice.git.worktrees import read_worktrees
from git_coppice.git.writes import DeletedRef, RefUpdate
from git_coppice.model.facts import MergeState, Proof
from git_coppice.model.findings import Finding, Reason, failed
from git_coppice.model.steps import Action, Description, State
from git_coppice.observe.bases import case_twins, find_bases, find_branches, with_case_twins
from git_coppice.oplog.kind import Kind
from git_coppice.rules.branches import branch_obstacle, checkouts, needed_as_upstream
from git_coppice.system.threads import both


class Witness(NamedTuple):
    """The base that a proof rests on, and the commit of it that holds the work."""

    base_ref: str
    base_tip: str
    commit: str

    def still_holds(self, repo: Repo, refs: Refs) -> bool:
        """A base that has moved since the plan may have been rewritten."""
        tip = refs.tips.get(self.base_ref)
        return tip == self.base_tip or bool(tip and history.contains(repo.git, tip, self.commit))


def witness_of(proof: Proof, commit: str | None) -> Witness | None:
    if not (proof.proved and proof.base and commit):
        return None
    return Witness(proof.base.ref, proof.base.tip, proof.landed_in or commit)


def ref_key(ref: str) -> str:
    return f"ref:{ref}"


class RefChange(NamedTuple):
    """From `old` to `new`, where None is absence."""

    ref: str
    old: str | None
    new: str | None
    needs: tuple[str, ...] = ()
    proof: MergeState | None = None
    witness: Witness | None = None
    message: str = "coppice"  # for the reflog
    config: tuple[tuple[str, str], ...] = ()  # of a branch that is deleted or created
    reflog: str = ""
    lands: bool = False  # in this very operation

    @property
    def has_landed(self) -> bool:
        return self.new is None and (self.lands or self.proof is not None)

    @property
    def key(self) -> str:
        return ref_key(self.ref)

    @property
    def precondition(self) -> object:
        return self.old, self.new

    @property
    def branch(self) -> str | None:
        return self.ref.removeprefix(HEADS) if self.ref.startswith(HEADS) else None

    def describe(self) -> Description:
        action = Action.MOVE
        if self.old is None:
            action = Action.CREATE
        elif self.new is None:
            action = Action.DELETE
        if self.ref.startswith(REMOTES):
            label = self.ref.removeprefix(REMOTES)
            return Description(action, "tracking_ref", label, self.old, aliases=(label.partition("/")[2],))
        return Description(action, "branch" if self.branch else "ref", self.branch or self.ref, self.old)


def _deletions(steps: Iterable[RefChange]) -> list[RefChange]:
    return [step for step in steps if step.new is None]


def _sections(steps: Iterable[RefChange]) -> dict[str, list[tuple[str, str]]]:
    return {step.branch: list(step.config) for step in steps if step.branch and step.config}


def _not_changed(failure: Failure) -> Finding:
    return failed(git_error(f"git could not change a ref: {failure.text}"))


class RefKind(Kind[RefChange]):
    name = "ref"
    step_type = RefChange

    _refs = Refs({}, {}, "")  # as `check` saw them

    @classmethod
    def objects(cls, step: RefChange) -> set[str]:
        return {step.old, *logged_commits(step.reflog)} if step.old else set()

    def save(self, steps: Sequence[RefChange]) -> Sequence[RefChange]:
        if not _deletions(steps):
            return steps
        reflogs = read_reflogs(self.repo, [step.ref for step in _deletions(steps)])
        sections = config_file.sections(self.repo)
        unreadable = unreadable_logs(self.repo, [ref for ref, reflog in reflogs.items() if not reflog])
        for step in steps:
            if step.ref in unreadable:  # it may be all that holds some commits
                self.stop(step, Finding(Reason.UNINSPECTABLE, "its reflog cannot be read"))

        def saved(step: RefChange) -> RefChange:
            return step._replace(config=tuple(sections.get(step.branch or "", ())), reflog=reflogs[step.ref])

        return [saved(step) if step.new is None else step for step in steps]

    def _checkouts(self, steps: Sequence[RefChange]) -> dict[str, str]:
        branches = [step.branch for step in steps if step.branch]
        return checkouts(with_case_twins(self.repo, read_worktrees(self.repo), branches))

    def check(self, steps: Sequence[RefChange]) -> None:
        existing = [step for step in steps if step.old]  # git itself refuses to create a ref that is there
        if not existing:
            return
        repo = self.operation.repo = self.repo.refreshed()
        refs, worktrees = both(lambda: read_refs(repo.git), lambda: read_worktrees(repo))
        self._refs, branches = refs, find_branches(repo, refs, find_bases(repo, refs))
        checked_out = checkouts(with_case_twins(repo, worktrees, branches))
        reflogs = read_reflogs(repo, [step.ref for step in _deletions(existing)])
        for step in existing:
            has_changed = refs.tips.get(step.ref) != step.old or reflogs.get(step.ref, "") != step.reflog
            if has_changed or step.ref in refs.aliases:
                self.stop(step, Finding(Reason.CHANGED))
            elif step.branch and (obstacle := branch_obstacle(branches[step.branch], checked_out)):
                self.stop(step, obstacle)
            elif os.path.lexists(lock := os.path.join(repo.ref_store, f"{step.ref}.lock")):
                self._stop_for(step, Failure(Cause.LOCK_FILE, f"{lock} exists"))
            elif step.witness and not self._is_for_git_to_prove(step) and not step.witness.still_holds(repo, refs):
                self.stop(step, Finding(Reason.BASE_REWRITTEN))
        going = {step.branch: step for step in _deletions(existing) if step.branch and not self.is_stopped(step)}
        for name, finding in needed_as_upstream(branches, going).items():
            if name in going:
                self.stop(going[name], finding)

    def _is_for_git_to_prove(self, step: RefChange) -> bool:
        """`git branch -d` proves ancestry a second time, against the base as it is now."""
        has_base = step.witness is not None and bool(self._refs.tips.get(step.witness.base_ref))
        return step.new is None and step.proof is MergeState.MERGED and has_base

    def _stop_for(self, step: RefChange, failure: Failure) -> None:
        if failure.cause is Cause.REF_DIFFERS and step.old is None:
            self.stop(step, Finding(Reason.NAME_TAKEN, failure.text))
        elif failure.cause is Cause.REF_DIFFERS:
            self.stop(step, Finding(Reason.GIT_REFUSED, failure.text))
        else:
            self.stop(step, _not_changed(failure))

    def _check_with_git(self, steps: Sequence[RefChange]) -> None:
        by_base: dict[str, list[RefChange]] = {}
        for step in steps:
            if step.witness and self._is_for_git_to_prove(step):
                by_base.setdefault(self._refs.tips[step.witness.base_ref], []).append(step)
        for base, proved in by_base.items():
            merged = merged_for_git(self.repo, {step.old or "" for step in proved}, base)
            for step in proved:
                if step.old not in merged:
                    self.stop(step, Finding(Reason.GIT_REFUSED, "`git branch -d` does not find it fully merged"))

    def _update(self, steps: Sequence[RefChange]) -> None:
        for message in dict.fromkeys(step.message for step in steps):
            by_ref = {step.ref: step for step in steps if step.message == message}
            updates = [RefUpdate(step.ref, step.old, step.new) for step in by_ref.values()]
            for ref, failure in writes.update_refs(self.repo.git, updates, message).items():
                self._stop_for(by_ref[ref], failure)
        self._give_back_those_checked_out([step for step in steps if step.old and not self.is_stopped(step)])

    def _give_back_those_checked_out(self, changed: Sequence[RefChange]) -> None:
        """update-ref cannot see a checkout that began after the last look."""
        checked_out = self._checkouts(changed) if changed else {}
        seized = [step for step in changed if step.branch in checked_out]
        failures = self._put_back(seized)
        for step in seized:
            if step.ref not in failures:  # else it stays done, so that the trash keeps it
                self.stop(step, Finding(Reason.CHECKED_OUT, checked_out[step.branch or ""]))

    def apply(self, steps: Sequence[RefChange]) -> None:
        self._check_with_git(steps)
        steps = [step for step in steps if not self.is_stopped(step)]
        config_file.remove_sections(self.repo, _sections(_deletions(steps)).keys())
        self._update(steps)
        created = [step for step in steps if step.old is None and not self.is_stopped(step)]
        config_file.add_sections(self.repo, _sections(created))

    def _was_never_deleted(self, steps: Sequence[RefChange]) -> set[str]:
        """Of refs that exist at another tip: those whose old reflog still lies under the new entries."""
        reflogs = read_reflogs(self.repo, [step.ref for step in steps])
        return {step.ref for step in steps if step.reflog and reflogs[step.ref].startswith(step.reflog)}

    def settle(self, steps: Sequence[RefChange]) -> Iterable[RefChange]:
        if self.operation.is_recovery:  # the run may have been killed before its own look
            taken = read_refs(self.repo.git).tips
            cut_short = [step for step in _deletions(steps) if self.journal.state(step) is State.PLANNED]
            self._give_back_those_checked_out([step for step in cut_short if step.ref not in taken])
        tips = read_refs(self.repo.git).tips
        elsewhere = [step for step in _deletions(steps) if tips.get(step.ref, step.old) != step.old]
        never_deleted = self._was_never_deleted(elsewhere)

        def is_done(step: RefChange) -> bool:
            if tips.get(step.ref) == step.old or step.ref in never_deleted:
                return False
            if self.journal.state(step) is not State.PLANNED:
                return True
            if self.is_stopped(step) and step.ref in tips:
                return False
            return step.new is None or tips.get(step.ref) == step.new

        # A ref that is there after all gets back the settings and the past that it had.
        present = [step for step in _deletions(steps) if not is_done(step)]
        writes.restore_reflogs(self.repo, {step.ref: step.reflog for step in present})
        config_file.add_sections(self.repo, _sections(present))
        return list(filter(is_done, steps))

    def _put_back(self, steps: Sequence[RefChange]) -> dict[str, Failure]:
        deleted = [DeletedRef(step.ref, step.old, step.reflog) for step in _deletions(steps) if step.old]
        others = [RefUpdate(step.ref, step.new, step.old) for step in steps if step.new]
        failures = writes.recreate_refs(self.repo, deleted)
        return failures | writes.update_refs(self.repo.git, others, writes.UNDO_MESSAGE)

    def revert(self, steps: Sequence[RefChange]) -> None:
        refs = read_refs(self.repo.git)
        tips, twins = refs.tips, case_twins(self.repo, refs, [step.ref for step in _deletions(steps)])
        checked_out = self._checkouts(steps) if any(step.new for step in steps) else {}
        ready = {}
        for step in steps:
            if tips.get(step.ref) == step.old:
                continue
            if tips.get(step.ref) != step.new or step.ref in twins:
                self.stop(step, Finding(Reason.NAME_TAKEN if step.new is None else Reason.MOVED_ON))
            elif step.new and step.branch in checked_out:
                self.stop(step, Finding(Reason.CHECKED_OUT, checked_out[step.branch]))
            else:
                ready[step.ref] = step
        for ref, failure in self._put_back(list(ready.values())).items():
            is_taken = failure.cause is Cause.REF_DIFFERS
            self.stop(ready[ref], Finding(Reason.NAME_TAKEN, failure.text) if is_taken else _not_changed(failure))
        reverted = [step for step in steps if not self.is_stopped(step)]
        config_file.remove_sections(self.repo, _sections(step for step in reverted if step.old is None).keys())
        for step in reverted:
            if step.proof and step.branch:
                self.remark(step, Finding(Reason.STILL_PROVED, step.branch))
