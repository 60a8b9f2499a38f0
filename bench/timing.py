"""Timing whole processes, in turns, so that a busy moment falls on every contender alike."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

COPPICE = Path(sys.executable).with_name("coppice")
# A child starts with its parent's peak of memory, so it is started by a small process.
_MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, done.stderr)
sys.exit(done.returncode)
"""


def run(command, cwd=None, codes=(0,)):
    """A string goes through bash. Returns stdout and stderr together."""
    argv = ["bash", "-c", command] if isinstance(command, str) else list(map(str, command))
    done = subprocess.run(
        argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode not in codes:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}")
    return done.stdout


def race(contenders, rounds, prepare=lambda name: None, check=lambda name, result: None):
    """The median seconds of each function. `prepare` and `check` are not timed; slow ones get fewer rounds."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            if sum(times[name]) > 30:
                continue
            prepare(name)
            start = time.perf_counter()
            result = work()
            times[name].append(time.perf_counter() - start)
            check(name, result)
    return {name: statistics.median(taken) for name, taken in times.items()}


def seconds_and_megabytes(command, codes=(0,)):
    """The memory is that of the largest single process, on Linux."""
    seconds, megabytes, *_ = run([sys.executable, "-S", "-c", _MEASURING, *command], codes=codes).split()
    return float(seconds), int(megabytes)


def show(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
