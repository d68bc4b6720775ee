"""A program gets its right result from any compiler, or is refused with a rewrite that works."""

import math
from pathlib import Path

import pytest

import pyfuthark as pf
from pyfuthark.toolchain.compilers.futhark import Futhark
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.cpu import V3, cpu_level
from pyfuthark.toolchain.faults import refuse_known_faults

REWRITTEN = Path(__file__).parent.parent / "programs" / "rewritten.fut"
exhaustive = pytest.mark.exhaustive

# The release that mends it, and a program whose second line meets it.
FAULTS = {
    "previous value": (
        "0.25.35",
        "entry main (a: f64) =\n loop (x, old) = (a, 0) while x != old do ((x + a / x) / 2, x)",
    ),
    "previous field": (
        "0.25.35",
        "def settle f (x: []i32) =\n loop s = {a = f x, b = x} while s.a != s.b do"
        " {a = f s.a, b = s.a}\nentry main = settle (map (/ 2))",
    ),
    "previous size": (
        None,
        "entry main (xs: []i32) =\n loop (xs, old) = (xs, xs ++ [0]) while length xs != length old"
        " do (filter (> 0) (map (/ 2) xs), xs)",
    ),
    "self-comparison": (None, "entry main (i: i32) (y: f32) = (i == i,\n y != y)"),
    "reversed update": ("0.27.1", "entry main (xs: *[]i32) ys =\n xs with [::-1] = ys"),
    "given stride": ("0.27.1", "entry main (xs: *[][]i32) ys s =\n let xs[:, ::s] = ys in xs"),
    "gradient": ("0.27.1", "entry main (xs: []f64) =\n vjp reverse xs xs"),
    "u64 bit": ("0.25.37", "entry main (x: u64) =\n u64.set_bit 40 x 1"),
    "f64 bit": (
        "0.25.37",
        "module m (F: float) = {\n def f = F.set_bit 40 }\nopen m f64\nentry g = f",
    ),
    "scratch": (
        "0.26.1",
        "entry main [n] ok (is: [n]i64) =\n assert ok (scatter (#[scratch] copy is) is is)",
    ),
    "variant in a let": ("0.25.33", "entry main (q: i8) =\n let #a v = (#a q : #a i8) in v"),
    "variant in a lambda": (
        "0.25.33",
        "entry main (q: i8) =\n (\\{a = (b: i8), c = (#c v): #c i8} -> v + b) {a = q, c = #c q}",
    ),
}


@pytest.fixture(params=["default compiler", pytest.param("0.25.27", marks=exhaustive)])
def compiler(request, futhark):
    if request.param == "0.25.27":
        return Futhark.at(request.getfixturevalue("old_futhark"))
    return futhark


@pytest.mark.parametrize(("mended_in", "source"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_refused_with_its_line_until_it_is_mended(compiler, mended_in, source, tmp_path):
    (path := tmp_path / "faulty.fut").write_text(source)
    if mended_in and not is_before(compiler.version, mended_in):
        assert refuse_known_faults(compiler, path, {path.name: source}) is None
        return
    mending = f"Futhark {mended_in} mends" if mended_in else "No release"
    # The oldest compiler does not always say where, and then each line that may be it is named.
    others = r"(faulty\.fut:1 or )?" if compiler.version == "0.25.27" else ""
    with pytest.raises(pf.CompileError, match=rf"^{others}faulty\.fut:2: .*wrong res.*{mending}"):
        refuse_known_faults(compiler, path, {path.name: source})


def test_load_refuses_a_fault_in_an_imported_file(tmp_path):
    (tmp_path / "shrink.fut").write_text(FAULTS["previous size"][1].replace("entry main", "def f"))
    (tmp_path / "main.fut").write_text('import "shrink"\nentry main xs = (f xs).0')
    with pytest.raises(pf.CompileError, match=r"^shrink\.fut:2: .*previous array first"):
        pf.load(tmp_path / "main.fut")


@pytest.fixture(scope="module")
def rewritten():
    with pf.load(REWRITTEN) as program:
        yield program


def test_every_advised_rewrite_gives_the_right_result(rewritten):
    assert rewritten.root(2) == pytest.approx(2**0.5, abs=1e-15)
    assert rewritten.last_two([1, 2, 3, 4, 5]).tolist() == [4, 5]
    assert rewritten.scattered([0, 0, 0], [1, 2, 3]).tolist() == [3, 2, 1]
    assert rewritten.forwards([0, 0, 0], [1, 2, 3]).tolist() == [3, 2, 1]
    assert rewritten.gradient([0, 0, 0], [1, 2, 3]).tolist() == [3, 2, 1]
    assert rewritten.board([3, 40, 63], 1) == 2**3 + 2**40 + 2**63
    assert rewritten.unpacked(7) == 7
    with pytest.raises(pf.FutharkError, match="Assertion is false"):
        rewritten.permuted([0, 0], [5, 6])


def test_code_that_only_looks_like_a_fault_is_not_refused(rewritten):
    assert (rewritten.gcd(12, 18), rewritten.fibonacci(10)) == (6, (13, 8))
    assert rewritten.every_other([0, 0, 0], [1, 2]).tolist() == [1, 0, 2]
    assert (rewritten.low_bit(1), rewritten.is_long(5)) == (2**31 + 1, True)


def test_only_fma_and_mad_are_fused(rewritten):
    plain, fma, mad = rewritten.difference(0.1, 0.1)
    assert (plain, fma) == (0, -8.326672684688674e-19)
    assert mad == fma if cpu_level() == V3 else mad in (0, fma)


def test_a_power_of_a_constant_is_the_c_librarys(rewritten):
    xs = [i / 7 for i in range(50)]
    of_eight, squares = rewritten.powers(xs)
    assert of_eight.tolist() == [math.pow(8, x) for x in xs]
    assert squares.tolist() == [x * x for x in xs]


@pytest.mark.skipif(cpu_level() != V3, reason="this build has no instruction that fuses")
def test_fast_math_fuses_any_product(tmp_path):
    (path := tmp_path / "squares.fut").write_text("entry main (x: f64) y = x * x - y * y")
    assert abs(pf.load(path, fast_math=True).main(0.1, 0.1)) == 8.326672684688674e-19


@pytest.mark.parametrize(
    ("entry", "arguments"),
    [
        ("grid", (2**31, 2**30)),
        ("grid", (2**61 + 1, 1)),
        ("flat_grid", (2**32, 2**32)),
        ("twice", (2**62,)),
        ("twice", (2**60,)),
        ("rows_inside", ([3, 2**61 + 3],)),
    ],
)
def test_an_array_whose_size_overflows_is_a_memory_error(rewritten, entry, arguments):
    with pytest.raises(MemoryError, match=r"2\*\*62 bytes or more"):
        rewritten[entry](*arguments)
    assert rewritten.flat_grid(2**62, 0).size == 0
    assert rewritten.grid(1, 2).tolist() == [[0, 1]]
