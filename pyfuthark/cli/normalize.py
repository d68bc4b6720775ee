"""`pyfuthark normalize`: the normalised matrix, for other tools."""

from pathlib import Path
from typing import Any

import click

from pyfuthark.cli.pca.options import (
    NORMALISING,
    PATH,
    input_options,
    keep_ids_option,
    normalising_options,
    sheet_options,
    taken,
    taken_roles,
)
from pyfuthark.cli.terminal import say


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    required=True,
    help="A .tsv or .csv file, with or without .gz, or a .parquet file.",
)
@normalising_options
@click.option(
    "--missing",
    type=click.Choice(["low"], case_sensitive=False),
    help="Take a missing value for too scarce to detect, and fill it in.",
)
@sheet_options
@input_options
@keep_ids_option
def command(
    files: tuple[Path, ...], output: Path, threads: int | None, keep_ids: bool, **options: Any
) -> None:
    """Write the quantile-normalised matrix, with a row for each feature.

    FILE is read as `pca` reads it. Without --missing, missing values stay so.

    \b
    pyfuthark normalize counts.tsv --min-value 100 --min-samples 4 --log2 -o normalized.tsv
    """
    if not files:
        raise click.UsageError("give a FILE")
    roles, samples = taken_roles(options), options.pop("samples")

    import numpy as np
    import pandas as pd

    from pyfuthark.cli.outputs import check_directory
    from pyfuthark.cli.pca.sheet import read_with_sheet
    from pyfuthark.cli.pca.source import files_within
    from pyfuthark.cli.progress import stage
    from pyfuthark.decomposition.fitting import adjusted
    from pyfuthark.decomposition.settings import Settings
    from pyfuthark.decomposition.studies import batches_in
    from pyfuthark.io.writing import check_table_name, write_table
    from pyfuthark.support.wording import counted

    settings = Settings(**taken(options, NORMALISING), missing=options.pop("missing") or "drop")
    check_table_name(output)
    check_directory(output.parent, [output.name], (*files_within(files), samples))
    if output.is_dir() or not output.parent.is_dir():
        raise OSError(f"cannot write {output}: name a file in a directory that exists")
    source, sheet, roles = read_with_sheet(files, options, threads, samples, roles)
    batches = batches_in(sheet, roles, source.samples)
    source.check_fits_in_memory("normalise")
    with stage(f"Normalising {source.size}"):
        values = pd.DataFrame(
            np.asarray(source.values), source.samples, source.features, copy=False
        )
        normalized = adjusted(values, settings, batches, threads)
    with stage(f"Writing {click.format_filename(output.name)}"):
        write_table(output, normalized.T, "feature", keep_ids)
    say(
        f"wrote {normalized.shape[1]:,} of {counted(len(source.features), 'feature')} and "
        f"{counted(len(source.samples), 'sample')} to {click.format_filename(output)}",
        err=True,
    )
