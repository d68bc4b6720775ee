"""How much memory this process can count on."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def usable_memory() -> int:
    """Bytes of physical memory, or the limit of a container or a cluster's job if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """Those of our cgroup and of all above it: Slurm limits a job, and runs it two levels down."""
    memberships = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUP_ROOT / controllers, "memory.limit_in_bytes"
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        for limit in (root / level / name for level in (own, *own.parents)):
            if os.access(limit, os.R_OK) and (text := limit.read_text().strip()).isdigit():
                yield int(text)
