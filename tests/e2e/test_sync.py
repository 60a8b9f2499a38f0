"""Bringing branches up to date."""

import os
import shutil

import pytest
from reviews import APP, Reviewer, edit, reword
from world import LINES, Repo, files, write

import git_coppice


def rows(result):
    return {row["branch"]: row for one in result["repositories"] for row in one["branches"]}


def outcomes(result):
    return {name: row["reason"] or row["outcome"] for name, row in rows(result).items() if name != "main"}


def times(top):
    return {path: path.lstat().st_mtime_ns for path in (top, *top.rglob("*"))}


@pytest.fixture
def colleague(world, repo):
    return Reviewer(world, repo.remote)


def test_it_fetches_updates_the_base_and_rebases_and_one_undo_takes_all_back(repo, colleague):
    tree, fresh = repo.topic("topic", edit(5), {"new": "x\n"}), repo.worktree("fresh")
    colleague.commit({**edit(40), "theirs/file": "y\n"})
    upstream = colleague.publish()
    repo.git("fetch", "-q")
    before, untouched = repo.state(), (tree.path / "README").stat().st_mtime_ns
    assert outcomes(repo.data("sync", "--all", "--dry-run")) == {"topic": "eligible", "fresh": "eligible"}
    assert repo.state() == before
    result = repo.data("sync", "--all")
    assert (repo.tip(), fresh.tip(), tree.tip("HEAD~2")) == (upstream,) * 3
    assert rows(result)["topic"]["new"] == tree.tip() and rows(result)["topic"]["onto"] == "main"
    assert [one.git("status", "--porcelain") for one in (repo, tree, fresh)] == [""] * 3
    assert (tree.path / "README").stat().st_mtime_ns == untouched
    assert repo.data("sync", "--all")["operation"] is None
    repo.forget()
    repo.coppice("undo")
    assert repo.state() == before
    colleague.commit(), colleague.publish()
    assert "rebased onto main" in tree.coppice("sync").stdout and tree.tip("HEAD~2") == colleague.tip()


def test_a_conflict_touches_nothing_and_its_command_starts_the_rebase(world, repo):
    lower, other = repo.topic("lower", edit(5)), repo.topic("other")
    repo.topic("upper", start="lower")
    repo.commit(edit(5, "theirs"))
    before = times(world.code)
    answer = repo.json("sync", "lower", "upper", "--no-fetch", "--dry-run", code=1)
    assert (answer["error"]["code"], rows(answer["data"])["lower"]["conflicts"]) == ("merge.conflicts", [APP])
    repo.refuses("merge.conflicts", "sync", "lower", "--no-fetch")
    assert {
        path: time for path, time in times(world.code).items() if "api-worktrees" in str(path)
    }.items() <= before.items()
    result = repo.data("sync", "--all")
    assert outcomes(result) == {"lower": "conflicts", "upper": "stacked", "other": "updated"}
    assert other.tip("HEAD~") == repo.tip()
    world.run("sh", "-c", rows(result)["lower"]["next"], code=1)
    assert "<<<<<<<" in (lower.path / APP).read_text()


def test_a_stack_goes_in_order_however_its_parents_are_known(world, repo):
    repo.topic("first", edit(5))
    named = Repo(world, repo.data("create", "named", "--base", "first")["path"])
    named.commit(reword(5), "work on named")
    repo.topic("tracking", start="named").git("branch", "-qu", "named")
    top = repo.topic("a-top", start="tracking")
    repo.git("branch", "backup", "a-top")
    top.commit(message="more")
    repo.commit(edit(40))
    result = repo.round_trip("sync", "--all")
    assert [rows(result)[name]["onto"] for name in ("first", "named", "tracking", "a-top")] == [
        *("main", "first", "named", "tracking")
    ]
    repo.git("branch", "-D", "backup")  # the logs that told it from a parent have expired
    repo.coppice("sync", "--all")
    assert repo.subjects("main..a-top") == [
        *(f"work on {name}" for name in ("first", "named", "tracking", "a-top")),
        "more",
    ]
    assert repo.tip("a-top~3") == repo.tip("named")


@pytest.mark.parametrize("rewrite", ["amend", "sync"])
def test_a_child_follows_a_parent_that_was_rewritten(repo, rewrite):
    parent = repo.topic("parent", edit(5))
    child = repo.topic("child", start="parent")
    if rewrite == "amend":
        write(parent.path / APP, LINES.replace("line 5\n", "amended\n"))
        parent.git("commit", "-qa", "--amend", "--no-edit")
    else:
        repo.commit(edit(40))
        parent.coppice("sync")
    child.coppice("sync")
    assert child.tip("HEAD~") == parent.tip()


def test_a_parent_that_stays_behind_is_named(repo):
    repo.branch("lower")
    repo.topic("upper", start="lower")
    repo.commit()
    assert "`coppice sync lower upper`" in repo.coppice("sync", "--all").stdout
    repo.coppice("sync", "lower", "upper")
    assert repo.tip("upper~2") == repo.tip()


@pytest.mark.parametrize("dropping", ["git reset -q --hard HEAD~", "git rebase -q --onto HEAD~ HEAD"])
def test_a_commit_that_the_parent_dropped_stays_in_the_child(repo, dropping):
    parent = repo.topic("parent", edit(5))
    parent.commit({"moved": "x\n"})
    child = Repo(repo.world, repo.data("create", "child", "--base", "parent")["path"])
    parent.run("sh", "-c", dropping)
    parent.commit()
    child.coppice("sync")
    assert (child.path / "moved").exists() and child.tip("HEAD~") == parent.tip()


@pytest.mark.parametrize("parent_is", ["there", "swept", "deleted by hand", "further on, and swept"])
@pytest.mark.parametrize("options", [(), ("--merge",)])
def test_what_landed_by_a_squash_is_left_out(repo, parent_is, options):
    parent = repo.topic("parent", edit(5), reword(5))
    child = repo.topic("child", {APP: ("reviewed 5", "child's 5")}, start="parent")
    if parent_is.startswith("further"):
        parent.commit(edit(30)), parent.commit({APP: ("changed 30", "final 30")})
    repo.commit(edit(50))
    repo.squash("parent")
    repo.commit(edit(55))
    if parent_is.endswith("swept"):
        repo.coppice("cleanup", "parent")
    elif parent_is == "deleted by hand":
        repo.git("worktree", "remove", parent.path), repo.git("branch", "-D", "parent"), repo.forget()
    assert repo.data("why", "child")["landed_commits"] == 2
    row = rows(child.data("sync", *options))["child"]
    assert (row["outcome"], row["onto"], row["left_out"]) == ("updated", "main", 2)
    assert child.git("diff", "--numstat", "main") == f"1\t1\t{APP}"
    assert options or repo.subjects("main..child") == ["work on child"]


def test_a_parent_that_went_on_to_rewrite_the_same_lines_is_known_from_the_trash(repo):
    parent = repo.topic("parent", edit(5))
    child = repo.topic("child", start="parent")
    parent.commit(reword(5))
    repo.squash("parent")
    repo.coppice("cleanup", "parent")
    child.coppice("sync")
    assert repo.subjects("main..child") == ["work on child"]


def test_a_branch_that_a_reviewer_finished_has_landed(repo, colleague):
    tree = repo.topic("topic", edit(5))
    tree.git("push", "-qu", "origin", "topic")
    landing = colleague.land("topic", reword(5), keeps_branch=True)
    repo.git("fetch", "-q")
    assert rows(tree.data("sync"))["topic"]["new"] == landing


def test_the_base_that_it_was_made_from_and_a_renamed_parent(repo):
    repo.git("branch", "develop")
    repo.topic("feature", start="develop")
    lower = repo.topic("lower")
    repo.topic("upper", start="lower")
    lower.commit(), lower.git("branch", "-m", "renamed")
    found = rows(repo.data("sync", "--all", "--dry-run"))
    assert (found["feature"]["onto"], found["upper"]["onto"]) == ("develop", "renamed")


def test_a_parent_that_is_only_on_the_remote_is_fetched(repo, colleague):
    colleague.branch("release/1"), colleague.git("push", "-q", "origin", "release/1")
    tree = Repo(repo.world, repo.data("create", "fix", "--base", "origin/release/1", "--fetch")["path"])
    tree.commit()
    colleague.git("switch", "-q", "release/1")
    newest = colleague.commit()
    colleague.git("push", "-q", "origin", "release/1")
    tree.coppice("sync")
    assert tree.tip("HEAD~") == newest
    repo.run("sh", "-c", tree.error("merge")["suggested_action"].split("`")[1])
    assert tree.data("merge")["into"] == "release/1"


def test_a_blobless_clone(world, repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = world.clone(repo, "blobless", "--filter=blob:none")
    tree = clone.topic("topic", edit(5))
    repo.commit(edit(40)), repo.commit(edit(50))
    tree.coppice("sync")
    assert tree.tip("HEAD~") == repo.tip() and "changed 50" in (tree.path / APP).read_text()


def test_work_that_was_reverted_stays_in_the_branch(repo):
    tree = repo.topic("topic", edit(5))
    repo.git("revert", "--no-edit", repo.squash("topic"))
    tree.coppice("sync")
    assert "changed 5" in (tree.path / APP).read_text()


def test_a_branch_with_merges_is_merged(repo):
    tree = repo.topic("topic")
    repo.commit()
    tree.git("merge", "-q", "--no-edit", "main")
    old = tree.tip()
    repo.commit()
    assert rows(tree.data("sync"))["topic"]["method"] == "merge"
    assert (tree.tip("HEAD^1"), tree.tip("HEAD^2")) == (old, repo.tip())


def test_all_keeps_what_is_at_work_and_nothing_rewrites_a_protected_branch(world, repo):
    trees = {name: repo.topic(name) for name in ("dirty", "busy", "locked", "away", "release/1", "rebasing")}
    write(trees["dirty"].path / "draft")
    world.spawn(["sleep", "60"], cwd=trees["busy"].path)
    repo.git("worktree", "lock", trees["locked"].path)
    shutil.rmtree(trees["away"].path)
    trees["rebasing"].git("rebase", "--exec", "false", "HEAD~", code=1)
    repo.commit()
    before = repo.state()
    assert outcomes(repo.data("sync", "--all")) == {
        "dirty": "dirty",
        "busy": "in_use",
        "locked": "locked",
        "away": "missing",
        "release/1": "protected",
        "rebasing": "in_progress",
    }
    assert outcomes(repo.data("sync", "release/1")) == {"release/1": "protected"}
    assert repo.error("sync", "rebasing")["code"] == "worktree.in_progress"
    assert repo.state() == before


def test_a_named_branch_keeps_its_uncommitted_changes(repo):
    tree = repo.topic("topic")
    write(tree.path / "README", "staged\n"), tree.git("add", "README"), write(tree.path / "README", "edited\n")
    write(tree.path / "folder/untracked")
    status = tree.git("status", "--porcelain", "-uall")
    repo.commit({**edit(5), "folder/theirs": "x\n"})
    os.utime(tree.path / APP, (5, 5))
    repo.round_trip("sync", "topic")
    tree.coppice("sync")
    assert (tree.git("status", "--porcelain", "-uall"), tree.git("show", ":README")) == (status, "staged")


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("README", "README"), ("new", "new"), (".env", ".env"), ("build/out", "build"), (".env", ".env/inner")],
)
def test_nothing_uncommitted_or_ignored_is_overwritten(repo, mine, theirs):
    write(repo.topic("topic").path / mine, "mine\n")
    write(repo.path / theirs, "theirs\n")
    repo.git("add", "-f", theirs)
    repo.commit({})
    assert mine in repo.refuses("worktree.dirty", "sync", "topic", "--no-fetch")["message"]


def test_an_edit_that_git_is_told_not_to_see_is_not_overwritten(repo):
    tree = repo.topic("topic")
    tree.git("update-index", "--assume-unchanged", "README")
    write(tree.path / "README", "hidden\n")
    repo.commit({"README": "theirs\n"})
    before = repo.state()
    assert repo.error("sync", "topic")["code"] == "worktree.dirty"
    assert repo.state() == before


@pytest.mark.parametrize("act", ["git commit -q --allow-empty -m late", "echo late >README", "echo late >.env"])
def test_work_between_the_plan_and_the_act_is_never_overwritten(world, repo, act):
    tree = repo.topic("topic")
    repo.topic("child", start="topic")
    write(repo.path / ".env"), repo.git("add", "-f", ".env"), repo.commit({"README": "theirs\n"})
    result = repo.data("sync", "--all", env=world.before_git("unpack-objects", f"cd {tree.path} && {act}"))
    assert (rows(result)["topic"]["outcome"], outcomes(result)["child"]) == ("kept", "stacked")
    assert "late" in tree.run("sh", "-c", "git log -1; cat README .env", code=None).stdout


def test_undo_never_discards_later_work(repo):
    moved_on, edited, plain = (repo.topic(name) for name in ("moved-on", "edited", "plain"))
    old = plain.tip()
    repo.commit({"README": "newer\n"})
    repo.coppice("sync", "--all")
    later = moved_on.commit()
    write(edited.path / "README", "mine\n")
    assert repo.error("undo")["code"] == "undo.conflict"
    assert (moved_on.tip(), (edited.path / "README").read_text(), plain.tip()) == (later, "mine\n", old)


def test_a_base_that_cannot_follow_holds_up_no_branch(repo, colleague):
    tree = repo.topic("topic")
    colleague.commit({"README": "theirs\n"})
    upstream = colleague.publish()
    write(repo.path / "README", "mine\n")
    assert rows(tree.data("sync"))["main"]["reason"] == "dirty"
    assert tree.tip("HEAD~") == upstream
    repo.commit({})
    assert rows(repo.data("sync"))["main"]["reason"] == "diverged"


def test_across_repositories_as_one_operation(world, repo):
    others = [repo, world.repo("web")]
    trees = [one.topic("topic") for one in others]
    olds = [tree.tip() for tree in trees]
    for one in others:
        one.commit()
    shutil.rmtree(world.repo("broken").path / ".git/objects")
    with pytest.raises(git_coppice.CoppiceError) as caught:
        git_coppice.sync(roots=world.code)
    assert caught.value.code == "sweep.partial"
    assert [tree.tip("HEAD~") for tree in trees] == [one.tip() for one in others]
    world.coppice("undo")
    assert [tree.tip() for tree in trees] == olds


def test_a_child_stays_when_git_cannot_move_its_parent(repo):
    repo.topic("lower"), repo.topic("upper", start="lower"), repo.topic("apart")
    repo.commit()
    lock = write(repo.git_dir / "refs/heads/lower.lock", "")
    result = repo.json("sync", "--all", code=None)["data"]
    assert outcomes(result) == {"lower": "failed", "upper": "stacked", "apart": "updated"}
    assert repo.tip("upper~") == repo.tip("lower")
    assert not repo.git("-C", "../api-worktrees/upper", "status", "--porcelain")
    lock.unlink()
    repo.round_trip("sync", "--all")


def test_a_stack_in_a_bare_layout(world, repo):
    bare = world.clone(repo.remote, "bare.git", "--bare")
    lower = bare.topic("lower", edit(5))
    upper = bare.topic("upper", reword(5), start="lower")
    repo.commit(edit(40)), repo.publish()
    lower.coppice("sync"), upper.coppice("sync")
    assert (bare.tip("main"), upper.tip("HEAD~"), upper.tip("HEAD~2")) == (repo.tip(), lower.tip(), repo.tip())


def test_hooks_see_a_rebase_and_can_refuse_it(world, repo):
    tree, refused = repo.topic("topic"), repo.topic("refused")
    old, log = tree.tip(), world.root / "log"
    repo.commit()
    repo.hook("pre-rebase", 'test "$2" != refused || { echo not that one; exit 1; }')
    repo.hook("prepare-commit-msg", 'echo "Seen: yes" >>"$1"')
    repo.hook("post-rewrite", f'echo "$1 $PWD $(cat)" >>{log}')
    assert outcomes(repo.data("sync", "--all")) == {"topic": "updated", "refused": "hook_failed"}
    assert log.read_text() == f"rebase {tree.path} {old} {tree.tip()}\n"
    assert "Seen: yes" in tree.git("log", "-1")
    assert "not that one" in refused.error("sync")["message"]


def test_a_preview_writes_nothing(world, repo):
    repo.topic("topic", edit(5)), repo.commit(edit(40))
    before = files(world.root)
    repo.coppice("sync", "--all", "--dry-run"), repo.coppice("merge", "topic", "--dry-run")
    assert files(world.root) == before
