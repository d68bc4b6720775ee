"""Entry points as the compiler's manifest describes them, in either of its shapes."""

import inspect
import keyword
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # a key of the manifest's types, which has no sizes
    unique: bool  # the entry point consumes it
    shown_type: str

    def __str__(self) -> str:
        return f"({self.name}: {self.shown_type})"


@dataclass(frozen=True)
class EntryPoint:
    name: str
    c_function: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[str, ...]
    shown_result: str
    signature: str
    doc: str
    plain: bool  # it has no task, allocation, call or division, where the guard could stop it


def entry_points(manifest: dict[str, Any]) -> dict[str, EntryPoint]:
    return {name: _entry_point(name, entry) for name, entry in manifest["entry_points"].items()}


def _entry_point(name: str, entry: dict[str, Any]) -> EntryPoint:
    # "plain" and the keys that start with "sized" are ours: see interface.py.
    inputs = tuple(
        Parameter(p["name"], p["type"], p["unique"], "*" * p["unique"] + p.get("sized", p["type"]))
        for p in entry["inputs"]
    )
    result = entry.get("sized_result", result_type(entry))
    sizes = [f"[{size}]" for size in entry.get("sized_by", [])]
    signature = " ".join([name, *sizes, *map(str, inputs), ":", result])
    doc = f"{signature}\n\n{entry.get('doc') or ''}".strip()
    plain = entry.get("plain", False)
    return EntryPoint(name, entry["cfun"], inputs, _outputs(entry), result, signature, doc, plain)


def _outputs(entry: dict[str, Any]) -> tuple[str, ...]:
    # From 0.26.1 there is one output, and a tuple comes back as a record with numbered fields.
    listed = entry["outputs"] if "outputs" in entry else [entry["output"]]
    return tuple(output["type"] for output in listed)


def result_type(entry: dict[str, Any]) -> str:
    outputs = _outputs(entry)
    return outputs[0] if len(outputs) == 1 else f"({', '.join(outputs)})"


def is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def python_signature(entry: EntryPoint) -> inspect.Signature:
    """Annotated with Futhark's types. A name that Python cannot use makes way for `argN`."""
    names = [parameter.name for parameter in entry.inputs]
    last_renamed = -1
    for position, parameter in enumerate(entry.inputs):
        name = parameter.name
        if not is_python_name(name) or name == "_" or name in names[position + 1 :]:
            name = f"arg{position}"
            while name in names:
                name += "_"
            names[position], last_renamed = name, position
    kinds = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(name, kinds[position > last_renamed], annotation=parameter.shown_type)
        for position, (name, parameter) in enumerate(zip(names, entry.inputs, strict=True))
    ]
    return inspect.Signature(parameters, return_annotation=entry.shown_result)
