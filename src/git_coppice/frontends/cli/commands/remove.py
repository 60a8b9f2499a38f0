"""Remove a worktree's folder and keep its branch, merged or not. The same as `cleanup NAME --keep-branch`.

Ignored files such as .env go to the trash, caches are freed, and `coppice undo` brings the worktree back.
With no NAME, it is the worktree that you are in.

examples:
  coppice remove spike
  coppice remove spike old-demo --dry-run
"""

from argparse import Namespace

from git_coppice.commands.cleanup import Order, cleanup, cleanup_selection, name_here
from git_coppice.config.context import Context
from git_coppice.frontends.cli import output
from git_coppice.frontends.cli.parser import Parser
from git_coppice.frontends.text.results import cleanup_text
from git_coppice.model.selection import approvals_from
from git_coppice.observe.stray_names import context_for


def add_options(parser: Parser) -> None:
    parser.flag("--dry-run", "say what would happen, and change nothing")
    parser.flag("--force", "approve a worktree that is dirty, mid-operation or in use")
    parser.flag(
        "--delete-unmerged",
        "approve commits that no base holds: cleanup deletes them here, and on the remote if that branch is yours",
    )
    parser.flag("--unlock", "approve a locked worktree")
    parser.bases()
    parser.json_flag()


def configure(parser: Parser) -> None:
    parser.names()
    add_options(parser)
    parser.set_defaults(keep_branch=True, keep_remote=True, remote=False, forge=False)


def _run_several(args: Namespace, context: Context, order: Order) -> None:
    from git_coppice.commands.cleanup_several import cleanup_several
    from git_coppice.frontends.text.sweep import sweep_text

    output.answer(
        args,
        lambda: cleanup_several(context, order, args.names, dry_run=args.dry_run),
        lambda result: sweep_text(result, output.screen()),
    )


def run(args: Namespace) -> None:
    order = Order(
        args.names[0] if args.names else name_here(args.folder),
        cleanup_selection(keep_branch=args.keep_branch, keep_remote=args.keep_remote),
        approvals_from(
            force=args.force, delete_unmerged=args.delete_unmerged, unlock=args.unlock, delete_remote=args.remote
        ),
        base=args.base or (),
        protect=args.protect,
        asks_forge=args.forge,
    )
    context = context_for(args.folder, order.name)
    if len(args.names) > 1:
        _run_several(args, context, order)
    else:
        output.answer(args, lambda: cleanup(context, order, dry_run=args.dry_run), cleanup_text)
