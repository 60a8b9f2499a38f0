"""The tools: their arguments, and the use case behind each. None can approve a loss, and none purges."""

import secrets
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from msgspec import Meta, Struct

from git_coppice.commands import create, listing, log, status, undo, why
from git_coppice.commands.cleanup import Order, cleanup_selection, propose_cleanup
from git_coppice.commands.merge import MergeOrder, manner_from, propose_merge
from git_coppice.commands.reclaim import propose_reclaim
from git_coppice.commands.sweep import propose_sweep
from git_coppice.commands.sync import SyncOrder, propose_sync
from git_coppice.config.context import absolute, open_context
from git_coppice.frontends.mcp.digest import (
    MOST,
    Digest,
    ReclaimDigest,
    digest,
    in_brief,
    reclaim_digest,
    status_digest,
    sync_digest,
)
from git_coppice.model import answers
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.planning.sweeping import Options

_MOST_PLANS = 32
Proposal = Callable[[], object]  # looks again, and refuses what has changed
Repo = Annotated[str, Meta(description="Any folder of the repository. Default: where the server was started.")]
Name = Annotated[str, Meta(description="A worktree's id, its branch or its path.")]
Roots = Annotated[tuple[str, ...], Meta(description="Folders to search for repositories, in place of `repo`.")]
MinIdle = Annotated[str, Meta(description="Like 90m, 24h, 30d or 0. Default: the user's setting, else 24h.")]


class Arguments(Struct, forbid_unknown_fields=True, kw_only=True):
    repo: Repo = "."


class ListArguments(Arguments):
    roots: Roots = ()
    long: Annotated[bool, Meta(description="Add merge state, ahead and behind, in use, purpose and owner.")] = False
    offset: Annotated[int, Meta(ge=0, description=f"Skip this many; an answer holds {MOST}.")] = 0


class StatusArguments(Arguments):
    roots: Roots = ()


class WhyArguments(Arguments):
    name: Name


class LogArguments(Arguments):
    operation: str | None = None


class CleanupArguments(Arguments):
    name: Name
    keep_branch: bool = False
    keep_remote: bool = False


class SweepArguments(Arguments):
    roots: Roots = ()
    squashed: Annotated[bool, Meta(description="Add branches that were squashed or rebased into the base.")] = False
    worktrees: Annotated[bool, Meta(description="Add clean, merged worktrees that are idle.")] = False
    min_idle: MinIdle | None = None


class ReclaimArguments(Arguments):
    roots: Roots = ()
    need: Annotated[str, Meta(description="Stop at this much, like 20G; least regret first.")] | None = None
    min_idle: MinIdle | None = None


class SyncArguments(Arguments):
    names: Annotated[tuple[str, ...], Meta(description="Default: the branch that is checked out at `repo`.")] = ()
    all: Annotated[bool, Meta(description="Every worktree that is not dirty, locked or in use.")] = False
    roots: Roots = ()
    merge: Annotated[bool, Meta(description="Merge the parent in, instead of rebasing onto it.")] = False


class MergeArguments(Arguments):
    name: Name | None = None
    squash: bool = False
    rebase: bool = False
    no_ff: bool = False
    into: Annotated[str, Meta(description="Default: the branch's parent.")] | None = None
    message: str | None = None
    keep: Annotated[bool, Meta(description="Leave the worktree and the branch.")] = False


class CreateArguments(Arguments):
    name: str
    base: str | None = None
    purpose: str = ""
    owner: str = ""


class UndoArguments(Arguments):
    operation: Annotated[str, Meta(description="Default: the newest.")] | None = None
    only: Name | None = None


class ApplyArguments(Struct, forbid_unknown_fields=True):
    plan_id: Annotated[str, Meta(description="From one of the plan_ tools. It works once.")]


class Worktrees(TypedDict):
    total: int
    worktrees: list[answers.Listed]
    notes: list[str]


class PlannedCleanup(answers.CleanupResult):
    plan_id: str


class PlannedSweep(Digest):
    plan_id: str


class PlannedReclaim(ReclaimDigest):
    plan_id: str


class PlannedSync(answers.SyncResult):
    plan_id: str


class PlannedMerge(answers.MergeResult):
    plan_id: str


class Tools:
    """Each public method is a tool, and its docstring is what the agent reads."""

    def __init__(self, folder: Callable[[], str]) -> None:
        self._folder = folder
        self._plans: dict[str, Proposal] = {}

    def _at(self, arguments: Arguments) -> str:
        return absolute(self._folder(), arguments.repo)

    def _keep(self, proposal: Proposal) -> str:
        plan_id = secrets.token_hex(8)
        self._plans[plan_id] = proposal
        for old in list(self._plans)[:-_MOST_PLANS]:
            self._plans.pop(old, None)
        return plan_id

    def list_worktrees(self, arguments: ListArguments) -> Worktrees:
        """List linked worktrees, newest first, with their uncommitted changes and age."""
        found = listing.list_worktrees(self._at(arguments), arguments.roots, long=arguments.long)
        return {
            "total": len(found.rows),
            "worktrees": found.rows[arguments.offset :][:MOST],
            "notes": found.notes[:MOST],
        }

    def status(self, arguments: StatusArguments) -> answers.StatusResult:
        """Show each checkout's state, conflicts with its parent, and collisions with others. Ask before editing."""
        return status_digest(status.status(self._at(arguments), arguments.roots))

    def why(self, arguments: WhyArguments) -> answers.WhyResult:
        """Explain why a branch or worktree can go or must stay, with the evidence and the next step."""
        return why.why(self._at(arguments), arguments.name)

    def log(self, arguments: LogArguments) -> answers.LogResult:
        """Show the newest removals that undo can restore, with the first items of each."""
        result = log.log(self._at(arguments), arguments.operation)
        most = MOST if arguments.operation else 3
        return {
            "action": "log",
            "operations": [{**entry, "items": entry["items"][:most]} for entry in result["operations"][:10]],
        }

    def plan_cleanup(self, arguments: CleanupArguments) -> PlannedCleanup:
        """Plan the removal of one finished worktree with its branch. Changes and fetches nothing; apply_plan acts."""
        order = Order(
            arguments.name, cleanup_selection(keep_branch=arguments.keep_branch, keep_remote=arguments.keep_remote)
        )
        preview, proposal = propose_cleanup(self._at(arguments), order)
        return {**preview, "plan_id": self._keep(proposal)}

    def plan_sweep(self, arguments: SweepArguments) -> PlannedSweep:
        """Plan the deletion of every provably merged local branch. Changes nothing; apply_plan acts."""
        options = Options(
            arguments.roots, squashed=arguments.squashed, worktrees=arguments.worktrees, min_idle=arguments.min_idle
        )
        preview, proposal = propose_sweep(self._at(arguments), options)
        return {**digest(preview), "plan_id": self._keep(proposal)}

    def plan_reclaim(self, arguments: ReclaimArguments) -> PlannedReclaim:
        """Show where the disk is, and plan to free what is provably redundant. Changes nothing; apply_plan acts."""
        preview, proposal = propose_reclaim(self._at(arguments), arguments.roots, arguments.need, arguments.min_idle)
        return {**reclaim_digest(preview()), "plan_id": self._keep(proposal)}

    def plan_sync(self, arguments: SyncArguments) -> PlannedSync:
        """Plan to rebase branches onto their parents, and show conflicts. It does not fetch; apply_plan acts."""
        order = SyncOrder(arguments.names, arguments.all, arguments.roots, merges=arguments.merge)
        preview, proposal = propose_sync(self._at(arguments), order)
        return {**sync_digest(preview), "plan_id": self._keep(proposal)}

    def plan_merge(self, arguments: MergeArguments) -> PlannedMerge:
        """Plan to land a clean worktree's branch on its parent, and clean up. It never pushes; apply_plan acts."""
        manner = manner_from(squash=arguments.squash, rebase=arguments.rebase, no_ff=arguments.no_ff)
        order = MergeOrder(arguments.name, manner, arguments.into, arguments.message, keeps=arguments.keep)
        preview, proposal = propose_merge(self._at(arguments), order)
        return {**preview, "plan_id": self._keep(proposal)}

    def create_worktree(self, arguments: CreateArguments) -> answers.CreateResult:
        """Create a worktree for a task, on a new branch unless one has this name. Runs trusted post_create hooks."""
        context = open_context(self._at(arguments))
        result = create.create(
            context, arguments.name, base=arguments.base, purpose=arguments.purpose, owner=arguments.owner
        )
        return {**result, "copied": result["copied"][:MOST]}

    def undo(self, arguments: UndoArguments) -> answers.UndoResult:
        """Take back a sync, a merge or a removal, remote branches included. It never overwrites anything."""
        result = undo.undo(self._at(arguments), arguments.operation, arguments.only)
        restored, notes = result["restored"], result["notes"][:MOST]
        if len(restored) > MOST:
            notes.insert(0, f"{len(restored):,} items were restored; the first {MOST} are listed")
        return {**result, "restored": restored[:MOST], "notes": notes}

    def apply_plan(self, arguments: ApplyArguments) -> Any:
        """Do what a plan named, and nothing else. What has changed since is refused. undo reverses it."""
        proposal = self._plans.pop(arguments.plan_id, None)
        if not proposal:
            raise CoppiceError(Code.INPUT_INVALID, "That plan_id is unknown, or was used.", "make the plan again")
        return in_brief(proposal())
