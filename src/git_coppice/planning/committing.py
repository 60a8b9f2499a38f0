"""From drafts to real commits: the user's commit hooks see them, and git signs them if it is set to."""

import os
import re
from collections.abc import Sequence

from git_coppice.git.config_views import read_config
from git_coppice.git.repo import Repo
from git_coppice.git.run import Git, lines
from git_coppice.git.standing import standing_on
from git_coppice.git.user_hooks import GitHooks
from git_coppice.model.errors import Code, CoppiceError
from git_coppice.model.worktree import Worktree
from git_coppice.planning.replaying import Draft, Method
from git_coppice.system.encoding import encode
from git_coppice.system.files import read_text, scratch_folder, write_atomic

# Those that git itself runs before it makes each kind of commit.
_TREE_HOOK = {Method.MERGE: "pre-merge-commit", Method.SQUASH: "pre-commit"}
_MESSAGE_SOURCE = {Method.REBASE: "message", Method.MERGE: "merge", Method.SQUASH: "message"}


def tidied(git: Git, message: str) -> str:
    text = git.text("stripspace", stdin=encode(message))
    if not text:
        raise CoppiceError(Code.INPUT_INVALID, "The commit message is empty.", "give one with -m")
    return text


def merge_message(repo: Repo, into: str, into_tip: str, source: str, source_tip: str) -> str:
    """Git's own words, under its own settings. `source` is a full ref."""
    kind = "remote-tracking branch" if source.startswith("refs/remotes/") else "branch"
    merged = lines([f"{source_tip}\t\t{kind} '{source.split('/', 2)[2]}' of ."])
    with standing_on(repo, into_tip) as git:
        return git.text("fmt-merge-msg", f"--into-name={into}", stdin=merged)


def _as_seen_from(repo: Repo, checkout: str | None) -> Repo:
    """A worktree may have an identity, a signing key or hooks of its own."""
    may_differ = any(key == "extensions.worktreeconfig" or key.startswith("includeif.") for key in repo.config)
    return repo._replace(config=read_config(repo.git.inside(checkout))) if checkout and may_differ else repo


class Committer:
    """For the drafts of one branch."""

    def __init__(self, repo: Repo, checkout: Worktree | None, like: Worktree | None = None) -> None:
        """`checkout` is where git would make them. A scratch checkout borrows the ignored files of `like`."""
        path = checkout.path if checkout else None
        self.hooks = GitHooks(_as_seen_from(repo, path), path)
        self._like = like or checkout
        own = self.hooks.repo
        self._signs = "commit.gpgsign" in own.config and not own.is_off("commit.gpgsign")
        self._has_own_settings = own.config != repo.config or "i18n.commitencoding" in own.config

    def _has_work(self, draft: Draft) -> bool:
        hooks = ["prepare-commit-msg"]
        if draft.method in _TREE_HOOK:
            hooks += [_TREE_HOOK[draft.method], "commit-msg"]
        return self._signs or self._has_own_settings or self.hooks.has(*hooks)

    def _message(self, draft: Draft, git: Git | None) -> str:
        with scratch_folder() as folder:
            file = os.path.join(folder, "MERGE_MSG" if draft.method is Method.MERGE else "COMMIT_EDITMSG")
            write_atomic(file, draft.text.message, durable=False)
            self.hooks.run("prepare-commit-msg", file, _MESSAGE_SOURCE[draft.method], git=git)
            if draft.method is Method.REBASE:
                return read_text(file) or ""
            self.hooks.run("commit-msg", file, git=git)
            return tidied(self.hooks.repo.git, read_text(file) or "")

    def _after_hooks(self, draft: Draft, parents: list[str]) -> tuple[str, str]:
        """Its tree and message. A pre-commit hook may stage changes, as a formatter does."""
        tree, hook = draft.text.tree, _TREE_HOOK.get(draft.method)
        if not (hook and self.hooks.has(hook)):
            return tree, self._message(draft, None)
        from git_coppice.git.workbench import workbench

        with workbench(self.hooks, self._like, parents[0], tree, next(iter(parents[1:]), None)) as bench:
            self.hooks.run(hook, git=bench.personal)
            if draft.method is Method.SQUASH:
                tree = bench.git.text("write-tree").strip()
            return tree, self._message(draft, bench.personal)

    def _commit(self, draft: Draft, parents: list[str]) -> str:
        tree, message = self._after_hooks(draft, parents)
        git, options = self.hooks.git, [word for parent in parents for word in ("-p", parent)]
        if author := draft.original and re.fullmatch(r"(.*?) ?<(.*)> (.+)", draft.text.author):
            git = git.at(GIT_AUTHOR_NAME=author[1], GIT_AUTHOR_EMAIL=author[2], GIT_AUTHOR_DATE=f"@{author[3]}")
        if self._signs:
            options.append("--gpg-sign")
        text = message.encode(self.hooks.repo.setting("i18n.commitencoding") or "utf-8", "surrogateescape")
        return git.text("commit-tree", *options, tree, stdin=text).strip()

    def commit_all(self, drafts: Sequence[Draft], final: dict[str, str]) -> None:
        """Adds to `final` the id of each draft that had to be made again. The repository must have their objects."""
        for draft in drafts:
            parents = [final.get(parent, parent) for parent in draft.text.parents]
            if self._has_work(draft) or parents != list(draft.text.parents):
                final[draft.id] = self._commit(draft, parents)

    def tell_of(self, method: Method, drafts: Sequence[Draft], final: dict[str, str], old: str, new: str) -> list[str]:
        """Run the hooks that follow a move. Returns their complaints."""
        hooks, complaints = self.hooks, []
        rewritten = lines(f"{draft.original} {final.get(draft.id, draft.id)}" for draft in drafts if draft.original)
        if hooks.checkout and method is Method.REBASE:
            complaints += hooks.tell("post-checkout", old, new, "1")
        elif hooks.checkout:
            complaints += hooks.tell("post-merge", "1" if method is Method.SQUASH else "0")
        if hooks.checkout and method is Method.SQUASH:
            complaints += hooks.tell("post-commit")
        if rewritten and "notes.rewriteref" in hooks.repo.config:
            hooks.git.run("notes", "copy", "--for-rewrite=rebase", stdin=rewritten)
        return complaints + (hooks.tell("post-rewrite", "rebase", stdin=rewritten) if rewritten else [])
