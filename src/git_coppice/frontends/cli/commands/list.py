"""Show every linked worktree, whichever tool made it, newest first. It is always fresh, and writes nothing.

examples:
  coppice list
  coppice list --long --size
  coppice list ~/code --stale --format minimal
"""

from argparse import Namespace

from git_coppice.commands.listing import list_worktrees
from git_coppice.frontends.cli import output
from git_coppice.frontends.cli.parser import Parser
from git_coppice.model.text import visible


def configure(parser: Parser) -> None:
    parser.add_argument("roots", metavar="ROOT", nargs="*", help="list across the repositories under these folders")
    parser.add_argument(
        "--format", choices=("table", "json", "minimal"), default="table", help="minimal is one id a line"
    )
    parser.add_argument(
        "--filter", choices=("all", "active", "stale"), default="all", help="stale is idle for over stale_days"
    )
    parser.flag("--json", "the same as --format json")
    parser.flag("--stale", "the same as --filter stale")
    parser.flag("--long", "add merge state, ahead and behind, in use, purpose and owner")
    parser.flag("--size", "add disk use, and how much of it is cache")


def run(args: Namespace) -> None:
    listing = list_worktrees(args.folder, args.roots, long=args.long, size=args.size)
    wanted = "stale" if args.stale else args.filter
    hints = [f"note: {note}" for note in listing.notes]
    shown = [row for row in listing.rows if wanted in ("all", row["status"])]
    if args.json or args.format == "json":
        output.print_json(shown)
    elif args.format == "minimal":
        print("".join(visible(row["storyId"]) + "\n" for row in shown), end="", flush=True)
    else:
        from git_coppice.frontends.text.listing import table

        print(table(shown, listing, output.screen()), flush=True)
        if any(row["status"] == "stale" for row in listing.rows):
            hints.append("Free the stale folders, keeping their branches, with `coppice cleanup --stale`.")
    output.tell(hints)
