"""The C side: numbering the sites, other platforms, and the sanitizers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyfuthark as pf
from pyfuthark.toolchain.compilers.c_compiler import find_zig
from pyfuthark.toolchain.locations import Span, spans
from pyfuthark.toolchain.runtime.instrumenting import instrumented
from pyfuthark.toolchain.runtime.sites import instrument
from pyfuthark.toolchain.runtime.splice import HEADERS


@pytest.fixture(scope="module")
def generated(futhark, counted_path, tmp_path_factory):
    stem = tmp_path_factory.mktemp("generated") / "counted"
    futhark.compile(counted_path, stem)
    return stem.with_suffix(".c").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('_task.name = "', '_task.label = "'),
        ("go back to sleep", "doze"),
        ("subtask_queue_steal(worker_k", "subtask_queue_steal(victim"),
        ("ret = futrts_entry_summed", "status = futrts_entry_summed"),
        ("// End of copy.h", ""),
        ("bool seq_flag_", "bool first_"),  # the scan of 0.25.35
        ("scan_stage_1_parloop", "segmap_parloop"),  # the scan before it
    ],
)
def test_c_that_a_rewrite_does_not_match_is_refused(generated, futhark, old, new):
    if old not in generated:
        assert "seq_flag" in old or "scan_stage" in old
        pytest.skip(f"Futhark {futhark.version} has the other kind of scan")
    with pytest.raises(pf.ToolchainError, match=f"does not know .* Futhark {futhark.version}"):
        instrumented(generated.replace(old, new), "", futhark.version, {"counted.fut": ""})


def test_escaped_file_names(generated):
    renamed = generated.replace('"counted.fut:', r'"\233\&1 \"a->b\".fut:')
    sites = instrument(renamed, {})[1]["sites"]
    files = {span.file for site in sites for span in spans(site["location"])}
    assert files == {'é1 "a->b".fut'}


def test_chains():
    assert spans("a:1.fut:3:5-9->lib/b.fut:7:1-8:4") == [
        Span("a:1.fut", 3, 5, 3, 9),
        Span("lib/b.fut", 7, 1, 8, 4),
    ]


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "aarch64-macos"])
def test_it_compiles_for_other_platforms(generated, futhark, target, tmp_path):
    zig = find_zig()
    if zig is None:
        pytest.skip("cross-compiling needs ziglang")
    (tmp_path / "a.c").write_text(
        instrumented(generated, "", futhark.version, {"counted.fut": ""})[0]
    )
    flags = ["-target", target, "-std=gnu11", "-O0", "-g0", "-fno-sanitize=all", "-I", HEADERS]
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path)}
    subprocess.run([*zig.command, *flags, "-c", "a.c"], cwd=tmp_path, env=environment, check=True)


@pytest.mark.exhaustive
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
