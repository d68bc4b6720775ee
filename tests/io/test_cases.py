"""Tables shaped as real tools write them, against their known samples, features and totals."""

import json
import re

import numpy as np
import pytest

import pyfuthark as pf


def is_right(table, case):
    first, last, count = case["features"]
    return (
        len(table) == len(case["samples"])
        and all(name in id for name, id in zip(case["samples"], table.index, strict=True))
        and (table.columns[0], table.columns[-1], table.shape[1]) == (first, last, count)
        and np.nansum(table) == pytest.approx(case["total"], rel=1e-12)
        and table.isna().to_numpy().sum() == case.get("missing", 0)
    )


def test_every_case_is_read_or_says_what_settles_it(shared, heard):
    folder = shared / "cases" / "files"
    cases = json.loads((folder / "manifest.json").read_text())
    assert len(cases) > 20
    for name, case in cases.items():
        if case["must"] == "one sample":
            with pytest.raises(ValueError, match="Give the folder"):
                pf.read_matrix(folder / name)
            continue
        mend = case.get("mend", {})
        assert is_right(heard(pf.read_matrix, folder / name, **mend)[0], case), name
        try:
            table, said = heard(pf.read_matrix, folder / name)
        except ValueError as error:
            assert case["must"] != "read", name
            said = str(error)
        else:
            if is_right(table, case):
                continue
            assert case["must"] == "read or warn", name
        assert re.search(f"{next(iter(mend))}= in Python", said), name
        assert all(column in said for column in mend.get("exclude", [])), name
