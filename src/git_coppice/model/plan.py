"""What goes and what stays (the verdicts), and the steps that bring that about (the plan)."""

from typing import NamedTuple

from git_coppice.model.errors import CoppiceError
from git_coppice.model.facts import Branch, Facts, Proof, RemoteBranch
from git_coppice.model.findings import Finding
from git_coppice.model.selection import Approvals, Selection
from git_coppice.model.steps import Step
from git_coppice.model.worktree import Worktree


class BranchVerdict(NamedTuple):
    branch: Branch
    proof: Proof
    finding: Finding
    goes: bool


class WorktreeVerdict(NamedTuple):
    worktree: Worktree
    proof: Proof
    finding: Finding
    goes: bool
    loses_caches: bool = False  # though it stays


class RemoteVerdict(NamedTuple):
    branch: RemoteBranch
    finding: Finding
    goes: bool


class Verdicts(NamedTuple):
    facts: Facts
    selection: Selection
    approvals: Approvals
    worktrees: tuple[WorktreeVerdict, ...]
    branches: tuple[BranchVerdict, ...]
    remote_branches: tuple[RemoteVerdict, ...] = ()


class Plan(NamedTuple):
    """Fixed data: a run may skip a step, and never adds one."""

    command: str
    verdicts: Verdicts
    steps: tuple[Step, ...]
    grounds: dict[str, Finding]  # by step: why it is taken
    tracking_error: CoppiceError | None = None  # why the tracking file will be left alone
