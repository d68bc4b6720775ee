"""`pyfuthark verify`: Futhark's PCA against NumPy's."""

from pathlib import Path
from typing import Any

import click

from pyfuthark.cli.pca.options import (
    input_options,
    method_options,
    refuse_given,
    sheet_options,
    taken_method,
    taken_roles,
)
from pyfuthark.cli.reading_options import READING
from pyfuthark.cli.terminal import say


@click.command()
@method_options
@sheet_options
@input_options
def command(files: tuple[Path, ...], threads: int | None, **options: Any) -> None:
    """Check Futhark's PCA against plain NumPy.

    The matrix is FILE, read as `pca` reads it, or else a seeded, simulated one.
    Exits with 1 on a mismatch.
    """
    if not files:
        refuse_given(READING, "without a FILE")
    method, roles, samples = taken_method(options), taken_roles(options), options.pop("samples")

    from pyfuthark.cli.pca.sheet import read_with_sheet
    from pyfuthark.cli.progress import stage
    from pyfuthark.decomposition.studies import batches_in
    from pyfuthark.decomposition.verification import verify

    source, sheet, roles = read_with_sheet(files, options, threads, samples, roles)
    batches = batches_in(sheet, roles, source.samples)
    source.check_fits_in_memory("verify")
    with stage("Verifying against NumPy"):
        verification = verify(source.values, **method, batch=batches, threads=threads)
    say(f"{source.title}: {source.size}\n\n{verification}")
    if not verification.ok:
        click.get_current_context().exit(1)
