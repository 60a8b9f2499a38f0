"""Which branch a new worktree gets, and where that starts."""

import time
from typing import NamedTuple

from git_coppice.config.context import Context
from git_coppice.git import history
from git_coppice.git.objects import describe
from git_coppice.git.refs import HEADS, REMOTES, Refs, logs_a_commit, read_reflogs, tracking_ref
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.facts import Base
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.units import DAY
from git_coppice.observe.bases import case_twins, find_bases, forms_of, freshest, is_protected_name, no_base, remotes_of
from git_coppice.observe.freshness import is_fetched, last_contact
from git_coppice.observe.parents import landed_among


class Start(NamedTuple):
    tip: str | None  # None in a repository that has no commit yet
    label: str | None  # what a new branch starts from; None if the branch exists
    tracks: str | None = None  # the remote that has a branch of this name
    remarks: tuple[Finding, ...] = ()
    parent: str | None = None  # the branch that was named as its base
    moves_from: str | None = None  # the tip of a branch that exists, and is brought forward


def has_landed(context: Context, refs: Refs, name: str, ref: str) -> bool:
    """Its work is on the base."""
    if is_protected_name(name, context.settings.protected_branches):
        return False
    bases = find_bases(context.repo, refs, context.settings.base).forms
    return bool(landed_among(context.repo, refs, {ref: refs.tips[ref]}, bases))


def _staleness(context: Context, name: str, remote: str) -> list[Finding]:
    contact = last_contact(context.repo, remote, name)
    age = time.time() - contact if contact else 0
    return [Finding(Reason.STALE_REFS, f"{remote}/{name}", age)] if age > DAY else []


def _lost_upstream(context: Context, forms: list[Base]) -> str | None:
    """The remote branch that a base tracks, if only the local form is left."""
    name = forms[0].name
    remote, upstream = context.repo.upstream_of(name)
    is_only_local = [form.ref for form in forms] == [HEADS + name]
    was_fetched = upstream == name and is_fetched(context.repo, remote, name)
    return f"{remote}/{name}" if is_only_local and was_fetched else None


def _from_base(context: Context, label: str, forms: list[Base]) -> Start:
    repo = context.repo
    best = freshest(repo, forms)
    remotes = remotes_of(repo, best.name)
    remarks = _staleness(context, best.name, remotes[0]) if remotes else []
    if gone := _lost_upstream(context, forms):
        remarks.append(Finding(Reason.BASE_GONE, gone))
    for form in forms:
        if form.tip != best.tip and not history.contains(repo.git, best.tip, form.tip):
            remarks.append(Finding(Reason.DIVERGED, f"{best.label} and {form.label}"))
    return Start(best.tip, label, remarks=tuple(remarks))


def _commit(context: Context, revision: str) -> str | None:
    if not revision.isprintable():
        return None
    git = context.repo.git if context.start == context.repo.common else context.repo.git.started_in(context.start)
    return next((commit.id for commit in describe(git, [f"{revision}^{{commit}}"]).values()), None)


def _usual_start(context: Context, refs: Refs) -> Start:
    forms = find_bases(context.repo, refs, context.settings.base).forms
    if forms:
        return _from_base(context, forms[0].name, [form for form in forms if form.name == forms[0].name])
    if context.settings.base:
        raise no_base(context.settings.base)
    return Start(_commit(context, "HEAD"), "HEAD", remarks=(Finding(Reason.FROM_HEAD),))  # as git itself would


def _named_start(context: Context, refs: Refs, base: str) -> Start:
    forms = [] if base == "HEAD" else forms_of(context.repo, refs, base)
    is_branch = bool(refs.tips.get(HEADS + base) or refs.tips.get(REMOTES + base))
    if forms and is_branch:
        return _from_base(context, base, forms)._replace(parent=base)
    if commit := _commit(context, base):
        return Start(commit, base)
    if forms:
        return _from_base(context, base, forms)
    message = f"'{base}' is no branch, tag or commit here."
    raise CoppiceError(Code.BASE_UNKNOWN, message, "check the name, or fetch it first")


def fresh_start(context: Context, refs: Refs, branch: str, base: str | None) -> Start:
    """For a name that has no local branch: a remote branch of that name unless it has landed, else the base."""
    repo = context.repo
    if REMOTES + branch in refs.tips:
        advice = f"to work on that branch, create {branch.partition('/')[2]}"
        raise CoppiceError(Code.INPUT_INVALID, f"{branch} names a remote-tracking branch.", advice)
    if twins := case_twins(repo, refs, [HEADS + branch]):
        twin = twins[HEADS + branch].removeprefix(HEADS)
        message = f"This disk cannot tell {branch} from the branch {twin}."
        raise CoppiceError(Code.WORKTREE_EXISTS, message, f"create {twin}, or choose another name")
    having = [remote for remote in repo.remotes if refs.tips.get(tracking_ref(remote, branch))]
    usual_remote, remarks = repo.remote_of(branch), []
    if having:
        remote = usual_remote if usual_remote in having else having[0]
        ref, label = tracking_ref(remote, branch), f"{remote}/{branch}"
        if base == label or not has_landed(context, refs, branch, ref):
            return Start(refs.tips[ref], label, remote, tuple(_staleness(context, branch, remote)))
        remarks.append(Finding(Reason.NOT_REVIVED, label))
    elif usual_remote and not repo.bare and not is_fetched(repo, usual_remote, branch):
        remarks.append(Finding(Reason.NOT_FETCHED, f"{usual_remote}/{branch}"))
    start = _usual_start(context, refs) if base is None else _named_start(context, refs, base)
    return start._replace(remarks=(*remarks, *start.remarks))


def reused_start(context: Context, refs: Refs, branch: str) -> Start:
    repo, tip = context.repo, refs.tips[HEADS + branch]
    remote, upstream = repo.upstream_of(branch)
    published = refs.tips.get(tracking_ref(remote, upstream))
    is_behind = upstream == branch and published and not history.contains(repo.git, tip, published)
    return Start(tip, None, remarks=(Finding(Reason.BEHIND, f"{remote}/{upstream}"),) if is_behind else ())


def brought_forward(context: Context, refs: Refs, branch: str, base: str) -> Start | None:
    """An agent expects a new branch. One that never had a commit can catch up with `base`, and lose nothing."""
    repo, ref = context.repo, HEADS + branch
    if logs_a_commit(read_reflogs(repo, [ref])[ref]) or any(repo.upstream_of(branch)):
        return None
    tip, start = refs.tips[ref], _named_start(context, refs, base)
    if start.tip and start.tip != tip and history.contains(repo.git, start.tip, tip):
        return start._replace(moves_from=tip)
    return None
