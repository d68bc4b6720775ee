"""One call of an entry point: arguments in, the C function, results out."""

import functools
from typing import Any

import numpy as np

from pyfuthark.binding.context import Context, SizeError
from pyfuthark.binding.library import Library
from pyfuthark.binding.recording import recorder
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.binding.values.codecs import codec_for
from pyfuthark.binding.values.primitives import ArrayCodec
from pyfuthark.binding.values.records import with_prefix
from pyfuthark.binding.values.scope import Scope


class Caller:
    """All that can be worked out about an entry point before it is called."""

    def __init__(self, library: Library, name: str) -> None:
        self._entry = entry = library.entry_points[name]
        self._function = getattr(library.lib, entry.c_function)
        self._inputs = [(given, codec_for(library, given.type)) for given in entry.inputs]
        self._outputs = [codec_for(library, output) for output in entry.outputs]
        self._reminder = f"\n  entry {entry.signature}"

    def call(self, context: Context, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if named or len(arguments) != len(self._inputs):
            arguments = self._in_order(arguments, named)
        recording = recorder.current()
        with context.lock:
            if recording is None:
                return self._call(context, arguments, None)
            return recording.bracket(functools.partial(self._call, context, arguments, recording))

    def _call(
        self, context: Context, arguments: tuple[Any, ...], recording: Recorder | None
    ) -> Any:
        """All of this but `context.call` is converting and copying."""
        if context.closed:
            raise ValueError(f"{context.library.build.name} is closed")
        scope = Scope(context)
        try:
            inputs = self._convert(arguments, scope)
            inputs_end = scope.mark()
            slots = [scope.slot(codec) for codec in self._outputs]
            try:
                context.call(self._entry.name, self._function, slots + inputs, recording)
            except SizeError as error:
                raise ValueError(f"{error}: {self._shapes(arguments)}{self._reminder}") from None
            # A result made in a consumed argument's memory is then its only owner.
            scope.release_before(inputs_end)
            if len(slots) == 1:
                return self._outputs[0].from_c(slots[0], scope)
            outputs = zip(self._outputs, slots, strict=True)
            return tuple(codec.from_c(slot, scope) for codec, slot in outputs)
        finally:
            scope.__exit__()

    def validate(self, context: Context, arguments: tuple[Any, ...]) -> None:
        """Raise as a call would if an argument is of the wrong type."""
        with context.lock, Scope(context) as scope:
            self._convert(self._in_order(arguments, {}), scope)

    def _convert(self, arguments: tuple[Any, ...], scope: Scope) -> list[Any]:
        converted = []
        for (parameter, codec), value in zip(self._inputs, arguments, strict=True):
            try:
                converted.append(codec.to_c(value, scope, parameter.unique))
            except (TypeError, ValueError) as error:
                raise with_prefix(error, f"argument {parameter.name}", self._reminder) from None
        return converted

    def _shapes(self, arguments: tuple[Any, ...]) -> str:
        return ", ".join(
            f"{parameter.name} {np.shape(value) if isinstance(codec, ArrayCodec) else codec.name}"
            for (parameter, codec), value in zip(self._inputs, arguments, strict=True)
        )

    def _in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        wanted, given = len(self._inputs), len(arguments) + len(named)
        remaining = [parameter.name for parameter in self._entry.inputs[len(arguments) :]]
        if given != wanted:
            problem = f"takes {wanted} argument{'' if wanted == 1 else 's'}, not {given}"
        elif set(named) != set(remaining):
            problem = f"needs the arguments {remaining}, not {list(named)}"
        else:
            return (*arguments, *(named[name] for name in remaining))
        raise TypeError(f"{self._entry.name} {problem}{self._reminder}")


caller_for = functools.cache(Caller)
