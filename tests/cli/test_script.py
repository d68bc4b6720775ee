"""`profile script.py` runs the script as Python would, and always leaves its profile."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pyfuthark as pf

PROGRAM = Path(__file__).parent.parent / "programs" / "failures.fut"
COMMAND = [sys.executable, "-m", "pyfuthark", "profile", "job.py", str(PROGRAM), "-o", "out"]

LATE = """
import atexit, os, pickle, threading

class Result:
    pass

def save(name):
    with open(name, "wb") as file:
        pickle.dump((Result.__qualname__, __file__), file)
        pickle.dump(Result(), file)

atexit.register(save, "at_exit")
threading.Thread(target=lambda: (threading.main_thread().join(), save("late"))).start()
"""

ENDLESS = """
import os, sys, threading, time
import pyfuthark as pf

program = pf.load(sys.argv[1])
program.rounds(1)
threading.Timer(0.1, print, [os.getpid()], {"flush": True}).start()
"""


def test_a_late_pickle_finds_its_class_and_the_file_is_absolute(tmp_path):
    (tmp_path / "job.py").write_text(LATE)
    done = subprocess.run(COMMAND, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "wrote out\n")
    for name in ("at_exit", "late"):
        with (tmp_path / name).open("rb") as file:
            assert pickle.load(file) == ("Result", str(tmp_path.resolve() / "job.py"))
            assert b"Result" in file.read()


@pytest.mark.parametrize(
    ("busy", "number", "calls"),
    [
        ("program.rounds(10**15)", signal.SIGTERM, 2),
        pytest.param("time.sleep(1000)", signal.SIGHUP, 1, marks=pytest.mark.exhaustive),
    ],
)
def test_termination_ends_the_script_and_leaves_its_profile(tmp_path, busy, number, calls):
    (tmp_path / "job.py").write_text(ENDLESS + busy)
    hearing = ["env", "--default-signal", *COMMAND]  # even if the tests run under nohup
    with subprocess.Popen(hearing, cwd=tmp_path, stdout=subprocess.PIPE) as command:
        script = int(command.stdout.readline())
        command.send_signal(number)
        try:
            assert command.wait(60) == 128 + number
        finally:
            with pytest.raises(ProcessLookupError):
                os.kill(script, signal.SIGKILL)
    assert len(pf.load_profile(tmp_path / "out").calls) == calls
