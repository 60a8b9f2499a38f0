"""The user's own git hooks, run at the points where git would run them."""

import os
from contextlib import suppress
from typing import NamedTuple

from git_coppice.git.repo import Repo
from git_coppice.git.run import Git
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.system.encoding import encode

_STDERR = 2
_RUN_A_FILE = ("alias.coppice-hook", '!f() { "$@"; }; f')  # git 2.39's `hook run` cannot give a hook its stdin


class GitHooks(NamedTuple):
    """Those of one checkout."""

    repo: Repo
    checkout: str | None

    @property
    def folder(self) -> str:
        """Hook managers keep theirs in the checkout, under a relative path."""
        chosen = os.path.expanduser(self.repo.hooks_path)
        if not chosen:
            return os.path.join(self.repo.common, "hooks")
        return os.path.join(self.checkout or self.repo.common, chosen)

    def _is_a_file(self, name: str) -> bool:
        return os.access(os.path.join(self.folder, name), os.X_OK)

    def has(self, *names: str) -> bool:
        config = self.repo.config
        configured = {
            event for key in config if key.startswith("hook.") and key.endswith(".event") for event in config[key]
        }
        return any(name in configured or self._is_a_file(name) for name in names)

    @property
    def git(self) -> Git:
        git = self.repo.git._replace(personal=True, online=True, config=(), inherit=())
        return git.started_in(self.checkout) if self.checkout else git

    def run(self, name: str, *arguments: str, git: Git | None = None, stdin: bytes = b"") -> None:
        """`git` stands somewhere other than the checkout."""
        if not self.has(name):
            return
        git = (git or self.git).at(GIT_EDITOR=":")
        command = ["hook", "run", "--ignore-missing", name, "--"]
        if stdin and self._is_a_file(name):
            git, command = git.configured(_RUN_A_FILE), ["coppice-hook", os.path.join(self.folder, name)]
        status, _, said = git.run_with_hooks(*command, *arguments, stdin=stdin)
        if status:
            message = f"git's {name} hook failed: {said[-2000:].strip() or f'exit status {status}'}"
            raise CoppiceError(Code.HOOK_FAILED, message, "fix what the hook reports, then try again")
        with suppress(OSError):
            os.write(_STDERR, encode(said))

    def tell(self, name: str, *arguments: str, stdin: bytes = b"") -> list[str]:
        """For a hook that cannot stop anything. Returns its complaint, if it has one."""
        try:
            self.run(name, *arguments, stdin=stdin)
        except CoppiceError as error:
            return [error.message]
        return []
