"""The steps of `pyfuthark pca`, in order. Whatever can be refused is refused before the fit."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pyfuthark as pf
from pyfuthark.cli.pca_directory import check_directory, written_together
from pyfuthark.cli.pca_progress import stage
from pyfuthark.cli.pca_results import Results
from pyfuthark.cli.pca_source import Source, read_source
from pyfuthark.decomposition.model import Model
from pyfuthark.matrices.sheets import find_column, read_sample_sheet
from pyfuthark.matrices.writing import write_table

if TYPE_CHECKING:
    from pyfuthark.profiling.profile import Profile


@dataclass(frozen=True)
class Job:
    file: Path | None
    reading: dict[str, Any]  # arguments for `read_matrix`
    method: dict[str, Any]  # arguments for `pca`
    threads: int | None
    output: Path | None
    samples: Path | None
    color: str | None
    model: Path | None
    keep_ids: bool
    verify: bool
    profile: bool

    @property
    def outputs(self) -> list[str]:
        names = ["scores.tsv", "loadings.tsv", "variance.tsv", "model.npz", "report.html"]
        return [*names, "profile.pfprof"] if self.profile else names


def run(job: Job) -> bool:
    """Do the job, and say whether it passed verification, if that was asked for."""
    if job.output:
        check_directory(job.output, job.outputs, inputs=(job.file, job.samples, job.model))
    saved = pf.load_model(job.model) if job.model else None
    with _collecting_notices() as notices:
        source = read_source(job.file, **job.reading)
        sheet = read_sample_sheet(job.samples, source.samples) if job.samples else None
        color = find_column(sheet, job.color) if sheet is not None and job.color else None
        with pf.profile() if job.profile else nullcontext() as profile:
            results = _compute(job, source, saved)

    # Nothing is printed until the files are written, so a closed pipe cannot cost them.
    text, verified = results.summary(), True
    if job.verify:
        from pyfuthark.decomposition.verification import verify_model

        with stage("Verifying against NumPy"):
            verification = verify_model(source.values, results.model, threads=job.threads)
        text, verified = f"{text}\n\nVerification\n{verification}", verification.ok
    if job.output and verified:
        with stage("Writing the results"):
            report = results.report(sheet, color, notices, job.threads)
            _write(job.output, job, results, report, profile)

    click.echo(text)
    if profile is not None:
        from pyfuthark.profiling.views.terminal import print_summary

        click.echo()
        print_summary(profile.data)
    if job.output:
        done = f"wrote {', '.join(job.outputs)}" if verified else "wrote nothing"
        click.echo(f"{done} to {click.format_filename(job.output)}", err=True)
    return verified


def _compute(job: Job, source: Source, saved: Model | None) -> Results:
    with stage(f"{'Projecting' if saved else 'Decomposing'} {source.size}"):
        if saved:
            scores = saved.transform(source.values, threads=job.threads)
            return Results(source, saved, scores, projected=True)
        model = pf.pca(source.values, **job.method, threads=job.threads)
        return Results(source, model, model.scores, projected=False)


def _write(
    directory: Path, job: Job, results: Results, report: str, profile: "Profile | None"
) -> None:
    with written_together(directory, job.outputs) as paths:
        write_table(paths["scores.tsv"], results.scores, "sample", job.keep_ids)
        write_table(paths["loadings.tsv"], results.loadings, "feature", job.keep_ids)
        write_table(paths["variance.tsv"], results.variance, "component")
        results.model.save(paths["model.npz"])
        paths["report.html"].write_text(report, encoding="utf-8")
        if profile is not None:
            profile.save(paths["profile.pfprof"])


@contextmanager
def _collecting_notices() -> Iterator[list[str]]:
    """Keep the text of each notice for the report, while it is shown as usual."""
    notices: list[str] = []
    show = warnings.showwarning

    def keep_and_show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if issubclass(category, pf.Notice):
            notices.append(str(message))
        show(message, category, *where)

    with warnings.catch_warnings():
        warnings.showwarning = keep_and_show  # type: ignore[assignment]
        yield notices
