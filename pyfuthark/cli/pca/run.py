"""The steps of `pyfuthark pca`, in order. Whatever can be refused is refused before the fit."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

import pyfuthark as pf
from pyfuthark.cli.outputs import check_directory
from pyfuthark.cli.pca import results
from pyfuthark.cli.pca.sheet import read_with_sheet
from pyfuthark.cli.pca.source import Source, files_within
from pyfuthark.cli.progress import stage
from pyfuthark.cli.terminal import say
from pyfuthark.decomposition import projection, storage, studies
from pyfuthark.decomposition.batches import Batches
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.fitting import fit_matrix
from pyfuthark.decomposition.model import Model
from pyfuthark.decomposition.quality import Assessment
from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.settings import Settings
from pyfuthark.errors import collected_notices
from pyfuthark.support.files import written_together

if TYPE_CHECKING:
    from pyfuthark.decomposition.verification import Verification
    from pyfuthark.profiling.profile import Profile


@dataclass(frozen=True)
class Analysis:
    """What the command line asked for."""

    files: tuple[Path, ...]
    reading: dict[str, Any]  # arguments for `read_matrix`
    method: dict[str, Any]  # arguments for `pca`
    roles: studies.Roles
    samples: Path | None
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


def run(asked: Analysis) -> bool:
    """Do the analysis, and say whether it passed verification, if that was asked for."""
    if asked.output:
        inputs = (*files_within(asked.files), asked.samples, asked.model)
        check_directory(asked.output, asked.outputs, inputs)
    saved = storage.read(asked.model) if asked.model else None
    with collected_notices() as reading_notices:
        source, sheet, roles = read_with_sheet(
            *(asked.files, asked.reading, asked.threads, asked.samples, asked.roles),
            in_blocks=asked.scheduler is not None,
            saved=saved,
        )
        batches = None if saved else studies.batches_in(sheet, roles, source.samples)
    if asked.verify:
        source.check_fits_in_memory("verify")

    def compute() -> tuple[Fit, Assessment | None]:
        if saved is None:
            return _fit(asked, source, batches, threads), None
        batch = sheet[roles.batch].array[len(saved.design) :] if roles.batch else None
        return saved, _project(asked, source, saved, batch, threads)

    recording = pf.profile() if asked.profile else nullcontext()
    with collected_notices() as notices, _computing(asked, source) as threads, recording as profile:
        fit, new = compute()
    if profile is not None and not source.in_blocks:
        from pyfuthark.profiling.diagnose import with_more_samples

        with collected_notices(quiet=True):
            profile = with_more_samples(profile, compute)
    study = studies.study(studies.with_ids_to_show(fit, source.features), sheet, roles, new)
    study = studies.with_sheet_notices(replace(study, notices=notices), fit, sheet)
    fit = studies.keeping_named_columns(fit, fit.sheet if saved else sheet, roles, study)

    verification = _verify(asked, source, fit, batches) if asked.verify else None
    passed = verification is None or verification.ok
    if asked.output and passed:
        report = _report(source, study, roles, reading_notices)
        _write(asked.output, asked, fit, study, report, profile)
    # Only now, so that a closed pipe cannot cost the files.
    say(results.described(f"{source.title}: {source.size}", fit, study))
    if verification is not None:
        say(f"\n{results.verdict(verification)}")
    if profile is not None:
        say(f"\n{results.hottest_tasks(profile, asked.output)}")
    if not asked.files:
        say(f"\n{results.NEXT_STEPS}")
    if asked.output:
        written = ", ".join(asked.outputs) if passed else "nothing"
        say(f"wrote {written} to {click.format_filename(asked.output)}", err=True)
        if passed and len(sheet.columns):
            say(results.columns_held(fit, study), err=True)
    return passed


@contextmanager
def _computing(asked: Analysis, source: Source) -> Iterator[int | None]:
    """Yields the `threads` to compute with."""
    if source.in_blocks:
        from pyfuthark.cli.pca.cluster import cluster

        with cluster(asked.scheduler, asked.threads, source.values) as threads:
            yield threads
    else:
        with stage(f"{'Projecting' if asked.model else 'Decomposing'} {source.size}"):
            yield asked.threads


def _fit(asked: Analysis, source: Source, batches: Batches | None, threads: int | None) -> Fit:
    method = dict(asked.method)
    n_components = method.pop("n_components")
    return fit_matrix(source.values, n_components, Settings(**method), threads, batches)


def _project(
    asked: Analysis, source: Source, fit: Fit, batch: object, threads: int | None
) -> Assessment:
    by_position = not (source.has_feature_ids or source.in_blocks)
    values = source.values.to_numpy() if by_position else source.values
    return projection.assess(fit, values, asked.method["missing"], threads, batch, source.samples)


def _verify(asked: Analysis, source: Source, fit: Fit, batches: Batches | None) -> "Verification":
    from pyfuthark.decomposition.verification import verify_model

    with stage("Verifying against NumPy"):
        return verify_model(np.asarray(source.values), Model(fit), batches, threads=asked.threads)


def _report(source: Source, study: Study, roles: studies.Roles, reading: list[str]) -> bytes:
    from pyfuthark.decomposition.report.page import render_report

    with stage("Drawing the report"):
        return render_report(
            study,
            title=source.title,
            color=roles.color,
            symbol=roles.symbol,
            facts={"Input": f"{source.title}: {source.size}"},
            reading=reading,
        )


def _write(
    folder: Path, asked: Analysis, fit: Fit, study: Study, report: bytes, profile: "Profile | None"
) -> None:
    from pyfuthark.io.writing import write_table

    with stage("Writing the results"), written_together(folder, asked.outputs) as paths:
        for name, table in results.tables(fit, study).items():
            write_table(paths[name], table, results.TABLES[name], asked.keep_ids)
        Model(fit).save(paths["model.npz"])
        paths["report.html"].write_bytes(report)
        if profile is not None:
            profile.save(paths["profile.pfprof"])
