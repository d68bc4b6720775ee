"""FutharkScript, in which a `script input` case makes its values by calling entry points."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.binding.program import Program
from pyfuthark.profiling.arguments import values
from pyfuthark.support.wording import quoted

_TOKEN = re.compile(
    r"""
      (?P<blank> \s+ | --.* )
    | (?P<string> " (?:[^"\\]|\\.)* " )
    | (?P<constant> empty\s*\([^)]*\) | -?f(?:16|32|64)\.(?:inf|nan) | (?:true|false)(?![\w'])
                  | -?\d\w*(?:\.\d\w*)?(?:(?<=[eE])[-+]\w+)? )
    | (?P<name> \$?[^\W\d][\w']* )
    | (?P<field> \.\w+ )
    | (?P<index> (?<=[\w'])\[ )
    | (?P<mark> . )
    """,
    re.VERBOSE,
)
_END = ("end", "the end")
_CLOSERS = {")", "}", "]", ",", "let", "in", _END[1]}


def _load_data(path: Path) -> Any:
    found = values.from_file(path)
    return found[0] if len(found) == 1 else tuple(found)


_LOADERS: dict[str, Callable[[Path], Any]] = {
    "$loaddata": _load_data,
    "$loadbytes": lambda path: np.fromfile(path, np.uint8),
}


def run_script(script: str, program: Program, directory: Path) -> Any:
    """The script's value. Its files are looked for from `directory`."""
    try:
        return _Interpreter(script, program, directory).run()
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"in the script {quoted(' '.join(script.split()))}: {error}") from None


def files_read_by(script: str) -> list[str]:
    return [
        _unquoted(argument)
        for (_, function), (kind, argument) in pairwise(_tokens(script))
        if function in _LOADERS and kind == "string"
    ]


def _tokens(script: str) -> Iterator[tuple[str, str]]:
    found = ((str(token.lastgroup), token[0]) for token in _TOKEN.finditer(script))
    return (token for token in found if token[0] != "blank")


def _unquoted(string: str) -> str:
    return str(json.loads(string))


class _Interpreter:
    """Evaluates as it parses: a script has neither branches nor loops."""

    def __init__(self, script: str, program: Program, directory: Path) -> None:
        self._tokens = deque([*_tokens(script), _END])
        self._program = program
        self._directory = directory

    def run(self) -> Any:
        value = self._expression({})
        self._expect(_END[1])
        return value

    def _expression(self, bound: dict[str, Any]) -> Any:
        if self._accept("let"):
            names = self._listed(self._name, ")") if self._accept("(") else [self._name()]
            self._expect("=")
            value = self._expression(bound)
            parts = value if len(names) != 1 and isinstance(value, tuple) else (value,)
            if len(parts) != len(names):
                raise ValueError(f"({', '.join(names)}) does not match a tuple of {len(parts)}")
            if self._tokens[0][1] != "let":
                self._expect("in")
            return self._expression(bound | dict(zip(names, parts, strict=True)))
        kind, text = self._tokens[0]
        if kind != "name" or text in bound or self._tokens[1][0] in ("field", "index"):
            return self._atom(bound)
        self._tokens.popleft()
        arguments = []
        while self._tokens[0][1] not in _CLOSERS:
            arguments.append(self._atom(bound))
        return self._apply(text, arguments)

    def _atom(self, bound: dict[str, Any]) -> Any:
        value = self._primary(bound)
        while self._tokens[0][0] in ("field", "index"):
            kind, text = self._tokens.popleft()
            if kind == "index":
                value = value[tuple(self._listed(lambda: self._expression(bound), "]"))]
            elif isinstance(value, dict) and text[1:] in value:
                value = value[text[1:]]
            elif isinstance(value, tuple) and text[1:].isdigit():
                value = value[int(text[1:])]
            else:
                raise ValueError(f"there is no field {text[1:]}")
        return value

    def _primary(self, bound: dict[str, Any]) -> Any:
        if self._accept("("):
            parts = self._listed(lambda: self._expression(bound), ")")
            return parts[0] if len(parts) == 1 else tuple(parts)
        if self._accept("{"):
            return dict(self._listed(lambda: self._field(bound), "}"))
        kind, text = self._tokens[0]
        if kind == "string":
            return np.frombuffer(_unquoted(self._tokens.popleft()[1]).encode(), np.uint8)
        if kind == "constant" or text == "[":
            return self._constant()
        name = self._name()
        return bound[name] if name in bound else self._apply(name, [])

    def _field(self, bound: dict[str, Any]) -> tuple[str, Any]:
        name = self._name()
        self._expect("=")
        return name, self._expression(bound)

    def _constant(self) -> Any:
        text = self._tokens.popleft()[1]
        depth = int(text == "[")
        while depth:
            if self._tokens[0] == _END:
                self._expect("]")
            text += (token := self._tokens.popleft()[1])
            depth += (token == "[") - (token == "]")
        try:
            return json.loads(text)  # with no suffix, a number takes its parameter's type
        except json.JSONDecodeError:
            return values.from_text(text, quoted(text))[0]

    def _apply(self, function: str, arguments: list[Any]) -> Any:
        if function in _LOADERS:
            if len(arguments) != 1 or getattr(arguments[0], "dtype", None) != np.uint8:
                raise ValueError(f"{function} takes a file's name in quotes")
            return _LOADERS[function](self._directory / arguments[0].tobytes().decode())
        if function not in self._program:
            raise ValueError(f"{function} is no entry point, nor one of {', '.join(_LOADERS)}")
        entry = self._program[function]
        if len(arguments) == 1 != len(entry.inputs) and isinstance(arguments[0], tuple):
            return entry(*arguments[0])
        return entry(*arguments)

    def _listed(self, item: Callable[[], Any], closer: str) -> list[Any]:
        items: list[Any] = []
        while not self._accept(closer):
            items.append(item())
            if self._tokens[0][1] != closer:
                self._expect(",")
        return items

    def _name(self) -> str:
        kind, text = self._tokens[0]
        if kind != "name" or text in _CLOSERS:
            raise ValueError(f"expected a name or a value, not {text}")
        return self._tokens.popleft()[1]

    def _accept(self, text: str) -> bool:
        if found := self._tokens[0][1] == text:
            self._tokens.popleft()
        return found

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise ValueError(f"expected {text}, not {self._tokens[0][1]}")
