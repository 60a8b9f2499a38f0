"""Proving that uncommitted changes have landed: made again on a commit of the base, they change nothing."""

from collections.abc import Collection

from git_coppice.git import history, sandbox
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.git.scratch import with_parent, with_scratch_objects
from git_coppice.git.snapshots import snapshot
from git_coppice.model.facts import Base
from git_coppice.model.worktree import Worktree
from git_coppice.system.files import with_parents

_MOST_COMMITS = 20
_MOST_PATHSPECS = 50


def _is_all_in_the_files(changed: Collection[str], staged: sandbox.Diff, files: sandbox.Diff) -> bool:
    """The index may hold a third version, and a submodule or a repository work of its own."""
    if any(path not in files or files[path] != edit for path, edit in staged.items()):
        return False
    if any(sandbox.is_submodule(entry) for edit in files.values() for entry in edit):
        return False
    return bool(files) and with_parents(files).issuperset(name.removesuffix("/") for name in changed)


def _landing(scratch: Repo, git: Git, head: str, work: str, candidates: list[history.Commit]) -> str:
    """The first candidate is the base's tip. Older ones count only if the same lines have been edited since."""
    rebased = [with_parent(scratch, commit.tree, head) for commit in candidates]
    trees = sandbox.merges(git, [(commit, work) for commit in rebased])
    holding = [commit.id for commit, tree in zip(candidates, trees, strict=True) if tree == commit.tree]
    tip_lacks_them = bool(trees[0]) and trees[0] != candidates[0].tree  # they never landed, or were reverted
    return holding[-1] if holding and not tip_lacks_them else ""


def _candidates(repo: Repo, base: Base, since: str, paths: list[str]) -> list[history.Commit]:
    """The base's tip, and then the first commits that touch these paths, newest first."""
    git = repo.git.at(GIT_LITERAL_PATHSPECS="1")
    touching = git.text("rev-list", "--first-parent", f"{since}..{base.tip}", "--", *paths[:_MOST_PATHSPECS]).split()
    if not touching or not history.contains(git, touching[-1], since):
        touching = []
    return history.commits(git, [base.tip, *touching[-_MOST_COMMITS:]], "--no-walk=unsorted")


def changes_landed_in(repo: Repo, worktree: Worktree, since: str, bases: Collection[Base]) -> str:
    """`since` is the commit of the base that holds its committed work. Empty if there is no proof."""
    changed, head = worktree.changed, worktree.head
    with with_scratch_objects(repo) as scratch, sandbox.sandbox(scratch) as git:
        trees = snapshot(scratch, worktree)
        if not head or not trees:
            return ""
        index, work = (with_parent(scratch, tree, head) for tree in trees)
        staged, files = sandbox.diffs(git, [(index, head), (work, head)])
        if not _is_all_in_the_files(changed, staged, files):
            return ""
        later_bases = [base for base in bases if history.contains(repo.git, base.tip, since)]
        landings = (
            _landing(scratch, git, head, work, _candidates(repo, base, since, list(files))) for base in later_bases
        )
        return next(filter(None, landings), "")
