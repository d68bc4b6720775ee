"""Tables shaped as real tools write them, against their known samples, features and totals."""

import json

import numpy as np
import pytest

import pyfuthark as pf


def is_right(table, case):
    first, last, count = case["features"]
    return (
        len(table) == len(case["samples"])
        and all(name in id for name, id in zip(case["samples"], table.index, strict=True))
        and table.shape[1] == count
        and (first is None or (table.columns[0], table.columns[-1]) == (first, last))
        and np.nansum(table) == pytest.approx(case["total"], rel=1e-12)
        and table.isna().to_numpy().sum() == case.get("missing", 0)
    )


@pytest.mark.parametrize("kind", ["files", "tables"])
def test_every_case_is_read_or_says_what_settles_it(shared, heard, advised, kind):
    folder = shared / "cases" / kind
    cases = json.loads((folder / "manifest.json").read_text())
    assert len(cases) > 20
    for name, case in cases.items():
        path, given, mend = folder / name, case.get("given", {}), case.get("mend", {})
        if case["must"] == "one sample":
            advised(path, "Give the folder")
            continue
        assert is_right(heard(pf.read_matrix, path, **given | mend)[0], case), name
        try:
            table, said = heard(pf.read_matrix, path, **given)
        except ValueError:
            assert case["must"] != "read", name
            offers = advised(path, **given)
            assert any(offer.items() <= mend.items() for offer in offers), name
        else:
            assert is_right(table, case) or ("encoding" in mend and "--encoding" in said), name
