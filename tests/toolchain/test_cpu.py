"""Which instructions a program is built for."""

import pytest

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain import cpu

AVX2 = "cx16 lahf_lm pni popcnt sse4_1 sse4_2 ssse3 abm avx avx2 bmi1 bmi2 f16c fma movbe xsave"
AVX512 = f"{AVX2} avx512bw avx512cd avx512dq avx512f avx512vl"


@pytest.fixture
def processor(monkeypatch):
    def with_flags(flags, asked=""):
        monkeypatch.setattr(cpu, "is_linux_x86_64", lambda: True)
        monkeypatch.setattr(cpu, "_cpu_info", lambda _: flags)
        monkeypatch.setenv("PYFUTHARK_CPU", asked)

    return with_flags


@pytest.mark.parametrize(
    ("flags", "asked", "shipped", "others"),
    [
        ("sse2", "", cpu.BASELINE, cpu.BASELINE),
        (AVX2, "", cpu.V3, cpu.V3),
        (f"{AVX2} avx512f avx512cd", "", cpu.V3, cpu.V3),
        (AVX512, "", cpu.V4, cpu.V3),
        (AVX512, cpu.V4, cpu.V4, cpu.V4),
        (AVX512, cpu.V3, cpu.V3, cpu.V3),
    ],
)
def test_only_our_own_programs_get_avx512_unasked(processor, flags, asked, shipped, others):
    processor(flags, asked)
    assert (cpu.shipped_level(), cpu.cpu_level()) == (shipped, others)


def test_a_level_that_the_processor_cannot_run_is_refused(processor):
    processor(AVX2, cpu.V4)
    with pytest.raises(ToolchainError, match="this CPU runs x86-64-v3 or x86-64"):
        cpu.shipped_level()
