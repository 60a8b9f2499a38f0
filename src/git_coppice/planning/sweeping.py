"""Planning, and perhaps applying, the same selection in many repositories. One that fails stops no other."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from git_coppice.config.context import Context, Folder, absolute, context_if_any
from git_coppice.config.load import Loaded, user_settings
from git_coppice.model.errors import CoppiceError, UsageError, os_errors_as_ours, unexpected
from git_coppice.model.findings import Finding
from git_coppice.model.plan import Plan, Verdicts
from git_coppice.model.selection import Approvals, Selection, Spare, Take
from git_coppice.model.settings import REPORT_SUFFIXES, Settings
from git_coppice.model.steps import Outcome, Recovery
from git_coppice.model.units import DAY, seconds
from git_coppice.model.worktree import Worktree
from git_coppice.observe.discover import is_excluded
from git_coppice.observe.freshness import old_views
from git_coppice.observe.repositories import Broken, Found, open_repositories, with_budget
from git_coppice.observe.strays import StraySearch
from git_coppice.observe.usage import ProcessTable
from git_coppice.planning.judging import Job, judge
from git_coppice.planning.removal import plan_removal
from git_coppice.system import control
from git_coppice.system.threads import CORES, in_threads

if TYPE_CHECKING:
    from git_coppice.observe.census import Census
    from git_coppice.planning.fetching import Fetcher, Unlocked

Consult = Callable[[Job], Job]


class Options(NamedTuple):
    """A sweep's options. None leaves one to the user's [sweep] settings."""

    roots: Sequence[Folder] = ()
    squashed: bool | None = None
    worktrees: bool | None = None
    min_idle: str | None = None
    slim: bool | None = None
    fetch: bool | None = None
    forge: bool | None = None
    fetch_timeout: str | None = None
    budget: str | None = None
    report: str | None = None
    notes: str | None = None
    base: Sequence[str] | None = None
    protect: Sequence[str] = ()
    exclude: Sequence[str] = ()


class Request(NamedTuple):
    command: str
    selection: Selection
    approvals: Approvals = frozenset()


class Swept(NamedTuple):
    """One repository's part in a run."""

    path: str
    job: Job | None = None
    plan: Plan | None = None
    outcome: Outcome | None = None
    error: CoppiceError | None = None  # before there was a plan
    recoveries: Sequence[Recovery] = ()
    fetch_failures: tuple[tuple[str, str], ...] = ()  # remote and cause
    old_views: Sequence[Finding] = ()


def _judge(job: Job, request: Request, fetcher: "Fetcher | None", unlocked: "Unlocked | None" = None) -> Verdicts:
    look = partial(judge, selection=request.selection, approvals=request.approvals)
    return fetcher.judge_with_heads(look, unlocked) if fetcher else look(job)


def _apply(job: Job, request: Request, fetcher: "Fetcher | None", operation: str, approved: Plan | None) -> Swept:
    from git_coppice.oplog.repository_lock import repository_locked
    from git_coppice.planning.applying import apply_removal

    with repository_locked(job.repo) as lock:
        try:
            verdicts = _judge(job, request, fetcher, lock.released)
        except CoppiceError as error:
            return Swept(job.repo.path, error=error, recoveries=lock.recoveries)
        plan, outcome = apply_removal(job, request.command, verdicts, lock, operation, approved)
        return Swept(job.repo.path, job, plan, outcome, recoveries=lock.recoveries)


def _preview(job: Job, request: Request, fetcher: "Fetcher | None") -> Swept:
    """It takes no lock, and does not even import the runner."""
    return Swept(job.repo.path, job, plan_removal(job, request.command, _judge(job, request, fetcher), preview=True))


def sweep_one(
    job: Job,
    request: Request,
    operation: str | None,
    *,
    fetch_patience: float = 0,
    consult: Consult | None = None,
    approved: Plan | None = None,
) -> Swept:
    """With an operation's id, for real. A failure is part of the result."""
    fetcher = None
    try:
        with os_errors_as_ours():
            if consult:
                job = consult(job)
            if fetch_patience:
                from git_coppice.planning.fetching import Fetcher

                fetcher = Fetcher(job, fetch_patience)
                fetcher.fetch_bases()
            swept = _apply(job, request, fetcher, operation, approved) if operation else _preview(job, request, fetcher)
            if swept.plan and not fetcher and request.selection.stale_after is None:
                swept = swept._replace(old_views=old_views(job.repo, swept.plan.verdicts.facts, time.time()))
    except CoppiceError as error:
        swept = Swept(job.repo.path, error=error)
    except Exception as error:  # even a fault of ours stops no other repository
        swept = Swept(job.repo.path, error=unexpected(error))
    return swept._replace(fetch_failures=tuple(fetcher.failures.items())) if fetcher else swept


def resolved(options: Options, settings: Settings, folder: Folder | None) -> Settings:
    """The settings with these options laid over them, checked before any work begins."""
    given = {f"sweep_{name}": value for name, value in options._asdict().items() if value is not None}
    del given["sweep_roots"]
    given["sweep_protect"] = (*settings.sweep_protect, *options.protect)
    given["sweep_exclude"] = tuple(
        absolute(folder, glob) if glob.startswith(("./", "../")) else glob
        for glob in (*settings.sweep_exclude, *options.exclude)
    )
    settings = settings._replace(**given)
    for duration in (settings.sweep_min_idle, settings.sweep_fetch_timeout, settings.sweep_budget):
        seconds(duration)
    report, notes = settings.sweep_report, settings.sweep_notes
    if report and not report.lower().endswith(REPORT_SUFFIXES):
        raise UsageError(f"The report '{report}' has no known suffix.", "end its name in .md, .json or .html")
    return settings._replace(
        sweep_report=report and absolute(folder, report), sweep_notes=notes and absolute(folder, notes)
    )


def _repositories(folder: Folder | None, options: Options, user: Loaded, settings: Settings) -> tuple[list[str], Found]:
    """The roots, and what is under them."""
    here = None if options.roots else context_if_any(folder)
    if here and is_excluded(here.repo.path, settings.sweep_exclude):
        return [here.repo.path], Found([], [])
    if here:
        return [here.repo.path], Found([here], [])
    roots = options.roots or settings.sweep_roots or (".",)
    found = open_repositories(folder, roots, user, settings.sweep_exclude, seconds(settings.sweep_budget))
    return [absolute(folder, root) for root in roots], found


def unattended_selection(takes: Iterable[Take], settings: Settings) -> Selection:
    return Selection(frozenset(takes), spares=frozenset({Spare.CALLERS}), min_idle=seconds(settings.sweep_min_idle))


def _sweep_request(settings: Settings) -> Request:
    takes = {Take.LOOSE_BRANCHES, Take.VACATED_BRANCHES, Take.RECORDS}
    if settings.sweep_worktrees:
        takes.add(Take.WORKTREES)
    if settings.sweep_squashed:
        takes.add(Take.SQUASHED)
    if settings.sweep_slim:
        takes.add(Take.IDLE_CACHES)
    return Request("sweep", unattended_selection(takes, settings))


def _unattended(context: Context, budget: float) -> Context:
    """A sweep runs no hooks."""
    loaded = context.loaded._replace(settings=context.settings._replace(hooks_pre_remove=()))
    return context._replace(repo=with_budget(context.repo, budget), loaded=loaded)


def consulting(patience: float) -> Consult:
    """For a whole run, which shares each host's rate limit."""
    from git_coppice.forges.asking import Forges
    from git_coppice.planning.consulting import consult_forge

    return partial(consult_forge, forges=Forges(), patience=patience)


class Visited(NamedTuple):
    settings: Settings  # with the roots that were used
    swept: list[Swept]
    without_repository: list[Worktree]  # orphans


def sweep_all(
    folder: Folder | None,
    options: Options,
    operation: str | None,
    request_for: Callable[[Settings], Request] = _sweep_request,
    census: "Census | None" = None,
) -> Visited:
    user, processes = user_settings(), ProcessTable()
    settings = resolved(options, user.settings, folder)
    roots, (repositories, known_strays) = _repositories(folder, options, user, settings)
    strays = StraySearch(known_strays, partial(is_excluded, globs=settings.sweep_exclude))
    request = request_for(settings)
    timeout = seconds(settings.sweep_fetch_timeout) or DAY
    patience = timeout if settings.sweep_fetch else 0
    consult = consulting(timeout) if settings.sweep_forge else None
    visited: list[str] = []

    def visit(place: Context | Broken) -> Swept:
        if isinstance(place, Broken):
            swept = Swept(place.path, error=place.error)
        else:
            context = _unattended(place, seconds(settings.sweep_budget))
            base, protect = tuple(settings.sweep_base), settings.sweep_protect
            job = Job(context, processes, base, protect, strays=strays, census=census)
            swept = sweep_one(job, request, operation, fetch_patience=patience, consult=consult)
            if swept.job:  # whoever uses it later is not held to the time that has run
                swept = swept._replace(job=job._replace(context=_unattended(place, 0)))
        visited.append(swept.path)
        if control.is_watched():
            from git_coppice.model.events import RepositoryDone

            control.emit(RepositoryDone(swept.path, len(visited), len(repositories)))
        return swept

    workers = CORES + (6 if patience or consult else 1)  # a fetch mostly waits
    swept = in_threads(visit, repositories, workers)
    return Visited(settings._replace(sweep_roots=tuple(roots)), swept, strays.without_repository())


def apply_approved(previews: Sequence[Swept]) -> list[Swept]:
    """As one operation: look again, and take only those steps of each previewed plan that are unchanged."""
    from git_coppice.config.load import repository_settings
    from git_coppice.git.repo import open_known
    from git_coppice.oplog.ids import new_id

    operation, processes, user = new_id(), ProcessTable(), user_settings()

    def again(preview: tuple[Job, Plan]) -> Swept:
        job, plan = preview
        try:
            with os_errors_as_ours():
                repo = open_known(job.repo.path, job.repo.common)._replace(given_as=job.repo.given_as)
                context = job.context._replace(repo=repo, loaded=repository_settings(repo, user))
        except CoppiceError as error:
            return Swept(job.repo.path, error=error)
        if plan.command in ("sweep", "reclaim"):
            context = _unattended(context, 0)
        request = Request(plan.command, plan.verdicts.selection, plan.verdicts.approvals)
        return sweep_one(
            job._replace(context=context, processes=processes, census=None), request, operation, approved=plan
        )

    return in_threads(again, [(one.job, one.plan) for one in previews if one.job and one.plan])
