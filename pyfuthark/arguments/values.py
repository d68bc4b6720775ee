"""Values in Futhark's data format, in .npy files or typed on the command line."""

import codecs
import gzip
import io
import json
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import futhark_data
import numpy as np

from pyfuthark.support.limits import MIB, check_unpacked
from pyfuthark.support.wording import quoted
from pyfuthark.toolchain.compilers.choosing import find_futhark

MAX_RANK = 32

_BINARY = re.compile(rb"\s*b\x02")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]"))
_GZIP_MAGIC = b"\x1f\x8b"
_LONG_INTEGER = re.compile(rb"(?<![\w.])-?\d{10,}(?![\w.])")
_RANDOM_ITEM = re.compile(r"(?:\[[^\]]*\]\s*)*[^\s\[]+")


def from_argument(argument: str) -> list[Any]:
    """The values in a file, on standard input for "-", or spelt out in `argument` itself."""
    if argument == "-":
        return _from_bytes(sys.stdin.buffer.read(), "standard input")
    if os.path.lexists(argument):
        return from_file(Path(argument))
    _refuse_deep_nesting(os.fsencode(argument), quoted(argument))
    try:
        # Plain numbers and lists have no type yet, so they can take their parameter's.
        return [json.loads(argument)]
    except json.JSONDecodeError:
        pass
    binary = _dataset_tool([], os.fsencode(argument))
    if binary is None:
        raise ValueError(
            f"{quoted(argument)} is neither a file nor a Futhark value, such as [1f32, 2]"
        )
    return _decoded(binary, os.fsencode(argument), quoted(argument))


def from_file(path: Path) -> list[Any]:
    """The values in a file of Futhark data or a .npy file, gzipped or not."""
    return _from_bytes(path.read_bytes(), str(path))


def from_text(text: str, origin: str) -> list[Any]:
    return _from_bytes(text.encode(), origin)


def at_random(types: str) -> list[Any]:
    """What `random input { types }` stands for. As in `futhark test`, each starts from one seed."""
    options = [f"--generate={''.join(item.split())}" for item in _RANDOM_ITEM.findall(types)]
    made = [_dataset_tool([option], b"") for option in options]
    if None in made:
        raise ValueError(f"futhark dataset cannot make random input of {types!r}")
    return _decoded(b"".join(filter(None, made)), b"", types)


def _from_bytes(content: bytes, origin: str) -> list[Any]:
    try:
        if content.startswith(_GZIP_MAGIC):
            content = _unpacked(content)
        if content.startswith(np.lib.format.MAGIC_PREFIX):
            return [np.load(io.BytesIO(content), allow_pickle=False)[()]]
    except (EOFError, MemoryError, OSError, ValueError, zlib.error) as error:
        raise ValueError(f"cannot read {origin}: {error}") from error
    if not _BINARY.match(content):
        _refuse_deep_nesting(content, origin)
    binary = _dataset_tool([], content.removeprefix(codecs.BOM_UTF8))
    if binary is None:
        raise ValueError(
            f"{origin} holds neither Futhark values nor a .npy array: "
            "it is cut short, has rows of unequal length or type, or is in another format"
        )
    return _decoded(binary, content, origin)


def _unpacked(packed: bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
        while unpacked.write(stream.read(MIB)):
            check_unpacked(unpacked.tell(), len(packed))
    return unpacked.getvalue()


def _refuse_deep_nesting(text: bytes, origin: str) -> None:
    """Futhark's reader takes a kilobyte for each open bracket, and JSON's a frame of the stack."""
    brackets = np.frombuffer(text.translate(None, _NOT_BRACKETS), np.uint8)
    depths = np.cumsum(np.where(brackets == ord("["), np.int8(1), np.int8(-1)), dtype=np.int32)
    if depths.max(initial=0) > MAX_RANK:
        raise ValueError(f"{origin} nests arrays more than {MAX_RANK} deep, which is the limit")


def _dataset_tool(options: list[str], content: bytes) -> bytes | None:
    """The binary output of `futhark dataset`, or None if it refuses.

    Text goes through it because futhark-data's own parser lacks `f32.inf`, `empty(...)` and
    `[1i64, 2]`, and is far slower.
    """
    command = [str(find_futhark().path), "dataset", "--binary", *options]
    done = subprocess.run(command, input=content, capture_output=True)
    return done.stdout if done.returncode == 0 else None


def _decoded(binary: bytes, original: bytes, origin: str) -> list[Any]:
    values = [value[()] for value in futhark_data.loadb(binary)]
    if binary != original:
        _refuse_wrapped(original, [value for value in values if value.dtype == np.int32], origin)
    return values


def _refuse_wrapped(text: bytes, values: list[Any], origin: str) -> None:
    """Futhark reads a bare integer as an i32, and silently wraps one that is too large."""
    if not values:
        return
    literals = map(int, _LONG_INTEGER.findall(text))
    wrapped = {(n + 2**31) % 2**32 - 2**31: n for n in literals if not -(2**31) <= n < 2**31}
    for value in values:
        found = np.extract(np.isin(value, list(wrapped)), value)
        if len(found):
            number = wrapped[int(found[0])]
            raise ValueError(f"{number} in {origin} is too large for an i32: write {number}i64")
