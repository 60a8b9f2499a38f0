"""A NAME that is the path of a stray: a folder that was a worktree, and that git no longer lists."""

from git_coppice.config.context import Context, Folder, absolute, open_context
from git_coppice.config.load import repository_settings, user_settings
from git_coppice.git.repo import open_known
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.observe.strays import StraySearch, stray_at


def context_for(folder: Folder | None, name: str) -> Context:
    """The repository that the caller is in; but if `name` is the path of a stray, that stray's."""
    stray = stray_at(absolute(folder, name)) if name else None
    if stray is None:
        return open_context(folder)
    if stray.has_no_repository:
        message = f"{stray.path} was a worktree of {stray.common}, which is not there."
        advice = "if that was moved, run `git worktree repair` in it; else `coppice reclaim` can only free its caches"
        raise CoppiceError(Code.REPO_NOT_FOUND, message, advice)
    repo = open_known(stray.common, stray.common)
    return Context(repo, repository_settings(repo, user_settings()), absolute(folder), elsewhere=True)


def strays_named(context: Context, *names: str) -> StraySearch:
    return StraySearch([absolute(context.start, name) for name in names])
