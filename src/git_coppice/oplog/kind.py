"""What a kind of step must say for itself. With that, it is previewed, journalled, recovered, undone and logged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from git_coppice.git.repo import Repo
from git_coppice.model.errors import CoppiceError, os_errors_as_ours
from git_coppice.model.findings import Finding, failed
from git_coppice.model.steps import Step

if TYPE_CHECKING:
    from git_coppice.oplog.journal import Journal
    from git_coppice.oplog.operation import Operation

Result = TypeVar("Result")
OneStep = TypeVar("OneStep", bound=Step)
_BUILT_IN = "git_coppice.steps"


class Stage(IntEnum):
    """Batches run in this order, and so does an undo. Within a stage, an undo goes backwards."""

    LOCAL = auto()
    FOLLOWING = auto()  # keeps a record in line with the steps that it needs, so it waits for them in an undo too
    ONLINE = auto()  # runs without the repository's lock
    FINAL = auto()  # cannot be undone, so it comes once nothing can be taken back


class Kind(ABC, Generic[OneStep]):
    """Each method takes a batch, and reports through `stop` any step that must go no further.

    A run calls `save`, writes the journal, then calls `check`, `apply` and `settle`, and at its end `finish`.
    An undo calls `revert`, then `settle`. Recovery calls `settle` and `finish` on a new instance; it also
    checks and applies final steps that were cut short, and reverts an incomplete atomic operation.
    """

    name: ClassVar[str]  # in the journal. A built-in kind has its module's name, by which it is found
    step_type: ClassVar[type[Any]]
    stage: ClassVar[Stage] = Stage.LOCAL
    is_optional: ClassVar[bool] = False  # its failure is a note, and not the run's error

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "name"):  # else it is only a base for other kinds
            _by_name[cls.name] = _by_step_type[cls.step_type] = cls

    def __init__(self, operation: "Operation") -> None:
        self.operation = operation

    @property
    def repo(self) -> Repo:
        return self.operation.repo

    @property
    def journal(self) -> "Journal":
        return self.operation.journal

    def stop(self, step: OneStep, finding: Finding) -> None:
        self.operation.obstacles.setdefault(step.key, finding)

    def is_stopped(self, step: OneStep) -> bool:
        return step.key in self.operation.obstacles

    def remark(self, step: OneStep, finding: Finding) -> None:
        self.operation.remarks.setdefault(step.key, []).append(finding)

    def guarded(self, work: Callable[[OneStep], Result]) -> Callable[[OneStep], Result | None]:
        """`work`, where one step's failure stops that step and no other."""

        def attempt(step: OneStep) -> Result | None:
            try:
                with os_errors_as_ours():
                    return work(step)
            except CoppiceError as error:
                self.stop(step, failed(error))
                return None

        return attempt

    def save(self, steps: Sequence[OneStep]) -> Sequence[OneStep]:
        """The steps, filled in with all that `revert` will need. It changes nothing, but may run the user's hooks."""
        return steps

    @abstractmethod
    def check(self, steps: Sequence[OneStep]) -> None:
        """Stop each step whose precondition no longer holds."""

    @abstractmethod
    def apply(self, steps: Sequence[OneStep]) -> None: ...

    @abstractmethod
    def settle(self, steps: Sequence[OneStep]) -> Iterable[OneStep]:
        """Leave each step wholly done or wholly not, wherever it was cut short. Returns those that are done."""

    def finish(self, steps: Sequence[OneStep]) -> None:
        """Give back the space that steps which are done no longer need. It may be called again after a crash."""
        return

    @abstractmethod
    def revert(self, steps: Sequence[OneStep]) -> None:
        """Undo steps, overwriting nothing. It may be called again after a crash or a conflict."""

    def salvage(self, steps: Sequence[OneStep]) -> None:
        """In place of `revert`, for steps whose commits cannot be had: give back what needs none."""
        return

    @classmethod
    def objects(cls, step: OneStep) -> set[str]:
        """The git objects that a step may be the last to keep alive. They go into the operation's pack."""
        tip = step.describe().tip
        return {tip} if tip else set()

    @classmethod
    def relocated(cls, step: OneStep, moved: Callable[[str], str]) -> OneStep:
        """The step with each of its paths as it is now that the repository has moved. Its key must stay."""
        return step

    @classmethod
    def saved_files(cls, journal: "Journal", step: OneStep) -> list[str]:
        return []

    @classmethod
    def only_copies(cls, repo: Repo, journal: "Journal", step: OneStep) -> list[str]:
        """The files that a purge would destroy."""
        return []

    @classmethod
    def purge(cls, journal: "Journal", step: OneStep) -> None:
        """Delete whatever a step keeps outside the operation's folder."""
        return


AnyKind = type[Kind[Any]]
_by_name: dict[str, AnyKind] = {}
_by_step_type: dict[type[Any], AnyKind] = {}


def kind_of(step: Step) -> AnyKind:
    return _by_step_type[type(step)]


def kind_named(name: str) -> AnyKind | None:
    if name not in _by_name and name.isidentifier():
        try:
            import_module(f"{_BUILT_IN}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{_BUILT_IN}.{name}":
                raise
    return _by_name.get(name)


def batches(steps: Iterable[Step], *, backwards: bool = False) -> list[tuple[AnyKind, list[Step]]]:
    """The steps of each kind, in the order in which they run."""
    by_kind: dict[AnyKind, list[Step]] = {}
    for step in steps:
        by_kind.setdefault(kind_of(step), []).append(step)
    kinds = reversed(by_kind) if backwards else iter(by_kind)
    return [(kind, by_kind[kind]) for kind in sorted(kinds, key=lambda kind: kind.stage)]
