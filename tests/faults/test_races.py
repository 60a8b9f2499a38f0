"""Something changes between the plan and the act."""

import json

import pytest
from world import row

from git_coppice import CoppiceError, sweep
from git_coppice.system import lock


@pytest.mark.parametrize(
    ("land", "verb"),
    [("merge", "pack-objects"), ("merge", "branch"), ("squash", "pack-objects"), ("squash", "update-ref")],
)
@pytest.mark.parametrize("event", ["commit", "checkout"])
def test_a_branch_that_moves_or_is_checked_out_is_refused(world, repo, land, verb, event):
    for name in ("racing", "quiet"):
        repo.branch(name)
        repo.git("config", f"branch.{name}.description", "kept")
        getattr(repo, land)(name)
    new = (
        repo.git("commit-tree", "-p", "racing", "-m", "late", "HEAD^{tree}")
        if event == "commit"
        else repo.tip("racing")
    )
    action = f"update-ref refs/heads/racing {new}" if event == "commit" else f"worktree add -q {world.root}/late racing"
    result = repo.data("sweep", "--apply", "--squashed", env=world.before_git(verb, f"git -C {repo.path} {action}"))
    assert (row(result, "racing")[0], row(result, "quiet")[0]) == ("refused", "deleted")
    assert (repo.tip("racing"), repo.git("config", "branch.racing.description")) == (new, "kept")
    assert [one["name"] for one in repo.data("undo")["restored"]] == ["quiet"]
    assert repo.tip("racing") == new


@pytest.mark.parametrize(
    "action", ["commit -q --allow-empty -m late", "switch -q --detach", "worktree lock .", "rm -q --cached README"]
)
def test_a_worktree_that_git_uses_after_the_last_check_is_put_back(world, repo, action):
    tree = repo.finished(days=3)
    env = world.before_git("pack-objects", f"git -C {tree.path} {action}")
    result = repo.data("sweep", "--apply", "--worktrees", env=env)
    assert row(result, "done", "worktrees")[0] == row(result, "done")[0] == "refused"
    assert (result["operation"], tree.git("show", "HEAD:README")) == (None, "hello")


@pytest.mark.parametrize("land", ["merge", "squash"])
def test_a_base_that_is_rewound_takes_its_proof_along(world, repo, land):
    start = repo.tip()
    repo.branch("topic")
    getattr(repo, land)("topic")
    rewind = f"cd {repo.path}; git update-ref refs/heads/main {start}; git update-ref refs/remotes/origin/main {start}"
    assert (
        row(repo.data("sweep", "--apply", "--squashed", env=world.before_git("pack-objects", rewind)), "topic")[0]
        == "refused"
    )


def test_overlapping_runs_count_each_deletion_once(repo):
    for number in range(3):
        repo.finished(f"w{number}", days=3)
    repo.git("update-ref", "--stdin", stdin="".join(f"create refs/heads/b{number} HEAD\n" for number in range(50)))
    before = repo.state()
    runs = [repo.start("sweep", "--apply", "--worktrees", "--json") for _ in range(4)]
    summaries = [json.loads(run.communicate()[0])["data"]["summary"] for run in runs]
    assert [sum(one[key] for one in summaries) for key in ("deleted", "removed", "refused", "failures")] == [
        53,
        3,
        0,
        0,
    ]
    repo.coppice("undo")
    assert repo.state() == before


def test_a_repository_that_stays_locked_is_busy(repo, monkeypatch):
    repo.merged("done")
    monkeypatch.setattr(lock, "PATIENCE", 0.1)
    with lock.locked(str(repo.git_dir / "coppice-turn")):
        assert sweep(repo.path)["summary"]["eligible"] == 1
        with pytest.raises(CoppiceError) as caught:
            sweep(repo.path, apply=True)
    assert caught.value.data["repositories"][0]["error"]["code"] == "repo.busy"


@pytest.mark.parametrize("action", ["branch -q --track child done", "config branch.done.deleteMerged false"])
def test_a_branch_that_gains_a_dependent_or_protection_stays(world, repo, action):
    repo.merged("done")
    result = repo.data("sweep", "--apply", env=world.before_git("pack-objects", f"git -C {repo.path} {action}"))
    assert row(result, "done")[0] == "refused"


def killed_after_deleting(world, branch, just_before=""):
    return world.shim(f"""
    case " $* " in *" update-ref "*)
        cat >{world.root}/asked
        grep -q {branch} {world.root}/asked || exec "$REAL" "$@" <{world.root}/asked
        {just_before}
        "$REAL" "$@" <{world.root}/asked
        kill -9 $PPID; exit
    esac""")


def test_a_new_branch_under_the_name_of_one_that_a_killed_run_deleted_costs_nothing(world, repo):
    tip = repo.branch("topic")
    repo.git("config", "branch.topic.description", "old")
    repo.coppice("cleanup", "topic", "--delete-unmerged", env=killed_after_deleting(world, "topic"), code=-9)
    new = repo.worktree("topic")
    repo.coppice("sweep", "--apply")
    assert (repo.tip("topic"), repo.git("config", "branch.topic.description", code=1)) == (repo.tip(), "")
    new.git("branch", "-m", "other")
    repo.forget()
    repo.coppice("undo")
    assert (repo.tip("topic"), repo.git("config", "branch.topic.description")) == (tip, "old")


def test_a_branch_checked_out_as_it_is_deleted_comes_back_after_a_kill(world, repo):
    repo.merged("racing"), repo.merged("quiet")
    tip = repo.tip("racing")
    checking_out = f'"$REAL" -C {repo.path} worktree add -q {world.root}/late racing'
    repo.coppice("sweep", "--apply", env=killed_after_deleting(world, "racing", checking_out), code=-9)
    assert repo.branches() == {"main"}
    repo.coppice("sweep", "--apply")
    assert (repo.branches(), repo.tip("racing")) == ({"main", "racing"}, tip)
    assert [one["name"] for one in repo.data("undo")["restored"]] == ["quiet"]


def test_a_hook_that_cannot_be_started_stops_only_its_own_worktree(world, repo):
    moving, other = repo.finished("a-moving"), repo.finished("other")
    move_away = 'test "$COPPICE_BRANCH" = other || mv "$COPPICE_PATH" "$COPPICE_PATH.x"'
    world.settings(f"[hooks]\npre_remove = [{json.dumps(move_away)}, 'true']")
    repo.coppice("cleanup", "--merged", "--apply", code=1)
    assert not other.path.exists() and repo.branches() == {"main", "a-moving"}
    moving.path.with_suffix(".x").rename(moving.path)
    repo.coppice("undo")
    assert other.path.exists()
