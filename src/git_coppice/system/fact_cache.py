"""Facts that can never change, kept between runs in a file that may be lost or damaged at any time."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from git_coppice.system.files import make_folders, names_in, read_text, write_atomic

Question = TypeVar("Question")
Fact = TypeVar("Fact")

LARGEST_FILE = 4 << 20
LARGEST_FOLDER = 32 << 20
_IGNORE_FILE = ".gitignore"


def _digest(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


class FactCache:
    """This one keeps nothing.

    A question is known by its `repr`, so it holds no set. A fact is made of JSON's own types, so it holds no tuple.
    """

    def recall_each(
        self, questions: Sequence[Question], work_out: Callable[[Sequence[Question]], list[Fact]]
    ) -> list[Fact]:
        """`work_out` gets those that are not known, if there are any."""
        return work_out(questions) if questions else []

    def recall(self, question: object, work_out: Callable[[], Fact]) -> Fact:
        return self.recall_each([question], lambda _: [work_out()])[0]

    def given(self, conditions: object) -> "FactCache":
        """For facts that hold only under these."""
        return self

    def doubt(self) -> None:
        """Something went wrong that may have changed an answer, so nothing of this run is kept."""


NO_CACHE = FactCache()


class _Facts:
    """One run's, by the digest of the question and its conditions."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.stored = stored
        self.used: dict[str, Any] = {}
        self.are_doubted = False


class _Keeping(FactCache):
    def __init__(self, facts: _Facts, conditions: str) -> None:
        self._facts, self._conditions = facts, conditions

    def recall_each(
        self, questions: Sequence[Question], work_out: Callable[[Sequence[Question]], list[Fact]]
    ) -> list[Fact]:
        stored, used = self._facts.stored, self._facts.used
        keys = [_digest(f"{self._conditions} {question!r}") for question in questions]
        used.update({key: stored[key] for key in keys if key in stored})
        unknown = {key: question for key, question in zip(keys, questions, strict=True) if key not in used}
        if unknown:
            used.update(zip(unknown, work_out(list(unknown.values())), strict=True))
        return [used[key] for key in keys]

    def given(self, conditions: object) -> FactCache:
        return _Keeping(self._facts, _digest(f"{self._conditions} {conditions!r}"))

    def doubt(self) -> None:
        self._facts.are_doubted = True


def _read(path: str) -> dict[str, Any]:
    import json

    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= 2 * LARGEST_FILE:
            checksum, _, body = (read_text(path) or "").partition("\n")
            if checksum == _digest(body):
                facts: dict[str, Any] = json.loads(body)
                return facts
    return {}


def _drop_the_oldest(folder: str) -> None:
    files = {name: os.lstat(os.path.join(folder, name)) for name in names_in(folder) if name != _IGNORE_FILE}
    total = 0
    for name in sorted(files, key=lambda name: files[name].st_mtime, reverse=True):
        total += files[name].st_size
        if total > LARGEST_FOLDER:
            os.unlink(os.path.join(folder, name))


def _write(path: str, facts: dict[str, Any]) -> None:
    import json

    body, folder = json.dumps(facts, separators=(",", ":")), os.path.dirname(path)
    if len(body) <= LARGEST_FILE:
        make_folders(folder, 0o700)  # it holds file names and commits' subjects
        if not os.path.exists(ignore_file := os.path.join(folder, _IGNORE_FILE)):  # a home folder may be a checkout
            write_atomic(ignore_file, "*\n", durable=False)
        write_atomic(path, f"{_digest(body)}\n{body}", durable=False)
        _drop_the_oldest(folder)


@contextmanager
def kept_in(folder: str, subject: str) -> Iterator[FactCache]:
    """Each subject has a file, which holds only what its latest run asked for."""
    path = os.path.join(folder, _digest(subject))
    facts = _Facts(_read(path))
    yield _Keeping(facts, "")
    if facts.used.keys() != facts.stored.keys() and not facts.are_doubted:
        with suppress(OSError):
            _write(path, facts.used)
