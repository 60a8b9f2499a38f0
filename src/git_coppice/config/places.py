"""Where the user's own files are."""

import os


def _home(variable: str, default: str) -> str:
    chosen = os.environ.get(variable, "")
    return os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser(default), "coppice")


def user_file() -> str:
    return os.path.join(_home("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def state(*parts: str) -> str:
    return os.path.join(_home("XDG_STATE_HOME", "~/.local/state"), *parts)
