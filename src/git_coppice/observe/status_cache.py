"""The cache of `status`, and the conditions under which commit ids alone decide an answer."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from git_coppice.config.context import Context
from git_coppice.config.places import cache
from git_coppice.git.repo import Repo
from git_coppice.git.run import check_git, records
from git_coppice.model.events import Event, GitCalled
from git_coppice.model.release import VERSION
from git_coppice.system.control import listening
from git_coppice.system.encoding import decode
from git_coppice.system.fact_cache import NO_CACHE, FactCache, kept_in
from git_coppice.system.files import can_read, inside, modified, read_text
from git_coppice.system.paths import real_path

_RUNS_A_PROGRAM = re.compile(r"merge\.(.+\.driver=|renormalize(?!=(false|no|off|0)$))")
_NO_BEARING_ON_MERGES = ("branch.", "GIT_AUTHOR_IDENT=", "GIT_COMMITTER_IDENT=")
_ATTRIBUTE_FILES = ("GIT_ATTR_SYSTEM=", "GIT_ATTR_GLOBAL=")


def _doubt_after_a_failure(facts: FactCache, event: Event) -> None:
    """Some answers pass over a git that failed. Exit status 1 is a plain "no", and no status is ever kept."""
    if isinstance(event, GitCalled) and event.exit_status not in (0, 1) and "status" not in event.arguments:
        facts.doubt()


@contextmanager
def with_status_cache(context: Context) -> Iterator[Context]:
    """A shallow or a partial clone gets none, as a fetch changes its answers. Nor does one that would hold it."""
    repo, folder = context.repo, real_path(cache("status"))
    if repo.shallow or repo.partial or inside(folder, repo.path):
        yield context
        return
    installation = VERSION, modified(__file__)  # the date tells builds of one version apart
    with kept_in(folder, repo.common) as facts, listening(partial(_doubt_after_a_failure, facts)):
        yield context._replace(repo=repo._replace(cache=facts.given((installation, check_git()))))


def cache_for_merges(repo: Repo, checkout: str | None) -> FactCache:
    """A merge also depends on settings and attributes. Where it depends on still more, it is not kept."""
    if repo.cache is NO_CACHE or (checkout and os.path.exists(os.path.join(checkout, ".gitmodules"))):
        return NO_CACHE
    git = repo.git.inside(checkout) if checkout else repo.git
    variables = records(decode(git.run("var", "-l").out))
    settings = [line for line in variables if not line.startswith(_NO_BEARING_ON_MERGES)]
    files = [line.partition("=")[2] for line in settings if line.startswith(_ATTRIBUTE_FILES)]
    # A git that names none is older than 2.42, and may take attributes from a checkout's files instead of a commit.
    if not files or any(map(_RUNS_A_PROGRAM.match, settings)):
        return NO_CACHE
    paths = [os.path.join(git.cwd, file) for file in (*files, os.path.join(repo.common, "info", "attributes"))]
    attributes = [read_text(path) if os.path.isfile(path) and can_read(path) else None for path in paths]
    return repo.cache.given((settings, attributes))
