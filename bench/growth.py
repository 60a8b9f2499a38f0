"""Every use case at its usual size and at ten times that, in one dimension at a time, through each interface."""

import asyncio
import json
import os
import re
import shutil
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from fixtures import History, add_worktrees, git, track
from timing import COPPICE, run, seconds_and_megabytes, show

import git_coppice

USUAL = {"branches": 600, "worktrees": 8, "rows": 200, "operations": 15, "files": 600, "megabytes": 5}


class Step(NamedTuple):
    words: str
    function: str = ""  # of the API
    tool: str = ""  # of MCP
    arguments: dict = {}  # noqa: RUF012 -- for both
    applies: bool = False


SWEEP_ALL = {"squashed": True, "worktrees": True, "min_idle": "0"}
# In this order each finds work to do. b0 is merged, b1 is squashed and b2 is open.
STEPS = (
    Step("list", "list_worktrees", "list_worktrees"),
    Step("list --long", "list_worktrees", "list_worktrees", {"long": True}),
    Step("list --size", "list_worktrees", "", {"size": True}),
    Step("status", "status", "status"),
    Step("path b2"),
    Step("why b1", "", "why", {"name": "b1"}),
    Step("each -- true", "each", "", {"command": "true"}),
    Step("keep b2", "keep", "", {"name": "b2"}),
    Step("keep b2 --off", "keep", "", {"name": "b2", "off": True}),
    Step("sweep --squashed", "sweep", "plan_sweep", {"squashed": True}),
    Step("reclaim", "reclaim", "plan_reclaim"),
    Step("create task", "create", "create_worktree", {"name": "task"}),
    Step("sync --all", "sync", "plan_sync", {"all": True}, applies=True),
    Step("undo", "undo", "undo"),
    Step("merge b2", "merge", "plan_merge", {"name": "b2"}, applies=True),
    Step("undo", "undo", "undo"),
    Step("cleanup b1", "cleanup", "plan_cleanup", {"name": "b1"}, applies=True),
    Step("undo", "undo", "undo"),
    Step("sweep --apply --squashed --worktrees --min-idle 0", "sweep", "plan_sweep", SWEEP_ALL, applies=True),
    Step("log", "", "log"),
    Step("undo", "undo", "undo"),
    Step("reclaim --apply --min-idle 0", "reclaim", "plan_reclaim", {"min_idle": "0"}, applies=True),
    Step("purge --all --apply"),
)


def _lay_out(folder, size):
    history = History(size["files"])
    for number in range(size["branches"]):
        history.branch(f"b{number}", ("merged", "squashed", "open")[number % 3] if number > 2 else "open")
    repo = history.write(folder / "repo", remote=True)
    track(repo, size["branches"])
    git(repo, "merge", "-q", "-Xours", "--no-edit", "b0")
    git(repo, "merge", "-q", "-Xtheirs", "--squash", "b1")
    git(repo, "commit", "-qm", "squash")
    git(repo, "update-ref", "refs/heads/b2", git(repo, "commit-tree", "-m", "open", "-p", "main~", "main~^{tree}"))
    git(repo, "push", "-qf", "origin", "main", "b2")
    (repo / ".coppice.toml").write_text("max_worktrees = 0")
    (repo / ".git/info/exclude").write_text(".coppice.toml\n*.bin\n")
    trees = add_worktrees(repo, size["worktrees"])
    (trees[1] / "ignored.bin").write_bytes(os.urandom(size["megabytes"] << 20))
    (trees[3] / "untracked").write_bytes(os.urandom(size["megabytes"] << 20))
    rows = "".join(f"| b{number} | main | task {number} | me | 2027-01-01 |\n" for number in range(size["rows"]))
    header = "| Branch | Base | Purpose | Owner | Created |\n|---|---|---|---|---|\n"
    (trees[0].parent / "worktree-tracking.md").write_text(header + rows)
    for number in range(size["operations"]):
        git(repo, "branch", f"old{number}")
        git_coppice.cleanup(f"old{number}", repo=repo)
    os.sync()
    return repo


def _peak_megabytes_of(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def _through_the_command(repo):
    """Like the two below: the seconds of each step that it has, and the most memory."""
    costs = [seconds_and_megabytes([COPPICE, "-C", repo, *step.words.split()]) for step in STEPS]
    return [seconds for seconds, _ in costs], max(megabytes for _, megabytes in costs)


def _calling_the_api(repo):
    def timed(step):
        function, start = getattr(git_coppice, step.function), time.perf_counter()
        is_preview_by_default = step.function in ("sweep", "reclaim")
        function(repo=repo, **step.arguments, **({"apply": step.applies} if is_preview_by_default else {}))
        return time.perf_counter() - start

    return [timed(step) if step.function else None for step in STEPS], _peak_megabytes_of(os.getpid())


def _through_the_api(repo):
    """In a process of its own, for its memory."""
    return json.loads(run([sys.executable, __file__, repo]))


async def _calling_mcp(repo):
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=str(COPPICE), args=["mcp"], cwd=repo, env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, arguments):
            answer = (await client.call_tool(tool, arguments)).structured_content
            assert answer["success"], answer
            return answer["data"]

        async def timed(step):
            start, data = time.perf_counter(), await call(step.tool, step.arguments)
            if step.applies:
                await call("apply_plan", {"plan_id": data["plan_id"]})
            return time.perf_counter() - start

        times = [await timed(step) if step.tool else None for step in STEPS]
        (child,) = psutil.Process().children()
        return times, _peak_megabytes_of(child.pid)


def _print_row(label, usual, larger, form):
    cells = [form(usual), *(f"{cost / usual:.1f}x" for cost in larger)]
    print(f"  {label[:23]:<24}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def growth(folder):
    """time and memory at the usual size, then their multiples with ten times each dimension"""
    sizes = {"usual": USUAL} | {name: USUAL | {name: 10 * usual} for name, usual in USUAL.items()}
    interfaces = {
        "command": _through_the_command,
        "API": _through_the_api,
        "MCP": lambda repo: asyncio.run(_calling_mcp(repo)),
    }
    for interface, measure in interfaces.items():
        results = []
        for name, size in sizes.items():
            results.append(measure(_lay_out(folder / interface / name, size)))
            shutil.rmtree(folder / interface / name)
        times, peaks = zip(*results, strict=True)
        print(f"  {interface:<24}" + "".join(f"{name:>12}" for name in sizes))
        for step, usual, *larger in zip(STEPS, *times, strict=True):
            if usual:
                _print_row(step.words, usual, larger, show)
        _print_row("memory", peaks[0], peaks[1:], "{} MB".format)


JOBS = (growth,)

if __name__ == "__main__":
    print(json.dumps(_calling_the_api(sys.argv[1])))
