"""Small reads, and writes that survive a crash."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from git_coppice.system.owners import hand_over


def inside(path: str, folder: str) -> bool:
    """Is `path` at or below `folder`? Both are real paths."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def with_parents(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while path not in folders:
            folders.add(path)
            path = os.path.dirname(path)
    return folders


def read_text(path: str) -> str | None:
    """A file's text with every byte kept, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_missing(path: str) -> bool:
    """It is certainly not there, as against merely out of reach."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_vacant(path: str) -> bool:
    """Nothing is there but, at most, an empty folder."""
    return not os.path.lexists(path) or (os.path.isdir(path) and not os.path.islink(path) and not names_in(path))


def can_read(path: str) -> bool:
    return os.access(path, os.R_OK, effective_ids=os.access in os.supports_effective_ids)


def make_folders(folder: str, mode: int = 0o777) -> None:
    """Like `os.makedirs`, where only the last gets `mode`."""
    missing = []
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    for path in reversed(missing):
        try:
            os.mkdir(path, mode if path == missing[0] else 0o777)
        except FileExistsError:
            if not os.path.isdir(path):
                raise
        hand_over(path)


def modified(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0


def flush_descriptor(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # network disks refuse it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush(path: str, *, whole_drive: bool = True) -> None:
    """Make a file, or a folder's list of names, durable.

    Emptying a Mac's drive cache is slow, and covers all that was flushed before. So a batch asks for it once, last.
    """
    # Windows flushes only what is open for writing, which a folder or a read-only file cannot be.
    if sys.platform == "win32" and (os.path.isdir(path) or not os.access(path, os.W_OK)):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        if whole_drive:
            flush_descriptor(descriptor)
        else:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomic(path: str, text: str, *, durable: bool = True, draft: str = "") -> None:
    """Readers see the old file or the new one, never a part. The file keeps its mode.

    A caller that holds a lock names the `draft`, so that one left by a crash is replaced.
    """
    folder = os.path.dirname(path)
    make_folders(folder)
    draft = draft or os.path.join(folder, f".coppice-{os.urandom(6).hex()}.tmp")
    with suppress(FileNotFoundError):
        os.unlink(draft)
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(text.encode(errors="surrogateescape"))
        hand_over(draft, like=path if os.path.exists(path) else None)
        if durable:
            flush(draft)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


@contextmanager
def scratch_folder() -> Iterator[str]:
    import tempfile  # with what it imports, a tenth of a preview's time

    with tempfile.TemporaryDirectory(prefix="coppice-") as folder:
        yield folder
