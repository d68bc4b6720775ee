"""C that has drifted from what a rewrite expects fails the build, and is never half rewritten."""

import functools
import re
from pathlib import Path

import pytest

import pyfuthark as pf
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.runtime import repairs
from pyfuthark.toolchain.runtime.splice import splice

PROGRAMS = Path(__file__).parent.parent.parent / "programs"
ALWAYS = ("0", "99")

# A program, a change to its C, and the versions from and before which the change matters.
DRIFTS = {
    "allocator": ("waits", "memblock_alloc(", "block_alloc(", ALWAYS),
    "thread's own": ("waits", "static int dummy", "static __thread int dummy", ALWAYS),
    "growth": ("waits", "lexical_realloc(ctx, &", "lexical_realloc(ctx,  &", ALWAYS),
    "release": ("waits", "    free(", "    release(", ALWAYS),
    "size": ("waits", ', "mem_', ' , tag("mem_', ALWAYS),
    "held result": ("failures", "    free(", "    free( ", ALWAYS),
    "index": ("repaired", "int64_t remnant_", "int64_t rest_", ALWAYS),
    "lock": ("waits", ", 1, 0, __ATOMIC", ", 2, 0, __ATOMIC", ALWAYS),
    "scan's blocks": ("waits", "block_idx_", "block_", ("0.25.35", "99")),
    "scan's wait": ("waits", "old_flag_", "flag_", ("0.25.35", "99")),
    "scan": ("waits", "__atomic_load_n(", "atomic_load(", ("0.25.35", "99")),
    "recursion": ("recursive", "    int err = 0;", "    int err;", ("0.27.1", "99")),
    "sum's sizes": ("repaired", " == in0->v", " <= in0->v", ALWAYS),
    "f64": ("repaired", "copysign64(double x, double y)", "copysign64(double)", ("0", "0.25.36")),
    "f16": ("repaired", "= (uint16_t *) &", "= (void *) &", ("0", "0.25.36")),
    "bytes": ("repaired", "int64_t old_bits_", "long old_bits_", ("0", "0.25.37")),
    "rows": ("repaired", "extract_bucket_", "bucket_", ("0", "0.26.4")),
}


@pytest.fixture(scope="module")
def generated(futhark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")

    @functools.cache
    def c_of(name):
        futhark.compile(PROGRAMS / f"{name}.fut", directory / name)
        return (directory / f"{name}.c").read_text("utf-8")

    return c_of


@pytest.mark.parametrize("drift", DRIFTS)
def test_drift_fails_by_version(drift, generated, futhark):
    name, old, new, (since, until) = DRIFTS[drift]
    if is_before(futhark.version, since) or not is_before(futhark.version, until):
        pytest.skip(f"Futhark {futhark.version} does not get this rewrite")
    splice(generated(name), futhark.version)
    with pytest.raises(pf.ToolchainError, match=f"C that Futhark {futhark.version} generates"):
        splice(generated(name).replace(old, new), futhark.version)


def test_a_later_compilers_program_is_left_as_it_is(generated):
    program = generated("repaired").partition("// End of context.h")[2]
    assert repairs.repair_multicore(generated("repaired"), "0.26.4").endswith(program)


def test_a_copy_divides_its_index_unguarded(generated, futhark):
    assert "squot64(copy_i_" in generated("repaired")
    assert " = copy_i_" in splice(generated("repaired"), futhark.version)


def test_only_histograms_of_arrays_lose_the_faster_route(generated, futhark):
    closed = splice(generated("repaired"), futhark.version).count("if (false && sle64(")
    assert closed == (2 if is_before(futhark.version, "0.26.4") else 0)


def test_the_join_acquires_whether_or_not_a_call_is_recorded(generated, futhark):
    joins = re.findall(r"while ?\(.*join_counter.*", splice(generated("waits"), futhark.version))
    assert ["__ATOMIC_ACQUIRE" in join for join in joins] == [True]
