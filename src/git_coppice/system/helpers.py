"""Work on very many files, in helper processes. Threads would spend their time waiting for the interpreter's lock.

multiprocessing would fork under our threads, or import the caller's main module again.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple, Self, TypeVar

from git_coppice.system.control import check_cancelled, current_token
from git_coppice.system.process_group import group_of, start_options
from git_coppice.system.threads import CORES, in_threads

Result = TypeVar("Result")
Calls = Sequence[tuple[Any, ...]]

WORTH_IT = 4000  # files
MOST_HELPERS = min(2 * CORES, 8)  # two a core, as they also wait for the disk
FOR_DELETING = 8  # helpers, which then do little but wait for the disk
_HELPER = "import sys; sys.path.insert(0, sys.argv[1]); from git_coppice.system.helpers import serve; serve()"


def serve() -> None:
    import gc
    import pickle

    gc.disable()  # this work makes millions of objects, and no cycles to speak of
    with suppress(EOFError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            pickle.dump(function(*arguments), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect()


class _Helper(NamedTuple):
    calls: IO[bytes]
    results: IO[bytes]
    kill: Callable[[], None]


class Helpers:
    """They start as they are needed, and end with the `with` block. Any thread may call them."""

    def __init__(self, most: int = MOST_HELPERS) -> None:
        self._turns = threading.Semaphore(most)
        self._guard = threading.Lock()
        self._idle: list[_Helper] = []
        self._ends = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # one that died has a broken pipe
            self._ends.close()

    def _take(self) -> _Helper:
        with self._guard:
            if self._idle:
                return self._idle.pop()
            source = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
            argv = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _HELPER, source]
            pipe = subprocess.PIPE
            child = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, **start_options(()))
            group = self._ends.enter_context(group_of(self._ends.enter_context(child)))
            self._ends.callback(group.kill)
            assert child.stdin and child.stdout
            return _Helper(child.stdin, child.stdout, group.kill)

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """`function` must be safe to repeat."""
        import pickle

        with self._turns:
            check_cancelled()
            helper = self._take()
            with current_token().on_cancel(helper.kill), suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump((function, arguments), helper.calls)
                helper.calls.flush()
                result: Result = pickle.load(helper.results)
                self._idle.append(helper)
                return result
        check_cancelled()
        return function(*arguments)  # again here, where its error can be raised


def in_helpers(function: Callable[..., Result], calls: Calls, files: int, most: int = MOST_HELPERS) -> list[Result]:
    """`function` must be safe to repeat. `files` is about how many all the calls touch."""
    if files < WORTH_IT or len(calls) < 2:
        return [function(*arguments) for arguments in calls]
    with Helpers(most) as helpers:
        return in_threads(lambda arguments: helpers.call(function, *arguments), calls, most)
