"""`%%futhark NAME`, the notebook cell that holds a program."""

import argparse
import shlex
from typing import Any, NoReturn

from IPython.core.error import UsageError

from pyfuthark.binding.program import Program, context_of, load_text
from pyfuthark.errors import CompileError
from pyfuthark.toolchain.manifest import is_python_name


class _Options(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__("%%futhark", add_help=False)
        self.add_argument("name", metavar="NAME")
        self.add_argument("--threads", type=int, metavar="N")
        self.add_argument("--split", type=int, metavar="N")
        self.add_argument("--no-spin", dest="spin", action="store_false")
        self.add_argument("--safe", action="store_true")
        self.add_argument("--fast-math", action="store_true")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage()}")


def register(shell: Any) -> None:
    def futhark(line: str, cell: str) -> None:
        """Load this cell as a Futhark program, and call it NAME.

        %%futhark NAME [--threads N] [--split N] [--no-spin] [--safe] [--fast-math]
        """
        parser = _Options()
        options = vars(parser.parse_args(shlex.split(line)))
        if not is_python_name(name := options.pop("name")):
            parser.error(f"{name!r} cannot be the name of a Python variable")
        try:
            # With a line for the first, locations count lines as the notebook does.
            program = load_text(name, f"-- %%futhark\n{cell}", **options)
        except CompileError as error:
            lines = str(error).splitlines()
            vars(error)["_render_traceback_"] = lambda: lines  # ours would bury the message
            raise
        replaced, shell.user_ns[name] = shell.user_ns.get(name), program
        if isinstance(replaced, Program):
            context_of(replaced).rest()  # `Out` may keep it alive for ever

    shell.register_magic_function(futhark, "cell")
