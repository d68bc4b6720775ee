"""`pyfuthark report`: the views of a saved profile."""

from pathlib import Path

import click

from pyfuthark.cli.outputs import refuse_overwriting
from pyfuthark.cli.profile_options import EXISTING_FILE, NEW_FILE
from pyfuthark.cli.terminal import say


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("-o", "--html", type=NEW_FILE, help="Write the offline page.")
@click.option("--perfetto", type=NEW_FILE, help="Write a JSON trace for Perfetto.")
@click.option("--speedscope", type=NEW_FILE, help="Write the call stacks for speedscope.")
@click.option(
    "--csv", type=click.Path(file_okay=False, path_type=Path), help="Write a CSV file a table."
)
@click.option(
    "--tasks",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many of the hottest tasks the summary shows.",
)
def command(
    file: Path,
    html: Path | None,
    perfetto: Path | None,
    speedscope: Path | None,
    csv: Path | None,
    tasks: int,
) -> None:
    """Summarise a saved profile, or write its other views."""
    from pyfuthark.profiling.profile import load_profile
    from pyfuthark.profiling.views.csv import csv_files, write_csv
    from pyfuthark.profiling.views.html import write_html
    from pyfuthark.profiling.views.perfetto import write_perfetto
    from pyfuthark.profiling.views.speedscope import write_speedscope
    from pyfuthark.profiling.views.terminal import print_summary

    data = load_profile(file).data
    refuse_overwriting(
        filter(None, [html, perfetto, speedscope, *(csv_files(data, csv) if csv else [])]), [file]
    )
    views = [(html, write_html), (perfetto, write_perfetto), (speedscope, write_speedscope)]
    for path, write in [*views, (csv, write_csv)]:
        if path is not None:
            write(data, path)
            say(f"wrote {path}", err=True)
    print_summary(data, tasks)
