"""The PCA's matrix product against the usual one in Futhark, a map of sums."""

from functools import partial
from pathlib import Path

import numpy as np

import pyfuthark as pf
from benchmarks.timing import race

SIZE = 1000


def main() -> None:
    a, b = np.random.default_rng(0).normal(size=(2, SIZE, SIZE))
    with pf.load(Path(__file__).with_suffix(".fut")) as program:
        np.testing.assert_allclose(program.tiled(a, b), program.plain(a, b), atol=1e-10)
        tiled, plain = race(
            {name: partial(program[name], a, b) for name in ("tiled", "plain")}
        ).values()
    print(f"tiled {tiled:.3f} s, plain {plain:.3f} s: {plain / tiled:.0f}x")


if __name__ == "__main__":
    main()
