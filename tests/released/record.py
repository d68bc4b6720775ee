"""Keeps what a release promises: the names in its manual, and what it saved, with the numbers.

Run `python tests/released/record.py tests/released/COMMIT` in that release's checkout.
"""

import inspect
import json
import pickle
import re
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd

import pyfuthark as pf
from pyfuthark import sklearn
from pyfuthark.cli.main import main

PROGRAM = Path(__file__).parent.parent / "programs" / "counted.fut"
RESULTS = ["scores", "components", "explained_variance", "explained_variance_ratio", "mean"]
RESULTS += ["deviation", "target", "design", "basis", "used"]
MEASURED = ["counters", "tasks", "events", "calls", "breakdown", "serial"]


def counts(samples, seed):
    values = np.random.RandomState(seed).poisson(np.arange(5, 65, 5), (samples, 12))
    return pd.DataFrame(values.astype(float)).add_prefix("gene").add_prefix("s", axis=0)


FITTED, NEW = counts(6, seed=1), counts(2, seed=2)


def model_numbers(model):
    results = {name: getattr(model, name) for name in RESULTS} | {"new": model.transform(NEW)}
    return {name: np.asarray(values).tolist() for name, values in results.items()}


def estimator_numbers(estimators):
    pca, normalizer = estimators
    scores = pca.transform(NEW)
    return {
        "scores": scores.tolist(),
        "inverse": pca.inverse_transform(scores).tolist(),
        "normalised": normalizer.transform(NEW).tolist(),
        **model_numbers(pca.model_.with_ids(FITTED.index, FITTED.columns)),
    }


def profile_numbers(profile):
    """What was measured. Findings are worked out afresh, and may improve."""
    return {name: json.loads(getattr(profile, name).to_json(orient="columns")) for name in MEASURED}


def surface(model, profile, program):
    """Every public name, with a function's parameters, a table's columns or a command's flags."""
    owners = {"Model": model, "Profile": profile, "Program": program}
    owners |= {"Verification": pf.verify(FITTED), "Result": pf.reference.pca(FITTED)}
    owners |= {"QuantilePCA": sklearn.QuantilePCA().fit(FITTED)}
    owners |= {"QuantileNormalizer": sklearn.QuantileNormalizer().fit(FITTED)}
    things = {f"pf.{name}": getattr(pf, name) for name in pf.__all__}
    things |= {f"reference.{n}": getattr(pf.reference, n) for n in ("pca", "quantile_normalize")}
    things |= {"pf.compare()": pf.compare(profile, profile)}
    things |= {"pf.scaling()": pf.scaling(program.mapped, [1], threads=[1], repeats=1)}
    for label, owner in owners.items():
        if label.startswith("Quantile"):
            things[label] = type(owner)
        for name in dir(owner):
            if not name.startswith("_") and not _is_not_ours(owner, name):
                things[f"{label}.{name}"] = getattr(owner, name)
    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
    flags = {
        f"pyfuthark {name}": sorted(
            flag
            for option in command.params
            for flag in option.opts + option.secondary_opts
            if flag.startswith("-")
        )
        for name, command in commands.items()
    }
    return {name: _described(thing) for name, thing in things.items()} | flags


def shown_in_manual(offered, checkout):
    """The part of a `surface` that the manual shows. The rest may change freely."""
    pages = [checkout / "README.md", *checkout.glob("docs/*.md")]
    manual = "\n".join(page.read_text("utf-8") for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    words = set(re.findall(r"-*\w[\w-]*", code))

    def is_shown(name):
        return re.split(r"[. ]", name.partition("=")[0].removesuffix("()"))[-1] in words

    return {name: list(filter(is_shown, offered[name])) for name in filter(is_shown, offered)}


def _is_not_ours(owner, name):
    """scikit-learn's own methods, and the entry points of the program that stands for any."""
    if isinstance(owner, (sklearn.QuantilePCA, sklearn.QuantileNormalizer)):
        return not (name in vars(owner) or name in vars(type(owner))) or name.startswith("set_")
    return type(owner).__name__ == "Program" and name in owner


def _described(thing):
    if isinstance(thing, pd.DataFrame):
        return list(thing.columns)
    if not callable(thing) or (isinstance(thing, type) and issubclass(thing, BaseException)):
        return []
    return [
        ("" if parameter.kind == parameter.KEYWORD_ONLY else f"{position}: ")
        + parameter.name
        + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")
        for position, parameter in enumerate(inspect.signature(thing).parameters.values())
    ]


def live_objects():
    model = pf.pca(FITTED, 3, log2=True, top=7, scale=True)
    program = pf.load(PROGRAM, threads=2)
    with pf.profile() as profile:
        program.scanned(np.arange(1000))
        program.centred(np.ones((1, 50), int))
    return model, profile, program


def record(directory):
    model, profile, program = live_objects()
    estimators = (
        sklearn.QuantilePCA(2, log2=True, top=7, scale=True, whiten=True).fit(FITTED),
        sklearn.QuantileNormalizer(ties="mean").fit(FITTED),
    )
    directory.mkdir()
    model.save(directory / "model.npz")
    profile.save(directory / "profile.pfprof")
    (directory / "estimators.pickle").write_bytes(pickle.dumps(estimators))
    (directory / "model.pickle").write_bytes(pickle.dumps(model))
    numbers = {
        "model": model_numbers(model),
        "estimators": estimator_numbers(estimators),
        "profile": profile_numbers(profile),
    }
    write(directory / "numbers.json", numbers)
    write(directory / "surface.json", shown_in_manual(surface(model, profile, program), Path()))


def write(path, facts):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in facts.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
