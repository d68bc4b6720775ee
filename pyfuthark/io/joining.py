"""A file for each sample, joined on the features' ids."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.choices import Choices, Picks, argument
from pyfuthark.io.failures import naming
from pyfuthark.io.layout.exporters import STRANDS
from pyfuthark.io.limits import check_shape
from pyfuthark.io.matrix import Matrix, mask, texts
from pyfuthark.io.tables import Table, read_table
from pyfuthark.support.wording import counted, listed, quoted

_PACKED = r"(\.(gz|bz2|xz))?"
# What salmon, kallisto, RSEM and STAR call the file to read, among all that they write.
_OWN_NAMES = ("quant.sf", "abundance.tsv", "genes.results", "ReadsPerGene.out.tab")
_TABLE = re.compile(
    r"(?!readme|\.).*\.(txt|tsv|csv|tab|tabular|counts?|cnt|htseq|out|sf|results|rcc|"
    rf"fpkm_tracking){_PACKED}",
    re.IGNORECASE,
)
_ENDING = re.compile(
    r"((^|[._-])(htseq([._-]?counts?)?|(feature|gene_?|raw_?|read_?)?counts?|quant|abundance|genes|"
    r"isoforms|rsem|salmon|kallisto))*(\.(?!gz|bz2|xz)[a-z_]+)?$",
    re.IGNORECASE,
)
_DEEPEST = 3
# The share of the stranded counts that are on the forward strand, for each kind of library.
_SHARES = {"reverse": (0, 0.2), "unstranded": (0.4, 0.6), "forward": (0.8, 1)}


def sample_files(folder: Path) -> list[Path]:
    """The folder's files of the one kind that holds samples, in order of name."""
    files = [
        file
        for depth in range(_DEEPEST)
        for file in sorted(folder.glob("*/" * depth + "*"))
        if _TABLE.fullmatch(file.name) and not file.is_dir()
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    kinds = {own: [file for file in files if own in file.name] for own in _OWN_NAMES}
    if len(kinds := {own: found for own, found in kinds.items() if found}) > 1:
        raise ValueError(f"it holds files of several makes, {listed(kinds)}: list those of one")
    for own, found in kinds.items():
        _tell_about_folders_without(own, found, folder)
        return found
    alike = defaultdict(list)
    for file in files:
        alike[len(file.parts), _TABLE.sub(r"\1", file.name).lower()].append(file)
    if not alike:
        raise ValueError(
            "it is a folder with no matrix.mtx, as 10x's has, and no file for each sample, such "
            "as a .txt, .tsv or quant.sf. If their names end otherwise, list the files"
        )
    chosen = max(alike.values(), key=len)
    if others := [str(file.relative_to(folder)) for file in sorted({*files} - {*chosen})]:
        notice(
            f"set aside {counted(len(others), 'file')} of another ending or depth than the "
            f"samples': {listed(others)}. To choose for yourself, list the files"
        )
    return chosen


def _tell_about_folders_without(name: str, files: list[Path], folder: Path) -> None:
    """Where each sample has a folder, one without the file may be a run that failed."""
    tops = {folder / file.relative_to(folder).parts[0] for file in files}
    lacking = [top.name for top in sorted(folder.glob("[!.]*/")) if top not in tops]
    if lacking and all(top.is_dir() for top in tops):
        notice(f"set aside {counted(len(lacking), 'folder')} with no {name}: {listed(lacking)}")


def sample_names(files: list[Path]) -> list[str]:
    """Each file's name without its ending, or its folder's. Folders tell equal names apart."""
    paths = []
    for file in files:
        stem = re.sub(rf"([._-]?ReadsPerGene\.out\.tab)?{_PACKED}$", "", file.name, count=1)
        stem = stem if "ReadsPerGene" in file.name else _ENDING.sub("", stem, count=1)
        paths.append([*Path(os.path.normpath(file.absolute())).parent.parts, *filter(None, [stem])])
    # In a/quant/counts.txt and b/quant/counts.txt, only a and b name anything.
    while len(paths) > 1 and all(paths) and len({parts[-1] for parts in paths}) == 1:
        paths = [parts[:-1] for parts in paths]
    for length in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-length:]) for parts in paths]
        if len(set(names)) == len(names):
            return names
    raise ValueError(f"some of the files are of one sample: {listed(map(str, files))}")


def join_files(files: list[Path], choices: Choices) -> Matrix:
    if choices.samples_in_rows:
        raise ValueError(f"{argument('samples_in_rows')} does not apply to a file for each sample")
    names, picks = texts(sample_names(files)), Picks(choices)
    every = np.ones(len(files), dtype=bool)
    chosen = picks.samples(every, names, texts([file.name for file in files]))
    if left := names.filter(~chosen).to_pylist():
        notice(f"set aside {counted(len(left), 'sample')} as asked: {listed(left)}")
    files = [file for file, wanted in zip(files, chosen, strict=True) if wanted]
    # What no sample's name matched is left for the rows and columns of each file.
    only, exclude = (
        tuple(set(patterns or ()) - picks.matched) or None
        for patterns in (choices.only, choices.exclude)
    )
    each = replace(choices, only=only, exclude=exclude)
    try:
        first = _one_sample(files[0], each)
    except ValueError:
        if only or exclude:
            _one_sample(files[0], replace(each, only=None, exclude=None))
            picks.check_all_matched()
        raise
    if first.exporter and first.exporter.measures == STRANDS and choices.measure is None:
        each = replace(each, measure=_strand(files, each))
        first = _one_sample(files[0], each)
    features = first.matrix.features
    check_shape(len(files), len(features))
    values, odd, notes = np.empty((len(files), len(features))), {}, {}
    for at, file in enumerate(files):
        table = _one_sample(file, each) if at else first
        if table.exporter != first.exporter:
            raise ValueError(f"{file} and {files[0]} are not from one program: list those of one")
        notes[file] = table.notes
        if (order := _order(features, table.matrix.features)) is None:
            odd[file] = table.matrix.features
        else:
            values[at] = table.matrix.values[0, order]
    if odd:
        raise ValueError(_disagreement(files[0], features, odd))
    notice(f"joined {counted(len(files), 'file')}, one for each sample, on their features' ids")
    _tell_once(notes)
    return Matrix(values, names.filter(chosen), features, first.matrix.symbols)


def _one_sample(file: Path, choices: Choices) -> Table:
    with naming(file):
        table = read_table(file, choices)
        samples = table.matrix.samples
        if len(samples) != 1:
            raise ValueError(
                f"it has {len(samples)} columns of numbers, {listed(samples)}, but should hold one "
                f"sample. Choose a column with {argument('measure')}, or leave the file out with "
                f"{argument('exclude')}"
            )
        if table.matrix.features is None:
            raise ValueError(f"it has no ids to join on: name them with {argument('id_column')}")
    return table


def _tell_once(notes: dict[Path, list[str]]) -> None:
    """Give each kind of note once. After its colon come the details, which may vary by file."""
    kinds: dict[str, dict[Path, str]] = defaultdict(dict)
    for file, own in notes.items():
        for note in own:
            if not note.startswith("found no header"):  # the file's name stands for one
                kinds[note.partition(":")[0]][file] = note
    for said in kinds.values():
        file, note = next(iter(said.items()))
        is_alike = len(said) == len(notes) and len(set(said.values())) == 1
        notice(f"in {counted(len(said), 'file')}{'' if is_alike else f', such as {file}'}, {note}")


def _strand(files: list[Path], choices: Choices) -> str:
    """The kind of library, if STAR's two stranded columns show the same one for every sample."""
    totals = [
        [_one_sample(file, replace(choices, measure=way)).matrix.values.sum() for file in files]
        for way in ("forward", "reverse")
    ]
    shares = np.array(totals[0]) / np.maximum(np.sum(totals, axis=0), 1)
    least, most = shares.argmin(), shares.argmax()
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in shares[[least, most]]))
    found = f"{span} of the stranded counts are forward"
    for kind, (low, high) in _SHARES.items():
        if low <= shares[least] and shares[most] <= high:
            notice(f"took the libraries for {quoted(kind)}, since {found}")
            return kind
    raise ValueError(
        f"the libraries' strand is unclear: {found}, from {files[least]} to {files[most]}. "
        f"Give one of {listed(STRANDS)} as {argument('measure')}"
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
    others = [str(other) for other in odd][1:]
    also = f" So do {', '.join(others[:6])}{' and more' * (len(others) > 6)}." if others else ""
    return (
        f"the files disagree about their features: {file} differs from {first}, as it "
        f"{' and '.join(differences) or 'repeats ids in another order'}.{also} Count them against "
        f"one annotation, or leave files out with {argument('exclude')}"
    )
