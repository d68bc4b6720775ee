"""A signal's handler may raise at any point of a recorded call, and nothing stays broken."""

import itertools
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import pyfuthark as pf
from pyfuthark.binding.library import Library
from pyfuthark.binding.program import Program, build_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the handlers from /proc")


class Alarm(BaseException):
    pass


def real_time_handlers():
    caught = Path("/proc/self/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGRTMIN - 1)


def is_interrupted(program, at):
    """Raise at one of the points where Python runs handlers: entering a function, or after C."""
    points = itertools.count()

    def hook(frame, event, argument):
        # cffi takes its parser's lock just before the `try` that gives it back.
        if frame.f_globals.get("__name__") == "cffi.cparser":
            return
        if event in ("call", "c_return") and next(points) == at:
            raise Alarm

    with pf.profile(max_events=10), suppress(Alarm):
        sys.setprofile(hook)
        try:
            program.mapped([1])
        finally:
            sys.setprofile(None)
    return next(points) > at


@pytest.mark.parametrize("first_call", [False, True], ids=["a later call", "the first call"])
def test_later_profiles_work_and_no_handler_of_ours_stays(counted, first_call):
    before, program = real_time_handlers(), counted
    for at in itertools.count(0, 23 if first_call else 1):
        if first_call:
            program = Program(Library(build_of(counted)), threads=1)
        if not is_interrupted(program, at):
            break
        assert real_time_handlers() == before
        with pf.profile(max_events=10) as later:
            program.mapped([1])
        assert later.recording.tables["calls"]["count"].tolist() == [1]
    assert at > 50
