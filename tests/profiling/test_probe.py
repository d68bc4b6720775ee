"""The C side: numbering the sites, other platforms, and the sanitizers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyfuthark as pf
from pyfuthark.profiling.locations import Span, spans
from pyfuthark.toolchain.c_compiler import find_zig
from pyfuthark.toolchain.sites import instrument
from pyfuthark.toolchain.splice import HEADERS, splice


@pytest.fixture(scope="module")
def generated(futhark, counted_path, tmp_path_factory):
    stem = tmp_path_factory.mktemp("generated") / "counted"
    futhark.compile(counted_path, stem)
    return stem.with_suffix(".c").read_text()


def test_an_unknown_way_of_launching_is_refused(generated):
    with pytest.raises(pf.ToolchainError, match="does not know"):
        instrument(generated.replace('_task.name = "', '_task.label = "'))


def test_newer_scans_are_never_cut(generated):
    def scans(source):
        sites = instrument(source)[1]["sites"]
        return {site["cutting"] for site in sites if site["kind"] == "segscan"}

    assert scans(generated) == {"freely"}
    assert scans(generated.replace("scan_stage_1_parloop", "segmap_parloop")) == {"never"}


def test_escaped_file_names(generated):
    sites = instrument(generated.replace('"counted.fut:', r'"\233\&1 \"a->b\".fut:'))[1]["sites"]
    files = {span.file for site in sites for span in spans(site["location"])}
    assert files == {'é1 "a->b".fut'}


def test_chains():
    assert spans("a:1.fut:3:5-9->lib/b.fut:7:1-8:4") == [
        Span("a:1.fut", 3, 5, 3, 9),
        Span("lib/b.fut", 7, 1, 8, 4),
    ]


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "aarch64-macos"])
def test_it_compiles_for_other_platforms(generated, futhark, target, tmp_path):
    zig = find_zig()
    if zig is None:
        pytest.skip("cross-compiling needs ziglang")
    (tmp_path / "a.c").write_text(instrument(splice(generated, futhark.version))[0])
    flags = ["-target", target, "-std=gnu11", "-O0", "-g0", "-fno-sanitize=all", "-I", HEADERS]
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path)}
    subprocess.run([*zig.command, *flags, "-c", "a.c"], cwd=tmp_path, env=environment, check=True)


def test_it_is_clean_under_the_sanitizers(counted_path):
    if sys.platform != "linux" or shutil.which("gcc") is None:
        pytest.skip("the sanitizers are run with gcc on Linux")
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(runtime).is_absolute():
        pytest.skip("gcc has no AddressSanitizer runtime")
    environment = os.environ | {
        "CC": "gcc",
        "PYFUTHARK_CFLAGS": "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all",
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=1",  # Python itself leaks
    }
    build = "import sys, pyfuthark.toolchain.building as b; print(b.build(sys.argv[1]).directory)"
    built = subprocess.check_output([sys.executable, "-c", build, counted_path], env=environment)
    exercise = [sys.executable, Path(__file__).with_name("exercise_probe.py"), built.strip()]
    subprocess.run(exercise, env=environment | {"LD_PRELOAD": runtime}, check=True, timeout=300)
