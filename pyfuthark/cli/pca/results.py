"""A run's results as labelled tables, and as text that fits on one screen."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
import pandas as pd

from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.report import summary
from pyfuthark.decomposition.report.study import Study
from pyfuthark.support.wording import counted, duration, listed
from pyfuthark.toolchain.locations import links

if TYPE_CHECKING:
    from pyfuthark.decomposition.verification import Verification
    from pyfuthark.profiling.profile import Profile

# Each table's file, and what its first column is called.
TABLES = {
    "scores.tsv": "sample",
    "loadings.tsv": "feature",
    "variance.tsv": "component",
    "quality.tsv": "sample",
    "associations.tsv": "covariate",
    "significance.tsv": "covariate",
}

NEXT_STEPS = """\
What to try next (after `make run`, the command is .venv/bin/pyfuthark)
  pyfuthark pca examples/expression.tsv -o results          plot a file: docs/tutorial-pca.md
  pyfuthark profile examples/particles.fut --dataset large  see why a Futhark program is slow"""

_MOST_STEPS = 3
_MOST_TASKS = 3
_MOST_THREADS = 2


def tables(fit: Fit, study: Study) -> dict[str, pd.DataFrame]:
    subject = study.parts[-1]
    assert study.associations is not None
    assert study.significance is not None
    loadings = pd.DataFrame(study.loadings.T, study.features, subject.scores.columns)
    if study.symbols is not None:
        loadings["symbol"] = study.symbols
    return {
        "scores.tsv": subject.scores,
        "loadings.tsv": loadings,
        "variance.tsv": _variance(fit, study),
        "quality.tsv": subject.quality,
        "associations.tsv": study.associations,
        "significance.tsv": study.significance.assign(samples=study.sample_counts),
    }


def described(source: str, fit: Fit, study: Study) -> str:
    facts = {"Input:": source, "Method:": summary.method(study), "Used:": summary.used(study)}
    lines = [f"{name:<8}{value}" for name, value in facts.items()]
    whose = " in the samples that the model was fitted to" if study.projected else ""
    lines += ["", f"Variance explained{whose}", f"{'variance':>18}   share  cumulative"]
    for name, variance, ratio, cumulative in _variance(fit, study).itertuples():
        lines.append(f"{name:<6}{variance:>12.6g}{ratio:>8.1%}{cumulative:>12.1%}")
    return "\n".join(lines)


def columns_held(fit: Fit, study: Study) -> str:
    """Which of the sample sheet's columns each file holds, for whoever is about to share it."""
    held = {"report.html": study.fitted.sheet, "model.npz": fit.sheet}
    names = {file: pd.DataFrame(sheet).columns for file, sheet in held.items()}
    lines = [
        f"of the sample sheet, {file} holds {listed(columns, most=12) or 'nothing'}"
        for file, columns in names.items()
    ]
    if study.withheld:
        lines.append(f"left out {summary.withheld(study)}: --show COLUMN puts one in")
    return "\n".join(lines)


def verdict(verification: "Verification") -> str:
    if not verification.ok:
        return f"Verification\n{verification}"
    table = verification.table
    return (
        f"Verification: Futhark agrees with NumPy on all {len(table)} quantities that were "
        f"compared.\nThe largest relative error is {table['error'].max():.0e}, and "
        f"{table['tolerance'].max():.0e} is allowed. `pyfuthark verify` lists them all."
    )


def hottest_tasks(profile: "Profile", folder: Path | None) -> str:
    data = profile.data
    tasks = data.tasks.head(_MOST_TASKS)
    work = max(data.breakdown["work_ns"].sum(), 1)
    lines = [
        f"Profile: Futhark took {duration(data.calls['wall_ns'].sum())} on "
        f"{counted(data.calls['threads'].max(), 'thread')}.{_hottest_steps(data.stacks)}",
        f"Of its {counted(len(data.tasks), 'task')} (parallel loops), these worked most:",
        f"  {'task':<44}{'work':>5}{'thread':>8}{'runtime':>10}{'runs':>8}{'iterations':>12}",
    ]
    chunks = data.counters.query("level == 'parloop'").rename(columns={"name": "loop"})
    for at, task in enumerate(tasks.to_dict("records")):
        place = ":".join(str(task["location"] or task["name"]).split(":")[:2])  # file and line
        title = f"{task['kind']} at {place}"[:43].ljust(44) + f"{task['work_ns'] / work:>5.0%}"
        own = tasks.iloc[[at]].filter(["worker", "program", "name"])
        for counters in _by_thread(chunks.merge(own.rename(columns={"name": "task"}))):
            lines.append(f"  {title:<49}{counters}")
            title = ""
    shown = "A run is a chunk of the task's iterations."
    if data.tasks["threads"].max() > _MOST_THREADS:
        shown += " Only the busiest and the least busy thread are shown."
    saved = click.format_filename((folder or Path("DIR")) / "profile.pfprof")
    how = "" if folder else "add -o DIR, then run "
    return "\n".join([*lines, shown, f"For every table, {how}`pyfuthark report {saved}`."])


def _hottest_steps(stacks: pd.DataFrame) -> str:
    steps = [_step(*row) for row in stacks[["stack", "functions"]].to_numpy()]
    times = stacks["sampled_ns"].groupby(steps).sum()
    shares = (times[times > 0] / times.sum()).drop("", errors="ignore").nlargest(_MOST_STEPS)
    listed = ", ".join(f"{step} {share:.0%}" for step, share in shares.items())
    return f"\nHottest steps: {listed}." if listed else ""


def _step(stack: str, functions: tuple[str, ...]) -> str:
    """The function that an entry point, or its job in `pca.fut`, called in another file."""
    files = [Path(file).name for file, _ in links(stack)]
    calls = zip(functions, files, strict=True)
    return next((function for function, file in calls if file not in (files[0], "pca.fut")), "")


def _by_thread(chunks: pd.DataFrame) -> Iterator[str]:
    sums = chunks.groupby("thread")[["runtime_ns", "runs", "iterations"]].sum()
    if len(sums) > _MOST_THREADS:
        sums = sums.sort_values("runtime_ns").iloc[[-1, 0]]
    for thread, runtime, runs, iterations in sums.itertuples():
        yield f"{thread:>8}{duration(runtime):>10}{runs:>8,}{iterations:>12,}"


def _variance(fit: Fit, study: Study) -> pd.DataFrame:
    columns = {
        "variance": fit.explained_variance,
        "ratio": study.variance_ratio,
        "cumulative_ratio": study.variance_ratio.cumsum(),
    }
    return pd.DataFrame(columns, index=study.fitted.scores.columns)
