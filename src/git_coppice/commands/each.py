"""Running one command in every checkout."""

import subprocess
from collections.abc import Callable, Sequence

from git_coppice.config.context import Context, Folder
from git_coppice.git.run import environment
from git_coppice.model.answers import EachResult, Ran
from git_coppice.model.errors import Code, CoppiceError, UsageError, os_errors_as_ours
from git_coppice.model.text import count, some
from git_coppice.model.worktree import Worktree
from git_coppice.observe.repositories import Broken, here_or_under
from git_coppice.observe.worktrees import find_worktrees, link_problem
from git_coppice.system import process
from git_coppice.system.encoding import decode

Announce = Callable[[Ran], None]  # hears of each run before it begins
_STDOUT, _STDERR = 1, 2


def _run(context: Context, worktree: Worktree, words: Sequence[str], announce: Announce | None) -> Ran:
    path, repository = worktree.path, context.repo.path
    ran: Ran = {
        "repository": repository,
        "path": path,
        "branch": worktree.subject,
        "exit_code": None,
        "stdout": "",
        "stderr": "",
    }
    if announce:
        announce(ran)
    # In a folder that has lost its link, git would answer for whichever repository lies above.
    problem = "its folder is not there" if worktree.missing else link_problem(worktree)
    if problem:
        return {**ran, "stderr": problem}
    names = {
        "COPPICE_BRANCH": worktree.subject or "",
        "COPPICE_PATH": path,
        "COPPICE_REPOSITORY": repository,
        "PWD": path,
    }
    stdout, stderr = (_STDOUT, _STDERR) if announce else (subprocess.PIPE, subprocess.PIPE)
    try:
        done = process.run(
            words[0] if len(words) == 1 else words, cwd=path, env=environment() | names, stdout=stdout, stderr=stderr
        )
    except OSError as error:
        return {**ran, "stderr": str(error)}
    return {**ran, "exit_code": done.code, "stdout": decode(done.out), "stderr": done.err}


@os_errors_as_ours()
def each(
    folder: Folder | None, words: Sequence[str], roots: Sequence[Folder] = (), announce: Announce | None = None
) -> EachResult:
    """In turn. One word goes through the shell. With `announce`, output passes through and is not collected."""
    if not words:
        raise UsageError("A command is required.", "see `coppice each --help`")
    results: list[Ran] = []
    for place in here_or_under(folder, roots):
        if isinstance(place, Broken):
            path, cause = place.path, place.error.message
            results.append(
                {"repository": path, "path": path, "branch": None, "exit_code": None, "stdout": "", "stderr": cause}
            )
        else:
            results += [
                _run(place, one, words, announce) for one in find_worktrees(place.repo, place.settings.worktree_base)
            ]
    result: EachResult = {"action": "each", "command": list(words), "results": results}
    if failures := [ran["path"] for ran in results if ran["exit_code"] != 0]:
        message = f"The command failed in {count(len(failures), 'checkout')}: {some(failures)}."
        raise CoppiceError(Code.SWEEP_PARTIAL, message, "it was run in the rest; see each result", data=result)
    return result
