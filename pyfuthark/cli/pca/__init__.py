"""`pyfuthark pca`: from an expression file to tables, a model and a report."""

from pathlib import Path
from typing import Any

import click

from pyfuthark.cli.pca.options import (
    METHOD,
    PATH,
    input_options,
    keep_ids_option,
    method_options,
    refuse_given,
    sheet_options,
    taken,
    taken_method,
    taken_roles,
)
from pyfuthark.cli.reading_options import READING


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="DIR",
    help="Write the tables, model.npz and report.html here.",
)
@method_options
@sheet_options
@click.option("--color", "--colour", metavar="COLUMN", help="Colour by this column of SHEET.")
@click.option("--symbol", metavar="COLUMN", help="Shape the markers by this column of SHEET.")
@click.option(
    "--show",
    multiple=True,
    metavar="COLUMN",
    help="Put this column of SHEET in the report and the model, even if it may identify a "
    "person.  [repeatable]",
)
@click.option("--model", type=PATH, metavar="MODEL", help="Project FILE on this saved model.")
@input_options
@keep_ids_option
@click.option("--verify", is_flag=True, help="Compare with NumPy, and exit with 1 on a mismatch.")
@click.option("--profile", is_flag=True, help="Show what Futhark's scheduler did.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run a Zarr or .npy FILE on this Dask cluster."
)
@click.option("--simulated", is_flag=True, help="Use a seeded, simulated matrix for FILE.")
def command(files: tuple[Path, ...], simulated: bool, **options: Any) -> None:
    """Quantile-normalised PCA of an expression matrix.

    FILE has a row for each feature and a column for each sample. It is delimited text (compressed
    or not), GCT, a GEO series matrix, Parquet, .xlsx, .h5ad, .npy, a 10x folder or a Zarr store.
    Several files, or a folder, with one sample in each file are joined on id.
    Without -o, the variance explained is printed and nothing is written.

    \b
    pyfuthark pca counts.tsv --min-value 100 --min-samples 4 --log2 \\
        --samples sheet.csv --color group -o out
    """
    if bool(files) == simulated:
        raise click.UsageError("give either a FILE or --simulated")
    if simulated:
        refuse_given((*READING, "scheduler"), "with --simulated, which reads no file")
    reading, method = taken(options, READING), taken_method(options)
    if options["model"]:
        fixed = tuple(name for name in METHOD if name != "missing")
        refuse_given((*fixed, "keep"), "with --model, which has its own settings")
        refuse_given(("verify",), "with --model: it checks a fit, not a projection")
        if method["missing"] == "drop":
            reason = "to drop features with --model, which needs them all: give --missing mean"
            refuse_given(("missing", "drop_missing"), reason)

    roles = taken_roles(options)

    from pyfuthark.cli.pca.run import Analysis, run

    if not run(Analysis(files, reading, method, roles, **options)):
        click.get_current_context().exit(1)
