"""Whether the base took back some or all of a change that had landed. That can only make a branch stay.

Code is edited, moved and retired all the time, and none of that is a revert. docs/safety.md states the rule.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from git_coppice.git.run import Git
from git_coppice.git.sandbox import Edit, Entry, is_absent
from git_coppice.observe.proof.changes import BaseChanges, TopicBranch, later_than
from git_coppice.observe.proof.lines import NO_LINES, LineChange, line_changes
from git_coppice.system.threads import sharded

_OTHER_PATHS = 12  # that a commit may change besides, unless it calls itself a revert
_LEAST_SHARE = 1 / 4
_LEAST_SHARE_AMONG_OTHER_WORK = 1 / 2
_PLAIN_GROWTH = 200  # bytes: a change of size that no substantial revert adds to
_NEAREST = 20  # of the branches that changed a file before a commit did, how many that commit is compared with

_landing = attrgetter("search_after")


class Revert(NamedTuple):
    commit: int
    paths: frozenset[str]  # as the branch knows them


class _Suspect(NamedTuple):
    """A later commit that may take back part of a branch's change."""

    branch: TopicBranch
    commit: int
    names: dict[str, str]  # each path that both change, and its name in the commit
    share: float = 0  # of the branch's change that it takes back, once that is known


def _exact_revert(changes: BaseChanges, branch: TopicBranch) -> int | None:
    """The last mainline commit that puts every changed path back as it was, at the fork or before the landing."""
    landing = branch.search_after
    old_entries: dict[str, set[Entry]] = {}
    candidates: set[int] = set()
    for path, (at_fork, _) in branch.diff.items():
        old_entries[path] = {at_fork}
        if path in changes.diffs[landing]:
            before_landing, _ = changes.diffs[landing][path]
            old_entries[path].add(before_landing)
        restoring = []
        for entry in old_entries[path]:
            restoring += later_than(landing, changes.setting[path, entry])
        if not restoring:
            return None
        candidates.update(restoring)
    for commit in sorted(candidates & changes.history.mainline, reverse=True):
        if all(changes.entry_at(path, commit, among=branch.diff) in old_entries[path] for path in branch.diff):
            return commit
    return None


def _piecemeal_revert(changes: BaseChanges, branch: TopicBranch) -> Revert | None:
    """Several commits have put most of its files back as they were, and so they still are.

    A file that it added does not count: in time, many are retired.
    """
    newest = len(changes.history.commits) - 1
    restored = {}
    for path, (at_fork, _) in branch.diff.items():
        restoring = later_than(branch.search_after, changes.setting.get((path, at_fork), []))
        if restoring and not is_absent(at_fork) and changes.entry_at(path, newest) == at_fork:
            restored[path] = restoring[-1]
    if len(restored) * 2 <= len(branch.diff):
        return None
    return Revert(max(restored.values()), frozenset(restored))


def _least_share(*, is_called_revert: bool, does_nothing_else: bool) -> float:
    """How much of a change, by files, a commit must take back. To take back less is to tidy up after it."""
    if is_called_revert and does_nothing_else:
        return 0
    return _LEAST_SHARE if is_called_revert or does_nothing_else else _LEAST_SHARE_AMONG_OTHER_WORK


class _Suspects:
    """Finds them by paths and sizes alone, since reading every later patch would take ten times as long."""

    def __init__(self, changes: BaseChanges, branches: list[TopicBranch]) -> None:
        """Each branch's `search_after` is its landing."""
        self._changes = changes
        self._branches = branches
        logs = changes.file_logs(branches)
        edits = [edit for branch in branches for path, edit in branch.diff.items() if logs[path]]
        changes.measure([*edits, *(changes.diffs[commit][name] for log in logs.values() for commit, name in log)])

        self._names: dict[int, dict[str, str]] = defaultdict(dict)
        # Sorted lists of commits, by the path that a branch knows.
        self._by_growth: dict[tuple[str, int], list[int]] = defaultdict(list)
        self._called_reverts: dict[str, list[int]] = defaultdict(list)
        for path, log in logs.items():
            for commit, name in sorted(log):
                self._names[commit][path] = name
                self._by_growth[path, changes.growth(changes.diffs[commit][name])].append(commit)
                if changes.history.commits[commit].reverts:
                    self._called_reverts[path].append(commit)

    def _hinted(self, branch: TopicBranch) -> list[int]:
        """Those that put enough files back as they were, undo their change of size, or say "revert"."""
        landing = branch.search_after
        most_paths = len(self._changes.diffs[landing]) + _OTHER_PATHS
        hints: dict[int, int] = {}
        for path, edit in branch.diff.items():
            at_fork, _ = edit
            restoring = self._changes.setting.get((path, at_fork), [])
            opposite = self._by_growth.get((path, -self._changes.growth(edit)), [])
            titled = [one for one in self._called_reverts.get(path, []) if len(self._changes.diffs[one]) <= most_paths]
            for commit in {
                *later_than(landing, restoring),
                *later_than(landing, opposite),
                *later_than(landing, titled),
            }:
                hints[commit] = hints.get(commit, 0) + 1
        return [commit for commit, paths in hints.items() if self._may_be_enough(branch, commit, paths)]

    def _may_be_enough(self, branch: TopicBranch, commit: int, paths: int) -> bool:
        least = _least_share(
            is_called_revert=self._changes.history.commits[commit].reverts,
            does_nothing_else=paths >= len(self._changes.diffs[commit]),
        )
        return paths >= len(branch.diff) * least

    def _may_be_confined_revert(self, branch: TopicBranch, commit: int) -> bool:
        diff, names = self._changes.diffs[commit], self._names[commit]
        if len(diff) < len(branch.diff) * _LEAST_SHARE:
            return False
        shared = self._shared(branch, commit)
        if len(shared) < len(diff):
            return False
        for path in shared:
            ours, later = self._changes.growth(branch.diff[path]), self._changes.growth(diff[names[path]])
            goes_the_same_way = ours * later > 0
            if abs(ours) > _PLAIN_GROWTH and (goes_the_same_way or abs(later) > 2 * abs(ours)):
                return False
        return True

    def _confined(self) -> Iterator[tuple[TopicBranch, int]]:
        """Those that change no file but a branch's."""
        by_path: dict[str, list[TopicBranch]] = defaultdict(list)
        for branch in sorted(self._branches, key=_landing):
            for path in branch.diff:
                by_path[path].append(branch)
        for commit, names in self._names.items():
            if len(names) < len(self._changes.diffs[commit]):
                continue
            branches = min((by_path[path] for path in names), key=len)
            earlier = bisect_left(branches, commit, key=_landing)
            for branch in branches[max(earlier - _NEAREST, 0) : earlier]:
                if self._may_be_confined_revert(branch, commit):
                    yield branch, commit

    def _shared(self, branch: TopicBranch, commit: int) -> dict[str, str]:
        names = self._names[commit]
        return {path: names[path] for path in names.keys() & branch.diff.keys()}

    def _may_revert(self, suspect: _Suspect) -> bool:
        history = self._changes.history
        commit = history.commits[suspect.commit]
        # A merge on a side branch only repeats what the mainline did.
        is_original = suspect.commit in history.mainline or len(commit.parents) == 1
        other_paths = len(self._changes.diffs[suspect.commit]) - len(suspect.names)
        is_focused = commit.reverts or other_paths <= _OTHER_PATHS
        return is_original and is_focused and history.descends(suspect.commit, suspect.branch.search_after)

    def all(self) -> list[_Suspect]:
        """Oldest first."""
        hinted = ((branch, commit) for branch in self._branches for commit in self._hinted(branch))
        pairs = {(commit, branch.tip): branch for branch, commit in (*hinted, *self._confined())}
        found = (_Suspect(pairs[pair], pair[0], self._shared(pairs[pair], pair[0])) for pair in sorted(pairs))
        return list(filter(self._may_revert, found))


def _share_undone(ours: LineChange, later: LineChange, *, is_called_revert: bool) -> float:
    """Of two changes to one file. The later counts if it undoes all of ours, or does nothing but undo some."""
    our_lines = ours.added.total() + ours.removed.total()
    if not our_lines:
        return 0
    undoes_all = ours.added <= later.removed and ours.removed <= later.added
    if undoes_all and (ours.removed or is_called_revert):  # where we only added lines, a rewrite looks the same
        return 1
    # To delete a line that we rewrote is not to bring the old one back.
    restores = bool(later.added) or later.removed.total() <= ours.added.total() - ours.removed.total()
    if restores and later.removed <= ours.added and later.added <= ours.removed:
        return (later.added.total() + later.removed.total()) / our_lines
    return 0


def _words(lines: Iterable[bytes]) -> Counter[bytes]:
    return Counter(re.findall(rb"\w+", b" ".join(lines)))


def _was_moved(removed: Iterable[bytes], added_elsewhere: Iterable[bytes]) -> bool:
    """By words, because moved code is indented anew and a release note is wrapped anew."""
    gone = _words(removed)
    return (gone & _words(added_elsewhere)).total() * 2 > gone.total()


class _Examination:
    """Reads the lines that suspects change."""

    def __init__(self, git: Git, changes: BaseChanges) -> None:
        self._git = git
        self._changes = changes
        self._lines: dict[Edit, LineChange | None] = {}
        self.undecided: set[str] = set()  # the tips with a commit called a revert whose blobs a partial clone lacks

    def _read(self, edits: Iterable[Edit]) -> None:
        unread = list(dict.fromkeys(edit for edit in edits if edit not in self._lines))
        self._changes.measure(unread)
        found = sharded(lambda part: line_changes(self._git, part, self._changes.sizes), unread, 100)
        self._lines.update(zip(unread, found, strict=True))

    def _edits(self, suspect: _Suspect) -> dict[str, tuple[Edit, Edit]]:
        """By path: the branch's, and the commit's."""
        diff = self._changes.diffs[suspect.commit]
        return {path: (suspect.branch.diff[path], diff[name]) for path, name in suspect.names.items()}

    def _weighed(self, suspect: _Suspect) -> _Suspect:
        """With only the paths that it takes back."""
        is_called_revert = self._is_called_revert(suspect)
        shares: dict[str, float] = {}
        for path, (our_edit, later_edit) in self._edits(suspect).items():
            (at_fork, _), (_, afterwards) = our_edit, later_edit
            ours, later = self._lines[our_edit], self._lines[later_edit]
            if afterwards == at_fork:
                shares[path] = 1
            elif ours == later == NO_LINES:  # the file is huge, or its lines were only put in another order
                growth = self._changes.growth(our_edit)
                is_undone = self._changes.growth(later_edit) == -growth and (is_called_revert or growth != 0)
                shares[path] = 1 if is_undone else 0
            elif ours and later:
                shares[path] = _share_undone(ours, later, is_called_revert=is_called_revert)
            elif is_called_revert:
                self.undecided.add(suspect.branch.tip)
        names = {path: suspect.names[path] for path, share in shares.items() if share}
        return suspect._replace(names=names, share=sum(shares.values()) / len(suspect.branch.diff))

    def _is_called_revert(self, suspect: _Suspect) -> bool:
        return self._changes.history.commits[suspect.commit].reverts

    def _other_edits(self, suspect: _Suspect) -> list[Edit]:
        names = set(suspect.names.values())
        return [edit for name, edit in self._changes.diffs[suspect.commit].items() if name not in names]

    def _is_a_move(self, suspect: _Suspect) -> bool:
        taken_back = [later for _, later in self._edits(suspect).values()]
        others = self._other_edits(suspect)
        if {old for old, _ in taken_back} <= {new for _, new in others}:
            return True
        removed = (line for edit in taken_back if (lines := self._lines[edit]) for line in lines.removed)
        added = (line for edit in others if (lines := self._lines[edit]) for line in lines.added)
        return _was_moved(removed, added)

    def _undoes_enough(self, suspect: _Suspect) -> bool:
        is_called_revert, does_nothing_else = self._is_called_revert(suspect), not self._other_edits(suspect)
        least = _least_share(is_called_revert=is_called_revert, does_nothing_else=does_nothing_else)
        return bool(suspect.names) and suspect.share >= least

    def reverts(self, suspects: list[_Suspect]) -> list[_Suspect]:
        """Those that are reverts, each with only the paths that it takes back."""
        self._read(edit for suspect in suspects for pair in self._edits(suspect).values() for edit in pair)
        undoing = list(filter(self._undoes_enough, map(self._weighed, suspects)))
        avowed = list(filter(self._is_called_revert, undoing))
        others = [suspect for suspect in undoing if not self._is_called_revert(suspect)]
        self._read(edit for suspect in others for edit in self._other_edits(suspect))
        return avowed + [suspect for suspect in others if not self._is_a_move(suspect)]


def find_reverts(
    git: Git, changes: BaseChanges, branches: list[TopicBranch], landings: dict[str, int]
) -> tuple[dict[str, Revert], set[str]]:
    """By tip, the last commit that reverts some of its landing, and the tips that may have one. All have landed."""
    landed = [branch._replace(search_after=landings[branch.tip]) for branch in branches]
    examination = _Examination(git, changes)
    found = [
        (suspect.branch.tip, Revert(suspect.commit, frozenset(suspect.names)))
        for suspect in examination.reverts(_Suspects(changes, landed).all())
    ]
    for branch in landed:
        exact = _exact_revert(changes, branch)
        if exact is not None:
            found.append((branch.tip, Revert(exact, frozenset(branch.diff))))
        elif piecemeal := _piecemeal_revert(changes, branch):
            found.append((branch.tip, piecemeal))
    return dict(sorted(found, key=lambda pair: pair[1].commit)), examination.undecided
