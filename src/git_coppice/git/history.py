"""Reading the commit graph."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from git_coppice.git.objects import describe, revision_range
from git_coppice.git.run import Git, lines, records
from git_coppice.system.encoding import decode

_CALLED_A_REVERT = re.compile(r"revert|\b(back\w*-?out|roll\w*-?back)\b", re.IGNORECASE)  # %f has "-" for a space


class Commit(NamedTuple):
    id: str
    tree: str
    committed: int
    authored: int
    parents: list[str]
    reverts: bool  # says so in its subject


def beyond(git: Git, tips: Iterable[str], base: str) -> tuple[dict[str, list[str]], dict[str, int]]:
    """The commits that `base` lacks with their parents, oldest first; and the time of each where they meet it."""
    options = ("--stdin", "--topo-order", "--reverse", "--parents", "--timestamp", "--boundary")
    parents = {}
    boundary_times = {}
    for row in records(git.text("rev-list", *options, stdin=revision_range(tips, [base]))):
        time, commit, *its_parents = row.split()
        if commit[0] == "-":  # how git marks a boundary commit
            boundary_times[commit[1:]] = int(time)
        else:
            parents[commit] = its_parents
    return parents, boundary_times


def commits(git: Git, tips: Iterable[str], *options: str) -> list[Commit]:
    form = "--format=%H %T %ct %at %P%x00%f"
    found = []
    for row in records(git.text("rev-list", "--no-commit-header", form, *options, "--stdin", stdin=lines(tips))):
        fields, _, subject = row.partition("\0")
        commit, tree, committed, authored, parents = fields.split(" ", 4)
        reverts = _CALLED_A_REVERT.search(subject) is not None
        # Git prints a date that it cannot parse as nothing.
        found.append(Commit(commit, tree, int(committed or 0), int(authored or 0), parents.split(), reverts))
    return found


class Change(NamedTuple):
    """A commit, with all that it takes to make it again."""

    id: str
    tree: str
    parents: list[str]
    author: str  # with the date, as git stores it
    message: str


def changes(git: Git, tips: Iterable[str], others: Iterable[str]) -> dict[str, Change]:
    """The commits of `tips` that none of `others` has, in the order in which a rebase takes them."""
    form = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%H %T %P%n%an <%ae> %ad%n%B%x00")
    revisions = revision_range(tips, others)
    found = {}
    for row in records(git.text("rev-list", *form, "--topo-order", "--reverse", "--stdin", stdin=revisions), "\0\n"):
        ids, author, message = row.split("\n", 2)
        commit, tree, *parents = ids.split()
        found[commit] = Change(commit, tree, parents, author, message)
    return found


def already_picked(git: Git, onto: str, tip: str) -> set[str]:
    """The commits of `tip` that make the same patch as one of `onto`'s."""
    marked = git.text("rev-list", "--cherry-mark", "--right-only", "--no-merges", f"{onto}...{tip}", "--").split()
    return {commit[1:] for commit in marked if commit[0] == "="}


class Message(NamedTuple):
    committed: int
    author: str
    address: str
    text: str


def messages(git: Git, ids: Collection[str]) -> dict[str, Message]:
    if not ids:
        return {}
    form = ("--no-commit-header", "--no-walk=unsorted", "--encoding=UTF-8", "--format=%H %ct%n%an%n%ae%n%B%x00")
    found = {}
    for row in records(git.text("rev-list", *form, "--stdin", stdin=lines(ids)), "\0\n"):
        first, author, address, text = row.split("\n", 3)
        commit, _, committed = first.partition(" ")
        found[commit] = Message(int(committed or 0), author, address, text)
    return found


def names_pull_requests(git: Git, tip: str) -> bool:
    """Do the latest messages?"""
    recent = git.text("rev-list", "--max-count=30", "--no-commit-header", "--format=%B", tip, "--")
    return re.search(r"[#!]\d|/pulls?/\d", recent) is not None


def committers(git: Git, *revisions: str) -> set[str]:
    return set(records(git.text("rev-list", "--no-commit-header", "--format=%ce", *revisions, "--")))


def ancestors_of(git: Git, base: str, tips: Collection[str]) -> set[str]:
    """Those of `tips` that are in the history of `base`."""
    not_in_base = git.text("rev-list", "--stdin", stdin=revision_range(tips, [base])).split()
    return set(tips) - set(not_in_base)


def contains(git: Git, tip: str, commit: str) -> bool:
    """Is `commit` in the history of `tip`?"""
    return bool(ancestors_of(git, tip, [commit]))


def unreferenced(git: Git, objects: Collection[str]) -> set[str]:
    """Those of `objects` that are not known to be commits in the history of some branch or tag."""
    commit_ids = [name for name, found in describe(git, objects).items() if found.kind == "commit"]
    not_in_any_ref = ("--not", "--branches", "--remotes", "--tags")
    result = git.run("rev-list", "--stdin", *not_in_any_ref, stdin=lines(commit_ids))
    if result.code:
        return set(objects)
    referenced = set(commit_ids) - set(result.out.decode().split())
    return set(objects) - referenced


def off_mainline(git: Git, tips: Collection[str], bases: Iterable[str]) -> set[str]:
    """Those of `tips` that are on no base's first-parent line."""
    # Not --exclude-first-parent-only, which also excludes a second parent if it has met the first one already.
    older = [f"^{commit}^@" for commit in common_ancestors(git, tips)]
    return set(tips) - set(git.text("rev-list", "--first-parent", "--stdin", stdin=lines((*bases, *older))).split())


def common_ancestors(git: Git, tips: Collection[str]) -> list[str]:
    if len(tips) < 2:
        return list(tips)
    return decode(git.run("merge-base", "--octopus", "--all", *tips).out).split()


def lacking(git: Git, tips: Iterable[str], others: Iterable[str]) -> dict[str, list[str]]:
    """The commits of `tips` that none of `others` has, with their parents, newest first."""
    revisions = revision_range(tips, others)
    found = {}
    for row in records(git.text("rev-list", "--stdin", "--topo-order", "--parents", stdin=revisions)):
        commit, *parents = row.split()
        found[commit] = parents
    return found


def since_fork(git: Git, base: str, tips: Collection[str]) -> dict[str, list[str]]:
    """The commits that the base and these tips do not all share."""
    return lacking(git, (base, *tips), common_ancestors(git, {base, *tips}))


def subjects(git: Git, *revisions: str) -> list[list[str]]:
    """Abbreviated id, day, author and subject."""
    form = ("--no-commit-header", "--abbrev=10", "--encoding=UTF-8", "--format=%h%x00%cs%x00%an%x00%s")
    return [row.split("\0", 3) for row in records(git.text("rev-list", *form, *revisions, "--"))]


def lines_changed(git: Git, pairs: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
    """For each (commit, earlier commit), the lines added and deleted."""
    options = ("--stdin", "-r", "-M", "--always", "--shortstat", "--no-ext-diff", "--no-textconv")
    output = git.text("diff-tree", *options, stdin=lines(f"{commit} {earlier}" for commit, earlier in pairs))

    def figure(summary: str, sign: str) -> int:
        return sum(map(int, re.findall(rf"(\d+) \w+\([{sign}]\)", summary)))

    return [(figure(summary, "+"), figure(summary, "-")) for summary in re.split(r"(?m)^[0-9a-f]{40,}$", output)[1:]]


def unpublished(git: Git, tips: Iterable[str]) -> dict[str, list[str]]:
    """The commits of `tips` that no remote is known to have, with their parents."""
    rows = records(git.text("rev-list", "--stdin", "--parents", "--not", "--remotes", stdin=lines(tips)))
    return {commit: parents for commit, *parents in map(str.split, rows)}


def change_summary(git: Git, base: str, tip: str, form: str) -> str:
    """What `tip` changes since it left `base`, in one of diff's forms."""
    options = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--no-renames", "-z")
    return decode(git.run("diff-tree", "-r", form, *options, "--merge-base", base, tip).out)
