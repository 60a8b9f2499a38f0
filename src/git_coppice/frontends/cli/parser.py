"""The commands and their shared options. Only the chosen command's parser is built."""

import sys
from argparse import REMAINDER, ArgumentParser, BooleanOptionalAction, RawDescriptionHelpFormatter
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from git_coppice import __version__
from git_coppice.model.errors import UsageError

COMMANDS = {
    "status": "see which worktrees need you, and which collide",
    "ui": "watch every worktree, and act on it, in a dashboard",
    "sweep": "delete provably merged branches across repositories",
    "list": "show worktrees",
    "cleanup": "remove a finished worktree with its branch",
    "remove": "remove a worktree's folder, and keep its branch",
    "reclaim": "show where the disk is, and give it back",
    "why": "explain why a branch or worktree can go or stays",
    "review": "decide about what the sweep left",
    "keep": "protect a branch and its worktree",
    "each": "run a command in every worktree",
    "undo": "take back a removal, a sync or a merge",
    "log": "show what the trash holds",
    "purge": "empty the trash, for good",
    "create": "make a worktree for a task",
    "switch": "change to a worktree's folder",
    "sync": "bring branches up to date with their parents",
    "merge": "land a branch on its parent, and clean up",
    "path": "print a worktree's path",
    "shell-init": "add `coppice switch` and completion to a shell",
    "schedule": "run the sweep every night",
    "config": "show each setting and its source",
    "trust": "allow a repository's hooks and paths",
    "hook": "serve Claude Code's worktree hooks",
    "mcp": "serve MCP on stdio",
    "schema": "print a JSON Schema",
}
HIDDEN = ("complete",)
_RUN_NO_GIT = ("shell-init", "schema", *HIDDEN)
_OTHER_TOOLS_WORDS = {
    **dict.fromkeys(("prune", "clean", "tidy", "trim"), "sweep"),
    **dict.fromkeys(("rm", "delete"), "remove"),
    **dict.fromkeys(("add", "new"), "create"),
    **dict.fromkeys(("cd", "checkout"), "switch"),
    **dict.fromkeys(("rebase", "update", "pull"), "sync"),
    **dict.fromkeys(("gc", "du"), "reclaim"),
    "ls": "list",
    "land": "merge",
    "restore": "undo",
}
_EXAMPLES = """
examples:
  coppice sweep ~/code            see what could go
  coppice sweep ~/code --apply    delete it
  coppice undo                    bring it back
  coppice COMMAND --help          more about one command"""


class Parser(ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str) -> None:
        formatter = partial(RawDescriptionHelpFormatter, width=120)  # finding the width costs every run 2 ms
        super().__init__(prog, description=description, epilog=epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"see `{self.prog} --help`")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stdout.flush()  # after --help: now, so that a closed pipe ends quietly
        super().exit(status, message)

    def flag(self, name: str, help: str) -> None:
        self.add_argument(name, action="store_true", help=help)

    def switch(self, name: str, help: str) -> None:
        """A flag with a --no- form, which is otherwise left to the settings."""
        self.add_argument(name, action=BooleanOptionalAction, help=help)

    def json_flag(self) -> None:
        self.flag("--json", "print one JSON envelope and nothing else")

    def trace_flag(self, *, short: bool = True) -> None:
        names = ("-v", "--trace") if short else ("--trace",)
        self.add_argument(*names, action="store_true", help="show each git call and its time, on stderr")

    def name(self, *, optional: bool = False) -> None:
        self.add_argument(
            "name", metavar="NAME", nargs="?" if optional else None, help="a worktree's id, its branch or its path"
        )

    def names(self) -> None:
        self.add_argument("names", metavar="NAME", nargs="*", help="a worktree's id, its branch or its path")

    def roots(self) -> None:
        self.add_argument("roots", metavar="ROOT", nargs="*", help="folders to search for repositories")

    def bases(self) -> None:
        self.add_argument("--base", metavar="BRANCH", action="append", help="prove against this branch (repeatable)")
        self.add_argument(
            "--protect", metavar="GLOB", action="append", default=[], help="never delete these (repeatable)"
        )


def top_parser() -> Parser:
    listed = "commands:\n" + "".join(f"  {name:<12}{summary}\n" for name, summary in COMMANDS.items())
    description = "Clean up git worktrees and branches: only what is provably redundant, and always undoably."
    parser = Parser("coppice", description, listed + _EXAMPLES)
    parser.add_argument("--version", action="version", version=f"coppice {__version__}")
    parser.add_argument(
        "-C", metavar="DIR", dest="folders", action="append", default=[], help="run as if started in DIR"
    )
    parser.trace_flag()
    parser.add_argument("--git", metavar="PATH", help="the git to run (default: $COPPICE_GIT, else the one on PATH)")
    parser.add_argument(
        "words", metavar="COMMAND", nargs=REMAINDER, help="one of the commands below, and its arguments"
    )
    return parser


def _not_a_command(name: str) -> UsageError:
    from difflib import get_close_matches

    # purge cannot be undone, so nobody is led to it by a slip.
    meanings = {**{command: command for command in COMMANDS if command != "purge"}, **_OTHER_TOOLS_WORDS}
    nearest = "".join(f"did you mean {meanings[match]}? " for match in get_close_matches(name, meanings, n=1))
    return UsageError(f"'{name}' is not a command.", f"{nearest}see `coppice --help`")


def command_parser(name: str) -> tuple[ModuleType, Parser]:
    """A command's module has its description and examples as its docstring."""
    if name not in COMMANDS and name not in HIDDEN:
        raise _not_a_command(name)
    module = import_module(f"git_coppice.frontends.cli.commands.{name.replace('-', '_')}")
    description, heading, examples = (module.__doc__ or "").partition("examples:")
    parser = Parser(f"coppice {name}", description.strip(), heading + examples)
    module.configure(parser)
    if name not in _RUN_NO_GIT:
        parser.trace_flag(short=name != "sweep")  # there, -v is --verbose
    return module, parser
