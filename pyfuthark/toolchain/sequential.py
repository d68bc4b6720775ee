"""A program's sources as `futhark c` compiles them, built with our C compiler and flags.

The result is Futhark's own server: an executable with none of our guard, probe or binding in it.
"""

import hashlib
import json
import tempfile
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.compilers.futhark import find_futhark
from pyfuthark.toolchain.runtime.repairs import repair_sequential
from pyfuthark.toolchain.runtime.rewriting import generated_by

_SERVER = "server"


def build_server(build: Build) -> Path:
    """The sequential twin of a multicore build, from the cache if it is there."""
    key = hashlib.sha256(json.dumps([str(build.directory), build.sources]).encode())
    entry = cache_directory() / "sequential" / key.hexdigest()[:32]
    return make_once(entry, lambda directory: _compile(build, directory)) / _SERVER


def _compile(build: Build, directory: Path) -> None:
    futhark, c_compiler = find_futhark(), find_c_compiler()
    if futhark.version != build.futhark_version:
        raise ToolchainError(
            f"{build.name} was built by Futhark {build.futhark_version}, so its sequential version "
            f"must be too, but {futhark.path} is {futhark.version}"
        )
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        c_file = Path(scratch, "server.c")
        futhark.compile_sequential(_write_sources(build, Path(scratch)), c_file.with_suffix(""))
        with generated_by(futhark.version):
            c_file.write_text(
                repair_sequential(c_file.read_text("utf-8"), futhark.version), "utf-8"
            )
        flags = c_compiler.flags(build.cpu_level)
        done = commands.run(
            [*c_compiler.command, *flags, "-w", c_file, "-o", directory / _SERVER, "-lm"],
            env={
                "ZIG_GLOBAL_CACHE_DIR": str(cache_directory() / "zig"),
                "ZIG_LOCAL_CACHE_DIR": scratch,
            },
        )
    if done.returncode != 0:
        raise ToolchainError(f"`futhark c`'s C was not built: {commands.describe_failure(done)}")


def _write_sources(build: Build, scratch: Path) -> Path:
    """The files on disk may have changed since the build. Returns the program's path."""
    levels_above = max(Path(name).parts.count("..") for name in build.sources)
    home = scratch.joinpath(*["_"] * (levels_above + 1))
    home.mkdir(parents=True)
    for name, text in build.sources.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8")
    return home / build.name
