"""Running one Futhark compiler."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import CompileError, ToolchainError
from pyfuthark.support.wording import printable
from pyfuthark.toolchain.compilers import commands

_MISSING_PACKAGE = re.compile(
    r'Could not read file "(?:[^"]*/)?lib/([^/"]+\.[^/"]+/[^/"]+/[^/"]+)/'
)


@dataclass(frozen=True)
class Futhark:
    path: Path
    version: str
    identity: str  # all that it says of itself: nightly builds of a version differ in their commit

    @classmethod
    def at(cls, path: Path) -> "Futhark":
        answer = commands.output_of([path, "--version"], commands.VERSION_TIMEOUT_S)
        version = re.match(r"Futhark (\d+\.\d+\.\d+)", answer)
        if version is None:
            raise ToolchainError(
                f"{path} is not a Futhark compiler: --version gave {answer[:80]!r}"
            )
        return cls(path, version[1], answer)

    def imports(self, program: Path) -> list[str]:
        """Every file that `program` is made of, itself included, relative to its directory."""
        try:
            text = program.read_text("utf-8")
        except UnicodeDecodeError as error:
            raise CompileError(f"{program.name!r} is not UTF-8 text: {error}") from None
        if "import" not in text:  # asking takes a tenth of a small build
            return [program.name]
        return sorted(set(self._run_on(program, "imports").splitlines()))

    def compile(self, program: Path, stem: Path, *, safe: bool = False) -> None:
        """Write `stem`.c, .h and .json. If `safe`, even code under #[unsafe] is checked."""
        checks = ["--safe"] if safe else []
        self._run_on(program, "multicore", "--library", "-w", "-o", str(stem), *checks)

    def compile_sequential(self, program: Path, stem: Path, *, safe: bool = False) -> None:
        """Write `stem`.c, a server from `futhark c`, and leave the building of it to the caller."""
        checks = ["--safe"] if safe else []
        self._run_on(program, "c", "--server", "-w", "-o", str(stem), *checks, CC="true")

    def dump(self, program: Path, *passes: str) -> str:
        """The compiler's own form of `program`, after these passes of `futhark dev`."""
        return self._run_on(program, "dev", "-w", "--no-check", *passes)

    def _run_on(self, program: Path, *arguments: str, **environment: str) -> str:
        # From the program's directory, so that locations name no path of this machine.
        # After `--`, a name that starts with a dash is no option.
        command = [str(self.path), *arguments, "--", program.name]
        done = commands.run(command, cwd=program.parent, env=environment)
        if done.returncode == 0:
            return done.stdout
        if done.returncode > 0 and done.stderr.strip():
            raise CompileError(printable(done.stderr.strip() + self._advice_on(done.stderr)))
        raise ToolchainError(commands.describe_failure(done))

    def _advice_on(self, error: str) -> str:
        if not (package := _MISSING_PACKAGE.search(error)):
            return ""
        where = "" if shutil.which("futhark") else f" Here, `futhark` is {self.path}."
        return (
            "\nRun `futhark pkg sync` beside futhark.pkg to fetch lib/. If that file does not list "
            f"the package, first run `futhark pkg add {package[1]}`.{where}"
        )
