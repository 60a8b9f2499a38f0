"""Remote branches, and remote-tracking refs, that have outlived their local branches."""

import re

import pytest
from reviews import Reviewer, edit, propose, reword
from world import Repo

TIDY = ("cleanup", "--merged", "--remote", "--apply")


def tracking_refs(repo):
    return set(repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split()) - {"HEAD", "main"}


@pytest.fixture
def colleague(world, repo):
    return Reviewer(world, repo.remote)


@pytest.fixture
def swept(repo):
    """Two finished branches of ours, whose local forms a sweep has taken, and one that is open."""
    propose(repo, "merged"), propose(repo, "squashed", edit(5)), propose(repo, "open")
    repo.merge("merged"), repo.squash("squashed")
    repo.git("branch", "-D", "open")
    return repo.coppice("sweep", "--apply", "--squashed")


def test_a_sweep_counts_them_and_its_command_takes_them(repo, swept):
    assert repo.remote.branches() == {"main", "merged", "squashed", "open"}
    assert repo.data("sweep")["summary"]["remote_available"] == 2
    (hint,) = re.findall("`(.*)` would tidy 2 finished remote branches", swept.stdout)
    assert "origin/merged, origin/squashed" in repo.run("sh", "-c", hint).stdout
    result = repo.round_trip(*TIDY)
    assert result["repositories"][0]["notes"] == []
    repo.coppice(*TIDY)
    assert (repo.remote.branches(), tracking_refs(repo)) == ({"main", "open"}, {"open"})


@pytest.mark.parametrize("name", ["squashed", "origin/squashed"])
def test_by_name(repo, swept, name):
    assert repo.data("cleanup", name, "--dry-run")["planned"] == ["delete the remote branch origin/squashed"]
    result = repo.round_trip("cleanup", name)
    assert (result["branch"], result["branch_deleted_remote"], result["proof"]) == ("squashed", True, "content")


def test_what_is_unproved_protected_or_not_asked_for_stays(repo, swept):
    repo.git("push", "-q", "origin", "main:release/1")
    repo.refuses("worktree.unmerged", "cleanup", "open")
    repo.refuses("worktree.not_found", "cleanup", "release/1")
    repo.refuses("worktree.not_found", "cleanup", "merged", "--keep-remote")
    repo.refuses("worktree.not_found", "remove", "merged")
    repo.git("branch", "follower", "--track", "origin/squashed")
    repo.coppice(*TIDY, "--protect", "merged")
    assert repo.remote.branches() == {"main", "merged", "squashed", "open", "release/1"}


def test_a_commit_that_someone_added_since_keeps_it(repo, swept, colleague):
    colleague.git("fetch", "-q")
    colleague.git("switch", "-q", "merged")
    colleague.commit()
    colleague.git("push", "-q")
    repo.coppice(*TIDY)
    assert repo.remote.branches() == {"main", "merged", "open"}


def test_a_reviewers_commit_that_landed_does_not(repo, colleague):
    propose(repo, "topic", edit(5))
    colleague.land("topic", reword(5), keeps_branch=True)
    repo.git("branch", "-D", "topic")
    assert repo.data("cleanup", "topic")["branch_deleted_remote"]
    repo.forget()
    repo.coppice("undo")
    assert "reviewed 5" in repo.remote.git("show", "topic:src/app.py")


def test_a_colleagues_branch_stays_and_its_stale_ref_goes(repo, colleague):
    propose(colleague, "theirs"), propose(colleague, "deleted"), propose(colleague, "abandoned")
    colleague.merge("theirs"), colleague.merge("deleted")
    repo.git("pull", "-q")
    colleague.git("push", "-q", "origin", ":deleted", ":abandoned")
    assert repo.data("sweep")["summary"]["remote_available"] == 0
    assert "nothing shows that this clone pushed it" in repo.coppice("cleanup", "theirs").stdout
    log = repo.git("reflog", "origin/deleted")
    steps = repo.round_trip(*TIDY)["repositories"][0]["steps"]
    assert [(step["kind"], step["name"]) for step in steps] == [("tracking_ref", "origin/deleted")]
    assert repo.git("reflog", "origin/deleted") == log
    repo.refuses("worktree.unmerged", "cleanup", "abandoned", "--delete-unmerged")


def test_a_colleagues_new_branch_under_our_old_name_stays(repo, swept, colleague):
    colleague.git("pull", "-q")
    colleague.branch("merged")
    colleague.git("push", "-q", "origin", "merged")
    colleague.squash("merged")
    repo.coppice(*TIDY)
    assert "merged" in repo.remote.branches()


def test_a_cleanup_takes_the_ref_of_a_branch_that_the_forge_deleted(repo):
    repo.finished()
    repo.remote.git("branch", "-D", "done")
    repo.round_trip("cleanup", "done")
    repo.coppice("cleanup", "done")
    assert tracking_refs(repo) == set()


def test_refs_that_are_fetched_from_elsewhere_are_not_stale(repo):
    repo.git("push", "-q", "origin", "main:refs/pull/1/head")
    repo.git("config", "--add", "remote.origin.fetch", "+refs/pull/*/head:refs/remotes/origin/pr/*")
    repo.git("fetch", "-q")
    repo.coppice(*TIDY)
    assert tracking_refs(repo) == {"pr/1"}


def test_an_unreachable_remote_loses_nothing(repo, swept):
    repo.git("remote", "set-url", "origin", "/nowhere")
    assert "nothing was deleted on origin" in repo.coppice(*TIDY).stdout
    assert tracking_refs(repo) == {"merged", "squashed", "open"}


def test_a_forks_branch_goes_once_upstream_holds_it(world, repo):
    fork = Repo(world, world.root / "fork.git")
    world.git("clone", "-q", "--bare", repo.remote.path, fork.path)
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", fork.path)
    propose(repo, "topic")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    repo.git("push", "-q", "upstream", "main")
    repo.remote = fork
    assert repo.round_trip("cleanup", "topic")["branch_deleted_remote"]


def test_a_forge_that_cannot_be_asked_is_a_note_and_keeps_the_remote_branch(repo):
    repo.finished()
    assert repo.data("sweep", "--forge")["repositories"][0]["notes"][0].startswith("could not ask the forge of origin")
    assert repo.data("why", "done", "--forge")["pull_request"] is None
    result = repo.round_trip("cleanup", "done", "--forge")
    assert (result["branch_deleted_local"], result["branch_deleted_remote"]) == (True, False)


def test_a_leftover_whose_name_is_now_a_folder_of_branches(repo, swept):
    repo.branch("merged/more")
    assert "2 remote branches to delete" in repo.coppice(*TIDY[:-1]).stdout
    repo.round_trip(*TIDY)
