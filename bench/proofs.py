"""Recall, soundness, time and memory of the content proof: proofs.py CLONE...

Each clone needs refs/pull/*/head, and is only read. A base commit whose subject ends in (#N) labels pull request N.
The check is separate from coppice and slow: plain git, one branch at a time.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures import git, landings, pull_requests, seal
from timing import COPPICE, seconds_and_megabytes


def succeeds(repo, *args):
    status = subprocess.run(["git", "-C", repo, *args], capture_output=True).returncode
    assert status in (0, 1), args
    return status == 0


def holds(repo, commit, tip):
    """Is this a commit of the base, outside the branch, into which the branch's non-empty change merges as nothing?"""
    merged = subprocess.run(
        ["git", "-C", repo, "merge-tree", "--write-tree", commit, tip], capture_output=True, text=True
    )
    return (
        merged.returncode == 0
        and merged.stdout.strip() == git(repo, "rev-parse", f"{commit}^{{tree}}")
        and succeeds(repo, "merge-base", "--is-ancestor", commit, "HEAD")
        and not succeeds(repo, "merge-base", "--is-ancestor", commit, tip)
        and not succeeds(repo, "diff", "--quiet", f"HEAD...{tip}")
    )


def measure(source, repo):
    tips = pull_requests(source, repo)
    command, times = [COPPICE, "-C", repo, "sweep", "--squashed", "--json"], []
    for _ in range(5):
        start = time.perf_counter()
        answer = subprocess.run(command, capture_output=True, check=True).stdout
        times.append(time.perf_counter() - start)
    _, memory = seconds_and_megabytes(command)
    rows = {row["branch"]: row for row in json.loads(answer)["data"]["repositories"][0]["branches"]}
    rows = {number: rows[f"pr/{number}"] for number in tips}
    labels = landings(repo)
    apart = [number for number in tips if number in labels and rows[number]["reason"] != "merged"]
    provable = [number for number in apart if holds(repo, labels[number], tips[number])]
    missed = [number for number in provable if not rows[number]["landed_in"]]
    claims = {number: row["landed_in"] for number, row in rows.items() if row["landed_in"]}
    checked = {number for number in provable if claims.get(number) == labels[number]}
    rejected = [
        number for number, commit in claims.items() if number not in checked and not holds(repo, commit, tips[number])
    ]
    found = len(provable) - len(missed)
    print(
        f"| {source.stem} | {len(tips):,} | {statistics.median(times):.2f} s | {memory} MB "
        f"| {found:,} of {len(provable):,} ({found / max(len(provable), 1):.2%}) "
        f"| {len(checked):,} | {len(claims):,} | {len(rejected)} |"
    )
    for number in missed:
        print(f"  missed #{number}: {rows[number]['reason']}, provable at {labels[number]}", file=sys.stderr)
    for number in rejected:
        print(f"  rejected #{number}: claimed at {claims[number]}", file=sys.stderr)
    return not rejected and found >= 0.995 * len(provable)


def main():
    sources = [Path(argument).resolve() for argument in sys.argv[1:]] or sys.exit(__doc__)
    print("| Repository | Branches | Time | Memory | Found, of the provable | At the label | Proofs | Rejected |")
    with tempfile.TemporaryDirectory() as folder:
        seal(Path(folder, "home"))
        passed = [measure(source, Path(folder, str(number))) for number, source in enumerate(sources)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
