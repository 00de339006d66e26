"""Numbers in the reasons that reports give, and on the status page."""

import math


def counted(n: int, one: str, several: str | None = None) -> str:
    return f"1 {one}" if n == 1 else f"{n:,} {several or one + 's'}"


def there_are(n: int) -> str:
    return "there is 1" if n == 1 else f"there are {n:,}"


def percent(level: float) -> str:
    """As a caller would write it, such as 95% or 99.5%."""
    return f"{100 * level:g}%"


def percent_rounded_down(bound: float) -> str:
    """To a tenth of a point, so that a lower bound never looks higher than it is."""
    return f"{math.floor(1000 * bound) / 10:g}%"
