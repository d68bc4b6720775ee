"""Call Futhark's multicore code from Python, and see what its scheduler did."""

import importlib
from typing import TYPE_CHECKING

from pyfuthark.errors import CompileError, FutharkError, Notice, ToolchainError

if TYPE_CHECKING:
    from pyfuthark import reference
    from pyfuthark.binding.program import load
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
    "ToolchainError",
    "compare",
    "diagnose",
    "load",
    "load_model",
    "load_profile",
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
    "compare": "profiling.comparison",
    "diagnose": "profiling.diagnose",
    "load": "binding.program",
    "load_model": "decomposition.model",
    "load_profile": "profiling.profile",
    "pca": "decomposition.fitting",
    "profile": "profiling.profile",
    "quantile_normalize": "decomposition.fitting",
    "read_matrix": "io.reading",
    "scaling": "profiling.scaling",
    "verify": "decomposition.verification",
}


def __getattr__(name: str) -> object:
    if name == "reference":
        return importlib.import_module("pyfuthark.reference")
    if name not in _HOMES:
        raise AttributeError(f"module 'pyfuthark' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"pyfuthark.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
