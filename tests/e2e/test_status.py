"""Every checkout at a glance."""

import shutil

import pytest
from reviews import APP, edit, reword
from wcwidth import wcswidth
from world import LINES, days_ago, files, write

import git_coppice


def rows(repo, *args):
    return {
        row["branch"] or row["id"]: row
        for one in repo.data("status", *args)["repositories"]
        for row in one["worktrees"]
    }


def collisions(repo):
    found = {(name, other["branch"]): other["files"] for name, row in rows(repo).items() for other in row["collisions"]}
    assert all((other, name) in found for name, other in found)
    return {pair: names for pair, names in found.items() if pair[0] < pair[1]}


def draft(tree, line, text="draft"):
    path = tree.path / APP
    write(path, path.read_text().replace(f"line {line}\n", f"{text}\n"))


@pytest.fixture
def busy(repo):
    repo.topic("conflicts", edit(5))
    repo.topic("landed"), repo.squash("landed")
    repo.commit(edit(5, "theirs"))
    repo.topic("ready", {"new": "1\n2\n", "README": None})
    repo.worktree("new")
    write(repo.topic("working").path / "draft")
    repo.topic("in_progress").git("bisect", "start")
    shutil.rmtree(repo.topic("missing").path)
    write(repo.topic("unknown").git_dir / "index", "junk")
    return repo


def test_each_state_in_order_with_a_command_that_runs_and_nothing_written(world, busy):
    before = files(world.root, skip=[".cache"])
    found = rows(busy)
    assert files(world.root, skip=[".cache"]) == before
    order = ["conflicts", "in_progress", "unknown", "missing", "ready", "landed", "working", "new"]
    assert [(name, row["state"]) for name, row in found.items()] == [*zip(order, order, strict=True), ("main", "base")]
    assert found["conflicts"]["conflicts"] == [APP] and found["main"]["current"]
    figures = ("parent", "ahead", "behind", "unpushed", "changes", "added", "deleted", "subject")
    assert [found["ready"][key] for key in figures] == ["main", 1, 0, 2, 0, 2, 1, "work on ready"]
    assert [found["conflicts"][key] for key in ("behind", "added", "deleted")] == [2, 1, 1]
    for name, row in rows(world, world.code).items():
        if row["next"] and name != "unknown":
            world.run("sh", "-c", row["next"], code=1 if name == "conflicts" else 0)


@pytest.mark.parametrize("width", [60, 80, 120, 200])
def test_the_table_fits_and_cuts_no_command(world, busy, width):
    busy.topic("長い名前" * 12)
    env = {"COLUMNS": str(width), "HOME": str(world.code)}
    lines = busy.coppice("status", env=env).stdout.splitlines()
    assert lines[0].split()[:2] == ["WORKTREE", "STATE"]
    assert all(wcswidth(line) <= width for line in lines if "coppice" not in line)
    assert "git -C ~/api-worktrees/conflicts rebase main" in "\n".join(lines)
    assert (
        len(
            {line.index(state) for line in lines for state in (" working", " landed") if line[2:9].strip() == state[1:]}
        )
        == 1
    )


def test_a_narrow_table_gives_a_row_no_more_lines_than_it_needs(repo):
    for name in ("one", "two", "three"):
        repo.topic(name, edit(5, name))
    write(repo.topic("drafting").path / "draft")
    lines = repo.coppice("status", env={"COLUMNS": "80"}).stdout.splitlines()
    (first,) = [number for number, line in enumerate(lines) if line.startswith("  one ")]
    assert lines[first].endswith("coppice merge one")
    assert lines[first + 1] == f"    collides with three, two in {APP}"
    assert f"    git -C {repo.path}-worktrees/drafting status" in lines


def test_only_a_real_conflict_between_two_is_a_collision(repo):
    repo.topic("a", edit(5)), repo.topic("b", edit(5, "other")), repo.topic("apart", edit(30))
    repo.topic("same", edit(30))
    draft(repo.worktree("uncommitted"), 30)
    write(repo.worktree("untracked").path / "new", "one\n"), repo.topic("v", {"new/inner": "two\n"})
    assert collisions(repo) == {
        ("a", "b"): [APP],
        ("apart", "uncommitted"): [APP],
        ("same", "uncommitted"): [APP],
        ("untracked", "v"): ["new"],
    }


def test_the_main_checkouts_uncommitted_work_collides_too(repo):
    repo.topic("topic", edit(5))
    draft(repo, 5)
    assert collisions(repo) == {("main", "topic"): [APP]}


def test_what_the_parent_changed_and_what_has_landed_is_no_collision(repo):
    repo.topic("old", edit(5))
    repo.topic("landed", edit(20)), repo.squash("landed")
    repo.commit(edit(5, "theirs"))
    repo.topic("young", edit(40), reword(20))
    assert collisions(repo) == {}
    assert {name: row["state"] for name, row in rows(repo).items()}.items() >= {
        "old": "conflicts",
        "landed": "landed",
    }.items()


def test_a_stack_does_not_collide_with_itself_nor_conflict_with_its_squashed_parent(repo):
    repo.topic("lower", edit(5))
    repo.topic("upper", reword(5), start="lower")
    repo.commit(edit(40))
    assert (collisions(repo), rows(repo)["upper"]["parent"], rows(repo)["upper"]["ahead"]) == ({}, "lower", 1)
    repo.squash("lower")
    assert [rows(repo)["upper"][key] for key in ("state", "parent", "added")] == ["ready", "main", 1]


def test_uncommitted_work_conflicts_with_the_parent(repo):
    draft(repo.worktree("topic"), 5)
    repo.commit(edit(5))
    assert rows(repo)["topic"]["state"] == "conflicts"


def test_only_pairs_that_share_a_path_are_merged(world, repo):
    for number in range(4):
        repo.topic(f"topic{number}", {f"file{number}": LINES})
    assert not [call for call in world.git_calls(repo, "status") if "merge-tree" in call]


def test_agents_are_known_by_their_signs(world, repo):
    repo.worktree("by-place", path=world.home / ".codex/worktrees/1f/api")
    repo.git("worktree", "lock", "--reason", "claude session x (pid 1)", repo.worktree("by-lock").path)
    program = shutil.copy(shutil.which("sleep"), world.root / "cursor-agent")
    world.spawn([program, "60"], cwd=repo.worktree("by-process").path)
    found = {name: (row["agent"], row["in_use"]) for name, row in rows(repo).items()}
    assert found == {
        "by-place": ("codex", False),
        "by-lock": ("claude", False),
        "by-process": ("cursor", True),
        "main": (None, False),
    }


def test_across_repositories_with_odd_ones(world, repo):
    repo.topic("topic")
    world.repo("quiet"), world.git("init", "-q", world.code / "empty")
    world.clone(repo.remote, "bare.git", "--bare").worktree("detached", "--detach")
    world.settings(f'[sweep]\nroots = ["{world.code}"]')
    found = git_coppice.status(repo=world.home)["repositories"]
    assert [[row["state"] for row in one["worktrees"]] for one in found] == [
        ["ready", "base"],
        ["new"],
        ["new"],
        ["base"],
    ]
    assert "1 repository with only a clean" in world.coppice("status").stdout


def test_the_rebase_that_it_names_leaves_out_what_has_landed(repo):
    repo.topic("lower", {"own": "first\n"}, {"own": "second\n"})
    upper = repo.topic("upper", edit(5), start="lower")
    repo.squash("lower")
    repo.commit(edit(5, "theirs"))
    repo.run("sh", "-c", rows(repo)["upper"]["next"], code=1)
    assert upper.git("diff", "--name-only", "--diff-filter=U") == APP


def test_an_empty_repository_within_hides_no_collision(repo):
    one, other = repo.worktree("one"), repo.worktree("other")
    draft(one, 5, "mine"), draft(other, 5, "theirs")
    one.git("init", "-q", "scratch")
    assert collisions(repo) == {("one", "other"): [APP]}


def test_what_is_kept_is_not_offered_for_cleanup(repo):
    repo.finished("done")
    repo.coppice("keep", "done")
    assert [rows(repo)["done"][key] for key in ("state", "detail", "next")] == ["landed", "kept", None]
    assert "`coppice keep done --off`" in repo.error("cleanup", "done")["suggested_action"]


def lose(repo, name):
    found = repo.tip(name)
    (repo.git_dir / "objects" / found[:2] / found[2:]).unlink()
    return found


def test_a_lost_file_makes_only_its_own_worktree_unknown(repo):
    repo.topic("conflicting", edit(5)), repo.topic("damaged", {"own": "only here\n"}, {"more": "too\n"})
    repo.commit(edit(5, "theirs"))
    lose(repo, "damaged:own")
    found = rows(repo)
    assert (found["conflicting"]["state"], found["damaged"]["state"]) == ("conflicts", "unknown")


def test_a_lost_commit_is_named_and_fails_only_its_repository(world, repo):
    world.repo("healthy")
    repo.git("gc", "-q")
    repo.topic("damaged", None, None)
    lost = lose(repo, "damaged~")
    damaged, healthy = world.json("status", world.code, code=1)["data"]["repositories"]
    assert lost in damaged["error"]["message"] and "Unexpected" not in damaged["error"]["message"]
    assert healthy["worktrees"]


def test_a_new_file_collides_with_a_move_of_its_folder(repo):
    repo.topic("moving", {APP: None, "lib/app.py": LINES})
    repo.topic("adding", {"src/new.py": "new\n"}), repo.topic("apart", {"docs/new": "new\n"})
    assert collisions(repo) == {("adding", "moving"): ["lib/new.py"]}


def test_trial_merges_read_no_old_history(world):
    repo = world.repo(remote=False)
    old = [repo.commit(env=days_ago(days)) for days in range(40, 20, -1)]
    draft(repo.topic("one", edit(5)), 30), draft(repo.topic("two", edit(10)), 30, "other")
    repo.commit(edit(50))
    lose(repo, old[0])
    assert collisions(repo) == {("one", "two"): [APP]}
