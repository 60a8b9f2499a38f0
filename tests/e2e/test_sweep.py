import json
import os
import shutil
import time

import pytest
from world import CACHE_TAG, Repo, backdate, days_ago, files, npm_install, row, write

import git_coppice
from git_coppice.git.config_views import Config


def test_of_four_branches_exactly_the_merged_one_goes(world, repo):
    repo.merged("merged")
    repo.branch("old", env=days_ago(10))
    repo.worktree("elsewhere")
    repo.git("switch", "-qc", "current")
    untouched, before = files(world.root), repo.state()

    preview = repo.data("sweep")
    assert files(world.root) == untouched
    assert [row(preview, name) for name in ("merged", "old", "current", "elsewhere", "main")] == [
        ("eligible", "merged"),
        ("kept", "unmerged"),
        ("kept", "checked_out"),
        ("kept", "checked_out"),
        ("kept", "protected"),
    ]
    assert (preview["applied"], preview["operation"]) == (False, None)

    assert repo.data("sweep", "--apply")["summary"]["deleted"] == 1
    assert repo.branches() == {"main", "old", "current", "elsewhere"}
    after = files(world.code)
    assert repo.data("sweep", "--apply")["operation"] is None
    assert files(world.code) == after

    assert "keep merged`" in repo.coppice("undo").stdout
    assert repo.state() == before


def test_the_default_goes_through_branch_d_and_leaves_the_remote(world, repo):
    repo.merged("done")
    repo.git("push", "-qu", "origin", "done")
    calls = " ".join(world.git_calls(repo, "sweep", "--apply"))
    assert " branch -d -- " in calls
    assert not any(word in calls for word in (" -D ", " push ", " fetch ", " ls-remote "))
    assert "done" in repo.remote.branches()
    repo.coppice("undo")
    assert repo.git("config", "branch.done.remote") == "origin"


def test_git_is_a_true_second_check(world, repo):
    """Even when our own proof is lied to, a pushed and unmerged branch stays."""
    repo.branch("wip")
    repo.git("push", "-qu", "origin", "wip")
    repo.git("switch", "-qc", "ahead", "wip")
    result = repo.data("sweep", "--apply", env=world.shim('case "$*" in *--boundary*) cat >/dev/null; exit 0;; esac'))
    assert row(result, "wip")[0] == "refused"
    assert repo.git("config", "branch.wip.merge") == "refs/heads/wip"
    assert result["operation"] is None


def test_squashed_branches_need_the_option(repo):
    repo.branch("squashed", None, None)
    repo.squash("squashed")
    assert row(repo.data("sweep", "--apply"), "squashed") == ("kept", "squashed")
    assert "--squashed would take 1 more branch" in repo.coppice("sweep").stdout
    assert row(repo.round_trip("sweep", "--apply", "--squashed"), "squashed") == ("deleted", "squashed")


def test_protection_only_adds(world, repo):
    names = ["master", "dev", "release/1/2", "gh-pages", "mine/a/b", "ours", "flagged", "option", "next", "target"]
    for name in [*names, "plain"]:
        repo.git("branch", name)
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/target")
    repo.git("config", "branch.flagged.deleteMerged", "false")
    repo.git("config", "gitflow.branch.develop", "next")
    world.settings('protected_branches = ["mine/*"]')
    write(repo.path / ".coppice.toml", 'protected_branches = "ours"')
    repo.round_trip("sweep", "--apply", "--protect", "opt*")
    repo.coppice("sweep", "--apply", "--protect", "opt*")
    assert repo.branches() == {*names, "alias", "main"}


def test_worktrees_go_only_when_clean_proved_and_idle(repo):
    idle, _, dirty = repo.finished("idle", days=3), repo.finished("recent"), repo.finished("dirty", days=3)
    write(dirty.path / "notes")
    repo.worktree("wip", days=3).commit(env=days_ago(3))
    repo.worktree("staging", days=3)
    assert row(repo.data("sweep", "--apply"), "idle", "worktrees") == ("kept", "checked_out")
    result = repo.round_trip("sweep", "--apply", "--worktrees", gone=idle)
    assert {name: row(result, name, "worktrees") for name in ("idle", "recent", "dirty", "wip", "staging")} == {
        "idle": ("removed", "merged"),
        "recent": ("kept", "recent"),
        "dirty": ("kept", "dirty"),
        "wip": ("kept", "unmerged"),
        "staging": ("kept", "protected"),
    }
    assert row(result, "idle") == ("deleted", "merged")
    assert row(repo.data("sweep", "--worktrees", "--min-idle", "0"), "recent", "worktrees")[0] == "eligible"


def test_a_sweep_spares_the_worktree_it_was_started_in(repo):
    tree = repo.finished(days=3)
    assert row(tree.data("sweep", "--apply", "--worktrees"), "done", "worktrees") == ("kept", "in_use")


def test_slim_frees_only_caches_of_idle_unused_worktrees(world, repo):
    trees = {
        name: repo.worktree(name, days=0 if name == "recent" else 3) for name in ("idle", "recent", "locked", "used")
    }
    for tree in (repo, *trees.values()):
        npm_install(tree.path, {"a/index.js": "x" * 50_000})
        write(tree.path / ".env")
    write(trees["idle"].path / "build/target/CACHEDIR.TAG", CACHE_TAG)
    write(trees["idle"].path / "build/report.pdf")
    for name in ("idle", "locked", "used"):
        backdate(trees[name].path, days=3)
    repo.git("worktree", "lock", trees["locked"].path)
    world.spawn(["sleep", "60"], cwd=trees["used"].path)
    before = files(world.root)
    assert "would be freed" in repo.coppice("sweep", "--slim").stdout
    assert files(world.root) == before
    assert repo.data("sweep", "--slim", "--apply")["summary"]["freed_bytes"] >= 50_000
    gone = {name.removeprefix("code/api-worktrees/idle/") for name in before.keys() - files(world.root).keys()}
    assert gone == {
        "node_modules",
        "node_modules/a",
        "node_modules/a/index.js",
        "node_modules/a/package.json",
        "node_modules/.package-lock.json",
        "build/target",
        "build/target/CACHEDIR.TAG",
    }


def test_discovery_finds_each_repository_once(world):
    api, lib = world.repo("api"), world.repo("group/deep/lib")
    api.worktree("a")
    api.git("submodule", "-q", "add", lib.remote.path, "vendor/lib")
    world.repo("api/build/inner", remote=False)
    world.repo("api/node_modules/pkg", remote=False)
    world.git("init", "-q", "--bare", api.path / "tests/fixture.git")
    world.git("clone", "-q", "--bare", api.remote.path, world.code / "proj/.bare")
    write(world.code / "proj/.git", "gitdir: ./.bare\n")
    world.git("-C", world.code / "proj", "worktree", "add", "-q", "main", "main")
    world.git("clone", "-q", "--bare", api.remote.path, world.code / "plain.git")
    (world.code / "loop").symlink_to(world.code)

    def found(*args):
        return [os.path.relpath(one["path"], world.code) for one in world.data("sweep", *args)["repositories"]]

    everything = ["api", "api/build/inner", "group/deep/lib", "plain.git", "proj"]
    assert found(world.code, world.code / "loop", api.path) == everything
    assert found() == everything, "the remotes under this folder are not swept"
    assert found(world.code / "api-worktrees") == ["api"]
    assert found(api.path / "src") == []
    assert found(world.code, "--exclude", "group", "--exclude", "*/api") == ["plain.git", "proj"]
    assert found(world.code / "group", "--exclude", "./code/group/deep") == []
    assert api.data("sweep", "--exclude", "api")["repositories"] == []
    world.settings(f'[sweep]\nroots = ["{world.code}/group"]')
    assert found() == ["group/deep/lib"]


def test_one_broken_repository_stops_no_other(world):
    good, corrupt, baseless = world.repo("good"), world.repo("corrupt"), world.repo("baseless", remote=False)
    good.merged("done")
    shutil.rmtree(corrupt.path / ".git/objects")
    baseless.git("branch", "-m", "main", "odd")
    world.git("init", "-q", world.code / "empty")
    answer = world.json("sweep", world.code, world.root / "nowhere", "--apply", code=1)
    assert (answer["success"], answer["error"]["code"]) == (False, "sweep.partial")
    errors = {
        os.path.basename(one["path"]): one["error"] and one["error"]["code"] for one in answer["data"]["repositories"]
    }
    assert errors == {
        "good": None,
        "empty": None,
        "corrupt": "git.failed",
        "baseless": "base.unknown",
        "nowhere": "repo.not_found",
    }
    assert good.branches() == {"main"}
    world.coppice("undo")
    assert good.branches() == {"main", "done"}


def test_bases(world, repo):
    repo.branch("develop")
    repo.branch("feature", start="develop")
    repo.git("branch", "-f", "develop", "feature")
    repo.branch("other")
    assert repo.data("sweep")["repositories"][0]["bases"] == ["main", "develop"]
    assert repo.verdict("feature")[0] == "merged"
    assert repo.verdict("feature", "--base", "main")[0] == "unmerged"
    assert repo.verdict("other", "--base", "other")[0] == "protected"
    assert repo.verdict("main", "--base", "other")[0] == "protected"
    assert repo.data("sweep", "--base", "nope", code=1)["repositories"][0]["error"]["code"] == "base.unknown"


@pytest.mark.parametrize(("remote", "reason"), [("upstream", "merged"), ("colleague", "unmerged")])
def test_a_forks_upstream_counts_and_other_remotes_do_not(repo, remote, reason):
    repo.git("remote", "add", remote, "/nowhere")
    repo.git("update-ref", f"refs/remotes/{remote}/main", repo.branch("topic"))
    assert repo.verdict("topic")[0] == reason


def test_fetch_brings_the_bases_alone(world, repo):
    tip = repo.branch("topic")
    repo.remote.git("fetch", "-q", repo.path, "topic:main", "topic:other", "topic:refs/tags/v1")
    repo.git("branch", "develop")
    assert repo.verdict("topic")[0] == "unmerged"
    result = repo.data("sweep", "--fetch")
    assert (row(result, "topic"), result["repositories"][0]["notes"]) == (("eligible", "merged"), [])
    assert repo.tip("origin/main") == tip
    assert repo.git("for-each-ref", "refs/tags", "refs/remotes/origin/other") == ""


def test_a_repository_over_its_budget_fails_alone(world):
    slow, quick = world.repo("slow"), world.repo("quick")
    quick.merged("done")
    env = world.shim(f'case "$*" in *{slow.path}*for-each-ref*) exec sleep 100;; esac')
    result = world.data("sweep", world.code, "--apply", "--budget", "5s", env=env, code=1)
    assert "time budget" in result["repositories"][1]["error"]["message"]
    assert row(result, "done")[0] == "deleted"
    quick.coppice("undo")
    assert "done" in quick.branches()


def test_settings_give_options_and_no_forms_take_them_back(world, repo):
    repo.branch("topic")
    repo.squash("topic")
    world.settings("[sweep]\nsquashed = true\njson = true\nmin-idle = 0")
    assert row(json.loads(repo.coppice("sweep").stdout)["data"], "topic")[0] == "eligible"
    assert "kept" in repo.coppice("sweep", "--no-squashed", "--no-json").stdout


def many_branches(repo, first, last):
    """Of each three: one merged, one squashed after the base changed the same file, one unmerged."""
    stream = []

    def commit(ref, parent, name, text):
        stream.append(
            f"commit refs/heads/{ref}\nmark :{len(stream) + 1}\ncommitter T <t@example.com> {int(time.time())} +0000"
        )
        stream[-1] += f"\ndata 1\nx\nfrom {parent}\nM 644 inline {name}\ndata {len(text)}\n{text}\n"
        return f":{len(stream)}"

    head, middle = repo.tip(), "".join(f"{number}\n" for number in range(9))
    for number in range(first, last):
        head = commit(f"merged-{number}", head, f"f{number}", middle)
        commit(f"squashed-{number}", head, f"f{number}", middle + "end\n")
        commit(f"open-{number}", head, f"f{number}", middle + "other\n")
        head = commit("main", commit("main", head, f"f{number}", "top\n" + middle), f"f{number}", f"top\n{middle}end\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    repo.git("reset", "-q", "--hard")
    repo.publish()


def test_git_processes_do_not_grow_with_branches(world, repo):
    many_branches(repo, 0, 160)
    few = len(world.git_calls(repo, "sweep", "--squashed"))
    many_branches(repo, 160, 480)
    assert len(world.git_calls(repo, "sweep", "--squashed")) <= few <= 16 + 5 * min(os.cpu_count(), 8)
    assert repo.data("sweep", "--squashed")["summary"]["eligible"] == 960
    assert len(repo.coppice("sweep").stdout.splitlines()) < 20, "the output stays readable"
    assert repo.round_trip("sweep", "--squashed", "--apply")["summary"]["deleted"] == 960


def test_a_bare_repository_is_swept_from_its_own_folder(world, repo):
    repo.merged("done")
    world.git("clone", "-q", "--bare", repo.path, world.code / "bare.git")
    assert row(Repo(world, world.code / "bare.git").round_trip("sweep", "--apply"), "done")[0] == "deleted"


def test_a_preview_says_how_old_its_view_of_the_base_is_where_that_matters(world, repo):
    def notes(*options):
        return clone.data("sweep", *options)["repositories"][0]["notes"]

    clone = world.clone(repo.remote, "clone")
    backdate(clone.git_dir, 3)
    clone.git("branch", "merged")
    assert notes() == []
    clone.branch("topic")
    assert notes() == ["origin/main was last fetched 3d ago; `coppice sweep --fetch` may prove more"]
    assert notes("--fetch") == notes() == []
    clone.git("push", "-qu", "origin", "topic")
    assert notes() == []
    clone.git("push", "-q", "origin", ":topic")
    assert notes() == ["origin/main was last fetched just now; `coppice sweep --fetch` may prove more"]


def test_git_has_the_last_word_on_each_of_many_branches(world, repo):
    """The base loses its newest merges between the plan and the deletion."""
    merges = "".join(
        f"commit refs/heads/b{number}\ncommitter T <t@example.com> {number + 1} +0000\ndata 0\nfrom {start}\n\n"
        f"commit refs/heads/next\nmark :{number + 1}\ncommitter T <t@example.com> {number + 1} +0000\ndata 0\n"
        f"from {start}\nmerge refs/heads/b{number}\n\n"
        for number, start in enumerate([repo.tip(), *(f":{mark}" for mark in range(1, 450))])
    )
    repo.git("fast-import", "--quiet", stdin=merges)
    repo.git("merge", "-q", "--ff-only", "next")
    repo.git("branch", "-d", "next")
    repo.git("remote", "remove", "origin")
    env = world.before_git("pack-objects", f"git -C {repo.path} reset -q --hard main~20")
    assert repo.data("sweep", "--apply", env=env)["summary"]["deleted"] == 430
    assert repo.branches() == {"main", *(f"b{number}" for number in range(430, 450))}
    repo.coppice("undo")
    assert len(repo.branches()) == 451


def test_searches_of_the_config_do_not_grow_with_branches(world, monkeypatch):
    searches = []
    monkeypatch.setattr(Config, "__iter__", lambda config: searches.append(1) or dict.__iter__(config))

    def searches_with(count):
        repo = world.repo(f"with-{count}")
        for number in range(count):
            repo.git("branch", "-q", "--track", f"b{number}", "origin/main")
        searches.clear()
        assert git_coppice.sweep(repo.path, squashed=True)["summary"]["eligible"] == count
        return len(searches)

    assert searches_with(2) == searches_with(12)
