"""Take back a sync, a merge or a removal: branches, remote branches, worktrees with their files, and tracking rows.

With no id, it takes the newest one in the repository you are in, or the newest of all outside one. With an id,
it works in every repository that the operation touched. It never overwrites.

examples:
  coppice undo
  coppice undo 20270102-030000-5f2c1a --only fix-login
"""

from argparse import Namespace

from git_coppice.commands.undo import undo
from git_coppice.frontends.cli import output
from git_coppice.frontends.cli.parser import Parser
from git_coppice.frontends.text.results import undo_text


def configure(parser: Parser) -> None:
    parser.add_argument("operation", metavar="OPERATION", nargs="?", help="an id from `coppice log`")
    parser.add_argument("--only", metavar="NAME", help="just this branch or worktree, or REPO:NAME")
    parser.json_flag()


def run(args: Namespace) -> None:
    output.answer(args, lambda: undo(args.folder, args.operation, args.only), undo_text)
