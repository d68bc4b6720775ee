"""Optional dependencies, and the extra that brings each."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of our extras installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module}, which comes with pyfuthark's '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of pyfuthark',
            name=error.name,
        ) from error
