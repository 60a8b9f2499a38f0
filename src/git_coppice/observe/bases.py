"""Which branches are bases, and which are protected."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import translate
from typing import NamedTuple

from git_coppice.git.config_views import other_views
from git_coppice.git.history import contains
from git_coppice.git.refs import HEADS, REMOTES, Refs, tracking_ref
from git_coppice.git.repo import USUAL_DEFAULTS, Repo
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.facts import Base, Branch, Protection
from git_coppice.model.worktree import Worktree
from git_coppice.system.paths import folded

_ALWAYS = ("main", "master", "develop", "dev", "trunk", "staging", "production", "gh-pages", "release/*")


class Bases(NamedTuple):
    forms: tuple[Base, ...]
    lasting: tuple[Base, ...]  # the default branch and develop, whichever bases were asked for
    default: str | None


def remotes_of(repo: Repo, name: str) -> list[str]:
    """The remotes whose copy of a base counts as that base."""
    chosen = (repo.remote_of(name), repo.setting(f"branch.{name}.remote"), repo.primary_remote, "upstream")
    remotes = repo.remotes
    return [remote for remote in dict.fromkeys(chosen) if remote and remote in remotes]


def forms_of(repo: Repo, refs: Refs, name: str) -> list[Base]:
    """A base's remote-tracking forms, then its local one. `origin/main` names that one form alone."""
    name = name.removeprefix(HEADS)
    wanted = [tracking_ref(remote, name) for remote in remotes_of(repo, name)] + [HEADS + name]
    if not any(ref in refs.tips for ref in wanted):
        wanted = [REMOTES + name.removeprefix(REMOTES)]
    prefixes = (HEADS, *(tracking_ref(remote, "") for remote in repo.remotes))
    forms = []
    for ref in wanted:
        ref = refs.aliases.get(ref, ref)
        prefix = next((prefix for prefix in prefixes if ref.startswith(prefix)), None)
        if prefix and refs.tips.get(ref):
            forms.append(Base(ref.removeprefix(prefix), ref, refs.tips[ref]))
    return forms


def _usual_names(repo: Repo) -> list[str]:
    return list(filter(None, (*USUAL_DEFAULTS, repo.setting("init.defaultbranch"))))


def _renamed(repo: Repo, refs: Refs, remote: str, recorded: str) -> str | None:
    """A fetch never corrects the remote's recorded HEAD. But the user's own branch may show that it has a new name."""
    old_tip = refs.tips.get(tracking_ref(remote, recorded))
    has_old_branch = HEADS + recorded in refs.tips
    for name in _usual_names(repo):
        new_tip = refs.tips.get(tracking_ref(remote, name))
        follower = recorded if has_old_branch else name
        # `git branch -m` alone leaves the upstream as it was.
        upstreams = [(remote, name)] if has_old_branch else [(remote, name), (remote, recorded)]
        is_followed = HEADS + follower in refs.tips and repo.upstream_of(follower) in upstreams
        if name != recorded and is_followed and old_tip and new_tip and contains(repo.git, new_tip, old_tip):
            return name
    return None


def _default_branch(repo: Repo, refs: Refs) -> str | None:
    for remote in filter(None, (repo.primary_remote, "upstream")):
        if target := refs.aliases.get(tracking_ref(remote, "HEAD")):
            recorded = target.removeprefix(tracking_ref(remote, "")).removeprefix(HEADS)
            is_usual = recorded in _usual_names(repo)
            return (_renamed(repo, refs, remote, recorded) if is_usual else None) or recorded
    if repo.bare and refs.head.startswith(HEADS):
        return refs.head.removeprefix(HEADS)
    return next((name for name in _usual_names(repo) if forms_of(repo, refs, name)), None)


def _all_forms(repo: Repo, refs: Refs, names: Iterable[str]) -> tuple[Base, ...]:
    return tuple(dict.fromkeys(form for name in names for form in forms_of(repo, refs, name)))


def find_bases(repo: Repo, refs: Refs, asked: tuple[str, ...] = ()) -> Bases:
    default = _default_branch(repo, refs)
    develop = repo.setting("gitflow.branch.develop") or "develop"
    usual = _all_forms(repo, refs, (default, develop)) if default else ()
    forms = _all_forms(repo, refs, asked) if asked else usual
    return Bases(forms, usual or forms, default)


def _contains(repo: Repo, tip: str, commit: str) -> bool:
    return repo.cache.recall(("contains", tip, commit), lambda: contains(repo.git, tip, commit))


def freshest(repo: Repo, forms: list[Base]) -> Base:
    """Of one base's forms, the one that holds the others; where they have diverged, the local one."""
    best = forms[-1]
    for form in forms[:-1]:
        if form.tip != best.tip and _contains(repo, form.tip, best.tip):
            best = form
    return best


def no_base(asked: tuple[str, ...]) -> CoppiceError:
    message = f"No branch here is called {' or '.join(asked)}." if asked else "The default branch cannot be told."
    return CoppiceError(Code.BASE_UNKNOWN, message, "name the base with --base BRANCH, or set `base` in .coppice.toml")


def with_case_twins(repo: Repo, worktrees: Sequence[Worktree], branches: Collection[str]) -> Sequence[Worktree]:
    """On a disk that ignores case, `git switch Topic` checks out the branch `topic`, and HEAD keeps the spelling."""
    if not repo.ignores_case:
        return worktrees
    spellings: dict[str, list[str]] = {}
    for name in branches:
        spellings.setdefault(folded(name), []).append(name)

    def twins(worktree: Worktree) -> list[str]:
        alike = (name for used in worktree.branches for name in spellings.get(folded(used), ()))
        return [name for name in alike if name not in worktree.branches]

    return [worktree._replace(held=(*worktree.held, *twins(worktree))) for worktree in worktrees]


def case_twins(repo: Repo, refs: Refs, wanted: Collection[str]) -> dict[str, str]:
    """For each ref that is wanted, another that it would hide. Git does not notice one that is packed."""
    if not repo.refs_ignore_case:
        return {}
    existing = {folded(ref): ref for ref in refs.tips}
    return {ref: existing[folded(ref)] for ref in wanted if ref not in refs.tips and folded(ref) in existing}


def _sharing_a_file(repo: Repo, refs: Refs) -> list[str]:
    """Branches whose names such a disk cannot tell apart. Deleting one could delete the other's tip."""
    if not repo.refs_ignore_case:
        return []
    names = refs.branches
    uses = Counter(map(folded, names))
    return [name for name in names if uses[folded(name)] > 1]


def _protected_by_config(repo: Repo) -> dict[str, Protection]:
    """Wherever git is run from."""
    found = {}
    for config in (repo.config, *other_views(repo.git, repo.common, repo.config, repo.given_as)):
        view = repo._replace(config=config)
        for key in config:
            if key.startswith("branch.") and key.endswith(".deletemerged") and view.is_off(key):
                found[key.removeprefix("branch.").removesuffix(".deletemerged")] = Protection.GIT_CONFIG
        for role in ("master", "main", "develop"):
            found[view.setting(f"gitflow.branch.{role}")] = Protection.GIT_FLOW
    return found


def _special_branches(repo: Repo, refs: Refs, bases: Bases, named: tuple[str, ...]) -> dict[str, Protection]:
    special = dict.fromkeys(_sharing_a_file(repo, refs), Protection.CASE_TWIN) | _protected_by_config(repo)
    for alias, target in refs.aliases.items():
        if alias.startswith(HEADS):
            special[alias.removeprefix(HEADS)] = Protection.SYMBOLIC
            special[target.removeprefix(HEADS)] = Protection.SYMBOLIC_TARGET
    named_forms = [form for name in named for form in forms_of(repo, refs, name)]
    special |= {form.name: Protection.BASE for form in (*named_forms, *bases.forms, *bases.lasting)}
    if bases.default:
        special[bases.default] = Protection.DEFAULT_BRANCH
    return special


def _patterns(globs: tuple[str, ...]) -> dict[str, str]:
    return {glob: translate(glob.removeprefix(HEADS)) for glob in globs + _ALWAYS}


def is_protected_name(name: str, globs: tuple[str, ...]) -> bool:
    return any(re.match(pattern, name) for pattern in _patterns(globs).values())


def published_protected(repo: Repo, refs: Refs, globs: tuple[str, ...]) -> tuple[str, ...]:
    any_pattern = re.compile("|".join(_patterns(globs).values()))
    prefixes = [tracking_ref(remote, "") for remote in repo.remotes]
    return tuple(
        tip
        for ref, tip in refs.tips.items()
        if tip and any(ref.startswith(prefix) and any_pattern.match(ref, len(prefix)) for prefix in prefixes)
    )


def find_branches(
    repo: Repo, refs: Refs, bases: Bases, named: tuple[str, ...] = (), globs: tuple[str, ...] = ()
) -> dict[str, Branch]:
    """Every local branch. `named` are the bases that settings or options name, in use or not."""
    describe = branch_describer(repo, refs, bases, named, globs)
    return {name: describe(name, tip) for name, tip in refs.branches.items()}


def branch_describer(
    repo: Repo, refs: Refs, bases: Bases, named: tuple[str, ...], globs: tuple[str, ...]
) -> Callable[[str, str], Branch]:
    """From a name and a tip to a branch with its protection. The branch need not exist here."""
    special = _special_branches(repo, refs, bases, named)
    patterns = _patterns(globs)
    ignores_case = repo.refs_ignore_case
    flags = re.IGNORECASE if ignores_case else re.NOFLAG
    any_pattern = re.compile("|".join(patterns.values()), flags)
    in_any_case = {folded(name): protection for name, protection in special.items()} if ignores_case else {}

    def describe(name: str, tip: str) -> Branch:
        remote, upstream = repo.upstream_of(name)
        protection = special.get(name) or in_any_case.get(folded(name))
        is_gone = remote not in ("", ".") and tracking_ref(remote, upstream) not in refs.tips
        branch = Branch(name, tip, protection, tracks=upstream if remote == "." else "", upstream_is_gone=is_gone)
        if protection or not any_pattern.match(name):
            return branch
        glob = next(glob for glob, pattern in patterns.items() if re.match(pattern, name, flags))
        return branch._replace(protection=Protection.PATTERN, pattern=glob)

    return describe
