"""The cache of `status` saves work, and changes no answer."""

import os
import shutil

import pytest
from reviews import APP, edit
from world import GIT_VERSION, files, write

from git_coppice.system import fact_cache

KEEPS_MERGES = GIT_VERSION >= (2, 42)


@pytest.fixture
def trees(repo):
    """One conflicts with main, two collide, one has landed and one is new."""
    found = {name: repo.topic(name, edit(line, name)) for name, line in (("old", 5), ("one", 30), ("two", 30))}
    repo.topic("landed"), repo.squash("landed")
    repo.commit(edit(5, "theirs"))
    repo.worktree("new")
    return found


def kept(world):
    return list((world.home / ".cache/coppice/status").glob("[!.]*"))


def checked_status(repo):
    """The answer with the cache, which must be the answer without it."""
    answer = repo.data("status")
    assert answer == repo.data("status", env={"XDG_CACHE_HOME": os.devnull})
    return {row["branch"]: row for row in answer["repositories"][0]["worktrees"]}


def colliding(rows):
    return sorted(name for name, row in rows.items() if row["collisions"])


def test_a_second_run_asks_git_nothing_about_history(world, repo, trees):
    checked_status(repo)
    calls = " ".join(world.git_calls(repo, "status"))
    assert "--boundary" not in calls and "--remotes" not in calls
    if KEEPS_MERGES:
        assert "merge-tree" not in calls and "rev-list" not in calls
    (file,) = kept(world)
    assert file.parent.stat().st_mode & 0o777 == 0o700


def test_every_change_shows_at_once(repo, trees):
    assert colliding(checked_status(repo)) == ["one", "two"]
    write(trees["two"].path / APP, (repo.path / APP).read_text())
    assert "two" not in colliding(checked_status(repo))
    trees["two"].git("checkout", "--", APP)
    trees["old"].commit(edit(30, "third"))
    assert colliding(checked_status(repo)) == ["old", "one", "two"]
    assert checked_status(repo)["one"]["unpushed"] == 1
    trees["one"].git("push", "-q", "origin", "one")
    assert checked_status(repo)["one"]["unpushed"] == 0
    landing = repo.squash("one")
    assert [checked_status(repo)[name]["state"] for name in ("one", "two")] == ["landed", "conflicts"]
    repo.git("revert", "--no-edit", landing), repo.publish()
    assert checked_status(repo)["one"]["state"] != "landed"


@pytest.mark.parametrize("place", ["code/api/.git/info/attributes", "home/.config/git/attributes"])
def test_attributes_that_no_commit_holds_show_at_once(world, repo, trees, place):
    assert checked_status(repo)["old"]["conflicts"] == [APP]
    write(world.root / place, "*.py merge=union\n")
    rows = checked_status(repo)
    assert (rows["old"]["conflicts"], colliding(rows)) == ([], [])


def test_settings_and_merge_drivers_show_at_once(world, repo, trees):
    assert colliding(checked_status(repo)) == ["one", "two"]
    repo.git("config", "merge.default", "union")
    assert colliding(checked_status(repo)) == []
    repo.git("config", "merge.default", "mine")
    repo.git("config", "merge.mine.driver", world.script("driver", "exit 0"))
    assert checked_status(repo)["old"]["conflicts"] == []
    world.script("driver", "exit 1")
    assert checked_status(repo)["old"]["conflicts"] == [APP]


def test_a_deepened_clone_is_judged_afresh(world, repo, trees):
    trees["one"].git("push", "-q", "origin", "one"), repo.publish()
    shallow = world.clone(repo.remote, "shallow", "--depth=1", "--no-single-branch")
    shallow.worktree("one", "-b", "one")
    shallow.git("-C", "../shallow-worktrees/one", "reset", "-q", "--hard", "origin/one")
    assert checked_status(shallow)["one"]["state"] == "unknown"
    shallow.git("fetch", "-q", "--unshallow")
    assert checked_status(shallow)["one"]["state"] == "ready"


@pytest.mark.parametrize("verb", ["merge-tree", "merge-base", "cat-file"])
def test_nothing_is_kept_from_a_run_in_which_git_failed(world, repo, trees, verb):
    repo.topic("squashed", edit(50))
    repo.commit(edit(55)), repo.squash("squashed")
    repo.coppice("status", env=world.shim(f'case " $* " in *" {verb} "*) exit 137;; esac'), code=None)
    assert checked_status(repo)["squashed"]["state"] == "landed"


def test_a_home_folder_that_is_a_checkout_stays_clean(world, repo, trees):
    world.git("init", "-q", world.home)
    repo.coppice("status")
    assert kept(world) and world.git("-C", world.home, "status", "--porcelain") == "?? .gitconfig"


def replace_by(make):
    return lambda file: (file.unlink(), make(file))


DAMAGE = {
    "emptied": lambda file: write(file, ""),
    "cut short": lambda file: write(file, file.read_bytes()[:-40]),
    "edited": lambda file: write(file, file.read_text().replace("squashed", "unmerged")),
    "binary": lambda file: write(file, b"\xff\x00\n\xfe"),
    "a folder": replace_by(lambda file: file.mkdir()),
    "a pipe": replace_by(os.mkfifo),
    "gone with its folder": lambda file: shutil.rmtree(file.parent),
}


def test_damage_changes_no_answer(world, repo, trees):
    before = repo.data("status")
    for name, damage in DAMAGE.items():
        (file,) = kept(world)
        damage(file)
        assert repo.data("status") == before, name
        shutil.rmtree(file.parent)
        repo.data("status")


def test_no_other_command_has_a_cache(world, repo, trees):
    for words in ("list --long", "why one", "sweep --squashed", "sync --all --dry-run", "cleanup landed --dry-run"):
        repo.coppice(*words.split(), code=None)
    assert not (world.home / ".cache").exists()


def test_it_is_never_kept_in_the_repository(repo, trees):
    before = files(repo.path)
    repo.coppice("status", env={"XDG_CACHE_HOME": str(repo.path / "cache")})
    assert files(repo.path) == before


def test_it_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(fact_cache, "LARGEST_FILE", 1000)
    monkeypatch.setattr(fact_cache, "LARGEST_FOLDER", 3000)

    def run(subject, question, size):
        with fact_cache.kept_in(str(tmp_path), subject) as cache:
            return len(cache.recall(question, lambda: "x" * size))

    assert run("too large", "question", 2000) == 2000
    assert not list(tmp_path.iterdir())
    for number in range(20):
        run("one", number, 800)
    assert run("one", 19, 1) == 800
    assert run("one", 0, 1) == 1
    for number in range(20):
        run(str(number), "question", 800)
    assert 0 < sum(file.stat().st_size for file in tmp_path.glob("[!.]*")) <= 3000
