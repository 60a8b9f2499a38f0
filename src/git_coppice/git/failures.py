"""Why git failed. This is the only place that reads its error messages; all else goes by the `Cause`.

Git runs in the C locale, and each pattern is anchored to git's own words, so no path or name can pass for one.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.process import Finished


class Cause(Enum):
    NO_SUCH_FOLDER = auto()
    NO_REPOSITORY = auto()  # neither here nor above
    BROKEN_GIT_LINK = auto()  # a .git file that leads nowhere
    LOCK_FILE = auto()  # another git holds one, or left it behind
    REF_DIFFERS = auto()  # a ref is not where the update expected it, or its name is taken
    WORK_IN_THE_WAY = auto()  # a checkout would overwrite it
    NO_REMOTE_REF = auto()
    REJECTED = auto()  # by the remote
    PROMISED_OBJECT = auto()  # a partial clone would have to fetch it
    TIMED_OUT = auto()
    OTHER = auto()


class Failure(NamedTuple):
    cause: Cause
    text: str  # for people


_MOST_LINES, _LONGEST_LINE = 10, 1000
_CANNOT_LOCK = r"(?:fatal|error): (?:.*: )?cannot lock ref '[^ ]+': "
_PATTERNS = {
    Cause.NO_SUCH_FOLDER: r"fatal: cannot change to '",
    Cause.NO_REPOSITORY: r"fatal: not a git repository \(or any ",
    Cause.BROKEN_GIT_LINK: r"fatal: (?:not a git repository: |gitfile does not point to a valid repository)",
    Cause.LOCK_FILE: r"(?:fatal|error): (?:.*: )?Unable to create '.*\.lock': File exists\.$",
    Cause.REF_DIFFERS: _CANNOT_LOCK
    + r"(?:is at |reference already exists|reference is missing|unable to resolve reference|'[^ ]+' exists;)"
    + r"|fatal: (?:.*: )?'refs/[^ ]+' exists; cannot create",
    Cause.WORK_IN_THE_WAY: r"error: (?:Entry|Untracked working tree file|Updating) '",
    Cause.NO_REMOTE_REF: r"fatal: couldn't find remote ref ",
    Cause.PROMISED_OBJECT: r"fatal: could not fetch \w+ from promisor remote",
}


def classify_text(text: str) -> Cause:
    for cause, pattern in _PATTERNS.items():
        if re.search(f"^(?:{pattern})", text, re.MULTILINE):
            return cause
    return Cause.OTHER


def complaint(result: Finished) -> str:
    """All that was said but advice: the cause is often in a line from a filter, a helper or the remote."""
    said = [line.strip() for line in re.split("[\r\n]", result.err)]
    kept = list(dict.fromkeys(line for line in said if line and line != "remote:" and not line.startswith("hint:")))
    if len(kept) > _MOST_LINES:
        kept = [*kept[: _MOST_LINES // 2], "...", *kept[-_MOST_LINES // 2 :]]
    return "; ".join(line[:_LONGEST_LINE] for line in kept) or f"exit status {result.code}"


def classify(result: Finished) -> Failure:
    return Failure(classify_text(result.err), complaint(result))


def classify_push(summary: str) -> Failure:
    """One refused ref, by its summary in `git push --porcelain`."""
    if summary == "[rejected] (stale info)":
        return Failure(Cause.REF_DIFFERS, summary)
    is_definite = summary.startswith(("[rejected]", "[remote rejected]"))
    return Failure(Cause.REJECTED if is_definite else Cause.OTHER, summary)


def refused_ref(result: Finished) -> str | None:
    """The ref that made a transaction fail."""
    named = re.search(r"(?m)^fatal: .*?(?:cannot lock ref|exists; cannot create) '(refs/[^ ]+)'", result.err)
    return named[1] if named else None


def refused_file(failure: Failure) -> str:
    """The file that a checkout would have overwritten."""
    named = re.search(r"error: [\w ]+ '(.*)' (?:not uptodate|would )", failure.text)
    return named[1] if named else failure.text


def broken_refs(result: Finished) -> list[str]:
    """The refs that a listing left out."""
    return re.findall(r"(?m)^warning: ignoring (?:broken ref|ref with broken name) (refs/.+)", result.err)


def unseen_paths(result: Finished) -> list[str]:
    """The warnings of a `git status` that could not look everywhere. An unreadable ignore file hides no change."""
    warnings = re.findall(r"(?m)^warning: could not open directory .*|^.*: Permission denied$", result.err)
    return [warning for warning in warnings if not warning.startswith("warning: unable to access ")]


def git_error(message: str) -> CoppiceError:
    """`message` holds git's own words."""
    return CoppiceError(Code.GIT_FAILED, message, "fix what git reports, then try again")


def git_failed(verb: str, result: Finished) -> CoppiceError:
    return git_error(f"git {verb} failed: {complaint(result)}")
