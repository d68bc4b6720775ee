"""Loops that are compiled twice: once for blocks that are apart, and once for any."""

import cffi
import numpy as np

import pyfuthark as pf
from pyfuthark.binding.program import build_of
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.cpu import cpu_level
from pyfuthark.toolchain.runtime.overlap import tell_blocks_apart

# In the compiler's style. Each element is one more than the one before it in `from`.
LOOP = """
#include <stdint.h>
#define smax64(a, b) ((a) > (b) ? (a) : (b))
struct memblock { const char *desc; unsigned char *mem; int64_t size; };
struct given { unsigned char *free_from, *free_to; };
static int a_parloop_1(void *args, int64_t start, int64_t end, int subtask_id, int tid)
{
    struct given *given = (struct given *) args;
    struct memblock from = {.desc ="from", .mem =given->free_from, .size =0};
    struct memblock to = {.desc ="to", .mem =given->free_to, .size =0};
    for (int64_t i = start; i < end; i++) {
        int64_t before = smax64(0, i - 1);
        int32_t x = ((int32_t *) from.mem)[before];
        ((int32_t *) to.mem)[i] = x + 1;
    }
    return 0;
}
void run(void *from, void *to, long n) { a_parloop_1(&(struct given){from, to}, 0, n, 0, 0); }
"""


def test_one_block_under_two_names_is_not_taken_for_two(tmp_path):
    source, library = tmp_path / "loop.c", tmp_path / "loop.so"
    source.write_text(tell_blocks_apart(LOOP))
    assert "restrict" in source.read_text()
    compiler = find_c_compiler()
    compiler.compile(source, library, compiler.flags(cpu_level()), tmp_path)
    ffi = cffi.FFI()
    ffi.cdef("void run(void *, void *, long);")
    run = ffi.dlopen(str(library)).run
    one, other = np.zeros((2, 1000), np.int32)
    run(ffi.from_buffer(one), ffi.from_buffer(other), 1000)
    assert other.tolist() == [1] * 1000
    run(ffi.from_buffer(one), ffi.from_buffer(one), 1000)
    assert one.tolist() == list(range(1, 1001))


def test_a_loop_that_lets_a_block_out_of_sight_is_left_alone():
    for statement in ["f(from);", "f(&((int32_t *) to.mem)[i]);", "__atomic_thread_fence(0);"]:
        source = LOOP.replace("    return 0;", f"    {statement}\n    return 0;")
        assert tell_blocks_apart(source) == source


def test_a_stencil_is_compiled_twice_and_is_right(program):
    program.write_text(
        "entry main [n] (xs: [n]i32) = loop xs for _step < 3 do\n"
        "  tabulate n (\\i -> #[unsafe] xs[i64.max 0 (i - 1)] + xs[i64.min (n - 1) (i + 1)])\n"
    )
    expected = xs = np.arange(1001, dtype=np.int32) ** 2
    for _ in range(3):
        padded = np.pad(expected, 1, "edge")
        expected = padded[:-2] + padded[2:]
    with pf.load(program, threads=3) as loaded:
        np.testing.assert_array_equal(loaded.main(xs), expected)
        assert b"_apart" in (build_of(loaded).directory / "library.so").read_bytes()
