"""Where the user's own files are."""

import os

DEFAULT_HOMES = {"XDG_CONFIG_HOME": "~/.config", "XDG_STATE_HOME": "~/.local/state"}
_ALL_HOMES = DEFAULT_HOMES | {"XDG_CACHE_HOME": "~/.cache"}  # to miss that one costs only time
_protecting_files: set[str] = set()


def _default(variable: str) -> str:
    return os.path.join(os.path.expanduser(_ALL_HOMES[variable]), "coppice")


def _chosen(variable: str) -> str:
    folder = os.environ.get(variable, "")
    return os.path.join(folder, "coppice") if os.path.isabs(folder) else _default(variable)


def user_file() -> str:
    return os.path.join(_chosen("XDG_CONFIG_HOME"), "config.toml")


def state(*parts: str) -> str:
    return os.path.join(_chosen("XDG_STATE_HOME"), *parts)


def cache(*parts: str) -> str:
    return os.path.join(_chosen("XDG_CACHE_HOME"), *parts)


def default_state(*parts: str) -> str:
    return os.path.join(_default("XDG_STATE_HOME"), *parts)


def also_protect_by_default_file() -> None:
    """For when the settings' place is only inferred: a wrong guess must not take protection away."""
    _protecting_files.add(os.path.join(_default("XDG_CONFIG_HOME"), "config.toml"))


def other_protecting_files() -> set[str]:
    return _protecting_files - {user_file()}
