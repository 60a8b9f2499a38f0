"""Freeing large caches in several processes. Threads would spend their time waiting for the interpreter's lock."""

import json
import os
import sys
from collections import Counter

from git_coppice.disk import process
from git_coppice.disk.caches import MARKERS, walk
from git_coppice.disk.erase import erase_cache, erase_parts
from git_coppice.disk.parallel import CORES, each

_WORTH_IT = 4000  # entries
_HELPER = "import sys; sys.path.insert(0, sys.argv[1]); from git_coppice.disk.bulk import helper; helper()"


def helper() -> None:
    json.dump({folder: erase_parts(folder, parts) for folder, parts in json.load(sys.stdin).items()}, sys.stdout)


def _is_large(caches: dict[str, list[str]]) -> bool:
    seen = 0
    for folder in caches:
        for _, names in walk(folder):
            if (seen := seen + len(names)) > _WORTH_IT:
                return True
    return False


def _in_helper(share: dict[str, list[str]]) -> dict[str, int]:
    source = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    result = process.run([sys.executable, "-I", "-S", "-c", _HELPER, source], stdin=json.dumps(share).encode())
    return {} if result.code else dict(json.loads(result.out))


def erase_caches(caches: dict[str, list[str]]) -> dict[str, int]:
    """Takes each cache's rebuildable entries by folder, and returns the bytes freed in each."""
    freed: Counter[str] = Counter()
    if _is_large(caches):
        work = [(folder, part) for folder, parts in caches.items() for part in parts if part not in MARKERS]
        shares: list[dict[str, list[str]]] = [{} for _ in range(min(2 * CORES, 8, len(work)))]  # the disk is slow too
        for number, (folder, part) in enumerate(work):
            shares[number * len(shares) // len(work)].setdefault(folder, []).append(part)
        for done in each(_in_helper, shares, len(shares)):
            freed.update(done)
    return {folder: freed[folder] + erase_cache(folder, parts) for folder, parts in caches.items()}
