"""Random index arithmetic gives the same results, and errors, with its interior split off."""

import random

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.toolchain.runtime import instrumenting
from pyfuthark.toolchain.runtime.splice import splice
from pyfuthark.toolchain.runtime.tuning.interiors import split_off_interiors

HELPER = "#[noinline] def inside (i: i64) (n: i64) = i >= 1 && i <= n - 2\n"
SIGNATURE = "[m] (xs: [m]i64) (n: i64) (a: i64) (b: i64)"
EXTREMES = [-(2**63), -(2**63) + 20, -(2**31) - 9, 2**31 - 30, 2**32 + 5, 2**63 - 30, 2**63 - 1]
# Where a sum wraps round, or a dividend is negative, in the middle of the loop.
AWKWARD = [
    "if i64.i32 (i32.i64 i + i32.i64 a) > 0 then 1 else i",
    "if i32.i64 i + i32.i64 a < i32.i64 b then 1 else i",
    "if i + a < b then 1 else i",
    "(i - a) // m + (i - b) %% n + (i + a) / n + (i + b) % m",
]


def fixed(rng):
    return rng.choice(["a", "b", "n", "m", "(n - 1)", "row", "0", "1", "20", "33"])


def index(rng, depth):
    if depth == 0:
        return "i"
    x, y = index(rng, depth - 1), fixed(rng)
    narrow = f"(i32.i64 {x}) {rng.choice('+-/%')} (i32.i64 {y})"
    forms = [f"{x} + {y}", f"{x} - {y}", f"{y} - {x}", f"i64.min {x} {y}", f"i64.max {y} {x}"]
    forms += [f"{x} {division} {y}" for division in ("/", "%", "//", "%%") if y != "0"]
    forms += [f"i64.i32 ({narrow})"] * 2 * (y != "0") + [
        f"if {condition(rng, 0)} then {x} else {y}"
    ]
    return f"({rng.choice(forms)})"


def condition(rng, depth):
    x, y, sign = index(rng, depth), fixed(rng), rng.choice(["==", "!=", "<", "<=", ">", ">="])
    forms = [f"{x} {sign} {y}", f"i32.i64 {x} {sign} i32.i64 {y}", f"inside {x} {y}"]
    return rng.choice([*forms, f"row {sign} {y} {rng.choice(['&&', '||'])} {forms[0]}"])


def element(rng):
    either = [rng.choice(["xs[{}]", "{}"]).format(index(rng, rng.randint(1, 3))) for _ in "ab"]
    return f"if {condition(rng, rng.randint(0, 2))} then {either[0]} else {either[1]}"


def entry(number, element):
    row = f"loop sum = 0 for i < n do sum * 3 + ({element})"
    return f"entry e{number} {SIGNATURE} = loop all = 0 for row < 3i64 do all * 5 + ({row})\n"


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except pf.FutharkError as error:
        return str(error)


@pytest.mark.parametrize(
    ("seed", "entries"),
    [(0, 20), *(pytest.param(s, 100, marks=pytest.mark.exhaustive) for s in (1, 2))],
)
def test_random_loops_keep_their_results_and_errors(tmp_path, monkeypatch, seed, entries):
    rng = random.Random(seed)
    elements = AWKWARD + [element(rng) for _ in range(entries)]
    source = HELPER + "".join(entry(*numbered) for numbered in enumerate(elements))
    (path := tmp_path / "loops.fut").write_text(source)
    with pf.load(path, threads=1) as tuned:
        monkeypatch.setattr(instrumenting, "tune", lambda c_source, _: c_source)
        path.write_text(f"{source}-- untuned, so under another name in the cache\n")
        with pf.load(path, threads=1) as untuned:
            failures = []
            for name in [*tuned] * 150:
                n = rng.choice([0, 23, 24, 33, 50, 100])
                a, b = (
                    rng.choice([rng.randint(-40, 120), rng.randint(-2, 20), rng.choice(EXTREMES)])
                    for _ in "ab"
                )
                arguments = np.arange(rng.choice([n, 200])) ** 2 + 7, n, a, b
                expected = outcome(untuned[name], *arguments)
                assert outcome(tuned[name], *arguments) == expected, (name, arguments)
                failures.append(isinstance(expected, str))
    assert 0.1 < np.mean(failures) < 0.6


@pytest.mark.parametrize(
    "element",
    [
        "xs[i + k]",
        "xs[k - i]",
        "if i == 0 || i == n - 1 then 0 else xs[i - 1] + xs[i + 1]",
        "xs[i64.max 0 (i - 1)] + xs[(i + 1) % n]",
        "xs[i / k] + xs[i % k]",
        "if inside i n then xs[i32.i64 i - 1] else 0",
    ],
)
def test_an_interior_has_no_checks_and_no_divisions(tmp_path, futhark, element):
    program = tmp_path / "plain.fut"
    program.write_text(
        f"{HELPER}entry main [n] (xs: [n]f32) (k: i64) = tabulate n (\\i -> {element})"
    )
    futhark.compile(program, tmp_path / "plain")
    c_source = split_off_interiors(splice((tmp_path / "plain.c").read_text(), futhark.version))
    (interior,) = [part.split("continue;")[0] for part in c_source.split("pf_plain_until")[1:]]
    assert "xs_mem" in interior
    assert not [word for word in ("if (!", "smax", "smod", "sdiv", "futrts_") if word in interior]
