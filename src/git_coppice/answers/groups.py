"""A sweep's rows, grouped as people read them: what went, then what stayed and why."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from git_coppice.answers.steps import noun
from git_coppice.model.answers import BranchRow, RepositoryResult, SweepResult, WorktreeRow
from git_coppice.model.text import command, count
from git_coppice.model.units import size

_LATE_OUTCOMES = {"eligible": 1, "refused": 2, "kept": 3}  # after all that was done
_FIRST_KINDS = {"worktree": 0, "orphan": 1, "branch": 2}
_MOST_TIDYING_HINTS = 3
_FOR_REVIEW = ("unmerged", "reverted", "dirty")
_UNUSUAL = ("reverted", "unknown", "nested", "missing")
UP_TO_A_PERSON = (*_FOR_REVIEW, *_UNUSUAL, "locked", "in_progress")


class Entry(NamedTuple):
    repository: str
    name: str
    detail: str


class _Heading(NamedTuple):
    outcome: str
    reason: str
    kind: str
    action: str
    needs_option: str | None = None


class Group(NamedTuple):
    outcome: str
    reason: str
    kind: str
    action: str
    needs_option: str | None
    entries: list[Entry]

    @property
    def verb(self) -> str:
        return f"would {self.action}" if self.outcome == "eligible" else self.outcome

    @property
    def amount(self) -> str:
        return count(len(self.entries), self.kind)

    @property
    def needs_a_decision(self) -> bool:
        """No later sweep will take these by itself."""
        return self.outcome == "refused" or (self.outcome == "kept" and self.reason in UP_TO_A_PERSON)

    @property
    def is_routine(self) -> bool:
        """Work under way, and all else that stays on any ordinary night."""
        return self.outcome == "kept" and self.reason not in _UNUSUAL and self.kind != "orphan"

    @property
    def next_command(self) -> str:
        """For a group that was kept: what to run about its first entry."""
        folder, name, _ = self.entries[0]
        if self.needs_option:
            options = ["--worktrees", self.needs_option] if self.kind != "branch" else [self.needs_option]
            return command("sweep", *dict.fromkeys(options), folder=folder)
        if self.reason in _FOR_REVIEW:
            return command("review", folder=folder)
        return "" if self.reason == "protected" else command("why", name=name, folder=folder)


def _followers(one: RepositoryResult) -> dict[str, BranchRow]:
    """By a worktree's path, its branch if that shares its fate. People count the two as one thing."""
    branches, found = {row["branch"]: row for row in one["branches"]}, {}
    for worktree in one["worktrees"]:
        branch = branches.get(worktree["branch"] or "")
        if branch and branch["outcome"] == worktree["outcome"].replace("removed", "deleted"):
            found[worktree["path"]] = branches.pop(branch["branch"])
    return found


def _worktree_reason(worktree: WorktreeRow) -> str:
    """Two of the words that programs get would mislead a person."""
    lacks_only_the_option = worktree["needs_option"] == "--worktrees"
    if worktree["empty"] and (lacks_only_the_option or worktree["reason"] == "merged"):
        return "empty"
    return "finished" if lacks_only_the_option else worktree["reason"]


def _worktree_detail(worktree: WorktreeRow, branch: BranchRow | None) -> str:
    is_merged_in_name_only = worktree["empty"] and worktree["reason"] == "merged"
    parts = ["no commit of its own" if is_merged_in_name_only else worktree["detail"]]
    if branch and (worktree["outcome"] != "kept" or branch["branch"] != worktree["id"]):
        parts.append(f"with the branch {branch['branch']}")
    if worktree["saved"]:
        parts.append(f"saved {', '.join(worktree['saved'][:5])}")
    return "; ".join(parts)


def _entries(one: RepositoryResult) -> Iterator[tuple[_Heading, Entry]]:
    followers = _followers(one)
    for worktree in one["worktrees"]:
        kind, name = ("orphan", worktree["path"]) if worktree["orphan"] else ("worktree", worktree["id"])
        heading = _Heading(worktree["outcome"], _worktree_reason(worktree), kind, "remove", worktree["needs_option"])
        yield heading, Entry(one["path"], name, _worktree_detail(worktree, followers.get(worktree["path"])))
    counted = {branch["branch"] for branch in followers.values()}
    for branch in one["branches"]:
        if branch["branch"] not in counted:
            heading = _Heading(branch["outcome"], branch["reason"], "branch", "delete", branch["needs_option"])
            yield heading, Entry(one["path"], branch["branch"], branch["detail"])
    for step in one["steps"]:
        if step["kind"] not in _FIRST_KINDS and step["reason"] != "waiting":
            name = step["name"] if step["bytes"] is None else f"{step['name']} ({size(step['bytes'])})"
            heading = _Heading(step["outcome"], step["reason"], noun(step["kind"]), step["action"])
            yield heading, Entry(one["path"], name, step["detail"])


def groups(repositories: Iterable[RepositoryResult]) -> list[Group]:
    found: dict[_Heading, list[Entry]] = {}
    for one in repositories:
        for heading, entry in _entries(one):
            found.setdefault(heading, []).append(entry)

    def place(heading: _Heading) -> tuple[int, bool, int, int]:
        kind_order = _FIRST_KINDS.get(heading.kind, len(_FIRST_KINDS))
        return _LATE_OUTCOMES.get(heading.outcome, 0), heading.reason == "protected", kind_order, -len(found[heading])

    return [Group(*heading, found[heading]) for heading in sorted(found, key=place)]


def _what_went(deleted: int, removed: int, together: int) -> list[str]:
    if not together:
        return [f"{count(deleted, 'branch')} deleted", f"{count(removed, 'worktree')} removed"]
    their_branches = "its branch" if together == 1 else "their branches"
    some_of_them = "" if together == removed else f", {together:,}"
    parts = [f"{count(removed, 'worktree')} removed{some_of_them} with {their_branches}"]
    return [*parts, f"{count(deleted - together, 'more branch')} deleted"] if deleted > together else parts


def headline(result: SweepResult) -> str:
    summary = result["summary"]
    twice = Counter(branch["outcome"] for one in result["repositories"] for branch in _followers(one).values())
    if result["applied"]:
        parts = _what_went(summary["deleted"], summary["removed"], twice["deleted"])
    else:
        parts = [f"{summary['eligible'] - twice['eligible']:,} can go"]
    steps = (step for one in result["repositories"] for step in one["steps"])
    if remote := sum(step["kind"] == "remote" and step["outcome"] != "refused" for step in steps):
        parts.append(f"{count(remote, 'remote branch')} {'deleted' if result['applied'] else 'to delete'}")
    parts.append(f"{summary['kept'] - twice['kept']:,} kept")
    if summary["refused"]:
        parts.append(f"{summary['refused'] - twice['refused']:,} refused")
    if summary["failures"]:
        parts.append(f"{summary['failures']:,} failed")
    if summary["freed_bytes"]:
        parts.append(f"{size(summary['freed_bytes'])} freed")
    if summary["reclaimable_bytes"]:
        parts.append(f"{size(summary['reclaimable_bytes'])} would be freed")
    return f"{count(summary['repositories'], 'repository')}: {', '.join(parts)}."


def offers(result: SweepResult) -> list[str]:
    """What other options would take."""
    found = []
    if squashed := result["summary"]["squashed_available"]:
        found.append(f"--squashed would take {count(squashed, 'more branch')}, squashed or rebased into the base.")
    if worktrees := result["summary"]["worktrees_available"]:
        found.append(f"--worktrees would remove {count(worktrees, 'clean, idle worktree')}, finished or empty.")
    untidy = [one for one in result["repositories"] if one["remote_leftovers"]]
    for one in sorted(untidy, key=lambda one: -len(one["remote_leftovers"]))[:_MOST_TIDYING_HINTS]:
        tidy = one["tidy_command"]
        when = "" if result["applied"] else "Afterwards, "
        found.append(f"{when}`{tidy}` would tidy {count(len(one['remote_leftovers']), 'finished remote branch')}.")
    if rest := len(untidy[_MOST_TIDYING_HINTS:]):
        found.append(f"The same goes for {count(rest, 'more repository')}.")
    return found
