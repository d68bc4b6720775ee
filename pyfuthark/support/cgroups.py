"""The limits that a container or a cluster's job puts on this process."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def memory_limits() -> Iterator[int]:
    for group in _groups("memory"):
        yield from _numbers(group / "memory.max", group / "memory.limit_in_bytes")


def cpu_quotas() -> Iterator[float]:
    """In cores."""
    for group in _groups("cpu"):
        found = _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        if len(found) == 2:  # with no quota, there is only the period
            yield found[0] / found[1]


def _groups(controller: str) -> Iterator[Path]:
    """Our cgroup and all above it: Slurm limits a job, and runs it two levels down."""
    memberships = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names none
            own = PurePosixPath(group.lstrip("/"))
            yield from (_CGROUP_ROOT / controllers / level for level in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """No limit is written as "max" or -1."""
    words = [
        word for file in files if os.access(file, os.R_OK) for word in file.read_text().split()
    ]
    return [int(word) for word in words if word.isdigit()]
