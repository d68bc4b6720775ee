"""This machine's processor: its name, its usable cores and the instructions that it runs."""

import functools
import math
import os
import platform
import sys
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.support.cgroups import cpu_quotas

BASELINE = "x86-64"
V3 = "x86-64-v3"
V4 = "x86-64-v4"
GENERIC = "generic"  # any other architecture, at its compiler's defaults

# As /proc/cpuinfo spells them: `pni` is SSE3 and `abm` is LZCNT.
_V2_FEATURES = {"cx16", "lahf_lm", "pni", "popcnt", "sse4_1", "sse4_2", "ssse3"}
_V3_FEATURES = {"abm", "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "movbe", "xsave"}
_V4_FEATURES = {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}


def is_linux_x86_64() -> bool:
    return sys.platform == "linux" and platform.machine() == "x86_64"


def runnable_levels() -> list[str]:
    """The levels that this CPU can run, the fastest first."""
    if not is_linux_x86_64():
        return [GENERIC]
    if not _cpu_features() >= _V2_FEATURES | _V3_FEATURES:
        return [BASELINE]
    return [V4, V3, BASELINE] if _cpu_features() >= _V4_FEATURES else [V3, BASELINE]


def cpu_level() -> str:
    """The level for users' programs. AVX-512 pays only in code tuned for it, so it is opt-in."""
    level = shipped_level()
    return V3 if level == V4 and not os.environ.get("PYFUTHARK_CPU") else level


def shipped_level() -> str:
    """The level for our own programs: the fastest, unless $PYFUTHARK_CPU names another."""
    runnable = runnable_levels()
    level = os.environ.get("PYFUTHARK_CPU") or runnable[0]
    if level not in runnable:
        raise ToolchainError(f"PYFUTHARK_CPU is {level!r}; this CPU runs {' or '.join(runnable)}")
    return level


def allowed_levels() -> list[str]:
    """The levels to look for among ready builds, the fastest first."""
    runnable = runnable_levels()
    return runnable[runnable.index(cpu_level()) :] if os.environ.get("PYFUTHARK_CPU") else runnable


def usable_cores() -> int:
    """The cores that this process may use, by its affinity and its cgroups' quotas."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas()])


@functools.cache
def _quotas() -> list[int]:
    return [math.ceil(quota) for quota in cpu_quotas()]


def cpu_name() -> str:
    return _cpu_info("model name") or platform.machine()


def _cpu_features() -> set[str]:
    return set(_cpu_info("flags").split())


@functools.cache
def _cpu_info(field: str) -> str:
    if sys.platform != "linux":
        return ""
    with Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        return next(
            (line.partition(":")[2].strip() for line in lines if line.startswith(field)), ""
        )
