"""The model's file: an .npz archive of plain arrays and one JSON header. See docs/formats.md."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.kernel import Fit
from pyfuthark.decomposition.labels import Labels
from pyfuthark.decomposition.settings import Settings
from pyfuthark.files import StrPath, written_whole

FORMAT = "pyfuthark-model"
VERSION = 1

_ARRAYS = ("design", "basis", "components", "explained_variance", "deviations", "target", "used")
_DAMAGE = (EOFError, KeyError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile, zlib.error)


class Stored(NamedTuple):
    fit: Fit
    settings: Settings
    n_features: int
    labels: Labels | None


class _NewerVersionError(Exception):
    pass


def write(path: StrPath, stored: Stored) -> None:
    fit, settings, n_features, labels = stored
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": asdict(settings),
        "n_features": n_features,
        "total_variance": float(fit.total_variance),
        "incomplete": int(fit.incomplete),
        "constant": int(fit.constant),
        "samples": None if labels is None else [str(name) for name in labels.samples],
        "features": None if labels is None else [str(name) for name in labels.features],
    }
    arrays = {name: getattr(fit, name) for name in _ARRAYS if getattr(fit, name) is not None}
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def read(path: StrPath) -> Stored:
    with Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise ValueError(f"{path} is not a pyfuthark model, or it is cut short")
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return _unpack(archive)
        except _NewerVersionError as error:
            raise ValueError(
                f"{path} is a model of format version {error}, and this pyfuthark reads up to "
                f"version {VERSION}: upgrade pyfuthark"
            ) from None
        except _DAMAGE as error:
            raise ValueError(f"{path} is not a pyfuthark model, or is damaged: {error}") from error


def _unpack(archive: Mapping[str, Any]) -> Stored:
    header = json.loads(bytes(archive["header"]))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION:
        raise _NewerVersionError(header["version"])
    settings = Settings(**header["settings"])
    n_features = int(header["n_features"])
    n, k, u = len(archive["design"]), len(archive["explained_variance"]), len(archive["used"])
    fit = Fit(
        design=_floats(archive, "design", n, k + 1),
        basis=_floats(archive, "basis", k + 1, u),
        components=_floats(archive, "components", k, u),
        explained_variance=_floats(archive, "explained_variance", k),
        total_variance=float(header["total_variance"]),
        deviations=_floats(archive, "deviations", u) if settings.scale else None,
        target=_floats(archive, "target", n_features) if settings.quantile else None,
        used=_used(archive["used"], n_features),
        incomplete=int(header["incomplete"]),
        constant=int(header["constant"]),
    )
    if header["features"] is None:
        return Stored(fit, settings, n_features, None)
    import pandas as pd

    labels = Labels(pd.Index(header["samples"]), pd.Index(header["features"]))
    if (len(labels.samples), len(labels.features)) != (n, n_features):
        raise ValueError("its ids do not fit its arrays")
    return Stored(fit, settings, n_features, labels)


def _floats(archive: Mapping[str, Any], name: str, *shape: int) -> NDArray[Any]:
    values = np.asarray(archive[name])
    if values.dtype.kind != "f" or values.shape != shape or 0 in shape:
        raise ValueError(f"{name} should be floats of shape {shape}, not {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite")
    return values


def _used(values: NDArray[Any], n_features: int) -> NDArray[np.int64]:
    # The kernel indexes with these, so a wrong one must never reach it.
    used = values.astype(np.int64, casting="safe")
    if used.ndim != 1 or (np.diff(used, prepend=-1, append=n_features) <= 0).any():
        raise ValueError(f"used is not a set of ascending positions below {n_features}")
    return used
