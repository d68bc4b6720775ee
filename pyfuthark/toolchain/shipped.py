"""The Futhark programs that come with pyfuthark: prebuilt in a wheel, built in a checkout."""

from pathlib import Path

from pyfuthark.toolchain.artifact import Build, open_build
from pyfuthark.toolchain.cpu import cpu_level

PROGRAMS = {"pca": "pca.fut", "pca_f32": "fut/pca_f32.fut", "blocks": "fut/blocks.fut"}

# Inside an installed package. The build hook fills both.
SOURCES = "_futhark"
PREBUILT = "_prebuilt"

_PACKAGE = Path(__file__).parent.parent


def source_path(name: str) -> Path:
    installed = _PACKAGE / SOURCES
    return (installed if installed.is_dir() else _PACKAGE.parent) / PROGRAMS[name]


def prebuilt(name: str) -> Build | None:
    directory = _PACKAGE / PREBUILT / name / cpu_level()
    return open_build(directory) if directory.is_dir() else None


def shipped_build(name: str) -> Build:
    if found := prebuilt(name):
        return found
    from pyfuthark.toolchain.building import build  # an installed wheel never gets this far

    return build(source_path(name), announce=True)
