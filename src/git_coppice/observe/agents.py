"""Which agent a worktree belongs to."""

import re

from git_coppice.model.worktree import Worktree
from git_coppice.system.paths import with_slashes

_AGENT = "(claude|codex|cursor)"


def agent_of(worktree: Worktree, owner: str = "") -> str | None:
    """The surest sign first: a process in it, its lock, where it lies, its row's owner, and its branch's name."""
    signs = (
        *((rf"^{_AGENT}\b", user) for user in worktree.users),
        (rf"^{_AGENT} (agent|session) ", worktree.locked or ""),
        (rf"/\.{_AGENT}[/-]worktrees/", with_slashes(worktree.path)),
        (rf"^{_AGENT}\b", owner),
        (rf"^{_AGENT}/", worktree.subject or ""),
    )
    found = (re.search(pattern, text, re.IGNORECASE) for pattern, text in signs)
    return next((match[1].lower() for match in found if match), None)
