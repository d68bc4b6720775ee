"""Timing that stays fair on a noisy machine."""

import time
from collections.abc import Callable, Mapping


def race(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 3, pause: float = 0.2
) -> dict[str, float]:
    """Each contender's best time in seconds, taking turns, after one round of warm-up.

    The pause lets the previous contender's BLAS threads stop spinning.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, contender in contenders.items():
            time.sleep(pause)
            began = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - began)
    return {name: min(seconds[1:]) for name, seconds in times.items()}
