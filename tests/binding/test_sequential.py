import pytest

import pyfuthark as pf
from pyfuthark.binding.sequential import Sequential


def test_the_sequential_twin_is_built_from_the_sources_as_they_were_loaded(tmp_path):
    (tmp_path / "main").mkdir()
    (tmp_path / "step.fut").write_text("def step = 1i32\n")
    path = tmp_path / "main" / "bump.fut"
    (absolute := tmp_path / "far.fut").write_text('import "step"\ndef far = step\n')
    path.write_text(
        f'import "../step"\nimport "{tmp_path}/far"\n'
        "entry main (xs: *[]i32) i = xs with [i] = xs[i] + step * far\n"
    )
    with pf.load(path) as program:
        (tmp_path / "step.fut").unlink()
        absolute.write_text("def far = 100i32\n")
        sequential = Sequential(program)
        assert absolute.read_text() == "def far = 100i32\n"
        result, times = sequential.call("main", [[5, 6], 1], runs=3)
        assert (result.tolist(), len(times)) == ([5, 7], 3)
        with pytest.raises(pf.FutharkError, match=r"^Index \[2\] out of bounds"):
            sequential.call("main", [[5, 6], 2])
