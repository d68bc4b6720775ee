"""`pyfuthark scale`: measured and predicted speed-up against the number of threads."""

from typing import Any

import click

from pyfuthark.cli.profile_options import (
    POSITIVE,
    Workload,
    name_in_profile,
    save,
    workload_options,
)
from pyfuthark.support.wording import listed


def _counts(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[int] | None:
    if text is None:
        return None
    words = text.replace(",", " ").split() or [text]
    return [POSITIVE(word, parameter, context) for word in words]


@click.command()
@workload_options
@click.option(
    "--threads",
    callback=_counts,
    metavar="N,N,...",
    help="Thread counts.  [default: powers of two to 32, and the usable cores]",
)
def command(threads: list[int] | None, **options: Any) -> None:
    """Measure and predict an entry point's speed-up.

    Thread counts beyond this machine's cores are only predicted. INPUTS are as for `profile`.
    With -o, a profile on all usable cores is saved together with the sweep, for `report` to plot.
    """
    from pyfuthark.profiling.diagnose import Diagnosis
    from pyfuthark.profiling.scaling import scaling
    from pyfuthark.profiling.views.console import show
    from pyfuthark.profiling.views.scaling import sweep_text

    workload = Workload(**options)
    with workload.opened() as (entry, datasets):
        if workload.output and len(datasets) > 1:
            names = listed(dataset.name for dataset in datasets)
            raise ValueError(f"a profile holds one sweep: choose with --dataset from {names}")
        for dataset in datasets:
            sweep = scaling(entry, *dataset.arguments, threads=threads, repeats=workload.runs)
            show(sweep_text(f"{workload.program.name}: {entry.name} on {dataset.name}", sweep))
        if workload.output:
            diagnosis = Diagnosis(entry)
            diagnosis.run(dataset.arguments, workload.runs, name=name_in_profile(dataset))
            recorded = diagnosis.profile()
            recorded.scaling = sweep
            save(recorded, workload.output)
