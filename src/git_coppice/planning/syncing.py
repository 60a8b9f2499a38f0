"""Planning a sync of one repository: the bases first, and then each branch after its parent."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.refs import HEADS
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Base
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.text import some
from git_coppice.observe.parents import Parent, landed_among
from git_coppice.observe.proof.partly import Work, own_work
from git_coppice.observe.usage import ProcessTable, with_usage
from git_coppice.planning.committing import merge_message
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.moving import overwriting_obstacles
from git_coppice.planning.replaying import Method, Rebase, Replayed, Replayer
from git_coppice.rules.moves import checkout_obstacle, rewriting_obstacle, unasked_obstacle
from git_coppice.system.threads import alongside


class Update(NamedTuple):
    """What becomes of one branch. With no obstacle and nothing replayed, it is current."""

    branch: str
    old: str
    onto: Base | None = None  # with the tip that it had before this sync
    obstacle: Finding | None = None
    work: Work | None = None
    replayed: Replayed | None = None

    @property
    def new(self) -> str | None:
        return self.replayed.tip if self.replayed and not self.obstacle else None


class SyncPlanner:
    def __init__(self, lineage: Lineage, scratch: Repo, *, merges: bool) -> None:
        self._lineage, self._scratch, self._merges = lineage, scratch, merges
        self._replayer = Replayer(scratch)
        self._updates: dict[str, Update] = {}
        self._parents: dict[str, Parent] = {}

    def _base_update(self, name: str) -> Update | None:
        lineage = self._lineage
        published = [form for form in lineage.bases.forms if form.name == name and form.ref != HEADS + name]
        if not published or not lineage.refs.tips.get(HEADS + name):
            return None
        old, best = lineage.branches[name].tip, lineage.form_of(name)
        if best.tip != old:
            obstacle = checkout_obstacle(lineage.checkouts(name))
            return Update(name, old, best, obstacle, replayed=Replayed(Method.FAST_FORWARD, best.tip))
        for form in published:
            if form.tip != old and not history.contains(lineage.repo.git, old, form.tip):
                return Update(name, old, form, Finding(Reason.BASE_DIVERGED, form.label))
        return Update(name, old, published[0])

    def _merged(self, update: Update, work: Work, onto: Base) -> Replayed:
        if not work.own and not work.cut:
            return Replayed(Method.FAST_FORWARD, onto.tip)
        merged = self._replayer.merged(work.tip, onto.tip, self._lineage.checkout_path(update.branch), landed=work.cut)
        if not merged.is_clean:
            return Replayed(Method.MERGE, None, conflicts=merged.conflicts)
        source = HEADS + onto.name if onto.name in self._lineage.branches else onto.ref
        message = merge_message(self._scratch, update.branch, work.tip, source, onto.tip)
        draft = self._replayer.draft(Method.MERGE, merged.tree, [work.tip, onto.tip], message)
        return Replayed(Method.MERGE, draft.id, [draft])

    def _replayed(self, updates: Sequence[Update], onto: Base, landed: Collection[str] = ()) -> list[Update]:
        """All have this parent. `landed` are more tips whose commits are not their own."""
        pasts = {update.old: self._parents[update.branch].past.with_landed(landed) for update in updates}
        works = own_work(self._scratch, pasts, onto.name, onto.tip)
        found, rebasing, rebases = [], [], []
        for update in updates:
            work = works[update.old]
            update = update._replace(work=work)
            if work.is_current:
                found.append(update._replace(obstacle=None))
            elif update.obstacle or not work.is_related:
                found.append(update._replace(obstacle=update.obstacle or Finding(Reason.UNRELATED, onto.label)))
            elif self._merges or work.has_merges:
                found.append(update._replace(replayed=self._merged(update, work, onto)))
            else:
                rebasing.append(update)
                rebases.append(Rebase(work, self._lineage.checkout_path(update.branch)))
        rebased = self._replayer.rebased(rebases, onto.tip, self._lineage.checkout_path(onto.name))
        return found + [update._replace(replayed=one) for update, one in zip(rebasing, rebased, strict=True)]

    def _settle(self, updates: Sequence[Update]) -> None:
        moves = {update.branch: (update.old, update.new) for update in updates if update.new}
        obstacles = overwriting_obstacles(self._lineage, self._scratch, moves)
        for update in updates:
            if update.replayed and not update.replayed.tip:
                obstacles[update.branch] = Finding(
                    Reason.CONFLICTS, some(list(update.replayed.conflicts)) or "its folders"
                )
            self._updates[update.branch] = update._replace(obstacle=update.obstacle or obstacles.get(update.branch))

    def _other_landed_tips(self, conflicting: list[Update]) -> set[str]:
        """Worth looking for only after a conflict: those in the trash, and branches that a reviewer finished."""
        lineage = self._lineage
        tips = {HEADS + update.branch: update.old for update in conflicting}
        finished = landed_among(lineage.repo, lineage.refs, tips, lineage.bases.forms)
        return lineage.tips_in_trash | {tips[ref] for ref in finished}

    def _children_replayed(self, parent: str, updates: list[Update]) -> list[Update]:
        onto, below = self._lineage.form_of(parent), self._updates.get(parent)
        updates = [update._replace(onto=onto) for update in updates]
        if below and below.obstacle and below.obstacle.reason in (Reason.CONFLICTS, Reason.STACKED):
            return [update._replace(obstacle=Finding(Reason.STACKED, parent)) for update in updates]
        onto = onto._replace(tip=below.new) if below and below.new else onto
        replayed = self._replayed(updates, onto)
        conflicting = [update for update in replayed if update.replayed and not update.replayed.tip]
        if conflicting and (landed := self._other_landed_tips(conflicting)):
            retried = self._replayed([update._replace(replayed=None) for update in conflicting], onto, landed)
            replayed = [update for update in replayed if update not in conflicting] + retried
        return replayed

    def _next_generation(self, names: Sequence[str]) -> list[Update]:
        """Those that are not settled yet, and whose parent is."""
        waiting = dict.fromkeys(name for name in names if name not in self._updates)
        by_parent: dict[str, list[Update]] = {}
        found = []
        for name in waiting:
            branch = self._lineage.branches[name]
            obstacle = rewriting_obstacle(branch) or checkout_obstacle(self._lineage.checkouts(name))
            if name not in self._parents:
                found.append(Update(name, branch.tip, obstacle=obstacle))
            elif self._parents[name].name not in waiting:
                by_parent.setdefault(self._parents[name].name, []).append(Update(name, branch.tip, obstacle=obstacle))
        return found + [
            one for parent, updates in by_parent.items() for one in self._children_replayed(parent, updates)
        ]

    def _with_its_checkouts(self, update: Update, *, is_named: bool) -> Update:
        """Now that their status is known."""
        checkouts = self._lineage.checkouts(update.branch)
        obstacle = checkout_obstacle(checkouts) or (None if is_named else unasked_obstacle(checkouts))
        return update._replace(obstacle=obstacle, replayed=None) if update.replayed and obstacle else update

    def plan(self, names: Sequence[str], processes: ProcessTable | None) -> list[Update]:
        """Parents come first. With `processes`, nobody has named the branches, so those at work are kept."""
        lineage = self._lineage
        names = [name for name in dict.fromkeys(names) if name not in lineage.base_names]

        def look() -> None:
            lineage.read_status({*names, *lineage.base_names})
            if processes:
                processes.scan()

        def first_generation() -> list[Update]:
            self._parents = lineage.parents(names)
            return self._next_generation(names)

        generation = alongside(look, first_generation)
        if processes:  # only now, when our own gits have ended
            lineage.worktrees = [with_usage(lineage.repo, one, (), processes) for one in lineage.worktrees]
        self._settle(list(filter(None, map(self._base_update, lineage.base_names))))
        while generation:
            self._settle([self._with_its_checkouts(update, is_named=processes is None) for update in generation])
            generation = self._next_generation(names)
        return list(self._updates.values())
