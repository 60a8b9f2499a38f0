"""Opening a repository."""

import os
from typing import NamedTuple

from git_coppice.git.config_views import Config, linked_spellings, read_config
from git_coppice.git.failures import Cause, classify, git_failed
from git_coppice.git.run import Git, check_git, environment
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.encoding import decode
from git_coppice.system.fact_cache import NO_CACHE, FactCache
from git_coppice.system.files import read_text
from git_coppice.system.paths import ignores_case, real_path
from git_coppice.system.process import Finished
from git_coppice.system.threads import alongside

TRASH = "coppice-trash"  # in the common git directory
USUAL_DEFAULTS = ("main", "master", "trunk")


class Repo(NamedTuple):
    path: str  # the main checkout or the top of a bare layout; `common` where nothing tells where that is
    common: str
    config: Config
    git: Git
    given_as: tuple[str, ...] = ()  # the -C or the roots that led here, with their links unresolved
    only_shown: bool = False  # no decision rests on what is read, so a file monitor may be believed
    cache: FactCache = NO_CACHE  # only `status` has one

    def setting(self, key: str) -> str:
        return self.config.get(key, [""])[-1]

    def is_off(self, key: str) -> bool:
        return key in self.config and self.setting(key).lower() in ("false", "no", "off", "0", "")

    @property
    def bare(self) -> bool:
        return not self.is_off("core.bare") if "core.bare" in self.config else self.path == self.common

    @property
    def name(self) -> str:
        return os.path.basename(self.path).removesuffix(".git")

    @property
    def reftable(self) -> bool:
        return self.setting("extensions.refstorage").startswith("reftable")

    @property
    def ref_store(self) -> str:
        """The folder that has the refs and their logs."""
        _, _, elsewhere = self.setting("extensions.refstorage").partition("://")
        return real_path(os.path.join(self.common, elsewhere)) if elsewhere else self.common

    @property
    def ignores_case(self) -> bool:
        """Git sets core.ignoreCase once, so a repository that was copied from another disk may lack it."""
        is_set = "core.ignorecase" in self.config and not self.is_off("core.ignorecase")
        return is_set or ignores_case(os.path.join(self.ref_store, "refs"))

    @property
    def refs_ignore_case(self) -> bool:
        """Loose refs are files, so `Topic` and `topic` are one name to git."""
        return not self.reftable and self.ignores_case

    def refreshed(self) -> "Repo":
        return self._replace(config=read_config(self.git))

    @property
    def algorithm(self) -> str:
        return self.setting("extensions.objectformat") or "sha1"

    @property
    def shallow(self) -> list[str]:
        return (read_text(os.path.join(self.common, "shallow")) or "").split()

    @property
    def partial(self) -> bool:
        return self.config.has_promisor

    def _before_ours(self, key: str) -> str:
        """The user's own value of a setting that we override whenever we run git."""
        theirs = self.config.get(key, [])[:-1]
        return theirs[-1] if theirs else ""

    @property
    def hooks_path(self) -> str:
        return self._before_ours("core.hookspath")

    @property
    def has_file_monitor(self) -> bool:
        """Git's own. A monitor that the setting names as a program is never run."""
        return self._before_ours("core.fsmonitor").lower() in ("true", "yes", "on", "1")

    @property
    def treeless(self) -> bool:
        return any(key.endswith(".partialclonefilter") and "tree:" in self.setting(key) for key in self.config)

    @property
    def remotes(self) -> list[str]:
        return self.config.remotes

    @property
    def primary_remote(self) -> str | None:
        """The one that the repository was cloned from, as far as the config tells."""
        remotes = self.remotes
        keys = (
            "checkout.defaultremote",
            "clone.defaultremotename",
            *(f"branch.{name}.remote" for name in USUAL_DEFAULTS),
        )
        return next((remote for remote in ("origin", *map(self.setting, keys), *remotes) if remote in remotes), None)

    def upstream_of(self, branch: str) -> tuple[str, str]:
        """The remote that a branch tracks, where "." is this repository, and the branch there."""
        return self.setting(f"branch.{branch}.remote"), self.setting(f"branch.{branch}.merge").removeprefix(
            "refs/heads/"
        )

    def remote_of(self, branch: str | None) -> str | None:
        """A branch's push remote, else origin, else the only remote."""
        remotes = self.remotes
        choices: list[str] = []
        if branch:
            keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
            choices += map(self.setting, keys)
        choices.append(remotes[0] if len(remotes) == 1 else "origin")
        return next((remote for remote in choices if remote in remotes), None)


class OutsideRepository(CoppiceError):
    def __init__(self) -> None:
        super().__init__(Code.REPO_NOT_FOUND, "Not a git repository.", "run it inside one, or name one with -C DIR")


def follow(folder: str, name: str, prefix: str = "") -> str | None:
    """The real path that one of git's pointer files names."""
    path = os.path.join(folder, name)
    text = read_text(path) if os.path.isfile(path) else None
    if not text or not text.startswith(prefix) or "\0" in text:
        return None
    return real_path(os.path.join(folder, text.removeprefix(prefix).rstrip("\r\n")))


def git_dir_of(folder: str) -> str | None:
    """Where a checkout's `.git` leads."""
    dot_git = os.path.join(folder, ".git")
    return real_path(dot_git) if os.path.isdir(dot_git) else follow(folder, ".git", "gitdir: ")


def _top(start: str, common: str, config: Config) -> str:
    if "core.worktree" in config:
        return real_path(os.path.join(common, config["core.worktree"][-1]))
    if git_dir_of(os.path.dirname(common)) == common:
        return os.path.dirname(common)
    while start != os.path.dirname(start):  # a checkout whose git directory is kept elsewhere
        # Git records it nowhere, but the default `worktree_base` is named after it.
        for folder in (start, start.removesuffix("-worktrees")):
            if git_dir_of(folder) == common:
                return folder
        start = os.path.dirname(start)
    return common


def open_repo(start: str, *, exact: bool = False, deadline: float | None = None) -> Repo:
    """The repository that holds `start`; with `exact`, the one at `start` and never one above it."""
    return alongside(check_git, lambda: _open(start, exact=exact, deadline=deadline))


def _not_opened(start: str, result: Finished, *, exact: bool) -> CoppiceError:
    failure = classify(result)
    if failure.cause is Cause.NO_SUCH_FOLDER:
        return CoppiceError(Code.REPO_NOT_FOUND, "Not a git repository.", f"check the path: {start} is not a folder")
    if failure.cause is Cause.NO_REPOSITORY and not exact:
        return OutsideRepository()
    if failure.cause is Cause.BROKEN_GIT_LINK and not exact:
        advice = f"this checkout has lost its repository ({failure.text}); name one with -C DIR"
        return CoppiceError(Code.REPO_NOT_FOUND, "Not a git repository.", advice)
    return git_failed("rev-parse", result)


def _open(start: str, *, exact: bool, deadline: float | None) -> Repo:
    start = real_path(start)
    git = Git(start, environment(), deadline=deadline)
    found = (git.inside(start) if exact else git).run("rev-parse", "--path-format=absolute", "--git-common-dir")
    if found.code:
        raise _not_opened(start, found, exact=exact)
    return _described(git, start, real_path(decode(found.out[:-1])))


def open_known(path: str, common: str) -> Repo:
    """One that coppice has worked in before. `safe.bareRepository` may forbid finding it by its folder."""
    check_git()
    return _described(Git(common, environment()), path, common)


def _described(git: Git, start: str, common: str) -> Repo:
    git = git.at(common, GIT_DIR=common)
    config = read_config(git)
    for spelling in linked_spellings(common, config, ())[:1]:  # as git sees it for someone who comes through that link
        git = git.at(GIT_DIR=spelling)
        config = read_config(git)
    # core.hooksPath does not silence the hooks that newer gits read from config.
    hooks = [key[:-6] for key in config if key.startswith("hook.") and key.endswith(".event")]
    git = git.configured(*((f"{hook}.enabled", "false") for hook in hooks))
    path = _top(start, common, config)
    return Repo(path, common, config, git.at(path if os.path.isdir(path) else common))
