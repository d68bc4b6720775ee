"""The steps of `pyfuthark pca`, in order. Whatever can be refused is refused before the fit."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
import pandas as pd

import pyfuthark as pf
from pyfuthark.cli.outputs import check_directory
from pyfuthark.cli.pca import results
from pyfuthark.cli.pca.sheet import SheetOptions, read_sheet
from pyfuthark.cli.pca.source import Source, files_within, read_source
from pyfuthark.cli.progress import stage
from pyfuthark.decomposition.model import Model, study_of
from pyfuthark.decomposition.report.study import Study
from pyfuthark.errors import collected_notices
from pyfuthark.io.reading import numbered
from pyfuthark.support.files import written_together

if TYPE_CHECKING:
    from pyfuthark.decomposition.verification import Verification
    from pyfuthark.profiling.profile import Profile


@dataclass(frozen=True)
class Job:
    files: tuple[Path, ...]
    reading: dict[str, Any]  # arguments for `read_matrix`
    method: dict[str, Any]  # arguments for `pca`
    sheet: SheetOptions
    threads: int | None
    scheduler: str | None
    output: Path | None
    model: Path | None
    keep_ids: bool
    verify: bool
    profile: bool

    @property
    def outputs(self) -> list[str]:
        names = [*results.TABLES, "model.npz", "report.html"]
        return [*names, "profile.pfprof"] if self.profile else names


def run(job: Job) -> bool:
    """Do the job, and say whether it passed verification, if that was asked for."""
    if job.output:
        inputs = (*files_within(job.files), job.sheet.samples, job.model)
        check_directory(job.output, job.outputs, inputs)
    saved = pf.load_model(job.model) if job.model else None
    with collected_notices() as notices:
        source = read_source(job.files, job.reading, job.threads, job.scheduler is not None)
        if job.verify:
            source.check_fits_in_memory("verify")
        sheet, columns = read_sheet(job.sheet, source.samples, *_known_to(saved))
        job = replace(job, sheet=columns)
        n_reading = len(notices)
        recording = pf.profile() if job.profile else nullcontext()
        with _computing(job, source) as threads, recording as profile:
            if saved:
                model, study = saved, _project(job, source, sheet, saved, threads)
            else:
                model = _fit(job, source, sheet, threads)
                study = study_of(model)
    study = replace(_with_ids(study, source), notices=notices[n_reading:])

    verification = _verify(job, source, model) if job.verify else None
    passed = verification is None or verification.ok
    if job.output and passed:
        report = _report(job, source, study, notices[:n_reading])
        _write(job.output, job, model, study, report, profile)
    # Only now, so that a closed pipe cannot cost the files.
    click.echo(results.described(f"{source.title}: {source.size}", model, study))
    _print_checks(verification, profile)
    if job.output:
        written = ", ".join(job.outputs) if passed else "nothing"
        click.echo(f"wrote {written} to {click.format_filename(job.output)}", err=True)
    return passed


def _known_to(saved: Model | None) -> tuple[list[str], list[str]]:
    """The ids of a saved model's samples, and the columns of the sheet that it keeps."""
    if saved is None:
        return [], []
    study = study_of(saved)
    has_ids = not isinstance(study.fitted.scores.index, pd.RangeIndex)
    return study.ids if has_ids else [], list(pd.DataFrame(study.fitted.sheet).columns)


@contextmanager
def _computing(job: Job, source: Source) -> Iterator[int | None]:
    """Yields the `threads` to compute with."""
    if source.in_blocks:
        from pyfuthark.cli.pca.cluster import cluster

        with cluster(job.scheduler, job.threads, source.values) as threads:
            yield threads
    else:
        with stage(f"{'Projecting' if job.model else 'Decomposing'} {source.size}"):
            yield job.threads


def _fit(job: Job, source: Source, sheet: pd.DataFrame | None, threads: int | None) -> Model:
    model = pf.pca(source.values, **job.method, threads=threads)
    if sheet is None:
        return model
    # Samples that were read in blocks have no ids, and take the sheet's rows in order.
    return model.with_sheet(sheet, categorical=job.sheet.categorical, numeric=job.sheet.numeric)


def _project(
    job: Job, source: Source, sheet: pd.DataFrame | None, model: Model, threads: int | None
) -> Study:
    by_position = not source.in_blocks and not source.has_feature_ids
    return study_of(
        model,
        sheet,
        new=source.values.to_numpy() if by_position else source.values,
        ids=source.samples,
        missing=job.method["missing"],
        threads=threads,
        categorical=job.sheet.categorical,
        numeric=job.sheet.numeric,
    )


def _with_ids(study: Study, source: Source) -> Study:
    """A model without ids has the file's features, and numbered samples."""
    fitted = study.fitted
    if not isinstance(fitted.scores.index, pd.RangeIndex):
        return study
    ids = pd.Index(numbered("sample", len(fitted.scores)))
    quality = fitted.quality.set_axis(ids)
    fitted = replace(fitted, scores=fitted.scores.set_axis(ids), quality=quality)
    return replace(study, fitted=fitted, features=source.features[study.features.to_numpy()])


def _verify(job: Job, source: Source, model: Model) -> "Verification":
    from pyfuthark.decomposition.verification import verify_model

    with stage("Verifying against NumPy"):
        return verify_model(np.asarray(source.values), model, threads=job.threads)


def _print_checks(verification: "Verification | None", profile: "Profile | None") -> None:
    if verification is not None:
        click.echo(f"\nVerification\n{verification}")
    if profile is not None:
        from pyfuthark.profiling.views.terminal import print_summary

        click.echo()
        print_summary(profile.data)


def _report(job: Job, source: Source, study: Study, reading: list[str]) -> bytes:
    from pyfuthark.decomposition.report.page import render_report

    with stage("Drawing the report"):
        return render_report(
            study,
            title=source.title,
            color=job.sheet.color,
            symbol=job.sheet.symbol,
            facts={"Input": f"{source.title}: {source.size}"},
            reading=reading,
        )


def _write(
    directory: Path, job: Job, model: Model, study: Study, report: bytes, profile: "Profile | None"
) -> None:
    from pyfuthark.io.writing import write_table

    with stage("Writing the results"), written_together(directory, job.outputs) as paths:
        for name, table in results.tables(model, study).items():
            write_table(paths[name], table, results.TABLES[name], job.keep_ids)
        model.save(paths["model.npz"])
        paths["report.html"].write_bytes(report)
        if profile is not None:
            profile.save(paths["profile.pfprof"])
