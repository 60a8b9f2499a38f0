import os
import re
import shutil
import sys
import time

from wcwidth import wcswidth
from world import IMPORT_RUN, days_ago, files, npm_install, write


def test_the_table(repo):
    write(repo.path / ".coppice.toml", 'worktree_base = ".aiox/worktrees"\n')
    for name, days in (("PAY-2", 35.1), ("PAY-12", 0.09), ("PAY-9", 1.1)):
        tree = repo.worktree(name, "-b", f"auto-claude/{name}", path=repo.path / ".aiox/worktrees" / name, days=days)
        for file in ("a", "b", "README") if name == "PAY-12" else ():
            write(tree.path / file)
    done = repo.coppice("list")
    assert done.stdout.splitlines() == [
        "📁 Active Worktrees (3/10)",
        "━" * 50,
        "🟢 PAY-12       │ auto-claude/PAY-12        │ 3 uncommitted   │ 2h ago",
        "🟡 PAY-9        │ auto-claude/PAY-9         │ clean           │ 1d ago",
        "⚫ PAY-2        │ auto-claude/PAY-2         │ clean           │ 35d ago (stale)",
        "─" * 50,
        "Total: 3  │  Active: 2  │  Stale: 1  │  Limit: 10",
    ]
    assert "coppice cleanup --stale" in done.stderr
    assert repo.coppice("list", "--format", "minimal", "--filter", "active").stdout == "PAY-12\nPAY-9\n"
    assert repo.coppice("list", "--format", "minimal", "--stale").stdout == "PAY-2\n"


def test_json_is_fresh_and_writes_nothing(world, repo):
    tree = repo.worktree("group/one", days=40)
    repo.worktree("loose", "--detach", path=world.root / "a/same")
    repo.worktree("other", path=world.root / "b/same")
    assert repo.data("list")[-1]["status"] == "stale"
    write(tree.path / "new/deep/file")
    os.utime(tree.path / "new", (0, 0))
    before = files(world.root)
    rows = {row["storyId"]: row for row in repo.data("list", "--long", "--size")}
    assert files(world.root) == before
    assert rows.keys() == {"group/one", "a/same", "b/same"}
    assert rows["a/same"]["branch"] is None
    one = rows["group/one"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.000Z", one["createdAt"])
    assert (one["status"], one["uncommittedChanges"], one["repository"]) == ("active", 1, str(repo.path))


def test_a_commit_is_activity(repo):
    repo.worktree("old", days=50).commit(env=days_ago(2))
    (found,) = repo.data("list")
    assert found["status"] == "active"
    assert found["createdAt"][:10] == time.strftime("%Y-%m-%d", time.gmtime(time.time() - 50 * 86400))


def test_what_cannot_be_read_is_never_clean(repo):
    write(repo.worktree("corrupt").git_dir / "index", "junk")
    shutil.rmtree(repo.worktree("gone").path)
    assert [(row["uncommittedChanges"], bool(row["problem"])) for row in repo.data("list")] == [(None, True)] * 2
    assert "clean" not in repo.coppice("list").stdout


def test_empty_and_not_a_repository(world, repo):
    assert repo.coppice("list").stdout.startswith("📁 No Active Worktrees")
    assert repo.data("list") == []
    error = world.error("list")
    assert (error["code"], error["message"]) == ("repo.not_found", "Not a git repository.")


def test_long_and_size(world, repo):
    repo.coppice("create", "wip", "--purpose", "try | this", "--owner", "agent")
    wip = repo.path.parent / "api-worktrees/wip"
    world.git("-C", wip, "commit", "-q", "--allow-empty", "-m", "one")
    npm_install(wip, {"dep/big": "x" * 200_000})
    world.spawn(["sleep", "60"], cwd=wip)
    repo.worktree("squashed").commit()
    repo.squash("squashed")
    repo.commit()
    rows = {row["storyId"]: row for row in repo.data("list", "--long", "--size")}
    assert [rows["wip"][key] for key in ("mergeState", "ahead", "behind", "purpose", "owner")] == [
        "unmerged",
        1,
        2,
        "try | this",
        "agent",
    ]
    assert "sleep" in rows["wip"]["inUse"][0]
    assert rows["wip"]["sizeBytes"] > rows["wip"]["cacheBytes"] >= 200_000
    assert rows["squashed"]["mergeState"] == "squashed"
    assert "squashed has no row" in repo.coppice("list", "--long").stderr


def test_roots(world):
    world.repo("one").worktree("a")
    world.repo("two").worktree("b")
    assert sorted(row["storyId"] for row in world.data("list", world.code)) == ["a", "b"]


def test_the_table_fits_the_terminal_and_names_stay_text(world, repo):
    repo.worktree("wide", "-b", "長い名前" * 12, path=world.root / "bell\a\x1b[31m\nnext")
    lines = repo.coppice("list", env={"COLUMNS": "70"}).stdout.splitlines()
    assert len(lines) == 5
    assert all(0 < wcswidth(line) <= 70 for line in lines)
    assert repo.coppice("list", "--format", "minimal").stdout == "bell\\x07\\x1b[31m\\x0anext\n"


def test_one_status_a_worktree_and_a_constant_few_besides(world, repo):
    for number in range(6):
        repo.worktree(f"w{number}")
    calls = world.git_calls(repo, "list")
    assert sum(" status " in call for call in calls) == 6
    assert len(calls) <= 6 + 4


def test_list_imports_little(repo):
    repo.worktree("one")
    program = f"import sys; {IMPORT_RUN}; run(['list']); print(*sys.modules, file=sys.stderr)"
    unmeasured = {"COVERAGE_PROCESS_CONFIG": ""}  # coverage has imports of its own
    loaded = set(repo.run(sys.executable, "-c", program, env=unmeasured).stderr.split())
    heavy = {
        "psutil",
        "rich",
        "jinja2",
        "msgspec",
        "mcp",
        "textual",
        "wcwidth",
        "tomllib",
        "dataclasses",
    }
    ours = {f"git_coppice.{name}" for name in ("oplog", "steps", "rules", "frontends.api", "observe.proof")}
    assert not loaded & (heavy | ours | {"tempfile", "logging", "hashlib"})


def test_a_file_dated_in_the_future_is_no_activity(repo):
    unpacked = write(repo.worktree("old", days=40).path / "unpacked")
    repo.run("touch", "-d", "2100-01-01", unpacked)
    assert repo.data("list")[0]["status"] == "stale"


def test_the_total_counts_nested_worktrees_and_hard_links_once(repo):
    outer, other = repo.worktree("outer"), repo.worktree("other")
    big = write(repo.worktree("inner", path=outer.path / ".claude/worktrees/inner").path / ".env", b"x" * 5_000_000)
    (other.path / ".env").hardlink_to(big)
    assert all(row["sizeBytes"] > 5_000_000 for row in repo.data("list", "--size"))
    assert "Size: 5.1 MB" in repo.coppice("list", "--size").stdout
