"""The answers of the smaller commands, for a terminal."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from git_coppice.answers.pull_requests import pull_request_phrase
from git_coppice.answers.steps import noun, sentence
from git_coppice.frontends.text.terminal import columns, how_to_undo
from git_coppice.model.text import count, quote, some, visible
from git_coppice.model.units import size

if TYPE_CHECKING:
    from git_coppice.model import answers

_MOST = 20
_MOST_CACHES = 5
_MOST_SAVED = 5


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(visible, lines))


def _capped(lines: list[str], most: int = _MOST, total: int = 0) -> list[str]:
    """Indented. `total` is how many there are, if `lines` are only the first."""
    shown = [f"  {line}" for line in lines[:most]]
    rest = max(len(lines), total) - len(shown)
    return [*shown, f"  and {rest:,} more"] if rest > 0 else shown


def _notes(notes: Iterable[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]


def _merge_state(result: "answers.CleanupResult") -> str:
    if result["proof"] == "content":
        via = f", as part of {result['via'].removeprefix('refs/remotes/')}" if result["via"] else ""
        return f"squashed in {result['landed_in']!s:.10}{via}"
    if result["empty"]:
        return "empty"
    return "merged" if result["merged"] else "not merged"


def _done_lines(result: "answers.CleanupResult") -> list[str]:
    lines, caches = [], []
    for step in result["steps"]:
        if step["outcome"] == "refused" or step["kind"] == "tracking":
            continue
        said = sentence(step)
        if step["kind"] == "cache":
            caches.append(said)
        else:
            lines.append(f"{said} ({_merge_state(result)})" if step["kind"] == "branch" else said)
    if result["branch"] and result["worktree_removed"] and not result["branch_deleted_local"]:
        lines.append(f"Kept the branch {result['branch']}")
    return lines + (caches if len(caches) <= _MOST_CACHES else [f"Freed {count(len(caches), 'cache')}"])


def cleanup_text(result: "answers.CleanupResult") -> str:
    if not result["applied"]:
        planned = [f"Would {step}" for step in result["planned"]]
        work = "It has no commit of its own." if result["empty"] else f"Its work is {_merge_state(result)}."
        return _text([*planned, work, *_notes(result["notes"])])
    lines = [*_done_lines(result), *_notes(result["notes"])]
    if not result["operation"]:
        return _text([*lines, "Nothing was removed."])
    saved = f"{some(result['saved'], 8)}, and its history" if result["saved"] else "its history"
    summary = f"Saved {saved} ({size(result['saved_bytes'])})"
    if result["freed_bytes"]:
        summary += f"; freed {size(result['freed_bytes'])}"
    return _text([*lines, summary, *how_to_undo(result["operation"])])


def undo_text(result: "answers.UndoResult") -> str:
    several_repositories = len({row["repository"] for row in result["restored"]}) > 1
    rows = []
    for row in sorted(result["restored"], key=lambda row: not row["detail"]):  # those with a remark first
        text = f"{row['kind']} {row['name']}"
        if several_repositories:
            text += f" in {row['repository']}"
        rows.append(f"{text} ({row['detail']})" if row["detail"] else text)
    title = f"Restored {count(len(rows), 'item')} from {result['operation']}:"
    if not rows:
        title = f"Nothing was restored from {result['operation']}."
    return _text([title, *_capped(rows), *_notes(result["notes"])])


def _contents(entry: "answers.Logged") -> str:
    if entry["problem"]:
        return entry["problem"]
    items = [item for item in entry["items"] if item["kind"] != "tracking"]
    amounts = [count(number, noun(kind)) for kind, number in Counter(item["kind"] for item in items).items()]
    branches = [item["name"] for item in items if item["kind"] == "branch"]
    return f"{', '.join(amounts)}: {some(branches or [item['name'] for item in items], 2)}"


def _log_details(entry: "answers.Logged") -> list[str]:
    lines = []
    for item in entry["items"]:
        lines.append(f"  {item['state']} {item['kind']} {item['name']} {item['tip'] or '':.10}".rstrip())
        lines += [f"    saved {name}" for name in item["saved"]]
    return [*lines, f"  kept in {entry['trash']}"]


def log_text(result: "answers.LogResult", *, detailed: bool) -> str:
    entries = result["operations"]
    if not entries:
        return "The trash is empty."
    several_repositories = len({entry["repository"] for entry in entries}) > 1
    rows = []
    for entry in entries:
        cells = [entry["operation"], entry["command"], entry["state"], size(entry["bytes"])]
        if several_repositories:
            cells.append(entry["repository"])
        rows.append([visible(cell) for cell in (*cells, _contents(entry))])
    lines = []
    for entry, line in zip(entries, columns(rows, "  ", None), strict=True):
        lines.append(line)
        if detailed:
            lines += _log_details(entry)
    lines.append(f"Total: {size(sum(entry['bytes'] for entry in entries))}")
    largest = sorted((part for entry in entries for part in entry["largest"]), key=lambda part: -part["bytes"])
    if largest:
        lines.append("Largest saved. Dropping one leaves the rest of its operation undoable:")
    for part in largest[:_MOST_SAVED]:
        lines += [f"  {size(part['bytes']):>9}  {part['path']}", f"  {'':>9}  {part['next']}"]
    return _text(lines)


def purge_text(result: "answers.PurgeResult") -> str:
    if not result["operations"]:
        return _text(["Nothing to purge.", *_notes(result["notes"])])
    lines = []
    for entry in result["operations"]:
        what = _contents(entry) if entry["paths"] is None else some(entry["paths"], _MOST)
        lines.append(f"{entry['operation']} in {entry['repository']} ({size(entry['bytes'])}): {what}")
        if entry["only_copy"]:
            lines += ["  exists nowhere else:", *_capped([f"  {name}" for name in entry["only_copy"]], 200)]
    amount = f"{count(len(result['operations']), 'operation')}, {size(result['bytes'])}"
    if result["operations"][0]["paths"] is not None:
        amount = f"saved files of {amount}"
    lines.append(f"Purged {amount}." if result["applied"] else f"Would purge {amount}. This cannot be undone.")
    return _text([*lines, *_notes(result["notes"])])


def why_text(result: "answers.WhyResult") -> str:
    verdict = "can go" if result["can_go"] else "stays"
    reason = "empty" if result["empty"] and result["reason"] == "merged" else result["reason"]
    lines = [f"{result['branch'] or result['path']} {verdict}: {reason}", *_capped(result["evidence"])]
    if request := result["pull_request"]:
        lines.append(f"Pull request: {pull_request_phrase(request)}: {request['url']}")
    if result["commits"]:
        lines.append(f"Commits that {result['base']} lacks:")
        lines += _capped(result["commits"], 8, result["unique_commits"] or 0)
        files = ", ".join(result["files"][:10]) or "none differ"
        lines.append(f"Files: {files} and more" if len(result["files"]) > 10 else f"Files: {files}")
    lines += [f"Confirm: {result['confirm']}", f"  prints {result['confirm_shows']}", f"Next: {result['next_step']}"]
    return _text([*lines, *_notes(result["notes"])])


def keep_text(result: "answers.KeepResult") -> str:
    things = [
        f"the {kind} {name}" for kind, name in (("branch", result["branch"]), ("worktree", result["path"])) if name
    ]
    verb = "Keeping" if result["kept"] else "No longer keeping"
    return _text([f"{verb} {' and '.join(things)}.", *_notes(result["notes"])])


def config_text(result: "answers.ConfigResult") -> str:
    lines = []
    for key, sourced in result["settings"].items():
        setting = visible(f"{key} = {json.dumps(sourced['value'], ensure_ascii=False)}")
        lines.append(f"{setting:<44} # {visible(sourced['source'])}")
    return "\n".join(lines)


def trust_text(result: "answers.TrustResult") -> str:
    title = "Trusted, until they change, these settings in" if result["trusted"] else "No longer trusted in"
    settings = [f"  {key} = {json.dumps(value)}" for key, value in result["settings"].items()]
    return _text([f"{title} {result['path']}:", *(settings or ["  (it sets no hooks or paths)"])])


def _last_run(run: "answers.Run | None") -> str:
    if run is None:
        return "It has not run yet."
    outcome = f"FAILED in {count(run['failures'], 'place')}" if run["failures"] else "succeeded"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run["time"]))
    done = f"{count(run['deleted'], 'branch')} deleted, {count(run['removed'], 'worktree')} removed"
    return f"Last run: {when}, {outcome}; {done}"


def schedule_text(result: "answers.ScheduleResult") -> str:
    is_switched_off = result["backend"] and not result["installed"]
    if is_switched_off:
        return _text([f"DISABLED: {result['backend']} will not start the nightly job.", *_notes(result["notes"])])
    if not result["installed"]:
        return _text(["No nightly job is installed.", *result["notes"]])
    lines = ["OVERDUE: the nightly job has not run when it should have."] if result["overdue"] else []
    lines += [
        f"Nightly at {result['at']}, through {result['backend']}:",
        f"  {' '.join(map(quote, result['command']))}",
    ]
    return _text([*lines, _last_run(result["last_run"]), f"Report: {result['report']}", *_notes(result["notes"])])
