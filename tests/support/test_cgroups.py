"""Limits are found wherever a container or a cluster puts them."""

import os

import pytest

from pyfuthark.support import cgroups, memory
from pyfuthark.toolchain import cpu

MB = 1_000_000
PHYSICAL = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
JOB = "system.slice/slurmstepd.scope/job_7"
SYSTEMS = {
    "Slurm on version 2": (
        f"0::/{JOB}/step_0/user/task_0",
        {f"{JOB}/memory.max": 9 * MB, f"{JOB}/step_0/user/task_0/memory.max": "max"},
        9 * MB,
    ),
    "Slurm on version 1": (
        "5:cpu,cpuacct:/\n4:memory:/slurm/uid_1/job_7/step_0\n0::/",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/uid_1/job_7/memory.limit_in_bytes": 8 * MB,
            "memory/slurm/uid_1/job_7/step_0/memory.limit_in_bytes": 50 * MB,
            "memory/slurm/uid_1/job_8/memory.limit_in_bytes": 1 * MB,
        },
        8 * MB,
    ),
    "a container that sees the host's name for its group": (
        "4:memory:/docker/0123abc",
        {"memory/memory.limit_in_bytes": 7 * MB},
        7 * MB,
    ),
    "a container with its own root": ("0::/", {"memory.max": 6 * MB}, 6 * MB),
    "no limit": ("0::/user.slice", {"user.slice/memory.max": "max"}, PHYSICAL),
    "no cgroups": (None, {}, PHYSICAL),
}


QUOTAS = {
    "nested, version 2": ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
    "nested, version 1": (
        "3:cpuset:/\n2:cpu,cpuacct:/a/b",
        {
            "cpu,cpuacct/a/cpu.cfs_quota_us": 250_000,
            "cpu,cpuacct/a/cpu.cfs_period_us": 100_000,
            "cpu,cpuacct/a/b/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/a/b/cpu.cfs_period_us": 100_000,
        },
        3,
    ),
    "none": ("0::/", {"cpu.max": "max 100000"}, 64),
}


@pytest.fixture
def system(tmp_path, monkeypatch, groups, limits):
    for name, limit in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    if groups:
        (tmp_path / "cgroup").write_text(f"{groups}\n")
    monkeypatch.setattr(cgroups, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(cgroups, "_CGROUP_ROOT", tmp_path)


@pytest.mark.parametrize(("groups", "limits", "expected"), SYSTEMS.values(), ids=SYSTEMS)
def test_the_lowest_limit_above_the_process_counts(system, expected):
    assert memory.usable_memory() == expected


@pytest.mark.parametrize(("groups", "limits", "expected"), QUOTAS.values(), ids=QUOTAS)
def test_so_does_the_lowest_quota(system, monkeypatch, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr(cpu, "_quotas", cpu._quotas.__wrapped__)
    assert cpu.usable_cores() == expected
