"""Every checkout at a glance. It writes to no repository."""

from collections.abc import Callable, Sequence

from git_coppice.answers.status import repository_status, urgency
from git_coppice.config.context import Context, Folder, absolute
from git_coppice.model.answers import RepositoryStatus, StatusResult
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours, unexpected
from git_coppice.model.forge import ForgeAnswer
from git_coppice.model.text import count, some
from git_coppice.observe.details import read_tracked
from git_coppice.observe.repositories import Broken, here_or_under
from git_coppice.observe.status_cache import with_status_cache
from git_coppice.observe.usage import ProcessTable
from git_coppice.observe.worktrees import checkout_around
from git_coppice.planning.lineage import Lineage
from git_coppice.planning.standing import find_standings
from git_coppice.system.threads import CORES, in_threads

AskForge = Callable[[Context], ForgeAnswer | None]


def forge_asker() -> AskForge:
    """For one run, which shares each host's rate limit."""
    from git_coppice.git.remote import PATIENCE
    from git_coppice.planning.judging import Job
    from git_coppice.planning.sweeping import consulting

    consult = consulting(PATIENCE)
    return lambda context: consult(Job(context, ProcessTable())).forge


def _failed(path: str, error: CoppiceError) -> RepositoryStatus:
    return {"path": path, "bases": [], "error": error.info(), "notes": [], "worktrees": []}


def status_of(
    place: Context | Broken, standing_in: str, processes: ProcessTable, ask_forge: AskForge | None = None
) -> RepositoryStatus:
    """Of one repository. A failure is part of the answer."""
    if isinstance(place, Broken):
        return _failed(place.path, place.error)
    try:
        with os_errors_as_ours():
            with with_status_cache(place.for_showing()) as context:
                found = find_standings(Lineage(context), processes)
            if ask_forge:
                found = found._replace(facts=found.facts._replace(forge=ask_forge(place)))
            worktrees = found.facts.worktrees
            current = checkout_around(worktrees, standing_in)
            return repository_status(place, found, current, read_tracked(place, worktrees).fields)
    except CoppiceError as error:
        return _failed(place.repo.path, error)
    except Exception as fault:  # even a fault of ours stops no other repository
        return _failed(place.repo.path, unexpected(fault))


def repository_urgency(one: RepositoryStatus) -> tuple[bool, bool, tuple[int, bool]]:
    """Lowest first."""
    return not one["error"], not one["worktrees"], min(map(urgency, one["worktrees"]), default=(0, False))


@os_errors_as_ours()
def status(folder: Folder | None, roots: Sequence[Folder] = (), *, asks_forge: bool = False) -> StatusResult:
    places, here, processes = here_or_under(folder, roots, ["."]), absolute(folder), ProcessTable()
    ask_forge = forge_asker() if asks_forge else None
    found = in_threads(
        lambda place: status_of(place, here, processes, ask_forge), places, CORES + (6 if ask_forge else 1)
    )
    result: StatusResult = {"action": "status", "repositories": sorted(found, key=repository_urgency)}
    if failures := [one["path"] for one in found if one["error"]]:
        message = f"{count(len(failures), 'repository')} could not be read: {some(failures)}."
        raise CoppiceError(Code.SWEEP_PARTIAL, message, "the rest is shown; see each error for its cause", data=result)
    return result
