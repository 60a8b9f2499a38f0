"""The locks that agents put on their worktrees, and leave behind when they are killed."""

import os
import re

from git_coppice.model.worktree import Worktree
from git_coppice.system.lock_holders import Holder, is_gone

# A whole reason must match, so a person who only mentions an agent or a process is not taken for one.
_FORMS = (
    r"(?P<agent>claude|codex|cursor) (?:agent|session) \S+ \(pid (?P<pid>\d{1,9})(?: start (?P<start>[\w :]+))?\)",
    r"(?P<agent>openclaw) pid=(?P<pid>\d{1,9})",
)
_RUNTIMES = ("node", "bun")


def is_dead_agents_lock(worktree: Worktree) -> bool:
    for form in _FORMS:
        if found := re.fullmatch(form, (worktree.locked or "").strip()):
            holder = Holder(int(found["pid"]), found.groupdict().get("start") or "", (found["agent"], *_RUNTIMES))
            return is_gone(holder, os.path.join(worktree.record, "locked"))
    return False
