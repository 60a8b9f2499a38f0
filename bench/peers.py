"""Jobs that another tool, or plain git, also does."""

import json
import os
import re
import shutil
import sys

from fixtures import add_worktrees, authors_clone, git, pull_requests, with_branches
from timing import COPPICE, race, run, show

FLOOR = """
import argparse, json, subprocess, sys
status = ["git", "--no-optional-locks", "status", "--porcelain", "-unormal"]
for child in [subprocess.Popen(status, cwd=path, stdout=subprocess.PIPE) for path in sys.argv[1:]]:
    child.communicate()
"""


def installed(contenders):
    """Names that begin with a peer's program are dropped, with a word, if it is not there."""
    absent = [name for name in contenders if re.match("wt|git-", name) and not shutil.which(name.split()[0])]
    for name in absent:
        print(f"  {name}: not installed")
    return {name: work for name, work in contenders.items() if name not in absent}


def report(title, medians, done=None):
    ours = medians["coppice"]
    print(f"  {title}")
    for name, taken in medians.items():
        ratio = f"coppice is {taken / ours:.2f}x as fast" if name != "floor" else f"coppice takes {ours / taken:.2f}x"
        work = f"  ({done[name]})" if done else ""
        print(f"    {name:<28}{show(taken):>9}  {ratio if name != 'coppice' else ''}{work}", flush=True)


def _listing(folder, count):
    repo = with_branches(folder / f"r{count}", count, files=1600)
    trees = add_worktrees(repo, count)

    def check(name, output):
        assert name == "floor" or all(re.search(rf"\b{tree.name}\b", output) for tree in trees), output

    plain = {
        "coppice": lambda: run([COPPICE, "list"], repo),
        "floor": lambda: run([sys.executable, "-c", FLOOR, *trees]),
    }
    report(f"list, {count} worktrees", race(plain, 31, check=check))
    long = {"coppice": lambda: run([COPPICE, "list", "--long"], repo)}
    long |= dict.fromkeys(("wt list, cache cleared", "wt list, warm"), lambda: run(["wt", "list"], repo))

    def prepare(name):
        if "cleared" in name:
            shutil.rmtree(repo / ".git/wt", ignore_errors=True)

    report(f"list --long, {count} worktrees", race(installed(long), 9, prepare, check))


def listing(folder):
    """worktrees of 1,600 files"""
    for count in (10, 50):
        _listing(folder, count)


def _race_previews(title, repo, *options, lay_out=lambda: None):
    found = {}
    commands = {
        "coppice": [COPPICE, "sweep", "--squashed", "--json", *options],
        "wt step prune": ["wt", "step", "prune", "--dry-run", "--min-age=0s"],
        "git-trim": ["git-trim", "--no-update", "--dry-run", "--no-confirm", "--delete", "local"],
        "git-delete-merged-branches": ["git-delete-merged-branches", "--effort", "3", "--dry-run", "--yes"],
    }

    def check(name, output):
        if name == "coppice":
            rows = json.loads(output)["data"]["repositories"][0]["branches"]
            reverted = sum(row["reason"] == "reverted" for row in rows)
            found[name] = f"finds {sum(row['outcome'] == 'eligible' for row in rows)}, and {reverted} reverted"
        elif name == "git-delete-merged-branches":
            found[name] = f"finds {sum(map(int, re.findall(r'([0-9]+) local branch', output)))}"
        else:
            listed = output.partition("Delete merged local")[2] if name == "git-trim" else output
            found[name] = f"finds {len(set(re.findall(r'pr/[0-9]+', listed)))}"

    def prepare(name):
        lay_out()
        shutil.rmtree(repo / ".git/wt", ignore_errors=True)
        git(repo, "config", "delete-merged-branches.configured", "5.0.0+")
        git(repo, "config", f"branch.{git(repo, 'branch', '--show-current')}.dmb-required", "true")

    contenders = installed({name: lambda command=command: run(command, repo) for name, command in commands.items()})
    report(title, race(contenders, 5, prepare, check), found)


def reviewed(folder, clones):
    """a first preview of the newest 200 squashes that went on after their authors' last local commits"""
    for number, source in enumerate(clones):
        tips, fresh_copy = authors_clone(source, folder / str(number), newest=200)
        _race_previews(f"{source.stem}, {len(tips)} branches", fresh_copy(), "--fetch", lay_out=fresh_copy)


def squashes(folder, clones):
    """a first preview of the newest 150 pull requests, at their heads"""
    for number, source in enumerate(clones):
        pull_requests(source, folder / str(number), newest=150)
        _race_previews(source.stem, folder / str(number))


def estate(folder):
    """a preview of 22 repositories of 30 branches"""
    for number in range(22):
        with_branches(folder / f"code/r{number}", 30)
    loop = """for repo in code/*; do for ref in $(git -C $repo for-each-ref --format='%(refname)' refs/heads); do
        git -C $repo rev-list --count main..$ref; done; done"""

    def check(name, output):
        if name == "coppice":
            summary = json.loads(output)["data"]["summary"]
            assert summary["eligible"] == summary["squashed_available"] == 220
        else:
            assert output.split().count("0") == 220 + 22

    contenders = {
        "coppice": lambda: run([COPPICE, "sweep", "code", "--json"], folder),
        "shell loop": lambda: run(loop, folder),
    }
    report("sweep", race(contenders, 11, check=check))


def _cleaning(folder, *, remote):
    repo = folder / "work/repo"
    loop = """for n in $(seq 0 19); do
        git worktree remove ../repo-worktrees/b$n && git branch -d b$n && git push origin --delete b$n; done"""
    contenders = {"coppice": lambda: run([COPPICE, "cleanup", "--merged", "--apply", *["--remote"] * remote], repo)}
    if remote:
        contenders["shell loop"] = lambda: run(loop, repo)
        contenders["floor"] = lambda: run("ls -d ../repo-worktrees/* | xargs -n1 -P20 rm -rf", repo)
    else:
        contenders["wt step prune"] = lambda: run(
            ["wt", "step", "prune", "--foreground", "--min-age=0s", "--yes"], repo
        )

    def prepare(name):
        shutil.rmtree(repo.parent, ignore_errors=True)
        with_branches(repo, 20, states=("merged",), remote=remote)
        for tree in add_worktrees(repo, 20, cache_files=5000):
            git(tree, "commit", "-q", "--allow-empty", "-m", "own work")
        git(repo, "merge", "-q", "--no-edit", *(f"b{number}" for number in range(20)))
        if remote:
            git(repo, "push", "-q", "origin", "--all")
        os.sync()

    def check(name, output):
        assert not any(file.endswith(".js") for _, _, files in os.walk(repo.parent) for file in files), name
        for place in (repo, *[repo.with_name("repo.origin")] * remote) if name != "floor" else ():
            assert git(place, "branch", "--format=%(refname:short)") == "main", name

    report("with --remote" if remote else "with no remote", race(installed(contenders), 5, prepare, check))


def cleaning(folder):
    """cleanup --merged --apply of 20 worktrees with 5,000 cache files each"""
    _cleaning(folder, remote=True)
    _cleaning(folder, remote=False)


ON_CLONES = (reviewed, squashes)
JOBS = (*ON_CLONES, listing, estate, cleaning)
