"""`pyfuthark scale`: measured and predicted speed-up against the number of threads."""

from pathlib import Path

import click

from pyfuthark.cli import profile_options as options


def _counts(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[int] | None:
    if text is None:
        return None
    words = text.replace(",", " ").split() or [text]
    return [click.IntRange(1)(word, parameter, context) for word in words]


@click.command()
@options.program
@options.inputs
@options.entry
@options.output
@options.dataset
@click.option(
    "--threads",
    callback=_counts,
    metavar="N,N,...",
    help="Thread counts.  [default: powers of two to 32, and the usable cores]",
)
@options.split
@click.option(
    "--runs",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="Calls on each thread count.",
)
def command(
    program: Path,
    inputs: tuple[str, ...],
    entry: str | None,
    output: Path | None,
    dataset: str | None,
    threads: list[int] | None,
    split: int | None,
    runs: int,
) -> None:
    """Measure and predict an entry point's speed-up.

    Thread counts beyond this machine's cores are only predicted. INPUTS are as for `profile`.
    With -o, a profile on all usable cores is saved together with the sweep, for `report` to plot.
    """
    from pyfuthark.binding.program import load
    from pyfuthark.inputs.datasets import choose_entry, datasets_for, input_files
    from pyfuthark.profiling.profile import profile
    from pyfuthark.profiling.scaling import scaling
    from pyfuthark.profiling.views.console import show
    from pyfuthark.profiling.views.scaling import sweep_text

    with load(program, split=split) as loaded:
        called = choose_entry(loaded, entry)
        options.check_output(output, input_files(loaded, program, inputs))
        datasets = datasets_for(called, program, inputs, dataset)
        if output and len(datasets) > 1:
            names = ", ".join(repr(found.name) for found in datasets)
            raise ValueError(f"a profile holds one sweep: choose with --dataset from {names}")

        for found in datasets:
            sweep = scaling(called, *found.arguments, threads=threads, repeats=runs)
            show(sweep_text(f"{program.name}: {called.name} on {found.name}", sweep))
        if output:
            arguments = datasets[0].arguments
            called(*arguments)  # the sweep warmed up contexts of its own, not this one
            with profile() as recorded:
                for _ in range(runs):
                    called(*arguments)
            recorded.scaling = sweep
            options.save(recorded, output)
