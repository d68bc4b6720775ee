"""`pyfuthark verify`: Futhark's PCA against NumPy's."""

from pathlib import Path
from typing import Any

import click

from pyfuthark.cli.pca_options import METHOD, READING, chosen, matrix_options, refuse_given


@click.command()
@matrix_options
def command(file: Path | None, threads: int | None, **options: Any) -> None:
    """Check Futhark's PCA against plain NumPy.

    The matrix is FILE, read as `pca` reads it, or else a seeded, simulated one.
    Exits with 1 on a mismatch.
    """
    if file is None:
        refuse_given(READING, "without a FILE")

    from pyfuthark.cli.pca_progress import stage
    from pyfuthark.cli.pca_source import read_source
    from pyfuthark.decomposition.verification import verify

    source = read_source(file, chosen(options, READING))
    source.check_verifiable()
    with stage("Verifying against NumPy"):
        verification = verify(source.values, **chosen(options, METHOD), threads=threads)
    click.echo(f"{source.title}: {source.size}\n\n{verification}")
    if not verification.ok:
        click.get_current_context().exit(1)
