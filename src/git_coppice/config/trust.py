"""A cloned repository's hooks and paths count only as the user last saw them."""

import os
from contextlib import suppress
from typing import Any

from git_coppice.config.places import state
from git_coppice.git.repo import Repo
from git_coppice.system.files import inside, read_text, write_atomic
from git_coppice.system.paths import real_path

HOOKS = ("hooks_post_create", "hooks_pre_remove", "hooks_pre_merge")
PATHS = ("worktree_base", "tracking_path")


def sensitive(values: dict[str, Any]) -> dict[str, Any]:
    """Of a repository's settings, the ones that trust is about."""
    return {field: values[field] for field in HOOKS + PATHS if field in values}


def _trust_file(repo: Repo) -> str:
    from hashlib import sha256

    return state("trust", sha256(os.fsencode(repo.common)).hexdigest())


def trusted_fields(repo: Repo, values: dict[str, Any]) -> set[str]:
    """Empty, once a hook or a path has changed. An empty value counts only if the user saw it too."""
    import json

    def filled(settings: dict[str, Any]) -> str:
        return json.dumps({field: value for field, value in settings.items() if value})

    try:
        seen = json.loads(read_text(_trust_file(repo)) or "{}")
    except ValueError:
        return set()
    return set(seen) if isinstance(seen, dict) and filled(seen) == filled(sensitive(values)) else set()


def grant(repo: Repo, values: dict[str, Any]) -> None:
    import json

    write_atomic(_trust_file(repo), json.dumps(sensitive(values)))


def revoke(repo: Repo) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_trust_file(repo))


def is_confined(repo: Repo, path: str) -> bool:
    """May an untrusted repository send writes to this real path?"""
    default_worktree_base = os.path.join(os.path.dirname(repo.path), f"{repo.name}-worktrees")
    if inside(path, real_path(default_worktree_base)):
        return True
    if not inside(path, repo.path) or inside(path, repo.common):
        return False
    # Nor into a nested repository's .git, which some file systems find under any case.
    parts = os.path.relpath(path, repo.path).lower().split(os.sep)
    return ".git" not in parts
