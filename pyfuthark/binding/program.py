"""`pf.load`: a Futhark program as a Python object."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NoReturn, Self

from pyfuthark.binding.calling import caller_for
from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library, open_library
from pyfuthark.binding.manifest import EntryPoint, Parameter
from pyfuthark.support.files import StrPath
from pyfuthark.toolchain.artifact import Build


def load(
    path: StrPath,
    threads: int | None = None,
    split: int | None = None,
    *,
    spin: bool = True,
    fast_math: bool = False,
) -> "Program":
    """Compile the Futhark program at `path`, unless it is in the cache, and open it.

    `threads` defaults to the cores that this process may use. `split` cuts each statically
    scheduled task into that many parts, which evens out an unbalanced one. With `spin`, idle
    workers stay awake for 0.2 ms, unless threads outnumber cores; without, they sleep at once.
    With `fast_math`, any multiplication and addition may be fused, which changes their rounding.
    """
    from pyfuthark.toolchain.building import build  # the prebuilt PCA needs none of it

    if not isinstance(fast_math, bool):
        raise TypeError(f"fast_math must be True or False, not {fast_math!r}")
    return Program(open_library(build(path, fast_math=fast_math)), threads, split, spin)


class Program:
    """A loaded program. Its entry points are attributes, and items whatever their names."""

    def __init__(
        self, library: Library, threads: int | None, split: int | None = None, spin: bool = True
    ) -> None:
        self._library = library
        self._context = Context(library, threads, split, spin)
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
        if name not in self._library.entry_points:
            raise KeyError(self._no_such_entry(name))
        return Entry(self, self._library.entry_points[name])

    def __getattr__(self, name: str) -> "Entry":
        if name not in self._library.entry_points:
            raise AttributeError(self._no_such_entry(name))
        return self[name]

    def __contains__(self, name: str) -> bool:
        return name in self._library.entry_points

    def __iter__(self) -> Iterator[str]:
        return iter(self._library.entry_points)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        state = "closed" if self._context.closed else f"threads={self.threads}"
        entries = [f"\n  entry {entry.signature}" for entry in self._library.entry_points.values()]
        return f"<Futhark program {self._library.build.name}, {state}{''.join(entries)}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loaded program cannot be copied or pickled: call pf.load again")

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

    def __init__(self, program: Program, described: EntryPoint) -> None:
        self.program = program
        self.name: str = described.name
        self.inputs: tuple[Parameter, ...] = described.inputs
        self._signature = described.signature
        self.__doc__ = described.doc

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        program = self.program
        return caller_for(program._library, self.name).call(program._context, arguments, named)

    def __repr__(self) -> str:
        return f"<Futhark entry {self._signature}>"
