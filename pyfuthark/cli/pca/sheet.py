"""The matrix that a command was pointed at, together with its sample sheet."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pyfuthark.cli.pca.source import Source, read_source
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.studies import Roles, typed_sheet
from pyfuthark.samples.joining import are_named
from pyfuthark.samples.sheets import read_sheets


def read_with_sheet(
    files: Sequence[Path],
    reading: dict[str, Any],
    threads: int | None,
    samples: Path | None,
    roles: Roles,
    *,
    in_blocks: bool = False,
    saved: Fit | None = None,
) -> tuple[Source, pd.DataFrame, Roles]:
    """The typed sheet has any `saved` model's samples first. The roles are spelt as in it."""
    sheets = read_sheets(samples, reading["encoding"])
    # A workbook that is its own sheet would name the features too.
    is_apart = samples and samples.resolve() not in map(Path.resolve, files)
    in_sheet = partial(are_named, sheets, id_column=roles.id_column) if is_apart else None
    source = read_source(files, reading, threads, in_blocks, in_sheet)
    kept, fitted = (saved.sheet, saved.sample_ids()) if saved else (None, None)
    sheet = typed_sheet(
        sheets, source.samples, roles, kept=kept, fitted=fitted, excluded=source.left_out
    )
    if saved and saved.batches and sheets and not roles.batch and saved.batches.name in sheet:
        roles = roles._replace(batch=saved.batches.name)
    return source, sheet, roles.spelled_as_in(sheet)
