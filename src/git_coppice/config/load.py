"""The user's settings, then the repository's, into what applies."""

import os
from typing import Any, NamedTuple

from git_coppice.config import trust
from git_coppice.config.parse import key_of, parse_settings, read_file
from git_coppice.config.places import user_file
from git_coppice.git.repo import Repo
from git_coppice.model.settings import Settings

REPOSITORY_FILE = ".coppice.toml"
TRACKING_FILE = "worktree-tracking.md"


class Loaded(NamedTuple):
    settings: Settings
    sources: dict[str, str]
    withheld: dict[str, str]  # by field: why the repository's value does not apply


def repository_values(repo: Repo) -> tuple[str, dict[str, Any]]:
    """Where a repository's settings are, and what they say. Lacking a main checkout, HEAD's file serves."""
    file = os.path.join(repo.path, REPOSITORY_FILE)
    content = read_file(file)
    unseen = repo.bare or repo.path == repo.common
    if not content and unseen and not (found := repo.git.run("cat-file", "blob", f"HEAD:{REPOSITORY_FILE}")).code:
        file, content = f"HEAD:{REPOSITORY_FILE} of {repo.path}", found.out
    return file, parse_settings(file, content, personal=False)


def resolve(repo: Repo, path: str) -> str:
    return os.path.realpath(os.path.join(repo.path, os.path.expanduser(path.replace("<repo>", repo.name))))


def with_real_paths(repo: Repo, settings: Settings) -> Settings:
    base = resolve(repo, settings.worktree_base)
    tracking = resolve(repo, settings.tracking_path or os.path.join(base, TRACKING_FILE))
    return settings._replace(worktree_base=base, tracking_path=tracking)


def user_settings() -> Loaded:
    values = parse_settings(user_file(), read_file(user_file()), personal=True)
    return Loaded(Settings(**values), dict.fromkeys(values, user_file()), {})


def _withheld(repo: Repo, file: str, user: Settings, values: dict[str, Any]) -> dict[str, str]:
    asked = trust.sensitive(values)
    paths = with_real_paths(repo, user._replace(**values))
    reached = {"worktree_base": [paths.worktree_base], "tracking_path": [paths.tracking_path]}
    if not user.tracking_path and "tracking_path" not in asked:
        reached["worktree_base"].append(paths.tracking_path)
    unsafe = [f for f in asked if f in trust.HOOKS or not all(trust.is_confined(repo, path) for path in reached[f])]
    if not unsafe or trust.is_trusted(repo, values):
        return {}
    advice = "until you read it and run `coppice trust`"
    return {field: f"{key_of(field)} in {file} is not used {advice}" for field in unsafe}


def repository_settings(repo: Repo, user: Loaded) -> Loaded:
    file, values = repository_values(repo)
    withheld = _withheld(repo, file, user.settings, values) if values else {}
    values = {field: value for field, value in values.items() if field not in withheld}
    sources = user.sources | dict.fromkeys(values, file)
    if "protected_branches" in values and user.settings.protected_branches:  # protection only adds
        values["protected_branches"] = user.settings.protected_branches + values["protected_branches"]
        sources["protected_branches"] = f"{user_file()} and {file}"
    return Loaded(with_real_paths(repo, user.settings._replace(**values)), sources, withheld)
