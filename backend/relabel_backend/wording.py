"""Numbers and times as people say them, for the commands and the pages alike."""

import math
import time


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float | None, decimals: int = 1) -> str:
    """Never rounded up to 100%, which would promise that nothing is wrong."""
    if share is None:
        return "\N{EN DASH}"
    highest = 100 if share >= 1 else 100 - 10**-decimals
    return f"{min(100 * share, highest):.{decimals}f}%"


def at_least(share: float) -> str:
    """A lower bound stays one only if it is rounded down."""
    return f"{math.floor(1000 * share + 1e-9) / 10:.1f}%"


def money(amount: float, currency: str) -> str:
    return f"{currency} {amount:,.2f}" if currency.isalpha() else f"{currency}{amount:,.2f}"


def duration(seconds: float) -> str:
    size, unit = next((u for u in ((86400, "days"), (3600, "h"), (60, "min")) if seconds >= 2 * u[0]), (1, "s"))
    return f"{seconds / size:.0f} {unit}"


def ago(moment: float | None) -> str:
    return "never" if moment is None else f"{duration(max(time.time() - moment, 0))} ago"


def date(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))
