"""Open the dashboard on the branches and worktrees that a sweep keeps, and remove those you tick.

You see the files that would be discarded and confirm once. It is one operation, which `coppice undo` reverses.
Remote branches are left alone.

examples:
  coppice review
  coppice review ~/code
"""

from argparse import Namespace

from git_coppice.frontends.cli.parser import Parser


def configure(parser: Parser) -> None:
    parser.roots()
    parser.bases()


def run(args: Namespace) -> None:
    from git_coppice.commands.watching import scope_of
    from git_coppice.frontends.cli import dashboard
    from git_coppice.frontends.ui.review_source import ReviewSource

    terminal = dashboard.terminal_for("review", instead="coppice sweep --verbose")
    dashboard.show(ReviewSource(scope_of(args.folder, args.roots), args.base, args.protect), terminal)
