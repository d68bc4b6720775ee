from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording.rows import DTYPES, CallGroup, ProgramFacts, Recording
from pyfuthark.profiling.profile import Profile

COUNTED = Path(__file__).parent.parent / "programs" / "counted.fut"


@pytest.fixture(scope="session")
def counted_path():
    return COUNTED


@pytest.fixture
def counted():
    """A fresh context, whose scheduler has no history and so launches every task in parallel."""
    with pf.load(COUNTED, threads=2) as program:
        yield program


class Constructed:
    """Builds a recording of one entry point by hand, so that analyses can be tested exactly."""

    def __init__(self, threads=2, source="", entry="main", split=0, first_number=10):
        self.threads, self.source, self.entry, self.split = threads, source, entry, split
        self.first_number = first_number
        self.sites = []
        self.places = {"": 0}
        self.rows = {name: [] for name in DTYPES}

    def task(
        self,
        location=None,
        work=(),
        *,
        kind="segmap",
        runs=1,
        iterations=1000,
        preempted=0,
        serial=0,
        cutting="freely",
        schedule="static",
        **losses,
    ):
        """Add a task and its loop. `work` is for each thread, and `preempted` is thread 0's."""
        site = len(self.sites)
        name = f"futhark_mc_{kind}_task_{self.first_number + site}"
        facts = {
            "kind": kind,
            "task": name,
            "parent": None,
            "location": location,
            "cutting": cutting,
        }
        loop = f"futhark_mc_{kind}_parloop_{self.first_number + site + 1}"
        self.sites += [
            dict(facts, name=name, level="task"),
            dict(facts, name=loop, level="parloop"),
        ]
        wall = max(work, default=0)
        launch = {"runs": runs, "iterations": iterations, f"{schedule}_runs": runs}
        self.add("counters", site=site, runtime_ns=wall + serial, **launch)
        whole = {"total_runs": runs, "total_iterations": iterations, "total_ns": wall}
        for thread, ns in enumerate(work):
            own = dict(whole, preempted_ns=preempted) if thread == 0 else {}
            chunks = {
                "runs": runs,
                "iterations": iterations // len(work),
                "runtime_ns": ns,
                "work_ns": ns,
            }
            self.add("counters", site=site + 1, thread=thread, **chunks, **own)
        self.add("losses", site=site, serial_ns=serial)
        self.add("losses", site=site + 1, **{"ideal_ns": wall - preempted, **losses})
        return site

    def gap(self, after, before, wall_ns, runs=1, preempted_ns=0):
        """Add serial code. None is the start or the end of the call; add every task first."""
        after, before = (len(self.sites) if site is None else site for site in (after, before))
        times = {"runs": runs, "wall_ns": wall_ns, "preempted_ns": preempted_ns}
        self.add("gaps", site=before, after=after, **times)

    def call(self, wall_ns, task_times=None, **fields):
        for site, ns in (task_times or {}).items():
            self.add("task_times", call=len(self.rows["calls"]), site=site, wall_ns=ns)
        self.add("calls", **{"count": 1, "wall_ns": wall_ns, **fields})

    def one_call(self):
        """Add the call that consists of the tasks and gaps so far."""
        own = self.total("gaps", "wall_ns") + self.total("losses", "serial_ns")
        loops, work = self.total("counters", "total_ns"), self.total("counters", "work_ns")
        self.call(own + loops, own_ns=own, work_ns=work, imbalance_ns=self.threads * loops - work)
        return self

    def add(self, table, **fields):
        """A `stack` or a `caller` is given as text."""
        for field in {"stack", "caller"} & fields.keys():
            fields[field] = self.places.setdefault(fields[field], len(self.places))
        self.rows[table].append(fields)

    def total(self, table, field):
        return sum(row.get(field, 0) for row in self.rows[table])

    def recording(self):
        tables = {name: np.zeros(len(rows), DTYPES[name]) for name, rows in self.rows.items()}
        for name, rows in self.rows.items():
            for position, row in enumerate(rows):
                for field, value in row.items():
                    tables[name][field][position] = value
        tools = ("0.25.32", "clang", ["-O3"], "x86-64-v3", "A CPU", 64)
        program = ProgramFacts("a.fut", "digest", self.sites, {"a.fut": self.source}, *tools)
        group = CallGroup(0, self.entry, self.threads, self.split, "")
        return Recording(0, [program], [group], tables, list(self.places))

    def profile(self):
        return Profile(self.recording())


@pytest.fixture(scope="session")
def constructed():
    return Constructed
