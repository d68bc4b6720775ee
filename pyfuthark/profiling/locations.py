from pyfuthark.toolchain.locations import (
    Span,
    definition_at,
    definitions,
    in_library,
    links,
    own_link,
    short,
    source_lines,
    span_text,
    spans,
)

__all__ = [
    "Span",
    "definition_at",
    "definitions",
    "in_library",
    "links",
    "own_link",
    "short",
    "source_lines",
    "span_text",
    "spans",
]
