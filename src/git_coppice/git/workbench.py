"""A scratch checkout of a tree that is about to land, for the hooks that must see it. Git has no record of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from git_coppice.git import crypt
from git_coppice.git.config_views import lost_settings, read_config
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines
from git_coppice.git.standing import standing_on
from git_coppice.git.user_hooks import GitHooks
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import make_folders, names_in, scratch_folder
from git_coppice.system.paths import real_path, with_slashes


class Workbench(NamedTuple):
    path: str
    record: str
    git: Git  # as ours always is
    personal: Git  # for hooks

    def stage(self, head: str, tree: str, merging: str | None = None) -> None:
        """As a checkout stands just before `tree` is committed on `head`."""
        self.git.raw("update-ref", "--no-deref", "HEAD", head)
        self.git.raw("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        merge_head = os.path.join(self.record, "MERGE_HEAD")
        with suppress(FileNotFoundError):
            os.unlink(merge_head)
        if merging:
            with open(merge_head, "wb") as file:
                file.write(lines([merging]))


def _lend(source: str, target: str) -> None:
    """A folder is a real one with links in it, or a pattern that ends in "/" would not ignore it."""
    make_folders(os.path.dirname(target))
    if os.path.isdir(source) and not os.path.islink(source):
        make_folders(target)
        for name in set(names_in(source)) - {".git", *names_in(target)}:
            entry = os.path.join(source, name)
            # A workspace links its own packages in, some under a scope. Such a link must lead to the new tree.
            if os.path.islink(entry) or name.startswith("@"):
                _lend(entry, os.path.join(target, name))
            else:
                os.symlink(entry, os.path.join(target, name))
    elif not os.path.lexists(target):
        shutil.copy2(source, target, follow_symlinks=False)


def _lend_what_is_not_tracked(repo: Repo, worktree: Worktree, top: str) -> None:
    """Tests need what was installed and configured there, and the submodules."""
    staged = repo.git.inside(worktree.path).text("ls-files", "--stage", "-z").split("\0")
    submodules = [row.partition("\t")[2] for row in staged if row.startswith("160000 ")]
    for name in (*worktree.ignored, *submodules):
        if "__pycache__" not in name:  # Python would take it for the bytecode of the new sources
            with suppress(OSError):
                _lend(os.path.join(worktree.path, name.removesuffix("/")), os.path.join(top, name.removesuffix("/")))


@contextmanager
def workbench(hooks: GitHooks, like: Worktree | None, head: str, tree: str, merging: str | None) -> Iterator[Workbench]:
    """It has the sparse patterns and the ignored files of the worktree that it is `like`."""
    repo = hooks.repo
    with standing_on(repo, head) as standing, scratch_folder() as parent:
        record, top = standing.cwd, os.path.join(real_path(parent), repo.name or "checkout")
        make_folders(top)
        with open(os.path.join(top, ".git"), "wb") as file:
            file.write(lines([f"gitdir: {with_slashes(record)}"]))
        if like:
            for name in ("config.worktree", "info/sparse-checkout"):
                with suppress(FileNotFoundError):
                    _lend(os.path.join(like.record, name), os.path.join(record, name))
        if keys_in := crypt.unlocked_git_dir(repo, repo.path):
            crypt.share_keys(keys_in, record)
        settings = [*lost_settings(repo.config, read_config(standing)), ("core.hooksPath", hooks.folder)]
        git = repo.git.started_in(top).configured(*settings)._replace(online=True)
        bench = Workbench(top, record, git, hooks.git.started_in(top).configured(*settings))
        bench.stage(head, tree, merging)
        if like:
            _lend_what_is_not_tracked(repo, like, top)
        yield bench
