"""`pf.load`: a Futhark program as a Python object."""

import functools
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from pyfuthark.binding.calling import caller_for
from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library, library_for_program, open_library
from pyfuthark.binding.recording.recorder import current
from pyfuthark.binding.values import pickling
from pyfuthark.support.files import StrPath
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.folders import open_folder
from pyfuthark.toolchain.manifest import Parameter, python_signature
from pyfuthark.toolchain.origin import Origin
from pyfuthark.toolchain.sources import name_for_text, with_imports

_KEPT_FOR_UNPICKLED_ENTRIES = 4

pickling.register()


def load(
    path: StrPath,
    threads: int | None = None,
    split: int | None = None,
    *,
    spin: bool = True,
    safe: bool = False,
    fast_math: bool = False,
) -> "Program":
    """Open the Futhark program at `path`: a .fut file, or a folder from `pyfuthark build`.

    A file is compiled, unless it is in the cache.

    `threads` defaults to the cores that this process may use. `split` cuts each statically
    scheduled task into that many parts, which evens out an unbalanced one. With `spin`, idle
    workers stay awake for 0.2 ms, unless threads outnumber cores; without, they sleep at once.
    With `safe`, bounds are checked under #[unsafe] too. With `fast_math`, any multiplication and
    addition may be fused, which changes their rounding.
    """
    _require_booleans(safe=safe, fast_math=fast_math)
    if Path(path).is_dir():
        built = open_folder(Path(path), safe=safe, fast_math=fast_math)
    else:
        from pyfuthark.toolchain.building import build  # a folder needs none of it

        built = build(path, safe=safe, fast_math=fast_math)
    return Program(open_library(built), threads, split, spin)


def loads(
    source: str,
    threads: int | None = None,
    split: int | None = None,
    *,
    spin: bool = True,
    safe: bool = False,
    fast_math: bool = False,
) -> "Program":
    """As `load`, for a program in a string. Its imports are relative to the working directory."""
    if not isinstance(source, str):
        raise TypeError(f"loads takes a program's text, not a {type(source).__name__}: use load")
    return load_text("string", source, threads, split, spin, safe, fast_math)


def load_text(
    label: str,
    text: str,
    threads: int | None,
    split: int | None,
    spin: bool,
    safe: bool,
    fast_math: bool,
) -> "Program":
    from pyfuthark.toolchain.building import build_from_sources

    _require_booleans(safe=safe, fast_math=fast_math)
    name = name_for_text(label)
    sources = with_imports(name, text.replace("\r\n", "\n"))
    built = build_from_sources(name, sources, None, safe, fast_math)
    return Program(open_library(built), threads, split, spin)


def _require_booleans(**options: object) -> None:
    for name, value in options.items():
        if not isinstance(value, bool):
            raise TypeError(f"{name} must be True or False, not {value!r}")


class Program:
    """A loaded program. Its entry points are attributes, and items whatever their names."""

    def __init__(
        self, library: Library, threads: int | None, split: int | None = None, spin: bool = True
    ) -> None:
        self._bind(Context(library, threads, split, spin))

    def _bind(self, context: Context) -> None:
        self._context = context
        self._library = library = context.library
        self._entries: dict[str, Entry] = {}
        # For help(), which shows an instance's own docstring.
        self.__doc__ = "\n\n".join(f"entry {entry.doc}" for entry in library.entry_points.values())

    @property
    def threads(self) -> int:
        return self._context.threads

    @property
    def module(self) -> SimpleNamespace:
        """The same library in the form that `futhark_ffi.Futhark` takes."""
        return self._library.module

    def close(self) -> None:
        """End the worker threads. Results stay valid."""
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> "Entry":
        if name not in self._entries:
            if name not in self._library.entry_points:
                raise KeyError(self._no_such_entry(name))
            self._entries[name] = Entry(self, name)
        return self._entries[name]

    def __getattr__(self, name: str) -> "Entry":
        if name not in self._library.entry_points:
            raise AttributeError(self._no_such_entry(name))
        entry = vars(self)[name] = self[name]
        return entry

    def __contains__(self, name: str) -> bool:
        return name in self._library.entry_points

    def __iter__(self) -> Iterator[str]:
        return iter(self._library.entry_points)

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *self})

    def __repr__(self) -> str:
        state = "closed" if self._context.closed else f"threads={self.threads}"
        entries = [f"\n  entry {entry.signature}" for entry in self._library.entry_points.values()]
        return f"<Futhark program {self._library.build.name}, {state}{''.join(entries)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled_program, _settings_of(self._context)

    def _no_such_entry(self, name: str) -> str:
        return f"{self._library.build.name} has no entry point `{name}`, only: {', '.join(self)}"


def reopened(program: Program, threads: int, split: int | None) -> Program:
    """The same build with a context of its own."""
    return Program(program._library, threads, split, program._context.spin)


def build_of(program: Program) -> Build:
    return program._library.build


def context_of(program: Program) -> Context:
    """For the rest of pyfuthark. Not a method, which would hide an entry point of its name."""
    return program._context


class Entry:
    """An entry point of a loaded program. Call it with NumPy arrays, numbers, tuples and dicts."""

    def __init__(self, program: Program, name: str) -> None:
        described = program._library.entry_points[name]
        self.name = self.__name__ = name
        self.inputs: tuple[Parameter, ...] = described.inputs
        self.__doc__ = described.doc
        self.__signature__ = python_signature(described)
        self._context = program._context
        self._caller = caller_for(program._library, name)
        # The program keeps its entries, and a cycle would keep its threads until a collection.
        self._program = weakref.ref(program)

    @property
    def program(self) -> Program:
        if (program := self._program()) is None:
            program = Program.__new__(Program)
            program._bind(self._context)
        return program

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        caller, context = self._caller, self._context
        if named or len(arguments) != len(self.inputs):
            arguments = caller.in_order(arguments, named)
        recording = current()
        with context.lock:
            if recording is None:
                return caller.call(context, arguments, None)
            return recording.bracket(functools.partial(caller.call, context, arguments, recording))

    def __repr__(self) -> str:
        return f"<Futhark entry {self._context.library.entry_points[self.name].signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled_entry, (self.name, *_settings_of(self._context))


def _settings_of(context: Context) -> tuple[Any, ...]:
    return context.library.origin, context.asked_threads, context.split, context.spin


def unpickled_program(
    origin: Origin, threads: int | None, split: int | None, spin: bool
) -> Program:
    """Pickles name this function and the next, so they must not move."""
    return Program(library_for_program(origin), threads, split, spin)


def unpickled_entry(name: str, origin: Origin, *settings: Any) -> Entry:
    """A pool unpickles its function for every task, which is too often to start threads."""
    library = library_for_program(origin)
    if _kept_program(library, *settings)._context.closed:
        _kept_program.cache_clear()
    return _kept_program(library, *settings)[name]


_kept_program = functools.lru_cache(_KEPT_FOR_UNPICKLED_ENTRIES)(Program)
