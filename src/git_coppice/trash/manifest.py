"""The tracked files of a removed worktree that git can make again: finding them, and dropping them."""

import json
import os
import stat
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from git_coppice.git.blobs import blob_id
from git_coppice.model.validation import Invalid, validated
from git_coppice.system.attributes import attributes
from git_coppice.system.erase import make_writable, remove_if_empty
from git_coppice.system.files import read_text, write_atomic
from git_coppice.system.folders import Entries, can_enter, has_holes, is_folder, is_repository, space, walk
from git_coppice.system.owners import is_ours

_MOST_NAMED = 200


class DroppedFile(NamedTuple):
    blob: str
    size: int
    mode: int
    modified: int  # nanoseconds


class Manifest(NamedTuple):
    files: dict[str, DroppedFile]
    folders: dict[str, int]  # the mode of each that is dropped once it is empty
    saved: list[str]  # what the trash keeps, for people
    links: tuple[str, ...] = ()  # tracked symbolic links: they are kept, and not worth naming
    group: int | None = None  # of all that is dropped
    purged: tuple[str, ...] = ()  # saved files and folders that have since been deleted


class Tracked(NamedTuple):
    blob: str
    size: int


def _is_ordinary(path: str, info: os.stat_result, group: int, inherited: dict[str, bytes]) -> bool:
    """Would one that we made anew have the same owner and attributes?"""
    return is_ours(info, group) and attributes(path) == inherited


def _is_its_blob(path: str, info: os.stat_result, tracked: Tracked, algorithm: str) -> bool:
    is_plain_file = stat.S_ISREG(info.st_mode) and info.st_nlink < 2
    if not is_plain_file or info.st_size != tracked.size or has_holes(path, info):
        return False
    return blob_id(path, tracked.size, algorithm) == tracked.blob


def _states(names: Entries) -> dict[str, os.stat_result]:
    """What cannot be looked at, as when its path is too long, is left out, and so is kept."""
    states = {}
    for name, entry in names.items():
        with suppress(OSError):
            states[name] = entry.stat(follow_symlinks=False)
    return states


def survey(top: str, tracked: dict[str, Tracked], caches: Collection[str], algorithm: str) -> Manifest:
    """A file can be dropped only if its very bytes hash to its blob."""
    files, folders, links = {}, {}, []
    group = os.lstat(top).st_gid
    # Where the folder has a default ACL, git's own file shows what a new file gets.
    inherited = {name: value for name, value in attributes(f"{top}/.git").items() if name.startswith("system.")}
    for prefix, names in walk(top):
        if prefix and ".git" in names:  # another repository's files
            names.clear()
        for name, info in _states(names).items():
            path, entry = prefix + name, names[name]
            if is_folder(entry):
                if path in caches or not can_enter(entry.path):
                    del names[name]
                elif _is_ordinary(entry.path, info, group, {}):
                    folders[path] = stat.S_IMODE(info.st_mode)
            elif path not in tracked:
                continue
            elif entry.is_symlink():
                links.append(path)
            elif _is_ordinary(entry.path, info, group, inherited) and _is_its_blob(
                entry.path, info, tracked[path], algorithm
            ):
                files[path] = DroppedFile(*tracked[path], stat.S_IMODE(info.st_mode), info.st_mtime_ns)
    return Manifest(files, folders, [], tuple(links), group)


def drop_files(top: str, manifest: Manifest) -> int:
    """Returns the bytes freed. A file stays if a writer who had it open has changed it since the survey."""
    for folder, mode in manifest.folders.items():
        if mode & stat.S_IRWXU != stat.S_IRWXU:
            with suppress(OSError):
                make_writable(f"{top}/{folder}")
    freed = 0
    for path, file in manifest.files.items():
        with suppress(OSError):
            info = os.lstat(f"{top}/{path}")
            if (info.st_size, info.st_mtime_ns) == (file.size, file.modified):
                os.unlink(f"{top}/{path}")
                freed += space(info)
    return freed + remove_if_empty(*(f"{top}/{folder}" for folder in sorted(manifest.folders, reverse=True)))


def summed_up(paths: Collection[str]) -> list[str]:
    """Very many are named by their top folders."""
    if len(paths) > _MOST_NAMED:
        return sorted({"".join(path.partition("/")[:2]) for path in paths})
    return sorted(paths)


def remaining_files(top: str, left_out: Collection[str]) -> list[str]:
    """What is left after the drop. A repository or an unreadable folder is one name."""
    found = []
    unnamed = {".git", *left_out}
    for prefix, names in walk(top):
        if prefix and is_repository(names):
            found.append(prefix)
            names.clear()
        for name, entry in list(names.items()):
            if not is_folder(entry):
                found.append(prefix + name)
            elif not can_enter(entry.path):
                found.append(f"{prefix}{name}/")
                del names[name]
    return [path for path in found if path not in unnamed]


def write_manifest(path: str, manifest: Manifest) -> None:
    write_atomic(path, json.dumps(manifest._asdict()), draft=path + ".part")


def read_manifest(path: str) -> Manifest | None:
    """None if it is absent or damaged."""
    try:
        return validated(json.loads(read_text(path) or ""), Manifest)
    except (json.JSONDecodeError, Invalid):
        return None
