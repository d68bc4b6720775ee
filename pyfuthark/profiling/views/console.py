"""The look of our text views, and printing them. Nothing is read as rich's markup."""

import io
import sys
from collections.abc import Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_WIDTH = 100


def show(view: RenderableType) -> None:
    """Print in colour and to fit on a terminal, and as plain text elsewhere."""
    if sys.stdout.isatty():
        Console(markup=False, emoji=False, highlight=False).print(view)
    else:
        print(plain_text(view))


def plain_text(view: RenderableType) -> str:
    text = io.StringIO()
    console = Console(
        file=text, width=_WIDTH, markup=False, emoji=False, color_system=None, force_jupyter=False
    )
    console.print(view)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def heading(name: str, available: int = 0, shown: int = 0) -> Text:
    return Text.assemble("\n", (name, "bold"), f" ({shown} of {available:,})" * (available > shown))


def indented(view: RenderableType, spaces: int = 2) -> Padding:
    return Padding.indent(view, spaces)


def plain_table(headers: Sequence[str]) -> Table:
    """A table without rules. A header that starts with ">" is that of a column of numbers."""
    names = [header.removeprefix(">") for header in headers]
    table = Table(box=None, show_header=any(names), header_style="dim", pad_edge=False)
    for header, name in zip(headers, names, strict=True):
        if header.startswith(">"):
            table.add_column(name, justify="right", no_wrap=True)
        else:
            table.add_column(name, overflow="fold")
    return table
