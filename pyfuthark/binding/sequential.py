"""Calling the entry points of a loaded program as `futhark c` compiles them."""

import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyfuthark.binding.calling import caller_for
from pyfuthark.binding.program import Program, context_of
from pyfuthark.binding.values.storing import from_bytes, to_bytes
from pyfuthark.errors import FutharkError
from pyfuthark.toolchain.sequential import build_server

_FAILURE = re.compile(r"^%%% FAILURE\n(.*?)(?:%%% OK|\Z)", re.MULTILINE | re.DOTALL)
_MICROSECONDS = re.compile(r"^runtime: (\d+)$", re.MULTILINE)


class NoAnswer(FutharkError):
    """The sequential program crashed or ran out of time. It has none of the guard's cures."""


def ending(status: int) -> str:
    """How a process ended that should not have."""
    if status < 0:
        return f"crashed with {signal.Signals(-status).name}"
    return f"exited with status {status}"


class Sequential:
    """Each call starts a process, and passes the values through files."""

    def __init__(self, program: Program, *, plain: bool = False) -> None:
        self._context = context_of(program)
        self._server = build_server(self._context.library.build, plain=plain)

    def call(
        self, name: str, arguments: Sequence[Any], runs: int = 1, timeout: float | None = None
    ) -> tuple[Any, list[int]]:
        """An entry point's result, and the nanoseconds that it alone took in each of `runs`."""
        context = self._context
        entry = context.library.entry_points[name]
        caller_for(context.library, name).validate(context, tuple(arguments))
        inputs = {f"in{i}": parameter.type for i, parameter in enumerate(entry.inputs)}
        outputs = {f"out{i}": type_name for i, type_name in enumerate(entry.outputs)}

        # The inputs are read afresh for every run, since the entry point may consume them.
        run = [f'restore {variable} {variable} "{kind}"' for variable, kind in inputs.items()]
        run.append(" ".join(["call", name, *outputs, *inputs]))
        again = [" ".join(["free", *outputs, *inputs]), *run]
        stores = [f"store {variable} {variable}" for variable in outputs]

        with tempfile.TemporaryDirectory() as scratch:
            for (variable, kind), value in zip(inputs.items(), arguments, strict=True):
                Path(scratch, variable).write_bytes(to_bytes(context, kind, value))
            replies = self._converse([*run, *again * (runs - 1), *stores], scratch, timeout)
            results = [
                from_bytes(context, kind, Path(scratch, variable).read_bytes())
                for variable, kind in outputs.items()
            ]
        times = [1000 * int(time) for time in _MICROSECONDS.findall(replies)]
        return (results[0] if len(results) == 1 else tuple(results)), times

    def _converse(self, commands: list[str], directory: str, timeout: float | None) -> str:
        try:
            done = subprocess.run(
                [self._server],
                input="".join(f"{command}\n" for command in commands),
                cwd=directory,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"`futhark c` gave no result in {timeout:g} s") from None
        if failure := _FAILURE.search(done.stdout):
            raise FutharkError(failure[1].strip().removeprefix("Error: "))
        if done.returncode != 0:
            raise NoAnswer(f"`futhark c` {ending(done.returncode)} {done.stderr[-200:]}".strip())
        return done.stdout
