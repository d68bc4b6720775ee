"""The steps of `pyfuthark pca`, in order. Whatever can be refused is refused before the fit."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

import pyfuthark as pf
from pyfuthark.cli.pca_directory import check_directory, written_together
from pyfuthark.cli.pca_progress import stage
from pyfuthark.cli.pca_results import Results
from pyfuthark.cli.pca_source import Source, read_source
from pyfuthark.decomposition.model import Model
from pyfuthark.matrices.sheets import find_column, read_sample_sheet
from pyfuthark.matrices.writing import write_table
from pyfuthark.report.distributions import rows_to_draw

if TYPE_CHECKING:
    from pyfuthark.decomposition.verification import Verification
    from pyfuthark.profiling.profile import Profile


@dataclass(frozen=True)
class Job:
    file: Path | None
    reading: dict[str, Any]  # arguments for `read_matrix`
    method: dict[str, Any]  # arguments for `pca`
    threads: int | None
    scheduler: str | None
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
        source = read_source(job.file, job.reading, in_blocks=job.scheduler is not None)
        if job.verify:
            source.check_verifiable()
        sheet = read_sample_sheet(job.samples, source.samples) if job.samples else None
        color = find_column(sheet, job.color) if sheet is not None and job.color else None
        with _computing(job, source):
            with pf.profile() if job.profile else nullcontext() as profile:
                results = _project(job, source, saved) if saved else _fit(job, source)
            drawn = source.rows(rows_to_draw(len(source.samples))) if job.output else None

    verification = _verify(job, results) if job.verify else None
    passed = verification is None or verification.ok
    if job.output and passed:
        with stage("Writing the results"):
            report = results.report(drawn, sheet, color, notices, job.threads)
            _write(job.output, job, results, report, profile)
    # Only now, so that a closed pipe cannot cost the files.
    _print(results, verification, profile)
    if job.output:
        written = ", ".join(job.outputs) if passed else "nothing"
        click.echo(f"wrote {written} to {click.format_filename(job.output)}", err=True)
    return passed


def _computing(job: Job, source: Source) -> AbstractContextManager[None]:
    if not source.in_blocks:
        return stage(f"{'Projecting' if job.model else 'Decomposing'} {source.size}")
    from pyfuthark.cli.cluster import cluster

    return cluster(job.scheduler, job.threads, source.values)


def _fit(job: Job, source: Source) -> Results:
    threads = None if source.in_blocks else job.threads  # a cluster shares out the threads itself
    model = pf.pca(source.values, **job.method, threads=threads)
    return Results(source, model, model.scores, projected=False)


def _project(job: Job, source: Source, model: Model) -> Results:
    if source.in_blocks:
        scores = model.transform(source.values).compute()
    else:
        values = source.values if source.has_feature_ids else source.values.to_numpy()
        scores = model.transform(values, threads=job.threads)
    return Results(source, model, scores, projected=True)


def _verify(job: Job, results: Results) -> "Verification":
    from pyfuthark.decomposition.verification import verify_model

    with stage("Verifying against NumPy"):
        return verify_model(np.asarray(results.source.values), results.model, threads=job.threads)


def _print(
    results: Results, verification: "Verification | None", profile: "Profile | None"
) -> None:
    click.echo(results.summary())
    if verification is not None:
        click.echo(f"\nVerification\n{verification}")
    if profile is not None:
        from pyfuthark.profiling.views.terminal import print_summary

        click.echo()
        print_summary(profile.data)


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
