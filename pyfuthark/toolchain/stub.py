"""The files that make a built folder a Python package, whose entry points an editor completes."""

from typing import Any

from pyfuthark.toolchain.manifest import EntryPoint, entry_points, is_python_name, python_signature

# Entry points of these names are items only.
PROGRAMS_OWN = ("close", "module", "threads")

_MODULE = '''\
{doc}

from pathlib import Path

import pyfuthark

Program = pyfuthark.Program


def load(*arguments, **options):
    """As `pyfuthark.load`, with no path."""
    return pyfuthark.load(Path(__file__).parent, *arguments, **options)
'''

_STUB = """\
{doc}

from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
import pyfuthark
from numpy.typing import ArrayLike, NDArray

class Program(pyfuthark.Program):
{methods}

def load(
    threads: int | None = None,
    split: int | None = None,
    *,
    spin: bool = True,
    safe: bool = False,
    fast_math: bool = False,
) -> Program: ...
"""

_NUMPY_KINDS = {"i": "int", "u": "uint", "f": "float"}


def package_files(name: str, manifest: dict[str, Any]) -> dict[str, str]:
    doc = repr(f"{name}, as `pyfuthark build` wrote it. Call `load()`.")
    methods = [
        _method(entry, manifest["types"])
        for entry in entry_points(manifest).values()
        if is_python_name(entry.name) and entry.name not in PROGRAMS_OWN
    ]
    return {
        "__init__.py": _MODULE.format(doc=doc),
        "__init__.pyi": _STUB.format(doc=doc, methods="\n".join(methods) or "    ..."),
    }


def _method(entry: EntryPoint, types: dict[str, Any]) -> str:
    signature = python_signature(entry).parameters
    this = "self"
    while this in signature:
        this += "_"
    pairs = zip(signature, entry.inputs, strict=True)
    parameters = [
        f"{name}: {'Any' if given.unique else _argument(given.type, types)}"
        for name, given in pairs
    ]
    if unnamed := sum(given.kind is given.POSITIONAL_ONLY for given in signature.values()):
        parameters.insert(unnamed, "/")
    results = [_result(output, types) for output in entry.outputs]
    result = results[0] if len(results) == 1 else _tuple(results)
    head = f"def {entry.name}({', '.join([this, *parameters])}) -> {result}:"
    return f"    {head}\n        {entry.doc!r}"


def _argument(type_name: str, types: dict[str, Any]) -> str:
    if type_name in types:
        return "ArrayLike" if types[type_name]["kind"] == "array" else "Any"
    return {"b": "bool | np.bool_", "f": "SupportsFloat"}.get(type_name[0], "SupportsIndex")


def _result(type_name: str, types: dict[str, Any]) -> str:
    if type_name not in types:
        kind, bits = type_name[0], type_name[1:]
        return "np.bool_" if kind == "b" else f"np.{_NUMPY_KINDS[kind]}{bits}"
    described = types[type_name]
    if described["kind"] == "array":
        return f"NDArray[{_result(described['elemtype'], types)}]"
    if not (record := described.get("record") or described.get("record_array")):
        return "Any"
    fields = {field["name"]: field["type"] for field in record["fields"]}
    if set(fields) != set(map(str, range(len(fields)))):
        return "dict[str, Any]"
    return _tuple([_result(fields[name], types) for name in sorted(fields, key=int)])


def _tuple(parts: list[str]) -> str:
    return f"tuple[{', '.join(parts) or '()'}]"
