"""The model's file: an .npz archive of plain arrays and one JSON header. See docs/formats.md."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.batches import Batches
from pyfuthark.decomposition.fitted import Fit, Measures
from pyfuthark.decomposition.labels import Labels, spelled
from pyfuthark.decomposition.settings import Settings
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.limits import MIB

if TYPE_CHECKING:
    import pandas as pd

FORMAT = "pyfuthark-model"
VERSION = 3

UNMEASURED = (
    "the model was first saved in format 1, which lacks its samples' quality measures and box "
    "plots: fit it again to get them"
)

_ARRAYS = ("design", "basis", "components", "explained_variance", "deviations", "target", "used")

# A zip file ends in a record of this size, whose last two bytes give the length of a comment.
# Ours is a checksum of all before it, since zip's own cover only the members' contents.
_END_RECORD, _END_SIZE = b"PK\x05\x06", 22
_SEAL_SIZE = 8

# We never compress a model, and someone who does gains little, since it is mostly floats.
_ALWAYS_ALLOWED, _MOST_RATIO = 4 * MIB, 20


class _NewerVersionError(Exception):
    pass


def write(path: StrPath, fit: Fit) -> None:
    labels, batches = fit.labels, fit.batches
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": asdict(fit.settings),
        "n_features": fit.n_features,
        "total_variance": float(fit.total_variance),
        "incomplete": int(fit.incomplete),
        "constant": int(fit.constant),
        "samples": None if labels is None else spelled(labels.samples),
        "features": None if labels is None else spelled(labels.features),
        "tables": labels is not None and labels.tables,
        "symbols": fit.used_symbols(),
        "measured": True,
        "notices": fit.notices,
        "sheet": None if fit.sheet is None else _packed_sheet(fit.sheet),
        "batch": batches and {"name": batches.name, "levels": batches.levels, "kept": batches.kept},
    }
    arrays = {name: getattr(fit, name) for name in (*_ARRAYS, "kept", "shifts")}
    arrays["batch"] = batches and batches.codes
    arrays |= {field.name: getattr(fit.measures, field.name) for field in fields(Measures)}
    arrays = {name: values for name, values in arrays.items() if values is not None}
    archive = io.BytesIO()
    np.savez(archive, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    contents = archive.getbuffer()
    contents[-2:] = _SEAL_SIZE.to_bytes(2, "little")
    with written_whole(path) as draft, draft.open("wb") as file:
        file.writelines([contents, _seal(contents)])


def read(path: StrPath) -> Fit:
    with Path(path).open("rb") as file:
        try:
            is_archive = zipfile.is_zipfile(file)
        except zipfile.BadZipFile:
            is_archive = False
        if not is_archive:
            raise ValueError(f"{path} is not a pyfuthark model, or it is cut short")
        file.seek(0)
        contents = file.read()
    try:
        return _unpack(_members(contents))
    except _NewerVersionError as error:
        raise ValueError(
            f"{path} is a model of format version {error}, and this pyfuthark reads up to "
            f"version {VERSION}: upgrade pyfuthark"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy have a dozen kinds for bytes that make no sense
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a pyfuthark model, or is damaged: {cause}") from error


def from_pickle(state: Mapping[str, Any]) -> Fit:
    """The fit in a pickled model. Before 0.2.0, a model kept some of its fields beside it."""
    fit: Fit = state["_fit"]
    if "settings" in vars(fit):
        return fit
    beside = ("settings", "n_features", "_labels", "_notices", "_sheet")
    parts = {name.lstrip("_"): state[name] for name in beside if name in state}
    parts = {"kept": None, **vars(fit), **parts}
    if parts.get("measures") is None:
        parts |= {"measures": Measures.unknown(len(fit.design)), "notices": (UNMEASURED,)}
    return Fit(**parts)


def _seal(contents: memoryview) -> bytes:
    return b"%08x" % zlib.crc32(contents)


def _members(contents: bytes) -> dict[str, NDArray[Any]]:
    has_no_comment = contents[-_END_SIZE:].startswith(_END_RECORD) and contents.endswith(b"\0\0")
    if not (has_no_comment or contents.endswith(_seal(memoryview(contents)[:-_SEAL_SIZE]))):
        raise ValueError("it fails its checksum")
    # NumPy stops reading a member where its header says, so zipfile would never check it.
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        members = archive.infolist()
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise ValueError("it is not compressed as NumPy does it")  # nor unpacked bit by bit
        if sum(m.file_size for m in members) > max(_ALWAYS_ALLOWED, _MOST_RATIO * len(contents)):
            raise ValueError(
                f"it unpacks to more than {_ALWAYS_ALLOWED // MIB} MiB and to more than "
                f"{_MOST_RATIO} times its size, which is the limit"
            )
        return {m.filename.removesuffix(".npy"): _array(archive, m) for m in members}


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as packed:
        file = io.BytesIO(packed.read(member.file_size + 1))
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
        raise ValueError(f"{member.filename} is too short for its shape, {shape}")
    file.seek(0)
    return np.lib.format.read_array(file)


def _unpack(archive: Mapping[str, Any]) -> Fit:
    header = json.loads(bytes(archive["header"]))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION:
        raise _NewerVersionError(header["version"])
    if header["version"] == 1:
        header |= {"tables": True, "symbols": None, "measured": False, "sheet": None}
    settings = Settings(**header["settings"])
    n_features = int(header["n_features"])
    n, k, u = len(archive["design"]), len(archive["explained_variance"]), len(archive["used"])
    used = _positions(archive, "used", n_features)
    kept = _positions(archive, "kept", n_features) if settings.filters else None
    if kept is not None and not np.isin(used, kept).all():
        raise ValueError("it uses features that its filter left out")
    n_ranked = n_features if kept is None else len(kept)
    fit = Fit(
        settings=settings,
        n_features=n_features,
        design=_floats(archive, "design", n, k + 1),
        basis=_floats(archive, "basis", k + 1, u),
        components=_floats(archive, "components", k, u),
        explained_variance=_floats(archive, "explained_variance", k),
        total_variance=float(header["total_variance"]),
        deviations=_floats(archive, "deviations", u) if settings.scale else None,
        target=_floats(archive, "target", n_ranked) if settings.quantile else None,
        used=used,
        incomplete=int(header["incomplete"]),
        constant=int(header["constant"]),
        kept=kept,
        measures=_measures(archive, n) if header["measured"] else Measures.unknown(n),
        notices=tuple(map(str, header["notices"])) if header["measured"] else (UNMEASURED,),
        sheet=None if header["sheet"] is None else _unpacked_sheet(header["sheet"], n),
    )
    if header["version"] >= 3 and header["batch"] is not None:
        batches = _batches(header["batch"], archive["batch"], n)
        shifts = _floats(archive, "shifts", len(batches.levels), u)
        fit = replace(fit, batches=batches, shifts=shifts)
    return fit if header["features"] is None else replace(fit, labels=_labels(header, fit))


def _floats(archive: Mapping[str, Any], name: str, *shape: int) -> NDArray[Any]:
    values = np.asarray(archive[name])
    if values.dtype.kind != "f" or values.shape != shape or 0 in shape:
        raise ValueError(f"{name} should be floats of shape {shape}, not {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite")
    return values


def _positions(archive: Mapping[str, Any], name: str, n_features: int) -> NDArray[np.int64]:
    # The kernel indexes with these, so a wrong one must never reach it.
    positions: NDArray[np.int64] = archive[name].astype(np.int64, casting="safe")
    if positions.ndim != 1 or (np.diff(positions, prepend=-1, append=n_features) <= 0).any():
        raise ValueError(f"{name} is not a set of ascending positions below {n_features}")
    return positions


def _batches(named: Mapping[str, Any], codes: NDArray[Any], n: int) -> Batches:
    levels, kept = (tuple(map(str, named[key])) for key in ("levels", "kept"))
    codes = codes.astype(np.int64, casting="safe")
    if codes.shape != (n,) or not np.isin(codes, range(len(levels))).all():
        raise ValueError("its batches do not fit its arrays")
    return Batches(str(named["name"]), levels, codes, kept)


def _measures(archive: Mapping[str, Any], n: int) -> Measures:
    arrays = {field.name: archive[field.name] for field in fields(Measures)}
    for name, values in arrays.items():
        shape = (n, 5) if name in ("before", "after") else (n,)
        if values.dtype.kind not in "if" or values.shape != shape:
            raise ValueError(f"{name} should be numbers of shape {shape}, not {values.shape}")
    return Measures(**arrays)


def _labels(header: Mapping[str, Any], fit: Fit) -> Labels:
    import pandas as pd

    samples, features = pd.Index(header["samples"]), pd.Index(header["features"])
    if (len(samples), len(features)) != (len(fit.design), fit.n_features):
        raise ValueError("its ids do not fit its arrays")
    symbols = header["symbols"]
    if symbols is not None:
        symbols = dict(zip(features[fit.used], map(str, symbols), strict=True))
    return Labels(samples, features, symbols, bool(header["tables"]))


def _packed_sheet(sheet: "pd.DataFrame") -> list[dict[str, Any]]:
    columns = []
    for name, cells in sheet.items():
        levels = cells.cat.categories.tolist() if cells.dtype == "category" else None
        values = np.where(cells.isna(), np.array(None), cells.to_numpy(object)).tolist()
        columns.append({"name": name, "categories": levels, "values": values})
    return columns


def _unpacked_sheet(columns: list[dict[str, Any]], n: int) -> "pd.DataFrame":
    import pandas as pd

    typed: dict[str, Any] = {}
    for column in columns:
        values, levels = column["values"], column["categories"]
        if not isinstance(values, list) or len(values) != n:
            raise ValueError("its sample sheet does not fit its arrays")
        cells = np.array(values, float) if levels is None else pd.Categorical(values, levels)
        typed[str(column["name"])] = cells
    return pd.DataFrame(typed, index=pd.RangeIndex(n))
