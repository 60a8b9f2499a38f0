"""An empty repository that stands in for the lost one of some orphans. Git reads their ignore files through it."""

import os
from collections.abc import Sequence

from git_coppice.config.context import Context
from git_coppice.config.load import repository_settings, user_settings
from git_coppice.git.repo import open_known
from git_coppice.git.run import Git, environment
from git_coppice.model.worktree import Worktree
from git_coppice.observe.strays import LostRepository
from git_coppice.observe.usage import ProcessTable
from git_coppice.planning.judging import Job
from git_coppice.system.files import make_folders


def stand_in_job(parent: str, orphans: Sequence[Worktree]) -> Job:
    folder = os.path.join(os.path.realpath(parent), "orphans.git")
    make_folders(parent, 0o700)
    Git(parent, environment()).raw("init", "--quiet", "--bare", "--template=", folder)
    repo = open_known(folder, folder)
    loaded = repository_settings(repo, user_settings())
    # Nothing tells which of their files were tracked, so only evidence frees any.
    loaded = loaded._replace(settings=loaded.settings._replace(disposable=()))
    context = Context(repo, loaded, folder, elsewhere=True)
    return Job(context, ProcessTable(), strays=LostRepository(orphan.path for orphan in orphans))
