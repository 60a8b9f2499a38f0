"""Findings in words: the reason word that programs match on, and the detail that people read."""

from git_coppice.model.facts import Gap, MergeState, Proof, Protection
from git_coppice.model.findings import Finding, Reason
from git_coppice.model.text import count, redact
from git_coppice.model.units import age

# Any other reason is its own name, in lower case.
_WORDS = {
    Reason.UNINSPECTABLE: "unknown",
    Reason.BROKEN_BRANCH: "unknown",
    Reason.CALLER_INSIDE: "in_use",
    Reason.NEEDS_SQUASHED: "squashed",
    Reason.NEEDS_WORKTREES: "checked_out",
    Reason.NEW: "recent",
    Reason.MOVED: "missing",
    Reason.TOUCHED: "dirty",
    Reason.UNRELATED: "unknown",
    Reason.BASE_DIVERGED: "diverged",
    Reason.MISSING_WITH_STAGED: "missing",
    Reason.UNPROVED_FILES: "dirty",
}

_DETAILS = {
    Reason.UNINSPECTABLE: "{subject}",
    Reason.BROKEN_BRANCH: "its ref is broken",
    Reason.MAIN: "it is the main checkout",
    Reason.NO_REPOSITORY: "it was a worktree, and its repository is gone",
    Reason.MISSING_WITH_STAGED: "its folder is not there, and its record holds staged changes",
    Reason.MOVED: "it was moved to {subject}",
    Reason.UNPROVED_FILES: "it has lost its record, and no base holds {subject}",
    Reason.NOT_NEEDED: "enough is freed without it",
    Reason.SAVED: "the trash keeps it, in {subject}",
    Reason.ORPHAN: "it has lost its record, and the base holds its files",
    Reason.LANDED: "its uncommitted changes landed in {subject:.10}",
    Reason.REBUILDABLE: "a tool made it, and can again",
    Reason.DISPOSABLE: "the disposable setting covers it",
    Reason.PURGED: "without {subject}, purged from the trash",
    Reason.NESTED: "it holds {subject}",
    Reason.LOCKED: "{subject}",
    Reason.MISSING: "its folder is not there",
    Reason.IN_PROGRESS: "a {subject} is under way",
    Reason.IN_USE: "used by {subject}",
    Reason.CALLER_INSIDE: "this command was started inside it",
    Reason.DIRTY: "{changes}",
    Reason.CHECKED_OUT: "in {subject}",
    Reason.HAS_DEPENDENTS: "{subject} tracks it",
    Reason.NEEDS_SQUASHED: "--squashed would take it",
    Reason.RECENT: "last active {age}",
    Reason.NEW: "under a day old, with no commit of its own",
    Reason.NEEDS_WORKTREES: "clean and proved: --worktrees would remove it",
    Reason.STALE: "last active {age}",
    Reason.IDLE: "its worktree is idle",
    Reason.FOLLOWS: "it follows its branch or worktree",
    Reason.APPROVED: "approved with the local branch",
    Reason.NEEDS_FETCH: "only if the base on {subject} turns out to hold it",
    Reason.GONE_FROM_REMOTE: "{subject} no longer has that branch",
    Reason.LANDS: "{subject} lands",
    Reason.TOUCHED: "uncommitted or ignored files are in the way: {subject}",
    Reason.CONFLICTS: "in {subject}",
    Reason.STACKED: "it is stacked on {subject}, which could not be updated",
    Reason.UNRELATED: "it shares no history with {subject} in this clone",
    Reason.BASE_DIVERGED: "it and {subject} each have commits that the other lacks",
    Reason.HOOK_FAILED: "a hook refused",
    Reason.PUSHED: "it has been pushed to {subject}",
    Reason.NO_REMOTE: "it has no remote",
    Reason.REMOTE_UNREACHABLE: "{subject}",
    Reason.NOT_ON_REMOTE: "the remote has no such branch",
    Reason.REMOTE_ALIASED: "the remote's HEAD or a symbolic branch is involved",
    Reason.OPEN_PULL_REQUEST: "its pull request is open: {subject}",
    Reason.BASE_OF_PULL_REQUEST: "an open pull request is based on it: {subject}",
    Reason.FORGE_SILENT: "the forge did not tell whether a pull request needs it",
    Reason.ONLY_FETCHED: "this clone only fetched it, so it may be someone else's (`cleanup NAME --remote` approves)",
    Reason.NEVER_PUSHED: "nothing shows that this clone pushed it (`cleanup NAME --remote` approves)",
    Reason.OTHERS_COMMITS: "it has unmerged commits by {subject} (`cleanup NAME --remote` approves)",
    Reason.REMOTE_UNPROVED: "the remote's base does not hold its tip {subject:.10}",
    Reason.CHANGED: "it changed since the plan",
    Reason.BASE_REWRITTEN: "its base changed since the plan, and no longer holds it",
    Reason.GIT_REFUSED: "{subject}",
    Reason.WAITING: "it waits for its branch or worktree",
    Reason.NOT_REACHED: "the run stopped before it",
    Reason.FAILED: "{error}",
    Reason.NAME_TAKEN: "its name has been taken since",
    Reason.MOVED_ON: "it has moved on since",
    Reason.PATH_TAKEN: "its path has been taken since",
    Reason.RECORD_TAKEN: "another worktree has taken {subject} since",
    Reason.HISTORY_LOST: "the repository has lost history that it builds on; the rest is in {subject}",
    Reason.TRASH_LOST: "the trash is damaged, and has lost {subject}",
    Reason.OLD_VIEW: "{subject} was last fetched {age}; `coppice sweep --fetch` may prove more",
    Reason.NEVER_FETCHED: "nothing shows when {subject} was last fetched; `coppice sweep --fetch` may prove more",
    Reason.NOT_COPIED: "{subject}",
    Reason.NOT_REVIVED: "{subject} has landed, so the branch starts afresh; --base {subject} would go on from it",
    Reason.NOT_FETCHED: "this clone does not fetch {subject}, so if that exists, the new branch does not build on it",
    Reason.STALE_REFS: "{subject} was last fetched {age}, so this may start from stale refs; `git fetch` first",
    Reason.BASE_GONE: "{subject} is gone; if it was renamed, `coppice sweep --fetch` finds the new base",
    Reason.BEHIND: "the branch lacks commits of {subject}; `git pull` there brings them",
    Reason.DIVERGED: "{subject} have diverged, and the first was used",
    Reason.FROM_HEAD: "no base is known, so the branch starts from HEAD",
    Reason.DETACHED: "detached, because {subject} has moved on or is in use",
    Reason.FILES_ONLY: "only its files are back, as a plain folder",
    Reason.FILES_MISSING: "the repository has lost the content of {subject}",
    Reason.STILL_PROVED: "a sweep would take {subject} again",
    Reason.REBUILD: "{subject}",
}

_PROTECTIONS = {
    Protection.DEFAULT_BRANCH: "it is the default branch",
    Protection.BASE: "it is a base",
    Protection.GIT_FLOW: "git-flow uses it",
    Protection.SYMBOLIC: "it is a symbolic branch",
    Protection.SYMBOLIC_TARGET: "a symbolic branch points to it",
    Protection.PATTERN: "it matches {subject}",
    Protection.CASE_TWIN: "this disk cannot tell its name from another branch's",
    Protection.GIT_CONFIG: "it is kept: its deleteMerged setting is false",
}

_GAPS = {
    Gap.NO_BASE: "no base is known",
    Gap.BROKEN_REF: "its ref is broken",
    Gap.SHALLOW_HISTORY: "this shallow clone lacks the history that would tell",
    Gap.MISSING_OBJECTS: "objects that would tell are missing from this clone",
}

_PROOF_KINDS = {MergeState.MERGED: "ancestry", MergeState.SQUASHED: "content"}


def rebase_words(onto: str, last_landed: str | None) -> list[str]:
    """For a person's own git, leaving out the commits that have landed."""
    return ["rebase", "--onto", onto, f"{last_landed:.12}"] if last_landed else ["rebase", onto]


def reason_word(finding: Finding) -> str:
    return _WORDS.get(finding.reason) or finding.reason.name.lower()


def proof_kind(proof: Proof) -> str | None:
    return _PROOF_KINDS.get(proof.state)


def via_ref(proof: Proof) -> str | None:
    return proof.via.ref if proof.via else None


def _merge_detail(proof: Proof) -> str:
    base = proof.base.label if proof.base else "the base"
    if proof.gap:
        return _GAPS[proof.gap]
    if proof.state is MergeState.MERGED:
        return f"{base} holds every commit"
    if proof.state is MergeState.UNMERGED:
        return f"{count(proof.unique or 0, 'commit')} not on {base}"
    landed = f"landed on {base} in {proof.landed_in!s:.10}"
    if proof.via:
        landed += f" as part of {proof.via.ref.removeprefix('refs/remotes/')}"
    return f"{landed}, and {proof.reverted_in:.10} took some or all of it back" if proof.reverted_in else landed


def detail(finding: Finding) -> str:
    if finding.proof and finding.reason not in _DETAILS:
        return redact(_merge_detail(finding.proof))
    if finding.reason is Reason.LOCKED and not finding.subject:
        return "no reason was given"
    template = _PROTECTIONS[finding.protection] if finding.protection else _DETAILS[finding.reason]
    text = template.format(
        subject=finding.subject,
        changes=count(int(finding.number), "uncommitted change"),
        age=age(finding.number),
        error=finding.error.message if finding.error else "",
    )
    if finding.error and finding.reason is not Reason.FAILED:
        text += f" ({finding.error.message})"
    return redact(text)


def evidence(finding: Finding) -> str:
    return f"{reason_word(finding)}: {detail(finding)}"
