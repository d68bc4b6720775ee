"""One call of an entry point: arguments in, the C function, results out."""

import functools
from typing import Any

from pyfuthark.binding.context import Context, SizeError
from pyfuthark.binding.library import Library
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.binding.values.codecs import codec_for
from pyfuthark.binding.values.consuming import Consumed, unshared_arrays
from pyfuthark.binding.values.primitives import ArrayCodec
from pyfuthark.binding.values.records import RecordCodec, with_prefix
from pyfuthark.binding.values.scope import Codec, Scope
from pyfuthark.binding.values.sums import OpaqueArray

_NO_ARRAYS: set[int] = set()


class Caller:
    """All that can be worked out about an entry point before it is called."""

    def __init__(self, library: Library, name: str) -> None:
        self._entry = entry = library.entry_points[name]
        self._function = getattr(library.lib, entry.c_function)
        self._inputs = [
            (position, codec_for(library, parameter.type), parameter.unique)
            for position, parameter in enumerate(entry.inputs)
        ]
        self._outputs = [codec_for(library, output) for output in entry.outputs]
        self._result = self._outputs[0] if len(self._outputs) == 1 else None
        self._reminder = f"\n  entry {entry.signature}"

    def call(self, context: Context, arguments: tuple[Any, ...], recording: Recorder | None) -> Any:
        """Needs the context's lock. All of this but `context.call` is converting and copying."""
        if context.idle:
            context.wake()
        scope, result = Scope(context), self._result
        try:
            given = self._convert(arguments, scope)
            made, scope.slots = scope.slots, []
            try:
                if result is None:
                    given[:0] = slots = list(map(scope.slot, self._outputs))
                else:
                    given.insert(0, slot := scope.slot(result))
                context.call(self._entry, self._function, given, recording)
            except SizeError as error:
                scope.give_back()
                raise ValueError(f"{error}: {self._shapes(arguments)}{self._reminder}") from None
            finally:
                # A result made in a consumed argument's memory is then its only owner.
                if made:
                    scope.release_all(made)
                for held in scope.overwritten:
                    held.free()
            if result is not None:
                return result.from_c(slot, scope)
            outputs = zip(self._outputs, slots, strict=True)
            return tuple([codec.from_c(slot, scope) for codec, slot in outputs])
        except BaseException:
            scope.release_all(scope.slots)
            raise
        finally:
            context.tidy()

    def validate(self, context: Context, arguments: tuple[Any, ...]) -> None:
        """Raise as a call would if an argument is of the wrong type."""
        with context.lock, Scope(context) as scope:
            self._convert(self.in_order(arguments, {}), scope)
            scope.give_back()

    def _convert(self, arguments: tuple[Any, ...], scope: Scope) -> list[Any]:
        converted = []
        try:
            for position, codec, unique in self._inputs:
                value = arguments[position]
                if type(value) is not Consumed:
                    converted.append(codec.to_c(value, scope, unique))
                    continue
                if (holder := value._state) is None or not unique:
                    raise _misuse_of_consume(unique)
                scope.claims.append((value, holder))
                value._state = None
                scope.giving = set(unshared_arrays(holder)) if codec.holds_arrays else _NO_ARRAYS
                converted.append(codec.to_c(holder[0], scope, True))
                scope.giving = None
        except BaseException as error:
            scope.give_back()
            if not isinstance(error, TypeError | ValueError):
                raise
            name = self._entry.inputs[position].name
            raise with_prefix(error, f"argument {name}", self._reminder) from None
        return converted

    def _shapes(self, arguments: tuple[Any, ...]) -> str:
        return ", ".join(
            f"{self._entry.inputs[position].name} {_sizes_of(arguments[position], codec)}"
            for position, codec, _ in self._inputs
        )

    def in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        wanted, given = len(self._inputs), len(arguments) + len(named)
        remaining = [parameter.name for parameter in self._entry.inputs[len(arguments) :]]
        if given != wanted:
            problem = f"takes {wanted} argument{'' if wanted == 1 else 's'}, not {given}"
        elif set(named) != set(remaining):
            problem = f"needs the arguments {remaining}, not {list(named)}"
        else:
            return (*arguments, *(named[name] for name in remaining))
        raise TypeError(f"{self._entry.name} {problem}{self._reminder}")


def _misuse_of_consume(unique: bool) -> Exception:
    if unique:
        return ValueError("this pf.consume has been used, and its value may be overwritten")
    return TypeError("pf.consume is for a parameter that has a *: pass the value itself")


def _sizes_of(value: Any, codec: Codec) -> str:
    """What of an argument a size can depend on."""
    if type(value) is Consumed and value._state:
        value = value._state[0]
    if isinstance(codec, ArrayCodec):
        return str(codec.array_of(value).shape)
    if isinstance(value, OpaqueArray):
        return str(value.shape)
    if isinstance(codec, RecordCodec):
        columns = codec.columns_of(value)
        fields = (f"{name} {_sizes_of(columns[name], part)}" for name, part in codec.fields.items())
        return f"{{{', '.join(fields)}}}"
    return f"= {value}" if codec.name == "i64" else codec.name


caller_for = functools.cache(Caller)
