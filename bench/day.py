"""What a person waits for through the day."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from fixtures import add_worktrees, git, pull_requests, with_branches
from peers import installed, report
from timing import COPPICE, race, run

ONE_GIT = "import subprocess; subprocess.run(['git', 'worktree', 'list'])"


def prompt(folder):
    """path and completion, among ten worktrees; the floor is Python running git once"""
    repo = with_branches(folder / "repo", 10)
    add_worktrees(repo, 10)
    commands = {
        "coppice": [COPPICE, "path", "b3"],
        "coppice complete": [COPPICE, "complete", "--", "switch", "b"],
        "floor": [sys.executable, "-c", ONE_GIT],
        "wt switch": ["wt", "switch", "b3"],
    }
    contenders = installed({name: lambda command=command: run(command, repo) for name, command in commands.items()})
    report("path", race(contenders, 41))


def monitored(folder):
    """list of 8 worktrees of 30,000 files, with git's file monitor running"""
    repo = with_branches(folder / "repo", 8, files=30_000)
    if subprocess.run(["git", "fsmonitor--daemon", "start"], cwd=repo, capture_output=True).returncode:
        print("  skipped: this git has no file monitor")
        return
    trees = [repo, *add_worktrees(repo, 8)]
    git(repo, "config", "core.fsmonitor", "true")
    git(repo, "config", "core.untrackedCache", "true")
    try:
        for tree in trees * 2:
            git(tree, "status")
        contenders = {"coppice": lambda: run([COPPICE, "list"], repo), "wt list": lambda: run(["wt", "list"], repo)}
        report("list", race(installed(contenders), 11))
    finally:
        for tree in trees:
            git(tree, "fsmonitor--daemon", "stop")


def sizing(folder):
    """list --size of 10 worktrees, each of 1,600 files and 5,000 cache files"""
    repo = with_branches(folder / "repo", 10, files=1600)
    trees = add_worktrees(repo, 10, cache_files=5000)
    contenders = {
        "coppice": lambda: run([COPPICE, "list", "--size"], repo),
        "du -s": lambda: run(["du", "-s", *trees]),
    }
    report("list --size", race(contenders, 7))


def _status(source, repo):
    """Each worktree is one of the newest pull requests, and every fourth has an uncommitted edit."""
    for place, number in enumerate(pull_requests(source, repo, newest=20)):
        git(repo, "worktree", "add", "-q", tree := repo.with_name(f"pr-{number}"), f"pr/{number}")
        if place % 4 == 0:
            (tree / "NOTES").write_text(f"edit {place}\n")
    add_worktrees(repo, 0)
    for tree in repo.parent.glob("pr-*"):
        git(tree, "update-index", "--refresh")
    commands = {
        "coppice": [COPPICE, "status"],
        "coppice, warm": [COPPICE, "status"],
        "coppice list": [COPPICE, "list"],
        "coppice list --long": [COPPICE, "list", "--long"],
        "wt list, cache cleared": ["wt", "list"],
        "wt list, warm": ["wt", "list"],
    }

    def prepare(name):
        if name == "coppice":
            shutil.rmtree(Path.home() / ".cache/coppice", ignore_errors=True)
        if "cleared" in name:
            shutil.rmtree(repo / ".git/wt", ignore_errors=True)

    rows = json.loads(run([COPPICE, "status", "--json"], repo))["data"]["repositories"][0]["worktrees"]
    assert len(rows) == 21
    contenders = installed({name: lambda command=command: run(command, repo) for name, command in commands.items()})
    report(
        f"{source.stem}, {sum(len(row['collisions']) for row in rows) // 2} collisions", race(contenders, 7, prepare)
    )


def status(folder, clones):
    """status of 20 worktrees of a real repository, collisions included"""
    for number, source in enumerate(clones):
        _status(source, folder / str(number) / "repo")


ON_CLONES = (status,)
JOBS = (*ON_CLONES, prompt, monitored, sizing)
