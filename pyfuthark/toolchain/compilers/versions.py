"""The releases of Futhark that pyfuthark's tests have been run with."""

TESTED = ("0.25.27", "0.25.32", "0.27.1")  # oldest first
BEST = TESTED[-1]  # every older release has faults that this one mends


def is_before(version: str, other: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, other.split("."))]


def caveat(version: str) -> str | None:
    if version in TESTED:
        return None
    return (
        f"pyfuthark is untested with Futhark {version} (it is tested with {', '.join(TESTED)}): "
        "run `pyfuthark check` on your program before you rely on its results"
    )
