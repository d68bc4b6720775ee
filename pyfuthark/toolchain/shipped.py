"""The Futhark programs that come with pyfuthark: prebuilt in a wheel, built in a checkout."""

from pathlib import Path

from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.cpu import shipped_level
from pyfuthark.toolchain.folders import open_folder

PROGRAMS = {"pca": "pca.fut", "pca_f32": "fut/pca_f32.fut", "blocks": "fut/blocks.fut"}

# In an installed package, this holds a folder for each, as `pyfuthark build` writes them.
PREBUILT = "_prebuilt"

_PACKAGE = Path(__file__).parent.parent


def source_path(name: str) -> Path:
    """In a checkout."""
    return _PACKAGE.parent / PROGRAMS[name]


def prebuilt(name: str) -> Path | None:
    folder = _PACKAGE / PREBUILT / name
    return folder if folder.is_dir() else None


def shipped_build(name: str) -> Build:
    if folder := prebuilt(name):
        return open_folder(folder)
    from pyfuthark.toolchain.building import build  # an installed wheel never gets this far

    return build(source_path(name), level=shipped_level(), announce=True)
