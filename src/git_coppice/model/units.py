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
    match = re.fullmatch(r"\s*(?P<number>\d+(?:\.\d+)?)\s*(?P<unit>[smhdw])\s*", duration.lower())
    if not match:
        raise UsageError(f"'{duration}' is not a duration.", "write it like 20s, 90m, 24h, 30d or 0")
    if float(match["number"]) >= 1e6:
        raise UsageError(f"'{duration}' is too long a duration.", "use a number below a million")
    return float(match["number"]) * _SECONDS[match["unit"]]


def byte_count(amount: str) -> int:
    """20G and 20GB are powers of 1,000, like the sizes that coppice shows. 20GiB is one of 1,024."""
    match = re.fullmatch(
        r"\s*(?P<number>\d{1,18}(?:\.\d+)?)\s*(?:(?P<unit>[kmgt])(?P<binary>i)?)?b?\s*", amount.lower()
    )
    if not match:
        raise UsageError(f"'{amount}' is not a size.", "write it like 500M, 20G or 1.5T")
    power = " kmgt".index(match["unit"] or " ")
    return int(float(match["number"]) * (1024 if match["binary"] else 1000) ** power)


def latest_credible_time() -> float:
    """An unpacked archive may carry any date."""
    return time.time() + DAY


def iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(moment))


def age(elapsed: float) -> str:
    if elapsed < HOUR:
        return "just now"
    if elapsed < DAY:
        return f"{int(elapsed // HOUR)}h ago"
    return f"{int(elapsed // DAY)}d ago"


def size(number: float) -> str:
    if number < 1000:
        return f"{number:.0f} B"
    for unit in ("kB", "MB", "GB"):
        number /= 1000
        if round(number, 1) < 1000:
            return f"{number:.1f} {unit}"
    return f"{number / 1000:.1f} TB"
