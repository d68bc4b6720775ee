"""How much memory this process can count on."""

import os

from pyfuthark.support.cgroups import memory_limits


def usable_memory() -> int:
    """Bytes of physical memory, or the limit of a container or a cluster's job if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *memory_limits()])
