"""The regular expressions of test blocks, which are POSIX's extended ones."""

import re

from pyfuthark.support.wording import quoted

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_DIFFERENT = re.compile(r"\\(?P<escaped>.)|\[(?P<negated>\^?)(?P<set>\]?(?:\[:\w+:\]|[^\]])*)\]")
_IN_A_SET = re.compile(r"\[:(\w+):\]|[^-]")


def matches(pattern: str, message: str) -> bool:
    try:
        return re.search(_DIFFERENT.sub(_as_python, pattern), message, re.DOTALL) is not None
    except (re.error, KeyError) as error:
        raise ValueError(f"{quoted(pattern)} is no regular expression: {error}") from None


def _as_python(found: re.Match[str]) -> str:
    """A backslash makes any character stand for itself, and is itself ordinary in a set."""
    if found["escaped"]:
        return re.escape(found["escaped"])
    members = _IN_A_SET.sub(lambda m: _CLASSES[m[1]] if m[1] else re.escape(m[0]), found["set"])
    return f"[{found['negated']}{members}]"
