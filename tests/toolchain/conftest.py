import pytest

from pyfuthark.toolchain.cache import cache_directory


@pytest.fixture
def script(tmp_path):
    """Makes an executable shell script."""

    def make(name, body):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return make


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "next.fut"
    path.write_text("entry main (xs: []i32) = map (+ 1) xs\n")
    return path


@pytest.fixture
def empty_cache(tmp_path, monkeypatch, futhark):
    """A cache with no builds in it. It borrows the compilers, which are slow to set up."""
    cache = tmp_path / "cache"
    cache.mkdir()
    (cache_directory() / "zig").mkdir(parents=True, exist_ok=True)
    (cache / "zig").symlink_to(cache_directory() / "zig")
    monkeypatch.setenv("FUTHARK", str(futhark.path))
    monkeypatch.setenv("PYFUTHARK_CACHE", str(cache))
    return cache
