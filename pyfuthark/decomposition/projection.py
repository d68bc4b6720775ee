"""New samples in a fitted model: lining up their features, then their scores and measures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.arrays import Floats, Integers
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.batches import refuse_batch_in_blocks
from pyfuthark.decomposition.conversion import as_matrix, is_dask_array
from pyfuthark.decomposition.fitted import Fit, Measures
from pyfuthark.decomposition.labels import Labels, Table, component_names, frame, ids_of
from pyfuthark.decomposition.matching import ABSENT, match_features
from pyfuthark.decomposition.notices import about_outliers
from pyfuthark.decomposition.quality import FEWEST_JUDGED, Assessment, OutlierMap
from pyfuthark.decomposition.settings import Filling, check_choice, optional_count
from pyfuthark.decomposition.storage import UNMEASURED
from pyfuthark.errors import notice
from pyfuthark.support.wording import counted, listed, quoted

_Result = TypeVar("_Result")


class _LinedUp(NamedTuple):
    """New samples, and a fit whose positions count in their columns."""

    values: Floats
    labels: Labels | None
    fit: Fit
    n_absent: int = 0


@dataclass(frozen=True, eq=False)
class _Projector:
    fit: Fit
    missing: Filling
    threads: int | None
    batch: Integers | None = None

    def run(
        self,
        compute: Callable[..., _Result],
        values: Floats,
        labels: Labels | None,
        first_row: int = 0,
    ) -> tuple[_Result, int]:
        """What the kernel's `compute` gives, and how many values the model's means stood in for."""
        n_gaps = self._count_gaps(values, labels, first_row) if self.missing == "mean" else 0
        demands = Demands.of_transform(self.fit.settings, self.fit.used, self.missing)
        with naming_bad_values(values, demands, labels, first_row):
            result = compute(
                values, self.fit, self.batch, missing=self.missing, threads=self.threads
            )
        return result, n_gaps

    def _count_gaps(self, values: Floats, labels: Labels | None, first_row: int) -> int:
        needed = _needed(self.fit)
        gaps = np.isnan(values).take(needed, axis=1).sum(axis=1)
        if (too_many := 2 * gaps > len(needed)).any():
            row = int(too_many.argmax())
            name = first_row + row if labels is None else quoted(labels.samples[row])
            raise ValueError(
                f"sample {name} has {len(needed) - gaps[row]:,} of the "
                f"{counted(len(needed), 'feature')} that the model needs, which is under half: "
                "its scores would be mostly the model's means"
            )
        return int(gaps.sum())


def transform(model: Fit, x: object, missing: Filling, threads: int | None, batch: object) -> Table:
    threads = _checked(model, x, missing, threads, batch)
    k = len(model.components)
    if is_dask_array(x):
        from pyfuthark.decomposition.dask import mapping

        project = partial(_project_block, projector=_for_workers(model, x, missing, threads))
        return mapping.map_samples(x, project, k)

    values, labels, fit, n_absent = _line_up(model, *as_matrix(x), missing)
    projector = _Projector(fit, missing, threads, _batch_codes(model, batch, len(values), labels))
    scores, n_gaps = projector.run(kernel.project, values, labels)
    _tell_filled(model, missing, len(values), n_absent, n_gaps)
    if labels is None or not labels.tables:
        return scores
    return frame(scores, labels.samples, component_names(k))


def assess(
    model: Fit, x: object, missing: Filling, threads: int | None, batch: object, ids: Any = None
) -> Assessment:
    """`ids` are for samples that have none of their own."""
    import pandas as pd

    threads = _checked(model, x, missing, threads, batch)
    if is_dask_array(x):
        scores, measures, n_gaps = _measure_blocks(model, x, missing, threads)
        n_absent = 0
    else:
        given, given_labels = as_matrix(x)
        values, labels, fit, n_absent = _line_up(model, given, given_labels, missing)
        codes = _batch_codes(model, batch, len(values), labels)
        projector = _Projector(fit, missing, threads, codes)
        (scores, measures), n_gaps = projector.run(kernel.assess, values, labels)
        if values is not given:
            total, detected, n_missing = kernel.census(given, threads=threads)
            measures = replace(
                measures, total=total, detected=detected, missing=n_missing + n_absent
            )
        ids = ids if labels is None else labels.samples
    _tell_filled(model, missing, len(scores), n_absent, n_gaps)

    ids = pd.RangeIndex(len(scores)) if ids is None else ids
    if (rule := OutlierMap.of(model)) is None:
        few = f"the model was fitted to fewer than {FEWEST_JUDGED} samples"
        notice(f"cannot tell outliers: {few if model.measures.are_known else UNMEASURED}")
        return Assessment(scores, ids, measures, None, None)
    distances = rule.distances(scores, measures.residual)
    flags = rule.flags(distances)
    if flags.any():
        notice(about_outliers(flags, ids, "the model's own samples"))
    return Assessment(scores, ids, measures, distances, flags)


def _checked(model: Fit, x: object, missing: object, threads: object, batch: object) -> int | None:
    check_choice("missing", missing, *get_args(Filling))
    if is_dask_array(x):
        refuse_batch_in_blocks(batch, model.batches)
    if model.batches is None and batch is not None:
        raise ValueError("the model was fitted with no batch, so it has none to remove")
    if model.batches is not None and batch is None:
        raise ValueError(
            f"the model removes {quoted(model.batches.name)}, so each new sample must name its "
            f"batch, with batch= (--samples and --batch): one of {listed(model.batches.levels)}"
        )
    return optional_count("threads", threads)


def _batch_codes(model: Fit, batch: object, n: int, labels: Labels | None) -> Integers | None:
    if model.batches is None:
        return None
    from pyfuthark.decomposition.batch_labels import codes_in, given_labels  # which needs pandas

    ids = ids_of(n, labels)
    return codes_in(model.batches.levels, *given_labels(batch, ids), ids)


def _needed(fit: Fit) -> NDArray[np.int64]:
    """A sample's ranks and its low values depend on all its features, even the unused ones."""
    if not fit.settings.quantile and fit.settings.missing != "low":
        return fit.used
    return kernel.columns_of(fit.kept, fit.n_features)


def _line_up(model: Fit, values: Floats, labels: Labels | None, missing: Filling) -> _LinedUp:
    if labels is None or model.labels is None:
        _check_width(model, values.shape[1])
        return _LinedUp(values, labels, model)
    needed = _needed(model)
    features = model.labels.features
    columns = match_features(features, labels.features, needed, fill=missing != "raise")
    if values.shape[1] == model.n_features and np.array_equal(columns, needed):
        return _LinedUp(values, labels, model)
    absent = columns == ABSENT
    values = values.take(columns, axis=1)
    values[:, absent] = np.nan
    fit = replace(
        model, n_features=len(needed), kept=None, used=np.searchsorted(needed, model.used)
    )
    return _LinedUp(values, replace(labels, features=features[needed]), fit, int(absent.sum()))


def _check_width(model: Fit, n_features: int) -> None:
    if n_features != model.n_features:
        raise ValueError(
            f"x has {counted(n_features, 'feature')}, but the model was fitted to "
            f"{model.n_features:,}, and without ids on both they are matched by position"
        )


def _for_workers(model: Fit, x: Any, missing: Filling, threads: int | None) -> _Projector:
    from pyfuthark.decomposition.dask.blocks import whole_samples

    _check_width(model, whole_samples(x).shape[1])
    # The workers have no use for what the model knows of its own samples.
    fit = replace(
        model, design=model.design[:0], measures=Measures.unknown(0), labels=None, sheet=None
    )
    return _Projector(fit, missing, threads or 1)


def _project_block(values: Floats, projector: _Projector, first_row: int) -> Floats:
    return projector.run(kernel.project, values, None, first_row)[0]


def _measure_block(block: object, projector: _Projector, first_row: int) -> Any:
    return projector.run(kernel.assess, as_matrix(block)[0], None, first_row)


def _measure_blocks(
    model: Fit, x: Any, missing: Filling, threads: int | None
) -> tuple[Floats, Measures, int]:
    from pyfuthark.decomposition.dask.blocks import first_rows, whole_samples
    from pyfuthark.decomposition.dask.passes import Blocks, check_workers, shared

    x = whole_samples(x)
    check_workers()
    projector = shared(_for_workers(model, x, missing, threads))
    blocks = Blocks(list(x.to_delayed().ravel())).map(_measure_block, projector, each=first_rows(x))
    results, gaps = zip(*blocks.gather("Projection"), strict=True)
    scores, measures = zip(*results, strict=True)
    return np.concatenate(scores), Measures.joined(measures), sum(gaps)


def _tell_filled(model: Fit, missing: Filling, n_samples: int, n_absent: int, n_gaps: int) -> None:
    """`n_gaps` are those that a mean fills, the values of the absent features among them."""
    needed = counted(len(_needed(model)), "feature")
    n_missing = max(n_gaps - n_absent * n_samples, 0)
    counts = {"absent feature": n_absent, "missing value": n_missing}
    if filled := " and ".join(counted(count, noun) for noun, count in counts.items() if count):
        values = "low values" if missing == "low" else "the model's means"
        notice(f"{values} stand in for {filled}, among the {needed} that it needs")
