"""FutharkScript, in which a `script input` case makes its values by calling entry points."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.arguments import values
from pyfuthark.binding.program import Program, context_of
from pyfuthark.binding.values.casting import DTYPES
from pyfuthark.binding.values.storing import grouped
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


# A file's name is the last of each one's strings.
_BUILT_IN = {"$loaddata": ["file"], "$loadbytes": ["file"], "$restore": ["type", "file"]}


def run_script(script: str, program: Program, directory: Path) -> Any:
    """The script's value. Its files are looked for from `directory`."""
    try:
        return _Interpreter(script, program, directory).run()
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"in the script {quoted(' '.join(script.split()))}: {error}") from None


def files_read_by(script: str) -> list[str]:
    tokens = list(_tokens(script))
    return [
        _unquoted(argument)
        for at, (_, function) in enumerate(tokens)
        if function in _BUILT_IN
        for kind, argument in tokens[at + len(_BUILT_IN[function]) :][:1]
        if kind == "string"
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
        if function in _BUILT_IN:
            return self._built_in(function, arguments)
        if function not in self._program:
            raise ValueError(f"{function} is no entry point, nor one of {', '.join(_BUILT_IN)}")
        entry = self._program[function]
        if len(arguments) == 1 != len(entry.inputs) and isinstance(arguments[0], tuple):
            return entry(*arguments[0])
        return entry(*arguments)

    def _built_in(self, function: str, arguments: list[Any]) -> Any:
        wanted = _BUILT_IN[function]
        if [getattr(given, "dtype", None) for given in arguments] != [np.uint8] * len(wanted):
            names = " and ".join(f"a {noun}'s name" for noun in wanted)
            raise ValueError(f"{function} takes {names} in quotes")
        *types, file = (given.tobytes().decode() for given in arguments)
        if function == "$loadbytes":
            return np.fromfile(self._directory / file, np.uint8)
        found = values.from_file(self._directory / file)
        if types:
            context = context_of(self._program)
            if types[0] not in {*DTYPES, *context.library.types}:
                raise ValueError(f"no entry point takes or gives a {types[0]}")
            if not (found := grouped(context, types, found) or []):
                raise ValueError(f"{file} does not hold one {types[0]}")
        return found[0] if len(found) == 1 else tuple(found)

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
