"""Timing whole processes, in turns, so that a busy moment falls on every contender alike."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

COPPICE = Path(sys.executable).with_name("coppice")
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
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


def peak_megabytes(command):
    """Of the largest single process, on Linux."""
    return int(run([sys.executable, "-c", _PEAK, *command]))


def show(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
