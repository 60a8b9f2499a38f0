"""Jobs that no peer does: how cost grows, and each interface."""

import asyncio
import itertools
import json
import os
import shutil
import time

from fixtures import History, add_worktrees, git, home_folder, track, with_branches
from mcp import Client, StdioServerParameters
from timing import COPPICE, race, run, seconds_and_megabytes, show

import git_coppice


def median(work, rounds=5, prepare=lambda name: None):
    return race({"only": work}, rounds, prepare)["only"]


def _deleting(repo, count, commits):
    history = History(100)
    for number in range(count):
        history.branch(f"b{number}", "merged")
        history.advance(commits // count - 2)
    history.write(repo, remote=True)
    track(repo, count)

    def sweep():
        assert json.loads(run([COPPICE, "sweep", "--apply", "--json"], repo))["data"]["summary"]["deleted"] == count

    def prepare(name):
        git(repo, "pack-refs", "--all")
        os.sync()

    medians = race({"sweep": sweep, "undo": lambda: run([COPPICE, "undo"], repo)}, 2, prepare)
    print(f"  {count:,} branches over {commits:,} commits: {show(medians['sweep'])}; undo {show(medians['undo'])}")
    return medians["sweep"]


def deleting(folder):
    """sweep --apply of 1,000 and of 10,000 merged branches that have upstreams"""
    sizes = ((1000, 2000), (1000, 20_000), (10_000, 20_000))
    short, few, many = (_deleting(folder / f"{count}-{commits}", count, commits) for count, commits in sizes)
    print(f"    {many / few:.1f}x the time on the same history; {many / short:.1f}x with ten times the history too")


def proving(folder):
    """a preview at ten times the branches and the history"""
    for count in (1000, 10_000):
        command = [COPPICE, "-C", with_branches(folder / str(count), count, files=1600), "sweep", "--squashed"]
        taken = median(lambda command=command: run(command), 3)
        print(f"  {count:,} branches: {show(taken)}, {seconds_and_megabytes(command)[1]} MB")


def _nights(folder, count):
    repos = [with_branches(folder / f"code/r{number}", 30, remote=True) for number in range(count)]
    for repo in repos:
        origin = shutil.move(repo.with_name(f"{repo.name}.origin"), folder)
        git(repo, "remote", "set-url", "origin", origin)
    shutil.rmtree(repos[0] / ".git/objects")
    git(repos[1], "config", "remote.origin.uploadpack", "sleep 600; :")
    command = [COPPICE, "sweep", folder / "code", "--apply", "--fetch", "--fetch-timeout", "1s", "--json"]
    command += ["--notes", folder / "vault", "--report", folder / "report.html"]
    for night in range(1, 4):
        for repo in repos[1:] if night == 2 else ():
            git(repo, "branch", "fresh")
        start = time.perf_counter()
        result = json.loads(run(command, codes=(1,)))["data"]
        taken, summary = time.perf_counter() - start, result["summary"]
        assert summary["failures"] == 1 and "no answer" in result["repositories"][1]["notes"][0]
        print(
            f"  {count} repositories, night {night}: {show(taken)}, {summary['deleted']} deleted, "
            f"{len(result['vault']['changed'])} notes written"
        )
    print(f"    {seconds_and_megabytes(command, codes=(1,))[1]} MB")


def nights(folder):
    """three nights with a vault and a report; one repository is corrupt and one remote stalls for its 1 s"""
    for count in (22, 220):
        _nights(folder / str(count), count)


async def _through_mcp(repo, names):
    server = StdioServerParameters(command=str(COPPICE), args=["mcp"], cwd=repo, env=dict(os.environ))
    times = {}
    async with Client(server) as client:

        async def call(label, tool, **arguments):
            start = time.perf_counter()
            answer = (await client.call_tool(tool, arguments)).structured_content
            times.setdefault(label, []).append(time.perf_counter() - start)
            assert answer["success"], answer
            return answer["data"]

        for name in itertools.islice(names, 3):
            await call("list", "list_worktrees"), await call("why", "why", name="b1"), await call("sweep", "plan_sweep")
            await call("status", "status"), await call("reclaim", "plan_reclaim")
            await call("sync --all --dry-run", "plan_sync", all=True)
            await call("merge --dry-run", "plan_merge", name="b2")
            await call("create", "create_worktree", name=name)
            await call("cleanup", "apply_plan", plan_id=(await call("plan", "plan_cleanup", name=name))["plan_id"])
            await call("log", "log"), await call("undo", "undo")
            git(repo, "worktree", "remove", name)
    return {label: sorted(taken)[1] for label, taken in times.items()}


def _interfaces(repo):
    add_worktrees(repo, 3)
    git(repo.with_name("repo-worktrees") / "b2", "rebase", "-q", "-Xtheirs", "main~")  # so that it merges cleanly
    names, now = (f"task{number}" for number in itertools.count()), {}

    def prepare(label):
        if label == "list":
            if now:
                git(repo, "worktree", "remove", now["name"])
            now["name"] = next(names)

    def command(*words):
        return lambda: run([COPPICE, *(now["name"] if word == "NAME" else word for word in words)], repo)

    commands = {
        "list": command("list"),
        "list --size": command("list", "--size"),
        "why": command("why", "b1"),
        "sweep": command("sweep"),
        "sweep --notes": command("sweep", "--notes", repo.with_name("vault")),
        "status": command("status"),
        "reclaim": command("reclaim"),
        "sync --all --dry-run": command("sync", "--all", "--dry-run"),
        "merge --dry-run": command("merge", "b2", "--dry-run"),
        "create": command("create", "NAME"),
        "cleanup": command("cleanup", "NAME"),
        "log": command("log"),
        "undo": command("undo"),
    }
    api = {
        "list": lambda: git_coppice.list_worktrees(repo=repo),
        "list --size": lambda: git_coppice.list_worktrees(repo=repo, size=True),
        "sweep": lambda: git_coppice.sweep(repo=repo),
        "sweep --notes": lambda: git_coppice.sweep(repo=repo, notes=repo.with_name("vault")),
        "status": lambda: git_coppice.status(repo=repo),
        "reclaim": lambda: git_coppice.reclaim(repo=repo),
        "sync --all --dry-run": lambda: git_coppice.sync(repo=repo, all=True, dry_run=True),
        "merge --dry-run": lambda: git_coppice.merge("b2", repo=repo, dry_run=True),
        "create": lambda: git_coppice.create(now["name"], repo=repo),
        "cleanup": lambda: git_coppice.cleanup(now["name"], repo=repo),
        "undo": lambda: git_coppice.undo(repo=repo),
    }
    columns = [race(commands, 3, prepare), race(api, 3, prepare)]
    prepare("list")
    columns.append(asyncio.run(_through_mcp(repo, names)))
    for label in commands:
        print(
            f"    {label:<22}"
            + "".join(f"{show(column[label]) if label in column else '-':>10}" for column in columns),
            flush=True,
        )


def interfaces(folder):
    """each use case through the command, the Python API and MCP"""
    print("  small: 100 files, 30 branches")
    _interfaces(with_branches(folder / "small/repo", 30))
    history = History(50_000)
    history.branch("ancient", "open")
    history.advance(100_000)
    for number in range(30):
        history.branch(f"b{number}", ("merged", "squashed", "open")[number % 3])
    large = history.write(folder / "large/repo")
    print(
        f"  large, with a branch 100,000 commits old: sweep {show(median(lambda: run([COPPICE, 'sweep'], large), 3))}"
    )
    git(large, "branch", "-D", "ancient")
    print("  large: 50,000 files, 100,000 commits, 30 branches")
    _interfaces(large)


def creating(folder):
    """create beside git worktree add, and the list that follows ten creates"""
    for files in (100, 1600, 50_000):
        repo, names = with_branches(folder / str(files), 1, files=files), map(str, itertools.count())
        (repo / ".coppice.toml").write_text("max_worktrees = 0")
        contenders = {
            "coppice": lambda repo=repo, names=names: run([COPPICE, "create", next(names)], repo),
            "git": lambda repo=repo, names=names: git(repo, "worktree", "add", "-q", f"{repo}-plain/{next(names)}"),
        }
        medians = race(contenders, 3 if files > 10_000 else 10)
        shutil.rmtree(f"{repo}-plain")
        git(repo, "worktree", "prune")
        listed = median(lambda repo=repo: run([COPPICE, "list"], repo))
        print(f"  {files:,} files: {show(medians['coppice'])} against {show(medians['git'])}; then list {show(listed)}")


def discovery(folder):
    """sweep under a home folder of 500,000 files in 52,000 folders"""
    home_folder(folder / "user", 500_000)
    for number in range(5):
        with_branches(folder / f"user/a{number}/b3/repo", 30)
    medians = race(
        {"ours": lambda: run([COPPICE, "sweep", "user"], folder), "find": lambda: run("find user -name .git", folder)},
        3,
    )
    print(f"  {show(medians['ours'])}; find -name .git takes {show(medians['find'])}")


JOBS = (deleting, proving, nights, creating, interfaces, discovery)
