"""How the views write times."""


def duration(nanoseconds: float) -> str:
    """Three digits and a unit, such as "1.23 ms"."""
    for unit, length in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(nanoseconds) >= 0.9995 * length:
            value = nanoseconds / length
            decimals = 2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0
            return f"{value:,.{decimals}f} {unit}"
    return f"{nanoseconds:.0f} ns"
