"""Running the outside programs of the toolchain."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import printable

VERSION_TIMEOUT_S = 20


def run(
    command: Sequence[StrPath],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    stdin: Path = Path(os.devnull),
) -> subprocess.CompletedProcess[str]:
    """Run `command` to its end. Only a failure to start or to finish raises."""
    try:
        with stdin.open("rb") as given:
            return subprocess.run(
                command,
                cwd=cwd,
                # In the C locale Futhark cannot open a file with an accent in its name.
                env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})},
                stdin=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
            )
    except OSError as error:
        raise ToolchainError(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise ToolchainError(f"{command[0]} gave no answer in {timeout} s") from error


def output_of(command: Sequence[StrPath], timeout: float | None = None) -> str:
    """The standard output of a command that has to succeed."""
    done = run(command, timeout=timeout)
    if done.returncode != 0:
        raise ToolchainError(describe_failure(done))
    return done.stdout


def describe_failure(done: subprocess.CompletedProcess[str]) -> str:
    words = shlex.join(map(str, done.args))
    return f"`{words}` failed with status {done.returncode}\n{done.stderr[-4000:]}".strip()


def announce(text: str) -> None:
    """Explain a pause of many seconds, on standard error."""
    print(f"pyfuthark: {printable(text)}", file=sys.stderr, flush=True)
