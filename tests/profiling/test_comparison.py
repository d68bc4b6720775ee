from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyfuthark as pf
from pyfuthark.profiling.matching import Mark, matched
from pyfuthark.profiling.profile import Profile

JITTER = [0, 10, -10, 20, -20]


@pytest.fixture
def run(constructed):
    def run(times, jitter=JITTER, first_number=10, entry="main"):
        """A profile of a program with one task a line, given as {its text: its time}."""
        made = constructed(source="\n".join(times), first_number=first_number, entry=entry)
        sites = {
            made.task(f"a.fut:{line}:1-{len(text) + 1}"): ns
            for line, (text, ns) in enumerate(times.items(), start=1)
        }
        for off in jitter:
            times = {site: ns + off for site, ns in sites.items()}
            made.call(sum(times.values()) + 100, times)
        return made.profile()

    return run


def verdicts(table):
    return dict(zip(table["text"].fillna(table["part"]), table["verdict"], strict=True))


def test_tasks_match_across_renumbering(run):
    before = run({"map f": 1000, "map g": 2000, "map h": 3000})
    after = run({"map new": 500, "map f": 1000, "map g": 4000}, first_number=70)
    table = pf.compare(before, after)
    assert verdicts(table) == {
        "call": "faster",
        "serial": "same",
        "map h": "removed",
        "map g": "slower",
        "map new": "added",
        "map f": "same",
    }
    (g,) = table.query("text == 'map g'").itertuples()
    assert (g.before_task, g.after_task) == (
        "futhark_mc_segmap_task_12",
        "futhark_mc_segmap_task_74",
    )
    assert (g.before_ns, g.after_ns, g.change, g.location) == (2000, 4000, 1.0, "a.fut:3:1-6")
    whole, parts = table.iloc[0], table.iloc[1:]
    assert parts[["before_ns", "after_ns"]].sum().tolist() == [whole.before_ns, whole.after_ns]


@pytest.mark.parametrize(
    ("after_ns", "jitter", "threshold", "verdict"),
    [
        (1200, JITTER, 0.05, "slower"),
        (800, JITTER, 0.05, "faster"),
        (1200, JITTER, 0.3, "same"),
        (1200, [0, 200, -200, 400, -400], 0.05, "same"),
        (1200, [0, 10, -10, 20, 50_000], 0.05, "slower"),  # one disturbed call hides nothing
        (1000, [0, 10, -10, 20, 50_000], 0.05, "same"),
        (1200, [0], 0.05, "same"),  # one call shows no spread
        (1500, [0], 0.05, "slower"),
    ],
)
def test_change_against_noise(run, after_ns, jitter, threshold, verdict):
    table = pf.compare(run({"map f": 1000}), run({"map f": after_ns}, jitter), threshold)
    assert verdicts(table)["call"] == verdict


def test_several_inputs_are_compared_one_by_one(constructed):
    def two_inputs(small_ns):
        made = constructed()
        for wall_ns, iterations in [(small_ns, 10), (100_000, 1000)]:
            for off in JITTER:
                made.call(wall_ns + off, iterations=iterations)
        return made.profile()

    calls = pf.compare(two_inputs(1000), two_inputs(2000)).query("part == 'call'")
    assert calls[["entry", "verdict"]].values.tolist() == [
        ["main #1", "slower"],
        ["main #2", "same"],
    ]


@pytest.fixture
def on_datasets(constructed):
    def on_datasets(**times):
        made = constructed()
        for group, wall_ns in enumerate(times.values()):
            for off in JITTER:
                made.call(wall_ns + off, group=group)
        recording = made.recording()
        groups = [replace(recording.groups[0], dataset=name) for name in times]
        return Profile(replace(recording, groups=groups))

    return on_datasets


def test_data_sets_of_the_same_size_are_matched_by_name(on_datasets):
    before, after = on_datasets(a=1000, b=9000, c=10), on_datasets(b=9000, a=2000)
    with pytest.warns(pf.Notice, match="left out 'c'"):
        calls = pf.compare(before, after).query("part == 'call'")
    assert calls[["entry", "dataset", "verdict"]].values.tolist() == [
        ["main on b", "b", "same"],
        ["main on a", "a", "slower"],
    ]


def test_different_data_sets_are_not_compared_silently(on_datasets):
    with pytest.warns(pf.Notice, match="comparing different data sets"):
        pf.compare(on_datasets(a=1000), on_datasets(b=1000))
    with pytest.raises(ValueError, match="share no data set"):
        pf.compare(on_datasets(a=1000, b=1000), on_datasets(c=1000))


def test_paths_and_a_renamed_entry(run, tmp_path):
    run({"map f": 1000}).save(tmp_path / "a")
    assert (
        verdicts(pf.compare(tmp_path / "a", run({"map f": 10}, [0], entry="b")))["call"] == "faster"
    )


def test_refusals(run):
    profile = run({"map f": 1000})
    with pytest.raises(ValueError, match=r"no successful calls .* \['main'\] and the second none"):
        pf.compare(profile, run({}, jitter=[]))
    with pytest.raises(ValueError, match="threshold"):
        pf.compare(profile, profile, threshold=-1)
    with pytest.raises(TypeError, match="not DataFrame"):
        pf.compare(profile, profile.tasks)


def test_moved_and_edited_tasks_match():
    a, b, c = Mark("segmap", "a"), Mark("segred", "b"), Mark("segmap", "c")
    assert matched([a, b, c], [c, a, b]) == [(0, 1), (1, 2), (2, 0)]
    assert matched([a, b, c], [a, b._replace(text="edited"), c]) == [(0, 0), (1, 1), (2, 2)]
    assert matched([a, b], [a, c]) == [(0, 0), (1, None), (None, 1)]


def test_copies_match_by_what_they_move_and_where():
    f, g = Mark("segmap", "f"), Mark("segred", "g")
    flip, turn, unknown = Mark("copy", "", "flip"), Mark("copy", "", "turn"), Mark("copy", "")

    def paired(before, after):
        return [(i, j) for i, j in matched(before, after) if None not in (i, j)]

    assert paired([flip, f], [turn, f]) == [(1, 1)]
    assert paired([flip, f], [g, flip, f]) == [(0, 1), (1, 2)]
    assert paired([flip, f, g], [f, g, flip]) == [(1, 0), (2, 1)]
    assert paired([unknown, f], [flip, f]) == [(0, 0), (1, 1)]
    assert paired([unknown, f], [f, unknown]) == [(1, 0)]


marks = st.lists(
    st.builds(Mark, st.sampled_from(["segmap", "copy"]), st.sampled_from(["", "a", "b"]))
)


@given(marks, marks)
def test_every_task_appears_once_and_keeps_its_kind(before, after):
    pairs = matched(before, after)
    assert sorted(i for i, _ in pairs if i is not None) == list(range(len(before)))
    assert sorted(j for _, j in pairs if j is not None) == list(range(len(after)))
    assert all(before[i].kind == after[j].kind for i, j in pairs if None not in (i, j))
