"""Watch every worktree in a dashboard, with its diff, commits, evidence, collisions and size.

Keys enter a worktree, sync, merge, clean up, keep and undo. Each action shows its plan first. Press ? for the keys.
With no roots: the repository you are in, else sweep.roots, else the current folder.

examples:
  coppice ui
  coppice ui ~/code --forge
"""

from argparse import Namespace

from git_coppice.frontends.cli.parser import Parser


def configure(parser: Parser) -> None:
    parser.roots()
    parser.flag("--forge", "ask gh, glab or tea for each branch's pull request")


def run(args: Namespace) -> None:
    from git_coppice.commands.watching import scope_of
    from git_coppice.frontends.cli import dashboard
    from git_coppice.frontends.ui.status_source import StatusSource

    terminal = dashboard.terminal_for("ui", instead="coppice status")
    dashboard.show(StatusSource(scope_of(args.folder, args.roots), asks_forge=args.forge), terminal)
