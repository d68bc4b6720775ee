"""Values in registers outlive whatever else the process does. See runtime/per_thread.h."""

import subprocess
import sys

from pyfuthark.toolchain.runtime.splice import HEADERS

FITS_AROUND_AN_IMPORT = """
import numpy as np
import pyfuthark as pf

x = np.random.default_rng(0).normal(8, 2, (128, 12_625))
before = pf.pca(x, 10, threads=2).scores
import sklearn.decomposition
print(np.array_equal(pf.pca(x, 10, threads=2).scores, before))
"""


def test_importing_libraries_between_two_calls_changes_no_bit():
    command = [sys.executable, "-c", FITS_AROUND_AN_IMPORT]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout == "True\n", done.stderr


def test_only_one_header_has_a_thread_local_variable():
    texts = {path.name: path.read_text("utf-8") for path in HEADERS.rglob("*.h")}
    having = [name for name, text in texts.items() if "__thread" in text or "hread_local" in text]
    assert having == ["per_thread.h"]
