"""Running git so that it reads the repository we mean, runs nothing of the repository's, and stays offline."""

import os
import re
import subprocess
import time
from collections.abc import Iterable
from functools import cache
from typing import IO, Any, NamedTuple

from git_coppice.git.failures import git_failed
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system import control, process
from git_coppice.system.encoding import decode, encode

OLDEST = (2, 39)
Pairs = tuple[tuple[str, str], ...]

# Inherited from a git hook, these would beat -C; the rest would change what a path or a diff means.
_FOREIGN = frozenset(
    "GIT_" + name
    for group in (
        "DIR WORK_TREE IMPLICIT_WORK_TREE COMMON_DIR INDEX_FILE OBJECT_DIRECTORY ALTERNATE_OBJECT_DIRECTORIES CONFIG",
        "NAMESPACE PREFIX SHALLOW_FILE QUARANTINE_PATH ATTR_SOURCE EXTERNAL_DIFF DIFF_OPTS REFERENCE_BACKEND",
        "LITERAL_PATHSPECS GLOB_PATHSPECS NOGLOB_PATHSPECS ICASE_PATHSPECS",
    )
    for name in group.split()
)
_PLAIN = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_TRUE_HISTORY = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": os.path.join(os.devnull, "none")}
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_MAINTENANCE = ("gc.auto=0", "maintenance.auto=false")
_INERT = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.useReplaceRefs=false",
    "color.ui=false",
    "log.showSignature=false",
)


def environment() -> dict[str, str]:
    """Ours, less whatever points git at some other repository."""
    return {name: value for name, value in os.environ.items() if name not in _FOREIGN}


def program() -> str:
    return os.environ.get("COPPICE_GIT", "git")


def _trace(folder: str, arguments: tuple[str, ...], started: float, exit_status: int | None) -> None:
    if control.is_watched():
        from git_coppice.model.events import GitCalled

        control.emit(GitCalled(folder, arguments, time.monotonic() - started, exit_status))


def _unusable(problem: str) -> CoppiceError:
    return CoppiceError(Code.GIT_FAILED, problem, "install git 2.39 or newer")


@cache
def _check(wanted: str, _path: str | None) -> str:
    started = time.monotonic()
    try:
        result = process.run([wanted, "--version"])
    except OSError:
        raise _unusable(f"git was not found (looked for '{wanted}').") from None
    _trace("", ("--version",), started, result.code)
    said = decode(result.out).strip()
    version = re.search(r"(\d+)\.(\d+)", said)
    if not version or (int(version[1]), int(version[2])) < OLDEST:
        raise _unusable(f"coppice needs git 2.39 or newer, and '{wanted}' says '{said}'.")
    return said


def check_git() -> str:
    """Its version. Raises unless git is there, and new enough."""
    return _check(program(), os.environ.get("PATH"))


def lines(items: Iterable[str]) -> bytes:
    return encode("".join(f"{item}\n" for item in items))


def records(text: str, end: str = "\n") -> list[str]:
    """Split on one terminator only: str.splitlines would also split names."""
    return text.split(end)[:-1]


class OutOfTime(CoppiceError):
    def __init__(self, doing: str) -> None:
        message = f"The time budget ran out during `git {doing}`."
        super().__init__(Code.GIT_FAILED, message, "allow more time with --budget, or look for what makes git hang")


class Git(NamedTuple):
    cwd: str
    env: dict[str, str]
    config: Pairs = ()
    deadline: float | None = None
    online: bool = False
    personal: bool = False  # on behalf of a person: their hooks run
    inherit: tuple[int, ...] = ()  # descriptors of locks that must last as long as git does
    memory: dict[tuple[str, str, str], Any] | None = None  # for a run that judges twice: diffs and merges, by commits

    def at(self, cwd: str | None = None, **env: str) -> "Git":
        return self._replace(cwd=cwd or self.cwd, env=self.env | env)

    def inside(self, worktree: str) -> "Git":
        """Git as it finds itself in a worktree, ownership check included, and never in a folder above."""
        return self.started_in(worktree).at(GIT_CEILING_DIRECTORIES=os.path.dirname(worktree))

    def started_in(self, folder: str) -> "Git":
        return self._replace(cwd=folder, env={name: value for name, value in self.env.items() if name != "GIT_DIR"})

    def configured(self, *config: tuple[str, str]) -> "Git":
        return self._replace(config=self.config + config)

    def _environment(self) -> dict[str, str]:
        env = dict(self.env)
        if not self.online:
            env |= _OFFLINE
        if not self.personal:
            env |= _PLAIN | _TRUE_HISTORY | _NO_PROMPT
        if self.config:  # through the environment, where a key may hold "="
            first = int(env.get("GIT_CONFIG_COUNT") or 0)
            for index, (key, value) in enumerate(self.config, first):
                env[f"GIT_CONFIG_KEY_{index}"], env[f"GIT_CONFIG_VALUE_{index}"] = key, value
            env["GIT_CONFIG_COUNT"] = str(first + len(self.config))
        return env

    def run(
        self,
        *args: str,
        stdin: bytes | IO[bytes] = b"",
        stdout: process.Sink = subprocess.PIPE,
        stderr: process.Sink = subprocess.PIPE,
    ) -> process.Finished:
        settings = _NO_MAINTENANCE if self.personal else _NO_MAINTENANCE + _INERT
        options = [word for setting in settings for word in ("-c", setting)]
        started = time.monotonic()
        if self.deadline is not None and started >= self.deadline:
            raise OutOfTime(args[0])
        exit_status = None
        try:
            result = process.run(
                [program(), "-C", self.cwd, *options, *args],
                env=self._environment(),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                timeout=None if self.deadline is None else self.deadline - started,
                inherit=self.inherit,
            )
            exit_status = result.code
            return result
        except subprocess.TimeoutExpired:
            raise OutOfTime(args[0]) from None
        finally:
            _trace(self.cwd, args, started, exit_status)

    def run_with_hooks(self, *args: str, stdin: bytes = b"") -> process.Finished:
        """All that is printed comes back as `err`. A pipe would be held open by a hook's background job."""
        import tempfile

        with tempfile.TemporaryFile() as output:
            result = self.run(*args, stdin=stdin, stdout=output, stderr=output)
            output.seek(0)
            return result._replace(err=decode(output.read()))

    def raw(self, *args: str, stdin: bytes | IO[bytes] = b"", stdout: process.Sink = subprocess.PIPE) -> bytes:
        result = self.run(*args, stdin=stdin, stdout=stdout)
        if result.code:
            raise git_failed(args[0], result)
        return result.out

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return decode(self.raw(*args, stdin=stdin))
