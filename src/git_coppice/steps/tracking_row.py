"""Dropping a branch's rows from the tracking file, or noting in them that the branch was preserved."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_coppice.model.grouping import grouped
from git_coppice.model.steps import Action, Description, State
from git_coppice.oplog.kind import Kind, Stage
from git_coppice.tracking.file import editing, find_rows
from git_coppice.tracking.table import PRESERVED, Table


class LineEdit(NamedTuple):
    position: int  # among the rows
    old: str
    new: str | None


class RowChange(NamedTuple):
    file: str
    name: str  # its branch, or the path of a detached worktree
    branch: str | None
    path: str | None
    note: str | None  # None drops the row
    needs: tuple[str, ...] = ()
    branch_step: str | None = None  # if this step leaves the branch after all, the row gets a note instead
    edits: tuple[LineEdit, ...] = ()  # people edit the file too, so these are worked out as it is written

    @property
    def key(self) -> str:
        return f"tracking_row:{self.name}"

    @property
    def precondition(self) -> object:
        return self.file, self.note

    def describe(self) -> Description:
        action = Action.REMOVE if self.note is None else Action.UPDATE
        return Description(action, "tracking", self.name, text=self.note)


def _by_file(steps: Iterable[RowChange]) -> dict[str, list[RowChange]]:
    return grouped(steps, lambda step: step.file)


class TrackingRowKind(Kind[RowChange]):
    name = "tracking_row"
    step_type = RowChange
    stage = Stage.FOLLOWING
    is_optional = True

    _restored: frozenset[str] = frozenset()

    @classmethod
    def relocated(cls, step: RowChange, moved: Callable[[str], str]) -> RowChange:
        return step._replace(file=moved(step.file))

    def check(self, steps: Sequence[RowChange]) -> None:
        """The rows are looked up again under the file's own lock."""

    def _with_edits(self, step: RowChange, table: Table) -> RowChange:
        branch_stays = step.branch_step is not None and self.journal.states.get(step.branch_step) is not State.DONE
        note = PRESERVED if branch_stays else step.note
        rows = find_rows(table, step.branch, step.path)
        edits = [LineEdit(row, table.rows[row], table.with_note(row, note) if note else None) for row in rows]
        return step._replace(note=note, edits=tuple(edits))

    def apply(self, steps: Sequence[RowChange]) -> None:
        for file, group in _by_file(steps).items():
            with editing(file) as table:
                group = [self._with_edits(step, table) for step in group]
                self.journal.amend(group)
                edits = {edit.position: edit for step in group for edit in step.edits}
                for position, edit in sorted(edits.items(), reverse=True):
                    if edit.new is None:
                        del table.rows[position]
                    else:
                        table.rows[position] = edit.new

    def settle(self, steps: Sequence[RowChange]) -> Iterable[RowChange]:
        """One that may have been written counts as done, since reverting it does no harm."""
        return [step for step in steps if step.edits and step.key not in self._restored]

    def revert(self, steps: Sequence[RowChange]) -> None:
        """A row that someone has written since is left as it is."""
        for file, group in _by_file(steps).items():
            with editing(file) as table:
                present = {table.get(row, "branch") for row in range(len(table.rows))}
                edits = [(edit, step.name) for step in group for edit in step.edits]
                for edit, name in sorted(edits, key=lambda pair: pair[0].position):
                    if edit.new is not None and edit.new in table.rows:
                        table.rows[table.rows.index(edit.new)] = edit.old
                    elif name not in present and edit.old not in table.rows:
                        table.rows.insert(edit.position, edit.old)
            self._restored |= {step.key for step in group}
