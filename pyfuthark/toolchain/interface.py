"""What the binding needs to know that Futhark's header and manifest leave out."""

import itertools
import json
import re
from typing import Any

from pyfuthark.toolchain.manifest import result_type

_OPAQUE_STRUCT = re.compile(r"^struct futhark_opaque_\w+ \{[^}]*\};", re.MULTILINE)
_ENTRY = re.compile(r"^entry (\S+) (.*?) =$", re.MULTILINE | re.DOTALL)
_ENTRY_IN_C = re.compile(
    r"^FUTHARK_FUN_ATTR int (futrts_entry_\w+)\(.*\)\n(\{\n(?:.*\n)*?\})", re.MULTILINE
)
_NOT_PLAIN = re.compile(r"scheduler|alloc|futrts_|futhark_mc_|(?:div|mod|quot|rem|pow)\w*\(")
_SIZE = re.compile(r"\[([^\[\]]*)\]")
_INVENTED_NAME = re.compile(r"[\w']*[₀-₉]")
_NOT_IN_A_MANIFEST = re.compile(r"\?(?:\[\])+\.|[\s*]")


def header_with_layouts(header: str, c_source: str) -> str:
    """With the fields of each opaque type, by which a value's arrays are found."""
    return "\n".join([header, *_OPAQUE_STRUCT.findall(c_source), ""])


def completed_manifest(manifest: str, c_source: str, typed_program: str) -> str:
    """`typed_program` is as the type checker prints it. A type that is not found there stays."""
    described = json.loads(manifest)
    heads = dict(_ENTRY.findall(typed_program))  # the program's own come after its imports'
    bodies = dict(_ENTRY_IN_C.findall(c_source))
    for name, entry in described["entry_points"].items():
        body = bodies.get(entry["cfun"].replace("futhark_", "futrts_", 1))
        entry["plain"] = body is not None and not _NOT_PLAIN.search(body)
        if name in heads:
            _add_sizes(entry, " ".join(heads[name].split()))
    return json.dumps(described)


def _add_sizes(entry: dict[str, Any], head: str) -> None:
    """`head` is such as `[n] ((xs: [n]f64): vec [n]) : i64 -> [n]f64`."""
    words = _split(head, " ")
    if ":" not in words:
        return
    colon = words.index(":")
    sizes = [word[1:-1] for word in words[:colon] if word.startswith("[")]
    patterns = [word for word in words[:colon] if not word.startswith(("[", "'"))]
    *unnamed, result = _split(" ".join(words[colon + 1 :]), " -> ")
    patterns += [part if _ascription(part) else f"(_: {part})" for part in unnamed]
    if len(patterns) != len(entry["inputs"]):
        return
    pairs = zip(patterns, entry["inputs"], strict=True)
    types = [_parameter_type(pattern, listed["type"]) for pattern, listed in pairs]
    names = _size_names(sizes, " ".join(types))
    for listed, sized in zip(entry["inputs"], types, strict=True):
        listed["sized"] = _tidied(sized, names)
    entry["sized_by"] = list(names.values())
    if _are_alike(result, result_type(entry)):
        entry["sized_result"] = _tidied(result, names)


def _parameter_type(pattern: str, listed: str) -> str:
    """The type in full if that is how the manifest lists it, or else as it was written."""
    if _are_alike(full := _type_of(pattern), listed):
        return full
    inner, written = _ascription(pattern) or ("", "")
    return written if inner.startswith(("(", "{")) else listed


def _type_of(pattern: str) -> str:
    if ascribed := _ascription(pattern):
        inner, written = ascribed
        return named[1] if (named := _ascription(inner)) else written
    if pattern.startswith("("):
        return f"({', '.join(map(_type_of, _split(pattern[1:-1], ', ')))})"
    return pattern


def _ascription(pattern: str) -> tuple[str, str] | None:
    """The two sides of `(pattern: type)`."""
    sides = _split(pattern[1:-1], ": ") if pattern.startswith("(") else []
    return (sides[0], sides[1]) if len(sides) == 2 else None


def _size_names(sizes: list[str], inputs: str) -> dict[str, str]:
    """A size that the compiler named is worth a name only if two dimensions share it."""
    spare = (f"n{number or ''}" for number in itertools.count())
    names = {}
    for size in sizes:
        if not _INVENTED_NAME.fullmatch(size):
            names[size] = size
        elif sizes.count(size) == 1 and inputs.count(f"[{size}]") > 1:
            names[size] = next(name for name in spare if name not in sizes)
    return names


def _tidied(sized: str, names: dict[str, str]) -> str:
    def renamed(size: re.Match[str]) -> str:
        text = _INVENTED_NAME.sub(lambda name: names.get(name[0], name[0]), size[1])
        return "[]" if _INVENTED_NAME.search(text) else f"[{text}]"

    return re.sub(r"\?(?:\[\])+\.|\*(?![^\[]*\])", "", _SIZE.sub(renamed, sized))


def _are_alike(sized: str, listed: str) -> bool:
    return len({_NOT_IN_A_MANIFEST.sub("", _SIZE.sub("[]", text)) for text in (sized, listed)}) == 1


def _split(text: str, separator: str) -> list[str]:
    """At each separator that is outside all brackets."""
    parts: list[str] = []
    depth = 0
    for piece in text.split(separator):
        parts.append(f"{parts.pop()}{separator}{piece}" if depth else piece)
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
    return parts
