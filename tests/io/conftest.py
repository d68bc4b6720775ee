import ast
import re
import shlex
import warnings

import click
import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.cli.reading_options import reading_options


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def save(content, name="matrix.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(heard, saved):
    """Read text as a matrix file, and return the table and the notices."""
    return lambda content, **options: heard(pf.read_matrix, saved(content), **options)


@pytest.fixture
def samples():
    """Values for these samples of 40 genes, which differ far more than the samples do."""

    def draw(*names):
        random = np.random.default_rng(1)
        levels = random.normal(6, 1.5, (40, 1)) + random.normal(0, 0.3, (40, len(names)))
        genes = pd.Index([f"g{number}" for number in range(40)], name="gene")
        return pd.DataFrame(np.exp(levels).round(2), genes, names)

    return draw


@click.command()
@reading_options
def _flags(**options):
    return {name: value for name, value in options.items() if value is not None}


@pytest.fixture
def advised():
    """Read a file that must be refused, and return the arguments that the message offers.

    Each is offered as flags and for Python, and both must come to the same.
    """

    def refused(path, cause=None, **options):
        with pytest.raises(ValueError, match=cause) as error, warnings.catch_warnings():
            warnings.simplefilter("ignore", pf.Notice)
            pf.read_matrix(path, **options)
        offers, pattern = [], r"(?:[Gg]ive|as in|or) (--.*?) \((\w+=.*?) in Python\)"
        for flags, python in re.findall(pattern, str(error.value)):
            if python.endswith("="):
                continue
            call = ast.parse(f"f({python})", mode="eval").body
            offer = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
            parsed = _flags.main(shlex.split(flags), standalone_mode=False)
            spelled = {name: "none" if value is False else value for name, value in offer.items()}
            assert parsed in (offer, {name: str(value) for name, value in spelled.items()})
            offers.append(offer)
        return offers

    return refused
