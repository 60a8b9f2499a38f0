"""Each safety rule, on facts alone. scripts/break_rules.py checks that breaking any of them fails a test here."""

import pytest

from git_coppice.model.facts import (
    Base,
    Branch,
    Facts,
    Gap,
    MergeState,
    Ownership,
    Proof,
    Protection,
    RemoteBranch,
    TrackingRef,
)
from git_coppice.model.findings import Reason
from git_coppice.model.forge import ForgeAnswer, PullRequest, PullState
from git_coppice.model.selection import FORCE, Approval, Selection, Spare, Take, Targets, approvals_from
from git_coppice.model.units import DAY
from git_coppice.model.worktree import Absence, Orphan, Worktree
from git_coppice.rules.approved_plan import still_approved
from git_coppice.rules.moves import checkout_obstacle, overwriting_obstacle, rewriting_obstacle, unasked_obstacle
from git_coppice.rules.remote_branches import finished_leftovers, judge_remote_branch
from git_coppice.rules.repository import decide
from git_coppice.rules.worktrees import last_obstacle
from git_coppice.steps.ref import RefChange

NOW = 100 * DAY
BASE = Base("main", "refs/heads/main", "base")
PROOFS = {state.value: Proof(state, BASE, 1) for state in MergeState}  # each commit is named after its state
EVERYTHING = frozenset({Take.WORKTREES, Take.SQUASHED, Take.VACATED_BRANCHES, Take.LOOSE_BRANCHES})
SWEEP = Selection(EVERYTHING)
NAMED = Selection(EVERYTHING, Targets(frozenset({"/w"})))
ALL_APPROVALS = frozenset(Approval)
TREE = Worktree("/w", "/r/w", "merged", "topic", changes=0)


def verdicts(branches, worktrees=(), selection=SWEEP, approvals=frozenset()):
    facts = Facts((BASE,), (BASE,), {branch.name: branch for branch in branches}, tuple(worktrees), PROOFS)
    return decide(facts, selection, frozenset(approvals), NOW)


def outcome(verdict):
    return verdict.goes, verdict.finding.reason


def branch_outcomes(*args, **options):
    return {verdict.branch.name: outcome(verdict) for verdict in verdicts(*args, **options).branches}


def worktree_verdict(tip="merged", selection=SWEEP, approvals=(), protection=None, **facts):
    tree = TREE._replace(head=tip, **facts)
    (verdict,) = verdicts([Branch("topic", tip, protection)], [tree], selection, approvals).worktrees
    return verdict


def without(take, selection=SWEEP):
    return selection._replace(takes=selection.takes - {take})


def with_also(take, selection=SWEEP):
    return selection._replace(takes=selection.takes | {take})


class TestBranches:
    @pytest.mark.parametrize(
        ("tip", "expected"),
        [
            ("merged", (True, Reason.MERGED)),
            ("squashed", (True, Reason.SQUASHED)),
            ("reverted", (False, Reason.REVERTED)),
            ("unmerged", (False, Reason.UNMERGED)),
            ("unknown", (False, Reason.UNKNOWN)),
            ("never proved", (False, Reason.UNKNOWN)),
        ],
    )
    def test_only_proved_work_goes(self, tip, expected):
        assert (
            branch_outcomes([Branch("topic", tip)], approvals=ALL_APPROVALS - {Approval.UNMERGED})["topic"] == expected
        )
        assert branch_outcomes([Branch("topic", tip)], approvals={Approval.UNMERGED})["topic"][0]

    def test_the_content_proof_must_be_asked_for(self):
        found = branch_outcomes([Branch("a", "squashed"), Branch("b", "merged")], selection=without(Take.SQUASHED))
        assert found == {"a": (False, Reason.NEEDS_SQUASHED), "b": (True, Reason.MERGED)}

    @pytest.mark.parametrize("tip", ["merged", "unknown"])
    @pytest.mark.parametrize("approvals", [(), ALL_APPROVALS])
    def test_protection_outlives_every_approval(self, tip, approvals):
        found = branch_outcomes([Branch("topic", tip, Protection.BASE)], approvals=approvals)
        assert found["topic"] == (False, Reason.PROTECTED)

    def test_a_broken_ref_outlives_every_approval(self):
        assert branch_outcomes([Branch("topic", "")], approvals=ALL_APPROVALS)["topic"] == (False, Reason.BROKEN_BRANCH)

    @pytest.mark.parametrize("use", [{"branch": "topic"}, {"branch": None, "held": ("topic",)}])
    @pytest.mark.parametrize(
        ("tip", "reason"),
        [("merged", Reason.CHECKED_OUT), ("unmerged", Reason.CHECKED_OUT), ("unknown", Reason.UNKNOWN)],
    )
    def test_one_that_a_checkout_uses_stays(self, use, tip, reason):
        main = TREE._replace(main=True, **use)
        assert branch_outcomes([Branch("topic", tip)], [main])["topic"] == (False, reason)

    def test_one_goes_with_its_worktree_unless_another_has_it_too(self):
        locked = TREE._replace(path="/other", locked="")
        assert branch_outcomes([Branch("topic", "merged")], [TREE])["topic"][0]
        assert branch_outcomes([Branch("topic", "merged")], [TREE, locked])["topic"] == (False, Reason.CHECKED_OUT)

    @pytest.mark.parametrize(("take", "going"), [(Take.VACATED_BRANCHES, "topic"), (Take.LOOSE_BRANCHES, "loose")])
    def test_only_the_selected_kind_goes(self, take, going):
        trees = [TREE] if take is Take.VACATED_BRANCHES else [TREE._replace(changes=1)]
        selection = Selection(frozenset({Take.WORKTREES, take}))
        found = branch_outcomes([Branch("topic", "merged"), Branch("loose", "merged")], trees, selection)
        assert [name for name, (goes, _) in found.items() if goes] == [going]

    def test_none_goes_when_only_folders_are_selected(self):
        found = branch_outcomes([Branch("topic", "merged")], [TREE], Selection(frozenset({Take.WORKTREES})))
        assert found == {"topic": (False, Reason.MERGED)}

    def test_only_named_ones_are_judged(self):
        branches = [Branch(name, "merged") for name in ("topic", "named", "other")]
        selection = Selection(EVERYTHING, Targets(frozenset({"/w"}), frozenset({"named"})))
        assert branch_outcomes(branches, [TREE], selection).keys() == {"topic", "named"}

    def test_a_stack_keeps_its_parents(self):
        stack = [Branch("a", "merged"), Branch("b", "merged", tracks="a"), Branch("c", "unmerged", tracks="b")]
        found = branch_outcomes(stack)
        assert (found["a"], found["b"]) == ((False, Reason.HAS_DEPENDENTS),) * 2
        assert all(goes for goes, _ in branch_outcomes(stack, approvals={Approval.UNMERGED}).values())

    def test_odd_upstreams(self):
        found = branch_outcomes(
            [
                Branch("own", "unmerged", tracks="own"),
                Branch("base", "merged", Protection.BASE),
                Branch("child", "unmerged", tracks="base"),
                Branch("one", "unmerged", tracks="two"),
                Branch("two", "merged", tracks="one"),
            ]
        )
        assert [found[name][1] for name in ("own", "base", "two")] == [
            Reason.UNMERGED,
            Reason.PROTECTED,
            Reason.HAS_DEPENDENTS,
        ]

    def test_a_parent_that_was_not_named_gets_no_verdict(self):
        selection = Selection(EVERYTHING, Targets(branches=frozenset({"child"})))
        found = branch_outcomes(
            [Branch("parent", "merged"), Branch("child", "unmerged", tracks="parent")], (), selection
        )
        assert found.keys() == {"child"}

    def test_a_callers_word_takes_a_proof_away(self):
        branches = [Branch("doubted", "merged"), Branch("other", "squashed"), Branch("odd", "never proved")]
        found = branch_outcomes(branches, selection=SWEEP._replace(disbelieved=frozenset({"doubted", "odd", "absent"})))
        assert (found["doubted"], found["other"][0]) == ((False, Reason.UNMERGED), True)
        assert found["odd"] == (False, Reason.UNKNOWN)


OBSTACLES = [
    ({"problem": "status failed"}, Reason.UNINSPECTABLE, None),
    ({"nested": "a mount"}, Reason.NESTED, None),
    ({"locked": ""}, Reason.LOCKED, Approval.LOCKED),
    ({"operation": "rebase"}, Reason.IN_PROGRESS, Approval.IN_PROGRESS),
    ({"users": ("vim",)}, Reason.IN_USE, Approval.IN_USE),
    ({"changes": 1}, Reason.DIRTY, Approval.UNCOMMITTED),
]


class TestWorktrees:
    def test_a_dead_agents_lock_is_no_obstacle(self):
        assert worktree_verdict(locked="claude agent a (pid 7)", lock_is_dead=True).goes

    def test_a_clean_proved_one_goes_if_worktrees_were_asked_for(self):
        assert outcome(worktree_verdict()) == (True, Reason.MERGED)
        assert outcome(worktree_verdict(selection=without(Take.WORKTREES))) == (False, Reason.NEEDS_WORKTREES)
        assert worktree_verdict(selection=without(Take.WORKTREES), changes=1).finding.reason is Reason.DIRTY

    def test_the_main_checkout_and_unnamed_ones_are_never_judged(self):
        trees = [TREE._replace(main=True), TREE._replace(path="/other")]
        assert verdicts([], trees, NAMED, ALL_APPROVALS).worktrees == ()

    @pytest.mark.parametrize(("facts", "reason", "approval"), OBSTACLES)
    def test_each_obstacle_has_its_own_approval_or_none(self, facts, reason, approval):
        assert outcome(worktree_verdict(approvals=ALL_APPROVALS - {approval}, **facts)) == (False, reason)
        assert last_obstacle(TREE._replace(**facts), ALL_APPROVALS - {approval}).reason is reason
        assert approval is None or worktree_verdict(approvals={approval}, **facts).goes

    def test_a_hook_puts_off_the_check_for_processes_and_no_other(self):
        hooked = with_also(Take.OCCUPIED)
        assert worktree_verdict(selection=hooked, users=("server",)).goes
        assert not worktree_verdict(selection=hooked, users=("server",), changes=1).goes

    def test_the_gravest_obstacle_is_given(self):
        for number, (_, reason, _) in enumerate(OBSTACLES):
            facts = {key: value for one, *_ in OBSTACLES[number:] for key, value in one.items()}
            assert worktree_verdict("unmerged", **facts).finding.reason is reason

    def test_a_missing_one_goes_only_by_name(self):
        assert outcome(worktree_verdict(missing=True)) == (False, Reason.MISSING)
        assert worktree_verdict(selection=NAMED, missing=True).goes
        assert last_obstacle(TREE._replace(missing=True), frozenset()) is None

    def test_a_protected_branchs_goes_only_by_name_and_then_needs_no_proof(self):
        assert outcome(worktree_verdict(protection=Protection.BASE)) == (False, Reason.PROTECTED)
        assert worktree_verdict("unmerged", NAMED, protection=Protection.BASE).goes

    def test_one_on_a_broken_branch_outlives_every_approval(self):
        assert outcome(worktree_verdict("", NAMED, ALL_APPROVALS)) == (False, Reason.BROKEN_BRANCH)

    def test_unproved_work_keeps_it_unless_a_branch_stays_to_hold_that(self):
        folders = with_also(Take.FOLDERS_OF_UNPROVED)
        assert outcome(worktree_verdict("unmerged")) == (False, Reason.UNMERGED)
        assert worktree_verdict("unmerged", folders).goes
        assert outcome(worktree_verdict("unmerged", folders, branch=None)) == (False, Reason.UNMERGED)

    def test_an_unknown_merge_state_comes_first_except_by_name(self):
        assert worktree_verdict("unknown", changes=1).finding.reason is Reason.UNKNOWN
        assert worktree_verdict("unknown", NAMED, changes=1).finding.reason is Reason.DIRTY

    def test_one_with_no_commit_has_no_work_to_lose(self):
        assert verdicts([], [TREE._replace(head=None)]).worktrees[0].goes

    def test_with_no_base_nothing_is_proved(self):
        assert Facts((), (), {}, (), {}).proof("merged") == Proof(MergeState.UNKNOWN, gap=Gap.NO_BASE)

    def test_the_callers_own_is_spared_where_that_is_asked_for(self):
        sparing = SWEEP._replace(spares=frozenset({Spare.CALLERS}))
        assert outcome(worktree_verdict(selection=sparing, caller_inside=True)) == (False, Reason.CALLER_INSIDE)
        assert worktree_verdict(selection=sparing).goes and worktree_verdict(caller_inside=True).goes

    def test_it_must_have_been_idle(self):
        patient = SWEEP._replace(min_idle=DAY)
        assert outcome(worktree_verdict(selection=patient, active=NOW - DAY + 1)) == (False, Reason.RECENT)
        assert worktree_verdict(selection=patient, active=NOW - DAY).goes
        assert not worktree_verdict(selection=patient, written=NOW - 1).goes
        assert worktree_verdict(active=NOW + 1).goes, "with no minimum, not even a wrong clock matters"

    def test_a_stale_one_goes_for_its_age(self):
        stale = with_also(Take.FOLDERS_OF_UNPROVED)._replace(stale_after=30 * DAY)
        assert outcome(worktree_verdict("unmerged", stale, active=NOW - 30 * DAY)) == (True, Reason.STALE)
        assert outcome(worktree_verdict("unmerged", stale, active=NOW - 29 * DAY)) == (False, Reason.RECENT)

    def test_a_new_one_is_spared_where_that_is_asked_for(self):
        sparing, new = SWEEP._replace(spares=frozenset({Spare.NEW})), {"own_commits": False, "created": NOW - 1}
        assert outcome(worktree_verdict(selection=sparing, **new)) == (False, Reason.NEW)
        assert worktree_verdict(**new).goes
        assert worktree_verdict(selection=sparing, **new | {"own_commits": True}).goes
        assert worktree_verdict(selection=sparing, **new | {"created": NOW - DAY}).goes


class TestCaches:
    SLIM = with_also(Take.IDLE_CACHES)._replace(min_idle=DAY)

    def test_an_idle_worktree_that_stays_loses_them_only_if_asked(self):
        assert worktree_verdict("unmerged", self.SLIM, changes=1).loses_caches
        assert worktree_verdict("unmerged", self.SLIM._replace(min_idle=0), active=NOW + 1).loses_caches
        assert not worktree_verdict("unmerged", without(Take.IDLE_CACHES, self.SLIM)).loses_caches

    @pytest.mark.parametrize("facts", [{"active": NOW - 1}, {"missing": True}, *(one[0] for one in OBSTACLES[:-1])])
    def test_one_that_is_busy_keeps_them(self, facts):
        assert not worktree_verdict("unmerged", self.SLIM, **facts).loses_caches

    @pytest.mark.parametrize("tip", ["unknown", ""])
    def test_one_that_is_unknown_keeps_them(self, tip):
        assert not worktree_verdict(tip, self.SLIM).loses_caches


class TestWhatAgentsLeave:
    RECLAIM = Selection(
        EVERYTHING | {Take.RECORDS, Take.LANDED_CHANGES, Take.IDLE_CACHES, Take.MAIN_CACHES},
        spares=frozenset({Spare.CALLERS}),
        min_idle=DAY,
        stale_limit=30 * DAY,
    )

    def judged(self, selection=RECLAIM, **facts):
        return outcome(worktree_verdict(selection=selection, **facts))

    def test_a_record_goes_if_its_folder_was_deleted_and_it_is_stale(self):
        deleted = {"missing": True, "absence": Absence.DELETED}
        assert self.judged(**deleted) == (True, Reason.MERGED)
        assert self.judged(**deleted, active=NOW - 29 * DAY) == (False, Reason.MISSING)
        assert self.judged(**deleted, found_at="/moved") == (False, Reason.MOVED)
        assert self.judged(without(Take.RECORDS, self.RECLAIM), **deleted) == (False, Reason.MISSING)
        assert self.judged(missing=True, absence=Absence.WITH_STAGED_WORK) == (False, Reason.MISSING_WITH_STAGED)
        assert self.judged(missing=True) == (False, Reason.MISSING)

    def test_changes_that_have_landed(self):
        landed = {"changes": 2, "changes_landed_in": "commit"}
        assert self.judged(**landed) == (True, Reason.LANDED)
        assert self.judged(changes=2) == (False, Reason.DIRTY)
        assert self.judged(without(Take.LANDED_CHANGES, self.RECLAIM), **landed) == (False, Reason.DIRTY)

    def test_orphans(self):
        assert self.judged(orphan=Orphan.RECORD) == (True, Reason.ORPHAN)
        assert self.judged(orphan=Orphan.RECORD, unproved_files=("notes",)) == (False, Reason.UNPROVED_FILES)
        assert self.judged(orphan=Orphan.RECORD, unproved_files=("notes",), approvals=FORCE)[0]
        assert self.judged(orphan=Orphan.REPOSITORY, approvals=ALL_APPROVALS) == (False, Reason.NO_REPOSITORY)

    @pytest.mark.parametrize(("days", "loses_caches"), [(29, False), (31, True)])
    def test_the_main_checkout_only_ever_loses_caches(self, days, loses_caches):
        verdict = worktree_verdict(selection=self.RECLAIM, main=True, caller_inside=True, active=NOW - days * DAY)
        assert (outcome(verdict), verdict.loses_caches) == ((False, Reason.MAIN), loses_caches)

    def test_a_linked_worktree_need_not_be_stale(self):
        assert worktree_verdict("unmerged", self.RECLAIM, active=NOW - 2 * DAY).loses_caches
        assert self.judged(active=NOW - 2 * DAY) == (True, Reason.MERGED)


class TestMoves:
    def test_which_branches_may_be_rewritten(self):
        assert rewriting_obstacle(Branch("topic", "tip")) is None
        assert rewriting_obstacle(Branch("topic", "tip", Protection.PATTERN)).reason is Reason.PROTECTED
        assert rewriting_obstacle(Branch("topic", "")).reason is Reason.BROKEN_BRANCH

    @pytest.mark.parametrize(
        ("rule", "facts", "reason"),
        [
            (checkout_obstacle, {"problem": "unreadable"}, Reason.UNINSPECTABLE),
            (checkout_obstacle, {"missing": True}, Reason.MISSING),
            (checkout_obstacle, {"operation": "rebase"}, Reason.IN_PROGRESS),
            (unasked_obstacle, {"locked": ""}, Reason.LOCKED),
            (unasked_obstacle, {"users": ("vim",)}, Reason.IN_USE),
            (unasked_obstacle, {"changes": 1}, Reason.DIRTY),
        ],
    )
    def test_any_one_checkout_keeps_its_branch(self, rule, facts, reason):
        assert rule([TREE, TREE._replace(locked="claude agent a (pid 7)", lock_is_dead=True)]) is None
        assert rule([TREE, TREE._replace(**facts)]).reason is reason

    def test_only_work_in_files_that_are_written_is_in_the_way(self):
        assert overwriting_obstacle({"written"}, ["other"], []) is None
        assert overwriting_obstacle({"written"}, ["written", "other"], [".env"]).subject == ".env, written"


class TestRemoteBranches:
    PROVED = RemoteBranch("topic", "origin", tip="tip", proof=PROOFS["merged"], ownership=Ownership.OURS)
    UNPROVED = PROVED._replace(proof=PROOFS["unmerged"])

    def judged(self, branch, approvals=(), going=("topic",)):
        return outcome(judge_remote_branch(branch, going, frozenset(approvals)))

    def test_a_proved_one_goes(self):
        assert self.judged(self.PROVED) == (True, Reason.PROVED_ON_REMOTE)
        assert self.judged(self.PROVED._replace(followers=("topic",)))[0]

    @pytest.mark.parametrize(
        ("facts", "reason"),
        [
            ({"remote": None}, Reason.NO_REMOTE),
            ({"problem": "no answer"}, Reason.REMOTE_UNREACHABLE),
            ({"tip": None}, Reason.NOT_ON_REMOTE),
            ({"aliased": True}, Reason.REMOTE_ALIASED),
            ({"followers": ("topic", "child")}, Reason.HAS_DEPENDENTS),
        ],
    )
    def test_what_no_approval_covers(self, facts, reason):
        assert self.judged(self.PROVED._replace(**facts), ALL_APPROVALS) == (False, reason)

    def test_an_approval_covers_only_the_local_branchs_commits(self):
        seen = self.UNPROVED._replace(in_local_branch=True)
        assert self.judged(seen, {Approval.UNMERGED}) == (True, Reason.APPROVED)
        assert self.judged(seen, FORCE) == self.judged(self.UNPROVED, ALL_APPROVALS) == (False, Reason.REMOTE_UNPROVED)

    @pytest.mark.parametrize(
        ("facts", "reason"),
        [
            ({"ownership": Ownership.ONLY_FETCHED}, Reason.ONLY_FETCHED),
            ({"ownership": Ownership.NEVER_PUSHED}, Reason.NEVER_PUSHED),
            ({"proof": None, "in_local_branch": True, "other_authors": ("mate",)}, Reason.OTHERS_COMMITS),
        ],
    )
    def test_someone_elses_needs_its_own_approval(self, facts, reason):
        theirs = self.PROVED._replace(**facts)
        assert self.judged(theirs, ALL_APPROVALS - {Approval.OTHERS_REMOTE_BRANCH}) == (False, reason)
        assert self.judged(theirs, ALL_APPROVALS)[0]

    def test_a_forge_keeps_what_an_open_pull_request_may_need(self):
        pull = PullRequest("origin", 7, "link", PullState.DRAFT, "tip")
        ours = TrackingRef("origin", "topic", "merged", was_pushed=True)
        answers = {
            Reason.OPEN_PULL_REQUEST: ForgeAnswer({"topic": pull}, {}, {}),
            Reason.BASE_OF_PULL_REQUEST: ForgeAnswer({"other": pull}, {"topic": pull}, {}),
            Reason.FORGE_SILENT: ForgeAnswer({}, {}, {"origin": "logged out"}),
            Reason.PROVED_ON_REMOTE: ForgeAnswer({"topic": pull._replace(state=PullState.MERGED)}, {"other": pull}, {}),
        }
        for reason, forge in answers.items():
            goes = reason is Reason.PROVED_ON_REMOTE
            assert outcome(judge_remote_branch(self.PROVED, ["topic"], ALL_APPROVALS, forge)) == (goes, reason)
            assert bool(finished_leftovers(Facts((BASE,), (), {}, (), PROOFS, (), (ours,), forge), [])) == goes

    def test_a_stale_tracking_ref_goes_only_if_proved_and_unfollowed(self):
        stale = RemoteBranch("topic", "origin", followers=("topic",), stale_tip="tip", stale_proof=PROOFS["squashed"])
        verdict = judge_remote_branch(stale, ["topic"], frozenset())
        assert (*outcome(verdict), verdict.finding.subject) == (True, Reason.GONE_FROM_REMOTE, "origin")
        stays = (False, Reason.NOT_ON_REMOTE)
        assert outcome(judge_remote_branch(stale, [], frozenset())) == stays
        assert self.judged(stale._replace(stale_proof=PROOFS["reverted"]), ALL_APPROVALS) == stays

    def test_leftovers_are_counted_if_pushed_proved_and_unfollowed(self):
        ours = TrackingRef("origin", "topic", "merged", was_pushed=True, followers=("topic",))
        others = (ours._replace(was_pushed=False), ours._replace(tip="unmerged"), ours._replace(followers=("stays",)))
        assert finished_leftovers(Facts((BASE,), (), {}, (), PROOFS, (), (ours, *others)), ["topic"]) == [ours]

    def test_a_finding_names_the_remote_or_the_tip(self):
        branches = (self.PROVED, self.UNPROVED._replace(needs_fetch=True), self.UNPROVED)
        subjects = [judge_remote_branch(branch, (), frozenset()).finding.subject for branch in branches]
        assert subjects == ["", "origin", "tip"]

    def test_a_preview_names_one_that_a_fetch_might_prove(self):
        assert self.judged(self.UNPROVED._replace(needs_fetch=True, other_authors=("mate",))) == (
            True,
            Reason.NEEDS_FETCH,
        )


def test_each_option_approves_its_own_cases():
    assert approvals_from() == set()
    assert approvals_from(force=True) == {Approval.UNCOMMITTED, Approval.IN_PROGRESS, Approval.IN_USE}
    assert approvals_from(delete_unmerged=True) == {Approval.UNMERGED}
    assert approvals_from(unlock=True) == {Approval.LOCKED}


def test_an_approval_covers_only_what_was_shown_as_it_was():
    same, moved, gone, newcomer = (RefChange(f"refs/heads/{name}", "tip", None) for name in "abcd")
    fresh = [same, moved._replace(old="later"), newcomer]
    assert still_approved(fresh, [same, moved, gone]) == ([same], [moved, gone])
