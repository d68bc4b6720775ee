"""`pyfuthark pca`: from an expression file to tables, a model and a report."""

from pathlib import Path
from typing import Any

import click

from pyfuthark.cli.pca_options import METHOD, PATH, READING, chosen, matrix_options, refuse_given


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="DIR",
    help="Write scores.tsv, loadings.tsv, variance.tsv, model.npz and report.html here.",
)
@matrix_options
@click.option("--samples", type=PATH, metavar="SHEET", help="A sample sheet, joined on id.")
@click.option("--color", "--colour", metavar="COLUMN", help="Colour by this column of SHEET.")
@click.option("--model", type=PATH, metavar="MODEL", help="Project FILE on this saved model.")
@click.option("--keep-ids", is_flag=True, help="Do not guard ids that look like formulas.")
@click.option("--verify", is_flag=True, help="Compare with NumPy, and exit with 1 on a mismatch.")
@click.option("--profile", is_flag=True, help="Show what Futhark's scheduler did.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run a Zarr or .npy FILE on this Dask cluster."
)
@click.option("--simulated", is_flag=True, help="Use a seeded, simulated matrix for FILE.")
def command(file: Path | None, simulated: bool, **options: Any) -> None:
    """Quantile-normalised PCA of an expression matrix.

    FILE has a row for each feature and a column for each sample. It is delimited text (compressed
    or not), GCT, a GEO series matrix, .xlsx, .h5ad, .npy, a 10x folder or a Zarr store.
    Without -o, the variance explained is printed and nothing is written.

    \b
    pyfuthark pca counts.tsv --log2 --top 500 --samples sheet.csv --color group -o out
    """
    if (file is None) != simulated:
        raise click.UsageError("give either a FILE or --simulated")
    if simulated:
        refuse_given((*READING, "scheduler"), "with --simulated, which reads no file")
    if options["model"]:
        refuse_given(METHOD, "with --model, which has its own settings")
        refuse_given(("verify",), "with --model: it checks a fit, not a projection")
    if not options["samples"]:
        refuse_given(("color",), "without --samples, the sheet that has the column")

    from pyfuthark.cli.pca_run import Job, run

    reading, method = chosen(options, READING), chosen(options, METHOD)
    rest = {name: value for name, value in options.items() if name not in READING + METHOD}
    if not run(Job(file, reading, method, **rest)):
        click.get_current_context().exit(1)
