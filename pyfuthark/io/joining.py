"""A file for each sample, joined on the features' ids."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import collected_notices, notice
from pyfuthark.io.cells.numbers import is_number
from pyfuthark.io.cells.text import read_text
from pyfuthark.io.choices import Choices, advice, argument
from pyfuthark.io.failures import check_shape, naming
from pyfuthark.io.layout.axes import Axis, Matrix
from pyfuthark.io.layout.exporters import EXPORTERS
from pyfuthark.io.layout.parts import Layout
from pyfuthark.io.matrix import Floats, mask, texts
from pyfuthark.io.tables import find_layout, read_table
from pyfuthark.support.wording import counted, listed, quoted

_PACKED = r"(\.(gz|bz2|xz))?"
_OWN_NAMES = [exporter.file_name for exporter in EXPORTERS if exporter.file_name]
_TABLE = re.compile(
    r"(?!readme|\.).*\.(txt|tsv|csv|tab|tabular|counts?|cnt|htseq|out|sf|results|rcc|"
    rf"fpkm_tracking){_PACKED}",
    re.IGNORECASE,
)
_ENDING = re.compile(
    r"((^|[._-])(htseq([._-]?counts?)?|(feature|gene_?|raw_?|read_?)?counts?|quant|abundance|genes|"
    r"isoforms|rsem|salmon|kallisto))*(\.(?!gz|bz2|xz)[a-z_]+)?$|[._-]?ReadsPerGene\.out\.tab$",
    re.IGNORECASE,
)
_DEEPEST = 3
# The share of the stranded counts that are on the forward strand, for each kind of library.
_SHARES = {"reverse": (0, 0.2), "unstranded": (0.4, 0.6), "forward": (0.8, 1)}


class _Sample(NamedTuple):
    layout: Layout
    matrix: Matrix
    said: list[str]


def _files_in(folder: Path) -> list[Path]:
    """The files of the one kind that holds samples, in order of name."""
    files = [
        file
        for depth in range(_DEEPEST)
        for file in sorted(folder.glob("*/" * depth + "*"))
        if _TABLE.fullmatch(file.name) and not file.is_dir()
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    kinds = {own: [file for file in files if own in file.name] for own in _OWN_NAMES}
    if len(kinds := {own: found for own, found in kinds.items() if found}) > 1:
        raise ValueError(f"{folder} has files of several makes, {listed(kinds)}: list those of one")
    for own, found in kinds.items():
        # Where each sample has a folder, one without the file may be a run that failed.
        tops = {folder / file.relative_to(folder).parts[0] for file in found}
        lacking = [top.name for top in sorted(folder.glob("[!.]*/")) if top not in tops]
        if lacking and all(top.is_dir() for top in tops):
            notice(f"set aside {counted(len(lacking), 'folder')} with no {own}: {listed(lacking)}")
        return found
    alike = defaultdict(list)
    for file in files:
        alike[len(file.parts), _TABLE.sub(r"\1", file.name).lower()].append(file)
    if not alike:
        raise ValueError(
            f"{folder} has no matrix.mtx, as 10x's has, and no file for each sample, such "
            "as a .txt, .tsv or quant.sf. If their names end otherwise, list the files"
        )
    chosen = max(alike.values(), key=len)
    if others := [str(file.relative_to(folder)) for file in sorted({*files} - {*chosen})]:
        notice(
            f"set aside {counted(len(others), 'file')} of another ending or depth than the "
            f"samples': {listed(others)}. To choose for yourself, list the files"
        )
    return chosen


def sample_names(files: list[Path]) -> list[str]:
    """Each file's name without its ending, or its folder's. Folders tell equal names apart."""
    paths = []
    for file in files:
        stem = _ENDING.sub("", re.sub(f"{_PACKED}$", "", file.name, count=1), count=1)
        paths.append([*Path(os.path.normpath(file.absolute())).parent.parts, *filter(None, [stem])])
    # In a/quant/counts.txt and b/quant/counts.txt, only a and b name anything.
    while len(paths) > 1 and all(paths) and len({parts[-1] for parts in paths}) == 1:
        paths = [parts[:-1] for parts in paths]
    for length in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-length:]) for parts in paths]
        if len(set(names)) == len(names):
            return names
    raise ValueError(f"some of the files are of one sample: {listed(map(str, files))}")


def join_files(paths: list[Path], choices: Choices) -> Matrix:
    """The files, and those in any folders."""
    idle = ["long", "samples_in_rows"] if choices.samples_in_rows else ["long"]
    choices.refuse(idle, "a file for each sample")
    files = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    samples = Axis("sample", texts(sample_names(files)), texts([file.name for file in files]))
    # What no sample's name matched is left for the rows and columns of each file.
    rest = replace(samples.pick(choices), samples_in_rows=False, in_sheet=None)
    samples.tell()
    samples.converted = np.flatnonzero(samples.kept)
    files = [files[at] for at in samples.converted]
    first = _read_sample(files[0], rest)
    if choices.measure is None and {*_SHARES} <= {*first.layout.written}:
        first = _read_sample(files[0], replace(rest, measure=_strand(files, rest)))
    values, said = _read_all(files, first)
    notice(f"joined {counted(len(files), 'file')}, one for each sample, on their features' ids")
    for texts_by_file in said.values():
        file, text = next(iter(texts_by_file.items()))
        notice(f"in {counted(len(texts_by_file), 'file')}, such as {file.name}, {text}")
    features = replace(first.matrix.features, converted=first.matrix.features.kept)
    return Matrix(values, samples, features, first.matrix.symbols)


def _read_all(files: list[Path], first: _Sample) -> tuple[Floats, dict[str, dict[Path, str]]]:
    """Also each kind of notice. After its colon come the details, which may vary by file."""
    features, odd = first.matrix.features.ids, {}
    check_shape(len(files), len(features))
    values, said = np.empty((len(files), len(features))), defaultdict[str, dict[Path, str]](dict)
    for at, file in enumerate(files):
        layout, matrix, own = _read_twin(file, first) or _read_sample(file, first.layout.choices)
        if layout.exporter != first.layout.exporter:
            raise ValueError(f"{file} and {files[0]} are not from one program: list those of one")
        if (order := _order(features, matrix.features.ids)) is None:
            odd[file] = matrix.features.ids
        else:
            values[at] = matrix.kept_values()[0, order]
        for text in own:
            if not text.startswith("found no header"):  # the file's name stands for one
                said[text.partition(":")[0]][file] = text
    if odd:
        raise ValueError(_disagreement(files[0], features, odd))
    return values, said


def _read_twin(file: Path, first: _Sample) -> _Sample | None:
    """A file with the first one's lines, header and ids, whose layout need not be worked out."""
    (layout, matrix, _), body, ids = first, first.layout.frame.body, first.layout.id_column or 0
    if layout.choices.decimal or len(matrix.values) > 1 or not body.separator:
        return None
    with suppress(ValueError), collected_notices(quiet=True):
        grid = read_text(file, layout.choices.encoding, body.separator)
        if not np.array_equal(grid.lines[grid.lines >= body.lines[0]], body.lines):
            return None
        if body.lines[0] > 1:
            ours, theirs = (replace(g, lines=body.lines[:1] - 1)[0].cells() for g in (grid, body))
            if not layout.is_one_sample and not is_number(ours[-1]):
                ours[-1] = theirs[-1]  # the sample's own name
            if ours != theirs:
                return None
        read = replace(grid, lines=body.lines).read(layout.frame.width, layout.kept, [ids])
        # Fractions, where the first file has none, may be marks between thousands.
        is_alike = (matrix.values % 1 > 0).any() or not (read.values % 1 > 0).any()
        order = _order(matrix.features.names, read.strings[ids])
        if read.faults is None and is_alike and order is not None:
            layout.choices.blank_missing_numbers(read.values)
            return first._replace(matrix=matrix._replace(values=read.values[order].T))
    return None


def _read_sample(file: Path, choices: Choices) -> _Sample:
    with naming(file), collected_notices(quiet=True) as said:
        matrix = read_table(layout := find_layout(file, choices))
        if len(names := matrix.samples.ids) != 1:
            raise ValueError(
                f"it has {len(names)} columns of numbers, {listed(names)}, but should hold one "
                f"sample. Choose a column with {argument('measure')}, or leave the file out with "
                f"{argument('exclude')}"
            )
        if matrix.features.is_numbered:
            raise ValueError(f"it has no ids to join on: name them with {argument('id_column')}")
    return _Sample(layout, matrix, said)


def _strand(files: list[Path], choices: Choices) -> str:
    """The kind of library, if the two stranded columns show the same one for every sample."""
    forward, reverse = (
        _read_all(files, _read_sample(files[0], replace(choices, measure=way)))[0].sum(axis=1)
        for way in ("forward", "reverse")
    )
    shares = forward / np.maximum(forward + reverse, 1)
    least, most = shares.argmin(), shares.argmax()
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in shares[[least, most]]))
    found = f"{span} of the stranded counts are forward"
    for kind, (low, high) in _SHARES.items():
        if low <= shares[least] and shares[most] <= high:
            notice(f"took the libraries for {quoted(kind)}, since {found}")
            return kind
    raise ValueError(
        f"the libraries' strand is unclear: {found}, from {files[least]} to {files[most]}. "
        f"Give {' or '.join(advice(measure=strand) for strand in _SHARES)}"
    )


def _order(wanted: pa.Array, ids: pa.Array) -> slice | pa.Array | None:
    """Where each wanted feature is among `ids`, if they are the same features."""
    if ids.equals(wanted):
        return slice(None)
    order = pc.index_in(wanted, ids)
    is_same = len(ids) == len(wanted) == pc.count_distinct(order).as_py()
    return order.to_numpy() if is_same else None


def _disagreement(first: Path, features: pa.Array, odd: dict[Path, pa.Array]) -> str:
    file, ids = next(iter(odd.items()))
    differences = [
        f"{verb} {counted(len(found), 'id')} ({listed(found.to_pylist(), most=3)})"
        for verb, these, those in (("lacks", features, ids), ("adds", ids, features))
        if len(found := these.filter(~mask(pc.is_in(these, those))))
    ]
    also = f" So do {counted(len(odd) - 1, 'other')}: {', '.join(map(str, [*odd][1:7]))}."
    return (
        f"the files disagree about their features: {file} differs from {first}, as it "
        f"{' and '.join(differences) or 'repeats ids in another order'}.{also * (len(odd) > 1)} "
        f"Count them against "
        f"one annotation, or leave files out with {argument('exclude')}"
    )
