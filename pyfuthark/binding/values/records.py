"""Tuples and records, which are tuples and dicts; and arrays of them, which are their columns."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from _cffi_backend import newp

from pyfuthark.binding.library import Library
from pyfuthark.binding.values.consuming import Consumed
from pyfuthark.binding.values.scope import NULL, Codec, Scope


def with_prefix(error: Exception, prefix: str, suffix: str = "") -> Exception:
    """Say in which part of a value a conversion failed."""
    kind = TypeError if isinstance(error, TypeError) else ValueError
    return kind(f"{prefix}: {error}{suffix}")


class RecordCodec(Codec):
    """Also for an array of records, which C builds from, and takes apart into, its columns.

    A state goes through here on every step, so `Scope`'s small methods are written out.
    """

    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described["ctype"])
        record = described["record"] if "record" in described else described["record_array"]
        self._rank: int = record.get("rank", 0)
        self._new = getattr(library.lib, record["zip" if self._rank else "new"])
        self.free = getattr(library.lib, described["ops"]["free"])
        # In the order of the C arguments, in which field 10 may come before field 2.
        self.fields = {field["name"]: codec(field["type"]) for field in record["fields"]}
        self._projections = [
            (field["name"], codec(field["type"]), getattr(library.lib, field["project"]))
            for field in record["fields"]
        ]
        self.holds_arrays = any(field.holds_arrays for field in self.fields.values())
        self._positions = [str(i) for i in range(len(self.fields))]
        self.is_tuple = set(self.fields) == set(self._positions)
        self._keys = None if self.is_tuple else self.fields.keys()
        self.structure = (self._rank, [(n, field.structure) for n, field in self.fields.items()])

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if type(value) is not dict or value.keys() != self._keys:
            value = self.columns_of(value)
        arguments = []
        try:
            for name, field, _ in self._projections:
                arguments.append(field.to_c(value[name], scope, consumed))
        except (TypeError, ValueError) as error:
            if type(value[name]) is Consumed:
                raise TypeError(f"pf.consume goes round the whole, not field {name}") from None
            raise with_prefix(error, f"field {name}") from None
        scope.slots.append((self.free, slot := newp(self.slot_type)))
        if self._new(scope.context.pointer, slot, *arguments):
            raise scope.context.failure()
        return slot[0]

    def from_c(self, slot: Any, scope: Scope) -> Any:
        context, record = scope.context.pointer, slot[0]
        values = {}
        for name, field, project in self._projections:
            part = newp(field.slot_type)
            if field.free is not None:
                scope.slots.append((field.free, part))
            if project(context, part, record):
                raise scope.context.failure()
            values[name] = part if self.holds_arrays else field.from_c(part, scope)
        slot[0] = NULL
        self.free(context, record)
        if self.holds_arrays:  # only now does each own its memory alone, so that it is not copied
            for name, field in self.fields.items():
                values[name] = field.from_c(values[name], scope)
        return tuple(map(values.get, self._positions)) if self.is_tuple else values

    def columns_of(self, value: Any) -> Mapping[str, Any]:
        return self._columns(value, self._rank)

    def _columns(self, value: Any, rank: int) -> Mapping[str, Any]:
        """Each field's value, from one record, from columns, or from lists of records."""
        if rank > 0 and isinstance(value, list):
            rows = [self._columns(row, rank - 1) for row in value]
            return {name: [row[name] for row in rows] for name in self.fields}
        if self.is_tuple:
            return self._by_position(value)
        return self._by_name(value)

    def _by_position(self, value: Any) -> Mapping[str, Any]:
        if not isinstance(value, tuple | list):
            raise TypeError(f"expected a tuple for {self.name}, got {type(value).__name__}")
        if len(value) != len(self.fields):
            raise TypeError(f"expected a tuple of {len(self.fields)}, got one of {len(value)}")
        return dict(zip(self._positions, value, strict=True))

    def _by_name(self, value: Any) -> Mapping[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.names:
            names = list(value.dtype.names)
        elif hasattr(value, "keys"):  # a DataFrame too
            names = list(value.keys())
        else:
            raise TypeError(f"expected a dict for {self.name}, got {type(value).__name__}")
        if set(names) != set(self.fields):
            raise TypeError(f"expected the fields {list(self.fields)}, got {names}")
        return {name: value[name] for name in names}
