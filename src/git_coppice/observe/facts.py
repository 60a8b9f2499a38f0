"""Everything that a verdict rests on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_coppice.git import history
from git_coppice.git.objects import describe
from git_coppice.git.refs import HEADS, Refs, head_ref, logs_a_commit, read_reflogs
from git_coppice.git.repo import Repo
from git_coppice.model.facts import Branch, Facts, MergeState, Proof, TrackingRef
from git_coppice.model.selection import Selection, Targets
from git_coppice.model.worktree import Worktree
from git_coppice.observe.bases import branch_describer, find_bases, published_protected, with_case_twins
from git_coppice.observe.proof.later import prove_with_later_tips
from git_coppice.observe.tracking_refs import find_tracking_refs
from git_coppice.observe.usage import ProcessTable, with_usage
from git_coppice.observe.worktrees import examine
from git_coppice.rules.repository import selected_worktrees
from git_coppice.system.threads import alongside


class BranchSettings(NamedTuple):
    base: tuple[str, ...]
    named_bases: tuple[str, ...]  # protected even when an option picks another base
    protected: tuple[str, ...]


def _branches_to_prove(
    branches: dict[str, Branch], selected: list[Worktree], targets: Targets | None
) -> dict[str, str]:
    """With their tips."""
    names = set(branches if targets is None else targets.branches)
    names.update(worktree.subject for worktree in selected if worktree.subject)
    return {name: branches[name].tip for name in names if name in branches and branches[name].tip}


def _detached_heads(repo: Repo, branches: dict[str, Branch], selected: list[Worktree]) -> set[str]:
    heads = [worktree.head for worktree in selected if worktree.head and worktree.subject not in branches]
    return {head for head, found in describe(repo.git, heads).items() if found.kind == "commit"}


def observe(
    repo: Repo,
    refs: Refs,
    worktrees: Sequence[Worktree],
    settings: BranchSettings,
    processes: ProcessTable,
    selection: Selection,
    wants_tracking_ref: Callable[[TrackingRef], bool] | None = None,
) -> Facts:
    """If the selection has targets, no other branch or worktree is examined or proved."""
    bases = find_bases(repo, refs, settings.base)
    as_branch = branch_describer(repo, refs, bases, settings.named_bases, settings.protected)
    branches = {name: as_branch(name, tip) for name, tip in refs.branches.items()}
    wanted = filter(wants_tracking_ref, find_tracking_refs(repo, refs)) if wants_tracking_ref else ()
    tracking_refs = tuple(ref for ref in wanted if not as_branch(ref.name, ref.tip).protection)
    worktrees = with_case_twins(repo, worktrees, branches)
    selected = selected_worktrees(worktrees, selection)
    to_prove = _branches_to_prove(branches, selected, selection.targets)
    tips = {*to_prove.values(), *_detached_heads(repo, branches, selected), *(ref.tip for ref in tracking_refs)}
    proofs: dict[str, Proof] = {}

    def prove_and_scan() -> None:
        by_commit, by_branch = prove_with_later_tips(repo, refs, tips, to_prove, bases.forms)
        proofs.update(by_commit)
        branches.update({name: branches[name]._replace(own_proof=proof) for name, proof in by_branch.items()})
        if selected:
            processes.scan()

    examined = alongside(prove_and_scan, lambda: examine(repo, selected, [base.tip for base in bases.forms]))
    by_path = {worktree.path: with_usage(repo, worktree, worktrees, processes) for worktree in examined}
    everyone = tuple(by_path.get(worktree.path, worktree) for worktree in worktrees)
    published = published_protected(repo, refs, settings.protected)
    facts = Facts(bases.forms, bases.lasting, branches, everyone, proofs, published, tracking_refs)
    return _with_own_commits(repo, facts)


def _logged_refs(worktree: Worktree) -> list[str]:
    return [head_ref(worktree), HEADS + worktree.branch] if worktree.branch else [head_ref(worktree)]


def _with_own_commits(repo: Repo, facts: Facts) -> Facts:
    """Tell a worktree whose work was merged from one where none has begun: both are zero commits ahead."""
    linked = [one for one in facts.worktrees if not one.orphan and one.subject not in facts.base_names]
    level = [worktree for worktree in linked if facts.worktree_proof(worktree).state is MergeState.MERGED]
    reflogs = read_reflogs(repo, {ref for worktree in level for ref in _logged_refs(worktree)})
    silent = [worktree for worktree in level if not any(logs_a_commit(reflogs[ref]) for ref in _logged_refs(worktree))]
    # Commits that were made elsewhere leave no trace in these logs, but a merge leaves them off the mainline.
    heads = [worktree.head for worktree in silent if worktree.head]
    bases = [base.tip for base in facts.bases]
    merged_in: list[str] = []
    if heads:
        question = "off the mainline", heads, bases
        merged_in = repo.cache.recall(question, lambda: sorted(history.off_mainline(repo.git, heads, bases)))
    unused = {worktree.path for worktree in silent if worktree.head not in merged_in}
    worktrees = tuple(worktree._replace(own_commits=worktree.path not in unused) for worktree in facts.worktrees)
    return facts._replace(worktrees=worktrees)
