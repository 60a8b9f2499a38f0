"""Finding what a name means for the commands that destroy nothing: by a part of it, and in any repository."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_coppice.config.context import Context, Folder, context_if_any, open_context
from git_coppice.config.load import user_settings
from git_coppice.git.refs import read_refs
from git_coppice.model.errors import Code, CoppiceError, os_errors_as_ours
from git_coppice.model.text import command, some
from git_coppice.model.worktree import Worktree
from git_coppice.observe.names import find_named, is_repository_called
from git_coppice.observe.worktrees import find_worktrees, telling_ends
from git_coppice.system.threads import in_threads


class Located(NamedTuple):
    context: Context
    found: Worktree | str  # or a branch that has none

    @property
    def name(self) -> str:
        return self.found if isinstance(self.found, str) else self.found.subject or self.found.id


class _Names:
    """One repository's."""

    def __init__(self, context: Context, *, with_branches: bool) -> None:
        self.context = context
        self._worktrees = find_worktrees(context.repo, context.settings.worktree_base)
        self._branches = read_refs(context.repo.git).branches if with_branches else {}

    def exactly(self, name: str) -> list[Located]:
        try:
            return [Located(self.context, find_named(self.context, self._worktrees, self._branches, name))]
        except CoppiceError as error:
            if error.code is not Code.WORKTREE_NOT_FOUND:
                raise
            return []

    def partly(self, part: str) -> list[Located]:
        def has_it(*names: str | None) -> bool:
            return any(part.casefold() in name.casefold() for name in names if name)

        found: list[Worktree | str] = [
            one for one in self._worktrees if has_it(one.subject, None if one.main else one.id)
        ]
        found += [name for name in self._branches.keys() - {one.subject for one in self._worktrees} if has_it(name)]
        return [Located(self.context, one) for one in found] if part else []

    def main(self) -> list[Located]:
        return [Located(self.context, one) for one in self._worktrees if one.main]


def under_the_roots(folder: Folder | None) -> list[Context]:
    from git_coppice.observe.repositories import open_repositories

    user = user_settings()
    roots, exclude = user.settings.sweep_roots, user.settings.sweep_exclude
    found = open_repositories(folder, roots, user, exclude).repositories if roots else []
    return [one for one in found if isinstance(one, Context)]


def _is_called(context: Context, name: str) -> bool:
    return is_repository_called(context.repo.path, name)


def _tries(folder: Folder | None, here: Context | None, name: str, *, with_branches: bool) -> Iterator[list[Located]]:
    """The nearest and most exact first."""

    def names_in(contexts: Sequence[Context]) -> list[_Names]:
        return in_threads(lambda context: _Names(context, with_branches=with_branches), contexts)

    own = names_in([here] if here else [])
    for names in own:
        yield names.exactly(name)
        yield names.partly(name)
    others = [one for one in under_the_roots(folder) if not here or one.repo.common != here.repo.common]
    repository, has_colon, rest = name.partition(":")
    if has_colon:
        searched = names_in([one for one in (*filter(None, [here]), *others) if _is_called(one, repository)])
        name, whole = rest, searched if not rest else []
    else:
        searched = names_in(others)
        whole = [names for names in (*own, *searched) if _is_called(names.context, name)]
    yield [found for names in searched for found in names.exactly(name)]
    yield [found for names in whole for found in names.main()]
    yield [found for names in searched for found in names.partly(name)]


@os_errors_as_ours()
def locate(folder: Folder | None, name: str, *, with_branches: bool = False) -> Located:
    here = context_if_any(folder)
    for found in filter(None, _tries(folder, here, name, with_branches=with_branches)):
        if len(found) > 1:
            repositories = telling_ends(one.context.repo.path for one in found)
            choices = [f"{repositories[one.context.repo.path]}:{one.name}" for one in found]
            message = f"'{name}' could mean {some(choices, 8)}."
            raise CoppiceError(Code.INPUT_INVALID, message, "give more of the one you mean")
        return found[0]
    if here is None and not user_settings().settings.sweep_roots:
        open_context(folder)  # which says why this is no repository
    what = "worktree or branch" if with_branches else "worktree"
    listing = command("list", folder=here.hint_folder if here else None)
    raise CoppiceError(Code.WORKTREE_NOT_FOUND, f"No {what} is called '{name}'.", f"see the names with `{listing}`")
