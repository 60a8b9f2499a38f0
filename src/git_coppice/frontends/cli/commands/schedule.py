"""Run `sweep --apply --fetch`, with a report, every night through the system's own scheduler.

install takes the sweep's roots and options, replaces any earlier job, and shows what the first run would delete.
It records your PATH and the variables that steer git, but no secrets. The preview runs with only those, and fetches
as the job does.

examples:
  coppice schedule install ~/code --at 03:00 --squashed --notes ~/vault/code
  coppice schedule install ~/code --print
  coppice schedule status
  coppice schedule remove
"""

from argparse import Namespace

from git_coppice.commands import schedule
from git_coppice.frontends.cli import output
from git_coppice.frontends.cli.commands.sweep import add_options, options_from
from git_coppice.frontends.cli.parser import Parser
from git_coppice.frontends.text.results import schedule_text
from git_coppice.frontends.text.sweep import sweep_text
from git_coppice.model.answers import ScheduleResult
from git_coppice.model.errors import UsageError
from git_coppice.model.text import visible


def configure(parser: Parser) -> None:
    parser.add_argument("action", choices=("install", "status", "remove"), help="what to do with the job")
    parser.add_argument("--at", metavar="HH:MM", help="local time (default: 03:00)")
    parser.flag("--print", "show what would be installed, and install nothing")
    parser.add_argument("--backend", choices=tuple(schedule.BACKENDS), help="default: the system's own")
    add_options(parser)
    parser.json_flag()


def _installation(result: ScheduleResult) -> str:
    files = [f"# {visible(place)}\n{text}" for place, text in result["files"].items()]
    screen = output.screen()
    if not result["installed"]:  # then the preview goes through `tell`, which escapes colour codes
        screen = screen._replace(colour=False)
    preview = sweep_text(result["preview"], screen) if result["preview"] else ""
    if not result["installed"]:
        output.tell(f"note: {note}" for note in result["notes"])
        output.tell(["Nothing was installed. The first run, as things stand:", "", *preview.split("\n"), ""])
        return "\n".join(files).rstrip("\n")
    return f"{schedule_text(result)}\n\nThe first run, as things stand:\n\n{preview}"


def run(args: Namespace) -> None:
    if args.action == "install":
        options = options_from(args)
        output.answer(
            args,
            lambda: schedule.install(args.folder, options, args.at or "03:00", args.backend, only_print=args.print),
            _installation,
        )
    elif args.print or args.backend or args.at or any(value not in (None, []) for value in options_from(args)):
        raise UsageError(f"`schedule {args.action}` takes no options but --json.", "see `coppice schedule --help`")
    else:
        output.answer(args, schedule.status if args.action == "status" else schedule.remove, schedule_text)
