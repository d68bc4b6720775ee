"""Entry points as the compiler's manifest describes them, in either of its shapes."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    unique: bool  # the entry point consumes it

    def __str__(self) -> str:
        return f"({self.name}: {'*' if self.unique else ''}{self.type})"


@dataclass(frozen=True)
class EntryPoint:
    name: str
    c_function: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[str, ...]
    signature: str
    doc: str


def entry_points(manifest: dict[str, Any]) -> dict[str, EntryPoint]:
    return {name: _entry_point(name, entry) for name, entry in manifest["entry_points"].items()}


def _entry_point(name: str, entry: dict[str, Any]) -> EntryPoint:
    inputs = tuple(Parameter(p["name"], p["type"], p["unique"]) for p in entry["inputs"])
    # From 0.26.1 there is one output, and a tuple comes back as a record with numbered fields.
    listed = entry["outputs"] if "outputs" in entry else [entry["output"]]
    outputs = tuple(output["type"] for output in listed)
    result = outputs[0] if len(outputs) == 1 else f"({', '.join(outputs)})"
    signature = " ".join([name, *map(str, inputs), ":", result])
    doc = f"{signature}\n\n{entry.get('doc') or ''}".strip()
    return EntryPoint(name, entry["cfun"], inputs, outputs, signature, doc)
