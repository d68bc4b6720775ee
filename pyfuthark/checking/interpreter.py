"""What `futhark run` says of a case. It shares no optimiser with the compiled code."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.arguments import datasets, values
from pyfuthark.binding.program import Entry, build_of, context_of
from pyfuthark.binding.values.storing import is_opaque, to_bytes
from pyfuthark.errors import FutharkError, ToolchainError
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.choosing import futhark_of_version
from pyfuthark.toolchain.sources import write_sources

MOST_VALUES = 10_000
PATIENCE_S = 10.0
_HEAP = "-M2g"

# The program's own failures, as opposed to things that the interpreter cannot do.
_FAILURE = re.compile(r"^Error at\n-> #0 +(.*)\n(?: +#.*\n)*(.*)", re.MULTILINE)


def interpreted(entry: Entry, arguments: Sequence[Any], timeout: float | None) -> Any | None:
    """The result, or None if the interpreter cannot take these values, finish or print it."""
    context, build = context_of(entry.program), build_of(entry.program)
    inputs = [parameter.type for parameter in entry.inputs]
    if any(is_opaque(context, type_name) for type_name in inputs):
        return None
    if sum(np.size(argument) for argument in arguments) > MOST_VALUES:
        return None
    futhark = futhark_of_version(build.futhark_version)
    with tempfile.TemporaryDirectory() as scratch:
        program = write_sources(build.name, build.sources, Path(scratch, "sources"))
        given = Path(scratch, "input")
        pairs = zip(inputs, arguments, strict=True)
        given.write_bytes(b"".join(to_bytes(context, *pair) for pair in pairs))
        try:
            done = commands.run(
                [futhark.path, "run", "-w", "-e", entry.name, "--", program.name],
                cwd=program.parent,
                env={"GHCRTS": _HEAP},
                timeout=min(timeout or PATIENCE_S, PATIENCE_S),
                stdin=given,
            )
        except ToolchainError:
            return None
    if done.returncode != 0:
        if failure := _FAILURE.search(done.stderr):
            raise FutharkError(f"{failure[2]} at {failure[1]}")
        return None
    try:
        return datasets.as_result(entry, values.from_text(done.stdout, "its output"))
    except ValueError:  # it prints records and sums in a form that nothing reads
        return None
