"""Run a Python script, and record the Futhark calls of all its threads. `profile` starts this."""

import atexit
import builtins
import os
import signal
import sys
from contextlib import ExitStack
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from pyfuthark.profiling.profile import profile_every_thread
from pyfuthark.support.signals import before_termination, uninterrupted


def main(output: str, sampling: str, script: str, *arguments: str) -> None:
    recording = ExitStack()
    profile = recording.enter_context(profile_every_thread(sampling=sampling == "1"))
    process = os.getpid()

    # Python runs this after it has waited for the script's threads and run its exit handlers.
    @atexit.register
    def write() -> None:
        if os.getpid() == process and not Path(output).exists():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            with uninterrupted():
                recording.close()
                profile.save(output)

    before_termination(write)
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    _run_as_main(Path(script).absolute())


def _run_as_main(script: Path) -> None:
    """For good, unlike runpy: late threads and exit handlers pickle their classes by `__main__`."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(script))
    vars(module).update(
        __file__=str(script), __cached__=None, __loader__=loader, __builtins__=builtins
    )
    exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(module))


if __name__ == "__main__":
    main(*sys.argv[1:])
