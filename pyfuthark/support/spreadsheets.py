"""Text that stays text when a spreadsheet opens our TSV or CSV."""

import re

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def looks_like_formula(text: str) -> bool:
    """Whether a spreadsheet would try to run `text`. A signed number is only a number."""
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def as_text(text: str) -> str:
    """`text`, behind the apostrophe that stops a spreadsheet from running it, if it needs one."""
    return f"'{text}" if looks_like_formula(text) else text
