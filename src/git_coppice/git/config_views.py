"""Git's config depends on where git is run: through which link, and in which worktree."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from git_coppice.git.run import Git, records
from git_coppice.system.files import can_read, inside, names_in, read_text
from git_coppice.system.paths import real_path

_BY_FOLDER = re.compile(r"includeif\.gitdir(?:/i)?:(.*)\.path", re.DOTALL)


class Config(dict[str, list[str]]):
    """Each key's values. What is asked for every branch is searched for once: each may add keys of its own."""

    @cached_property
    def remotes(self) -> list[str]:
        return [key[7:-4] for key in self if key.startswith("remote.") and key.endswith(".url")]

    @cached_property
    def has_promisor(self) -> bool:
        return any(key.endswith((".promisor", ".partialclone")) for key in self)


def config_entries(git: Git, *source: str) -> list[tuple[str, str]]:
    split = (entry.partition("\n") for entry in records(git.text("config", *source, "--list", "-z"), "\0"))
    return [(key, value if has_value else "true") for key, has_value, value in split]


def read_config(git: Git) -> Config:
    config = Config()
    for key, value in config_entries(git):
        config.setdefault(key, []).append(value)
    return config


def lost_settings(config: Config, elsewhere: Config) -> list[tuple[str, str]]:
    """What git must be given, for it to see `config` from a place that `includeIf` treats differently."""
    lost = []
    for key, values in config.items():
        seen = elsewhere.get(key, [])
        shared = list(takewhile(lambda pair: pair[0] == pair[1], zip(values, seen, strict=False)))
        lost += [(key, value) for value in values[len(shared) :]]
    return lost


def _possible_links(patterns: list[str], given_as: Sequence[str]) -> Iterator[str]:
    """The folders that the patterns name, what lies right in them, and the ways by which the user came here."""
    for pattern in patterns:
        literal = re.split(r"[*?\[]", os.path.expanduser(pattern))[0]
        folder = os.path.dirname(literal)
        if os.path.isabs(folder) and os.access(folder, os.R_OK):
            yield folder
            yield from (os.path.join(folder, name) for name in names_in(folder))
    here = os.environ.get("PWD", "")
    for path in (".", *given_as):
        folder = os.path.normpath(os.path.join(here, os.path.expanduser(path)))
        while os.path.isabs(folder) and folder != os.path.dirname(folder):
            yield folder
            folder = os.path.dirname(folder)


def linked_spellings(common: str, config: Config, given_as: Sequence[str]) -> list[str]:
    """Other paths of the git directory, by which an `includeIf "gitdir:..."` could match it."""
    patterns = [match[1] for key in config if (match := _BY_FOLDER.fullmatch(key))]
    if not patterns:
        return []
    spellings = []
    for link in _possible_links(patterns, given_as):
        target = real_path(link)
        if target != link and inside(common, target):
            spellings.append(os.path.normpath(os.path.join(link, os.path.relpath(common, target))))
    return list(dict.fromkeys(spellings))


def other_views(git: Git, common: str, config: Config, given_as: Sequence[str]) -> list[Config]:
    """The config as seen through each link and from each linked worktree, where that could protect more."""
    folders = linked_spellings(common, config, given_as)
    depends_on_branch = any(key.startswith("includeif.onbranch:") for key in config)
    for name in names_in(os.path.join(common, "worktrees")):
        record = os.path.join(common, "worktrees", name)
        own_file = os.path.join(record, "config.worktree")
        own = (read_text(own_file) or "") if can_read(own_file) else ""
        if depends_on_branch or re.search("deletemerged|gitflow|include", own, re.IGNORECASE):
            folders.append(record)
    usable = [folder for folder in folders if os.path.isfile(os.path.join(folder, "HEAD"))]
    return [read_config(git.at(GIT_DIR=folder)) for folder in usable]
