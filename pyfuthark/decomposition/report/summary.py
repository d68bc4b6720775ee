"""A study in words, for the terminal, the notebook and the page."""

from pyfuthark.decomposition.report.study import Correction, Study
from pyfuthark.decomposition.settings import Settings
from pyfuthark.support.wording import counted, listed, quoted

_TIE_RULES = {"midrank": "ties as in limma", "mean": "ties as in qnorm"}
_EARLY_FILLING = {"low": "missing values set to the 1% quantile of their sample"}
_MISSING = {"drop": "incomplete features dropped", "mean": "missing values set to the mean"}


def method(study: Study) -> str:
    settings = study.settings
    steps = [*_filter(settings), *(["log2(x + 1)"] if settings.log2 else [])]
    if settings.quantile:
        steps.append(f"quantile normalisation ({_TIE_RULES[settings.ties]})")
    else:
        steps.append("no normalisation")
    if settings.missing in _EARLY_FILLING:
        steps.append(_EARLY_FILLING[settings.missing])
    if study.correction:
        steps.append(f"batch removal ({removal(study.correction)})")
    if settings.missing in _MISSING:
        steps.append(_MISSING[settings.missing])
    if settings.top:
        steps.append(f"the {settings.top:,} most variable features")
    steps.append("centring and scaling" if settings.scale else "centring")
    components = counted(len(study.variance_ratio), "component")
    if study.projected:
        fitted = counted(len(study.fitted.scores), "sample")
        components = f"projection on the {components} of a model fitted to {fitted}"
    return ", ".join([*steps, components])


def removal(correction: Correction) -> str:
    kept = f", keeping {listed(correction.kept)}" if correction.kept else ""
    return f"by {quoted(correction.batch)}{kept}"


def used(study: Study) -> str:
    samples = counted(len(study.parts[-1].scores), "sample")
    return f"{samples} and {len(study.features):,} of {counted(study.n_features, 'feature')}"


def withheld(study: Study) -> str:
    return f"the values of {listed(study.withheld, most=12)}, which may identify a person"


def _filter(settings: Settings) -> list[str]:
    value, samples = settings.min_value, settings.min_samples
    if value is None and samples is None:
        return []
    what = "observed" if value is None else f"of at least {value:g}"
    if isinstance(samples, float):
        return [f"features {what} in at least {100 * samples:g}% of the samples"]
    return [f"features {what} in at least {counted(samples or 1, 'sample')}"]
