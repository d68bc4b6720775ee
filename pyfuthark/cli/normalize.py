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
    taken,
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
@input_options
@keep_ids_option
def command(
    files: tuple[Path, ...], output: Path, threads: int | None, keep_ids: bool, **options: Any
) -> None:
    """Write the quantile-normalised matrix, with a row for each feature.

    FILE is read as `pca` reads it. Missing values stay missing.

    \b
    pyfuthark normalize counts.tsv --min-value 10 --min-samples 4 --log2 -o normalized.tsv
    """
    if not files:
        raise click.UsageError("give a FILE")

    import numpy as np
    import pandas as pd

    from pyfuthark.cli.outputs import check_directory
    from pyfuthark.cli.pca.source import files_within, read_source
    from pyfuthark.cli.progress import stage
    from pyfuthark.decomposition.fitting import filter_and_normalize
    from pyfuthark.decomposition.settings import Settings
    from pyfuthark.io.writing import check_table_name, write_table
    from pyfuthark.support.wording import counted

    settings = Settings(**taken(options, NORMALISING))
    check_table_name(output)
    check_directory(output.parent, [output.name], files_within(files))
    if output.is_dir() or not output.parent.is_dir():
        raise OSError(f"cannot write {output}: name a file in a directory that exists")
    source = read_source(files, options, threads)
    source.check_fits_in_memory("normalise")
    with stage(f"Normalising {source.size}"):
        values = pd.DataFrame(
            np.asarray(source.values), source.samples, source.features, copy=False
        )
        normalized = filter_and_normalize(values, settings, threads)
    with stage(f"Writing {click.format_filename(output.name)}"):
        write_table(output, normalized.T, "feature", keep_ids)
    say(
        f"wrote {normalized.shape[1]:,} of {counted(len(source.features), 'feature')} and "
        f"{counted(len(source.samples), 'sample')} to {click.format_filename(output)}",
        err=True,
    )
