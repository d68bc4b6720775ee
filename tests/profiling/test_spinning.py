import time

import numpy as np
import psutil
import pytest

import pyfuthark as pf
from pyfuthark.binding import context
from pyfuthark.binding.program import context_of, reopened

XS = np.arange(20_000)


@pytest.mark.parametrize(
    ("threads", "spin", "spun"), [(2, True, True), (2, False, False), (3, True, False)]
)
def test_the_profile_says_whether_workers_spun(counted_path, monkeypatch, threads, spin, spun):
    monkeypatch.setattr(context, "usable_cores", lambda: 2)
    with pf.load(counted_path, threads, spin=spin) as program, pf.profile() as profile:
        assert program.repeated(10, XS).sum() == 2**10 * XS.sum()
        with reopened(program, 2, None) as other:
            assert context_of(other).spins == spin
    assert profile.calls["spin"].tolist() == [spun]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux shows a thread's state")
def test_idle_workers_fall_asleep(counted_path, monkeypatch):
    monkeypatch.setattr(context, "usable_cores", lambda: 2)
    others = {thread.id for thread in psutil.Process().threads()}
    with pf.load(counted_path, threads=2) as program:
        program.repeated(10, XS)
        (worker,) = {thread.id for thread in psutil.Process().threads()} - others
        for _ in range(6000):
            if psutil.Process(worker).status() == psutil.STATUS_SLEEPING:
                break
            time.sleep(0.01)
        else:
            pytest.fail("the worker never slept")


def test_spin_is_a_switch(counted_path):
    with pytest.raises(TypeError, match="spin must be True or False"):
        pf.load(counted_path, spin="no")
