"""Durations, times and sizes, as people write them."""

import re
import time

from git_coppice.model.errors import UsageError

HOUR = 3600
DAY = 24 * HOUR
_SECONDS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}


def seconds(duration: str) -> float:
    if duration.strip() == "0":
        return 0
    match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*([smhdw])\s*", duration.lower())
    if not match:
        raise UsageError(f"'{duration}' is not a duration.", "write it like 20s, 90m, 24h, 30d or 0")
    return float(match[1]) * _SECONDS[match[2]]


def iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(moment))


def age(elapsed: float) -> str:
    if elapsed < HOUR:
        return "just now"
    return f"{int(elapsed // HOUR)}h ago" if elapsed < DAY else f"{int(elapsed // DAY)}d ago"


def size(number: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if number < 1000:
            return f"{number:.0f} B" if unit == "B" else f"{number:.1f} {unit}"
        number /= 1000
    return f"{number:.1f} TB"
