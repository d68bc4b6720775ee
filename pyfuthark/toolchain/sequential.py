"""A program's sources as `futhark c` compiles them.

The result is Futhark's own server: an executable with none of our guard, probe or binding in it.
"""

import tempfile
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.cache import cache_directory, digest, make_once
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler, plain_command, zig_caches
from pyfuthark.toolchain.compilers.choosing import futhark_of_version
from pyfuthark.toolchain.runtime.repairs import repair_sequential
from pyfuthark.toolchain.runtime.rewriting import generated_by
from pyfuthark.toolchain.sources import write_sources

_SERVER = "server"


def build_server(build: Build, *, plain: bool) -> Path:
    """The sequential twin of a multicore build, from the cache if it is there.

    A `plain` one is built as Futhark would build it, so that it shares no fault of our C compiler
    or flags. The other has the build's own, for a fair race.
    """
    command = plain_command() if plain else [*find_c_compiler().command, *build.flags]
    entry = cache_directory() / "sequential" / digest(str(build.directory), build.sources, command)
    return make_once(entry, lambda directory: _compile(build, command, directory)) / _SERVER


def _compile(build: Build, command: list[str], directory: Path) -> None:
    futhark = futhark_of_version(build.futhark_version)
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        c_file = Path(scratch, "server.c")
        program = write_sources(build.name, build.sources, Path(scratch, "sources"))
        futhark.compile_sequential(program, c_file.with_suffix(""), safe=build.safe)
        with generated_by(futhark.version):
            c_file.write_text(
                repair_sequential(c_file.read_text("utf-8"), futhark.version), "utf-8"
            )
        done = commands.run(
            [*command, "-w", c_file, "-o", directory / _SERVER, "-lm"], env=zig_caches(scratch)
        )
    if done.returncode != 0:
        raise ToolchainError(f"`futhark c`'s C was not built: {commands.describe_failure(done)}")
