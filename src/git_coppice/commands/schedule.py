"""The nightly job: installing it, checking on it, and removing it."""

import json
import os
import re
import shutil
import sys
import sysconfig
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from git_coppice.config.context import Folder, absolute, context_if_any
from git_coppice.config.load import user_settings
from git_coppice.config.places import state
from git_coppice.git.run import check_git, program
from git_coppice.model.answers import Run, ScheduleResult
from git_coppice.model.errors import Code, CoppiceError, UsageError, os_errors_as_ours
from git_coppice.model.settings import Settings
from git_coppice.nightly.conclusion import past_runs
from git_coppice.nightly.schedulers import cron, environment, launchd, schtasks, search_path, systemd
from git_coppice.nightly.schedulers.job import Backend, Nightly, next_due
from git_coppice.nightly.schedulers.preview import preview
from git_coppice.planning.sweeping import Options, resolved
from git_coppice.system.files import write_atomic
from git_coppice.system.jsonl import read_records

BACKENDS: dict[str, Backend] = {"launchd": launchd, "schtasks": schtasks, "systemd": systemd, "cron": cron}
_GRACE = timedelta(hours=2)  # for a run to finish, before it is called overdue
_PATH_OPTIONS = ("report", "notes")  # for which empty text means --no-report and --no-notes


def _program() -> list[str]:
    """How to start this coppice from anywhere."""
    for script in (sys.argv[0], os.path.join(sysconfig.get_path("scripts"), "coppice")):
        if os.path.basename(script).endswith("coppice") and os.path.isfile(script):
            return [search_path.lasting(os.path.abspath(script))]
    return [sys.executable, "-P", "-m", "git_coppice"]


def _option_words(field: str, value: Any) -> list[str]:
    name = field.replace("_", "-")
    if value is None:
        return []
    if isinstance(value, bool):
        return [f"--{name}"] if value else [f"--no-{name}"]
    if field in _PATH_OPTIONS:
        return [f"--{name}", value] if value else [f"--no-{name}"]
    if not value:
        return []
    if isinstance(value, str):
        return [f"--{name}={value}"]
    return [f"--{name}={item}" for item in value]


def _sweep_arguments(options: Options, mode: str) -> list[str]:
    # Unlike a sweep by hand, the job fetches unless it is told not to.
    words = ["sweep", mode, "--no-fetch" if options.fetch is False else "--fetch"]
    for field, value in options._asdict().items():
        if field not in ("roots", "fetch"):
            words += _option_words(field, value)
    return words + [os.fspath(root) for root in options.roots]


def _git(path: str) -> str:
    """As the job's own PATH finds it, or failing that the shell's."""
    check_git()
    found = shutil.which(program(), path=path) or shutil.which(program()) or program()
    return search_path.lasting(os.path.abspath(found))


def _nightly(options: Options, at: str, recorded: environment.Recorded, mode: str) -> Nightly:
    clock = re.fullmatch(r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)", at.strip())
    if not clock:
        raise UsageError(f"'{at}' is not a time of day.", "write it on the 24-hour clock, like 03:00")
    command = [*_program(), "--git", _git(recorded.env["PATH"]), *_sweep_arguments(options, mode)]
    log = state("nightly.log")
    for word in (*command, log):
        if not word.isprintable():
            message = f"A scheduler cannot be given '{word}': it holds a control character."
            raise UsageError(message, "put it in [sweep] in the settings")
    return Nightly(command, recorded.env, recorded.unset, int(clock["hour"]), int(clock["minute"]), log)


def _programs(command: list[str]) -> tuple[str, str]:
    """The coppice and the git that a job's command names."""
    return command[0], command[command.index("--git") + 1]


def _answer() -> ScheduleResult:
    return {
        "action": "schedule",
        "installed": False,
        "backend": None,
        "at": None,
        "command": [],
        "files": {},
        "report": None,
        "last_run": None,
        "overdue": False,
        "notes": [],
        "preview": None,
    }


def _check_roots(folder: Folder | None, options: Options) -> None:
    for root in options.roots:
        path = absolute(folder, root)
        if not os.path.isdir(path):
            raise CoppiceError(Code.REPO_NOT_FOUND, f"There is no folder {path}.", "check the path")


def _default_backend(*, only_print: bool) -> str:
    for name, backend in BACKENDS.items():
        if backend.available():
            return name
    if only_print:
        return "cron"
    raise CoppiceError(
        Code.GIT_FAILED, "Neither a systemd user session nor cron was found.", "install cron, or see --print"
    )


def _is_relative(path: str) -> bool:
    return not os.path.isabs(os.path.expanduser(path))


def _job_roots(folder: Folder | None, options: Options, user: Settings) -> list[str]:
    """None at all, where the job will find the same ones in the settings."""
    if options.roots:
        return [absolute(folder, root) for root in options.roots]
    if user.sweep_roots:
        # The job starts in the home folder, and a sweep inside a repository takes only that one.
        starts_in_repository = context_if_any(os.path.expanduser("~")) is not None
        if starts_in_repository or any(map(_is_relative, user.sweep_roots)):
            return [absolute(folder, root) for root in user.sweep_roots]
        return []
    here = context_if_any(folder)
    return [here.repo.path if here else absolute(folder, ".")]


def _job_options(folder: Folder | None, options: Options) -> Options:
    """With all that depends on the present folder spelled out. The job reads the other settings for itself."""
    user = user_settings().settings
    settings = resolved(options, user, folder)
    _check_roots(folder, options)
    if options.notes or (user.sweep_notes and _is_relative(user.sweep_notes)):
        options = options._replace(notes=settings.sweep_notes)
    return options._replace(
        roots=_job_roots(folder, options, user),
        exclude=[glob for glob in settings.sweep_exclude if glob in options.exclude or glob not in user.sweep_exclude],
        report=settings.sweep_report or state("report.html"),
    )


def _install_job(backend: str, job: Nightly, at: str, report: str) -> list[str]:
    """In place of any that another scheduler has. Returns notes."""
    os.makedirs(state(), 0o700, exist_ok=True)
    notes = BACKENDS[backend].install(job)
    for previous in read_records(state("schedule.json")):
        if previous["backend"] != backend:
            BACKENDS[previous["backend"]].remove()
    record = {
        "backend": backend,
        "at": at,
        "command": job.command,
        "path": job.env["PATH"].split(os.pathsep),
        "report": report,
        "time": time.time(),
        "earlier_run": _last_run(report),
    }
    write_atomic(state("schedule.json"), json.dumps(record) + "\n")
    return notes


@os_errors_as_ours()
def install(
    folder: Folder | None, options: Options, at: str, backend: str | None, *, only_print: bool
) -> ScheduleResult:
    declined_a_report = options.report == ""
    options = _job_options(folder, options)
    recorded = environment.record()
    job = _nightly(options, at, recorded, "--apply")
    dry_run = _nightly(options._replace(report=""), at, recorded, "--json")
    backend = backend or _default_backend(only_print=only_print)
    time_of_day = f"{job.hour:02}:{job.minute:02}"
    report = options.report or ""

    result = _answer()
    result["backend"] = backend
    result["at"] = time_of_day
    result["report"] = report
    result["command"] = job.command
    result["files"] = BACKENDS[backend].files(job)
    result["preview"] = preview(dry_run, BACKENDS[backend].inherited())
    result["notes"] += recorded.notes
    if declined_a_report:
        result["notes"].append(f"`schedule status` knows the job's runs by their report, so it still writes {report}")
    for executable in filter(search_path.is_temporary, _programs(job.command)):
        result["notes"].append(f"{executable} is in a temporary place, and the job fails once it is gone")
    if not only_print:
        result["notes"] += _install_job(backend, job, time_of_day, report)
        result["installed"] = True
    return result


def _is_overdue(at: str, waiting_since: float) -> bool:
    hour, minute = map(int, at.split(":"))
    return datetime.now() > next_due(hour, minute, datetime.fromtimestamp(waiting_since)) + _GRACE


def _last_run(report: str) -> Run | None:
    """The job's runs are told from those by hand by the report that they write."""
    for run in reversed(past_runs()):
        if run["report"] == report:
            return run
    return None


def _where_it_logs(backend: str) -> str:
    if backend == "systemd":
        return "`journalctl --user -u coppice-sweep`"
    return state("nightly.log")


@os_errors_as_ours()
def status() -> ScheduleResult:
    result = _answer()
    for record in read_records(state("schedule.json")):  # at most one
        backend = record["backend"]
        if not BACKENDS[backend].installed():
            result["notes"].append(f"The job was installed in {backend}, and is no longer there.")
            continue
        last_run = _last_run(record["report"])
        has_run_since_install = last_run != record.get("earlier_run")
        waiting_since = last_run["time"] if last_run and has_run_since_install else record["time"]
        result["backend"] = backend
        result["at"] = record["at"]
        result["command"] = record["command"]
        result["report"] = record["report"]
        result["last_run"] = last_run
        if obstacle := BACKENDS[backend].obstacle():
            result["notes"].append(f"{obstacle}: run `coppice schedule install` again")
            continue
        result["installed"] = True
        result["overdue"] = _is_overdue(record["at"], waiting_since)
        if result["overdue"]:
            log = _where_it_logs(backend)
            result["notes"].append(f"the machine may have been off; if the job started and failed, see {log}")
        for needed in (*_programs(record["command"]), *record.get("path", ())):
            if not os.path.exists(needed):
                result["notes"].append(f"{needed} is gone: run `coppice schedule install` again")
    return result


@os_errors_as_ours()
def remove() -> ScheduleResult:
    for backend in BACKENDS.values():
        backend.remove()
    with suppress(FileNotFoundError):
        os.unlink(state("schedule.json"))
    return _answer()
