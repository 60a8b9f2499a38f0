"""Locks that the system releases when their holder dies, and that leave no file behind.

Importing filelock for this one call would take a quarter of what `create` may cost.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.control import check_cancelled
from git_coppice.system.owners import hand_over

PATIENCE = 60


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def wait_for_lock(descriptor: int, until: float) -> bool:
    while not _try_lock(descriptor):
        check_cancelled()
        if time.monotonic() >= until:
            return False
        time.sleep(0.01)
    return True


def _is_still_at(descriptor: int, path: str) -> bool:
    """The last holder removes the file that others are waiting on."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False


def _open(path: str) -> int:
    flags = os.O_RDONLY | os.O_CREAT  # a lock needs no right to write
    if sys.platform == "win32":  # it is refused for the moment in which the last holder deletes the file
        for _ in range(100):
            with suppress(PermissionError):
                return os.open(path, flags, 0o666)
            time.sleep(0.01)
    return os.open(path, flags, 0o666)


def _remove_and_close(path: str, descriptor: int) -> None:
    if sys.platform == "win32":
        # An open file cannot be deleted there. So this fails if another run has it by now, and that run removes it.
        os.close(descriptor)
        with suppress(OSError):
            os.unlink(path)
        return
    try:
        with suppress(OSError):
            os.unlink(path)
    finally:
        os.close(descriptor)


class FileLock:
    def __init__(self, path: str) -> None:
        self.path = path
        self._descriptor: int | None = None

    def try_acquire(self, patience: float = 0) -> bool:
        until = time.monotonic() + patience
        while self._descriptor is None:
            descriptor = _open(self.path)
            hand_over(self.path)
            try:
                if not wait_for_lock(descriptor, until):
                    return False
                if _is_still_at(descriptor, self.path):
                    self._descriptor = descriptor
            finally:
                if self._descriptor is None:
                    os.close(descriptor)
        return True

    def acquire(self, patience: float | None = None) -> None:
        patience = patience or PATIENCE
        if not self.try_acquire(patience):
            message = f"Another coppice run has held {self.path} for over {patience:,} seconds."
            raise CoppiceError(Code.REPO_BUSY, message, "wait for that run to end, then try again")

    def release(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            _remove_and_close(self.path, descriptor)

    @contextmanager
    def released(self) -> Iterator[None]:
        self.release()
        yield
        self.acquire()


@contextmanager
def locked(path: str, patience: float | None = None) -> Iterator[FileLock]:
    lock = FileLock(path)
    lock.acquire(patience)
    try:
        yield lock
    finally:
        lock.release()
