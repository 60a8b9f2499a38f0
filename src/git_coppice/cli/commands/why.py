"""Explain one verdict: the evidence, a plain git command that confirms it, and the next step.

examples:
  coppice why fix-login
  coppice why fix-login --base develop --json
"""

from argparse import Namespace

from git_coppice.app.context import open_context
from git_coppice.app.why import why
from git_coppice.cli import output
from git_coppice.cli.parser import Parser
from git_coppice.render.results import why_text


def configure(parser: Parser) -> None:
    parser.name()
    parser.bases()
    parser.json_flag()


def run(args: Namespace) -> None:
    output.answer(args, lambda: why(open_context(args.folder), args.name, args.base or (), args.protect), why_text)
