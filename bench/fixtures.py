"""Repositories to measure on, made from nothing or from a clone that has refs/pull/*/head."""

import json
import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path


def git(folder, *args, stdin=None):
    done = subprocess.run(["git", "-C", str(folder), *map(str, args)], input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"git {' '.join(map(str, args))}: {done.stderr}")
    return done.stdout.strip()


def seal(home):
    """No settings of the user's reach git, coppice or a peer."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "PYTHON"))]:
        del os.environ[name]
    os.environ.update(HOME=str(home), GIT_CONFIG_NOSYSTEM="1")


class History:
    """Commits for git fast-import, a minute apart."""

    def __init__(self, files, seed=0):
        self.stream, self.random, self.clock = [], random.Random(seed), int(time.time()) - 200 * 86400
        self.names = [f"pkg{number // 400}/mod{number // 20 % 20}/file{number}.py" for number in range(files)]
        self.head = self.commit("main", None, {name: self.text() for name in self.names})

    def text(self, lines=30):
        return "".join(f"value_{line} = {self.random.getrandbits(64)}\n" for line in range(lines))

    def commit(self, branch, parent, changes):
        self.clock += 60
        mark = f":{len(self.stream) + 1}"
        files = "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in changes.items())
        who = f"committer Bench <bench@example.com> {self.clock} +0000"
        origin = f"from {parent}\n" if parent else ""
        self.stream.append(f"commit refs/heads/{branch}\nmark {mark}\n{who}\ndata 4\nwork\n{origin}{files}")
        return mark

    def advance(self, commits=1):
        for _ in range(commits):
            self.head = self.commit("main", self.head, {self.random.choice(self.names): self.text(3)})

    def branch(self, name, state):
        change = {self.random.choice(self.names): self.text(), f"new/{name[:3]}/{name}.py": self.text()}
        tip = self.commit(name, self.head, change)
        if state == "merged":
            self.head = tip
        self.advance()
        if state == "squashed":
            self.head = self.commit("main", self.head, change)

    def write(self, path, *, remote=False):
        path.mkdir(parents=True)
        git(path, "init", "-q", "-b", "main")
        git(path, "fast-import", "--quiet", stdin="".join(self.stream))
        (path / ".git/info/exclude").write_text("node_modules/\n")
        git(path, "reset", "-q", "--hard")
        if remote:
            git(path, "clone", "-q", "--bare", ".", origin := path.with_name(f"{path.name}.origin"))
            git(path, "remote", "add", "origin", origin)
            git(path, "fetch", "-q", "origin")
            git(path, "remote", "set-head", "origin", "main")
        git(path, "pack-refs", "--all")
        return path


def with_branches(path, count, states=("merged", "squashed", "open"), files=100, *, remote=False):
    history = History(files, seed=path.name)
    for number in range(count):
        history.branch(f"b{number}", states[number % len(states)])
    return history.write(path, remote=remote)


def track(repo, count):
    """Gives the first branches their upstreams."""
    with (repo / ".git/config").open("a") as config:
        config.writelines(f'[branch "b{n}"]\n\tremote = origin\n\tmerge = refs/heads/b{n}\n' for n in range(count))


def add_worktrees(repo, count, cache_files=0):
    """One for each of the first branches, settled so that no index is racily clean."""
    trees = [repo.with_name(f"{repo.name}-worktrees") / f"b{number}" for number in range(count)]
    for tree in trees:
        git(repo, "worktree", "add", "-q", tree, tree.name)
        for number in range(cache_files):
            folder = tree / f"node_modules/p{number // 200}/d{number // 20 % 10}"
            if number % 20 == 0:
                folder.mkdir(parents=True)
            (folder / f"{number}.js").write_text("module.exports = 1;\n")
        if cache_files:  # npm's marker, without which nothing is freed
            listed = {f"node_modules/{package.name}": {} for package in (tree / "node_modules").iterdir()}
            (tree / "node_modules/.package-lock.json").write_text(json.dumps({"packages": listed}))
    time.sleep(1.1)
    for tree in (repo, *trees):
        git(tree, "update-index", "--refresh")
    return trees


def pull_requests(source, path, newest=None):
    """A clone in which each pull request's head is the branch pr/N. Returns the tips by number."""
    git(source, "clone", "-q", ".", path)
    rows = git(source, "for-each-ref", "--format=%(refname) %(objectname)", "refs/pull/*/head").splitlines()
    tips = dict(sorted((int(row.split("/")[2]), row.split()[1]) for row in rows)[-(newest or len(rows)) :])
    git(path, "update-ref", "--stdin", stdin="".join(f"create refs/heads/pr/{n} {tip}\n" for n, tip in tips.items()))
    git(path, "pack-refs", "--all")
    return tips


def landings(repo):
    """By number, the commit of the base whose subject ends in (#N)."""
    labelled = re.findall(r"(?m)^(\w+) .*\(#(\d+)\)$", git(repo, "log", "--format=%H %s"))
    return {int(number): commit for commit, number in labelled}


def _last_local_commit(source, head):
    """The newest that was committed by whoever committed the first, in a clone and not on the forge's site."""
    rows = git(source, "log", "--first-parent", "--format=%H %ce", head, "--not", "HEAD").splitlines()
    commits = [row.partition(" ")[::2] for row in rows]
    if not commits or commits[-1][1] == "noreply@github.com":
        return None
    return next(commit for commit, committer in commits if committer == commits[-1][1])


def authors_clone(source, folder, newest=None):
    """Tips by number, and a function that lays out a clone of `source` with only the base and these, as pr/N."""
    rows = git(source, "for-each-ref", "--format=%(refname) %(objectname)", "refs/pull/*/head").splitlines()
    heads = {int(row.split("/")[2]): row.split()[1] for row in rows}
    tips = {}
    for number in sorted(heads.keys() & landings(source).keys(), reverse=True):
        tip = _last_local_commit(source, heads[number])
        if tip not in (None, heads[number]) and len(tips) != newest:
            tips[number] = tip
    pristine, copy = folder / "pristine", folder / "repo"
    git(source, "clone", "-q", "--no-local", "--single-branch", "--no-tags", source, pristine)
    refspecs = "".join(f"{tip}:refs/heads/pr/{number}\n" for number, tip in tips.items())
    git(pristine, "fetch", "-q", "--no-tags", "--stdin", "origin", stdin=refspecs)

    def fresh_copy():
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(pristine, copy, symlinks=True)

    return tips, fresh_copy


def home_folder(path, files):
    for number in range(files):
        folder = Path(path, f"a{number // 10000}/b{number // 200 % 50}/c{number // 10 % 20}")
        if number % 10 == 0:
            folder.mkdir(parents=True)
        (folder / f"f{number}").touch()
