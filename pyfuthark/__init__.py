"""Call Futhark's multicore code from Python, and see what its scheduler did."""

import importlib
from typing import TYPE_CHECKING

from pyfuthark.errors import CompileError, FutharkError, Notice, ToolchainError

if TYPE_CHECKING:
    from pyfuthark import reference
    from pyfuthark.binding.program import Program, load, loads
    from pyfuthark.binding.values.consuming import consume
    from pyfuthark.decomposition.fitting import pca, quantile_normalize
    from pyfuthark.decomposition.model import load_model
    from pyfuthark.decomposition.verification import verify
    from pyfuthark.io.reading import read_matrix
    from pyfuthark.profiling.comparison import compare
    from pyfuthark.profiling.diagnose import diagnose
    from pyfuthark.profiling.profile import load_profile, profile
    from pyfuthark.profiling.scaling import scaling

__version__ = "0.2.0"

__all__ = [
    "CompileError",
    "FutharkError",
    "Notice",
    "Program",
    "ToolchainError",
    "compare",
    "consume",
    "diagnose",
    "load",
    "load_model",
    "load_profile",
    "loads",
    "pca",
    "profile",
    "quantile_normalize",
    "read_matrix",
    "reference",
    "scaling",
    "verify",
]

# Imported on first use, so that nobody pays for pandas or cffi without using them.
_HOMES = {
    "Program": "binding.program",
    "compare": "profiling.comparison",
    "consume": "binding.values.consuming",
    "diagnose": "profiling.diagnose",
    "load": "binding.program",
    "load_model": "decomposition.model",
    "load_profile": "profiling.profile",
    "loads": "binding.program",
    "pca": "decomposition.fitting",
    "profile": "profiling.profile",
    "quantile_normalize": "decomposition.fitting",
    "read_matrix": "io.reading",
    "scaling": "profiling.scaling",
    "verify": "decomposition.verification",
}


def load_ipython_extension(shell: object) -> None:
    """`%load_ext pyfuthark` calls this."""
    from pyfuthark.binding.magic import register

    register(shell)


def __getattr__(name: str) -> object:
    if name == "reference":
        return importlib.import_module("pyfuthark.reference")
    if name not in _HOMES:
        raise AttributeError(f"module 'pyfuthark' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"pyfuthark.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
