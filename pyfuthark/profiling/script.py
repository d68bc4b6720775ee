"""Run a Python script, and record the Futhark calls of all its threads. `profile` starts this."""

import atexit
import os
import runpy
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from pyfuthark.profiling.profile import profile_every_thread


def main(output: str, sampling: str, script: str, *arguments: str) -> None:
    recording = ExitStack()
    profile = recording.enter_context(profile_every_thread(sampling=sampling == "1"))
    process = os.getpid()

    # Python runs this after it has waited for the script's threads and run its exit handlers.
    @atexit.register
    def write() -> None:
        if os.getpid() == process:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            recording.close()
            profile.save(output)

    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
