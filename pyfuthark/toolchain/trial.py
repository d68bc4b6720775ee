"""`python -m pyfuthark.toolchain.trial` builds and runs trial.fut, and fails unless it is right.

It uses ctypes because it also runs while a wheel is built, when the binding's libraries are absent.
"""

import ctypes
import itertools
import sys
import warnings
from pathlib import Path

from pyfuthark.errors import CompileError, Notice, ToolchainError
from pyfuthark.toolchain import artifact
from pyfuthark.toolchain.building import build

_SIZE = 100_000
_THREADS = 2


def main() -> None:
    warnings.simplefilter("ignore", Notice)
    try:
        built = build(Path(__file__).with_suffix(".fut"))
    except (CompileError, ToolchainError) as error:
        sys.exit(str(error))
    sums = itertools.accumulate(i * i % 7 for i in range(_SIZE))
    right = sum(x * (x % 5) for x in sums if x % 2 == 0)
    if (result := _run(built.directory / artifact.LIBRARY)) != right:
        sys.exit(f"Futhark {built.futhark_version} gave {result}, not {right}")


def _run(path: Path) -> int | None:
    library = ctypes.CDLL(str(path))
    library.futhark_context_config_new.restype = ctypes.c_void_p
    library.futhark_context_new.restype = ctypes.c_void_p
    config = ctypes.c_void_p(library.futhark_context_config_new())
    library.futhark_context_config_set_num_threads(config, _THREADS)
    context = ctypes.c_void_p(library.futhark_context_new(config))
    result = ctypes.c_int64()
    status = library.futhark_entry_main(context, ctypes.byref(result), ctypes.c_int64(_SIZE))
    library.futhark_context_free(context)
    return result.value if status == 0 else None


if __name__ == "__main__":
    main()
