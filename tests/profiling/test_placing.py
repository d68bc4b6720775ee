"""Which line a finding leads with, whose calls it counts, and what the notes say."""

from dataclasses import replace

import pytest

from pyfuthark.profiling.profile import Profile

MS = 1_000_000
HERE = "a.fut:9:1-4"


def with_groups(made, *changes):
    """The profile, with a group of calls for each set of changes to the first."""
    recording = made.recording()
    return Profile(replace(recording, groups=[replace(recording.groups[0], **c) for c in changes]))


def test_serial_code_leads_with_the_users_hottest_line_and_not_a_librarys(constructed):
    made = constructed()
    task = made.task(HERE, [MS, MS])
    made.gap(None, task, 100 * MS)
    for stack, samples in [
        ("a.fut:1", 40),
        ("a.fut:5->a.fut:2->lib/b.fut:7", 35),
        ("a.fut:5->a.fut:2->lib/b.fut:8", 25),
    ]:
        made.add("ticks", site=2, after=2, stack=stack, samples=samples, sampled_ns=samples * MS)
    (finding,) = made.one_call().profile().findings.to_dict("records")
    assert (finding["hot_line"], finding["stack"]) == ("a.fut:2", "a.fut:5->a.fut:2->lib/b.fut:7")
    assert "Of 100 samples, 60 are on its hottest line, a.fut:2." in finding["evidence"]


def test_serial_code_with_no_samples_leads_with_the_call_that_holds_it(constructed):
    made = constructed(source="\nentry main = 1")
    first, second = (made.task(f"{HERE}->a.fut:{line}:1-2", [MS, MS]) for line in (3, 4))
    made.gap(first, second, 50 * MS)
    made.gap(second, None, 40 * MS)
    assert made.one_call().profile().findings["stack"].tolist() == ["a.fut:9", "a.fut:2"]


def test_uneven_work_leads_with_its_map_and_spells_the_option_both_ways(constructed):
    made = constructed()
    task = made.task(HERE, [50 * MS, 150 * MS], launches=1, uneven_ns=50 * MS)
    made.add("ticks", site=task + 1, after=-1, stack="a.fut:9->a.fut:1", samples=80)
    (finding,) = made.one_call().profile().findings.to_dict("records")
    assert (finding["stack"], finding["hot_line"]) == ("a.fut:9", "a.fut:1")
    assert all(option in finding["advice"] for option in ("`--split 64`", "`split=64`"))


SOURCE = """def turn x = transpose x -- not this transpose
entry main x =
  let made = map f (transpose x)
  in transpose made
entry helper x =
  let made = map f x
  in turn made
entry nested x = transpose (map f x)
entry backwards x =
  let y = reverse x
  in (y, map f (transpose x))"""


@pytest.mark.parametrize(
    ("entry", "location", "move", "stack"),
    [
        ("main", "a.fut:3:14-19", "i + i * n", "a.fut:4"),
        ("main", None, "i + i * n", "a.fut:4"),
        ("helper", "a.fut:6:14-21", "i + i * n", "a.fut:7->a.fut:1"),
        ("nested", "a.fut:8:29-36", "i + i * n", "a.fut:8"),
        ("backwards", "a.fut:10:11-20", "i + i * n", "a.fut:10"),
        ("main", "a.fut:3:14-19", "i * n + i", "a.fut:3"),
    ],
)
def test_a_copy_and_its_samples_are_at_the_transpose(constructed, entry, location, move, stack):
    made = constructed(source=SOURCE, entry=entry)
    copy = made.task(location, [10 * MS, 10 * MS], kind="copy")
    for site in made.sites:
        site["traits"] = {"move": f"{move} -> i * n + i"}
    given = location.rpartition(":")[0] if location else ""
    made.add("ticks", site=copy + 1, after=-1, stack=given, samples=20)
    profile = made.one_call().profile()
    assert profile.findings["stack"].item() == profile.stacks["stack"].item() == stack


def test_a_reversal_that_is_copied_on_one_thread_is_found(constructed):
    made = constructed(source="entry main x =\n  reverse x")
    made.task(None, [10 * MS], kind="copy", cutting="serial")
    assert made.one_call().profile().findings["stack"].item() == "a.fut:2"


def test_a_transpose_comes_before_the_task_that_follows_its_copy(constructed):
    made = constructed(source=SOURCE)
    made.task("a.fut:3:18-19", [10 * MS, 10 * MS], kind="copy")
    for site in made.sites:
        site["traits"] = {"move": "i + i * n -> i * n + i"}
    made.task("a.fut:3:14-33", [MS, MS])
    assert made.one_call().profile().findings["location"].item() == "a.fut:3:21-3:30"


@pytest.mark.parametrize("kind", ["copy", "segmap"])
def test_a_task_of_a_function_that_was_not_inlined_has_its_callers(constructed, kind):
    made = constructed(source=SOURCE)
    task = made.task("a.fut:6:14-21", [MS, 99 * MS], kind=kind, launches=1, uneven_ns=49 * MS)
    for site in made.sites:
        site["traits"] = {"move": "i + i * n -> i * n + i"}
    made.add("ticks", site=task + 1, after=-1, stack="a.fut:11->a.fut:6", samples=20)
    own = "a.fut:7->a.fut:1" if kind == "copy" else "a.fut:6"
    assert made.one_call().profile().findings["stack"].item() == f"a.fut:11->{own}"


def test_time_that_is_spread_over_many_lines_is_put_at_the_call_that_holds_them(constructed):
    made = constructed()
    made.gap(None, None, 100 * MS)
    for line in range(1, 9):
        made.add("ticks", stack=f"a.fut:20->a.fut:{10 + line // 7}->a.fut:{line}", samples=5)
    assert made.one_call().profile().findings["stack"].item() == "a.fut:20->a.fut:10"


def test_a_finding_counts_the_calls_of_its_own_entry_point(constructed):
    made = constructed()
    made.gap(None, None, 30 * MS, runs=3)
    made.call(30 * MS, own_ns=30 * MS, count=3)
    made.call(MS, count=50, group=1)
    findings = with_groups(made, {}, {"entry": "other"}).findings
    assert findings[["entry", "calls"]].to_numpy().tolist() == [["main", 3]]


@pytest.mark.parametrize(
    ("calls", "advice"),
    [
        ([(90 * MS, 89 * MS)], "ascontiguousarray"),
        ([(90 * MS, MS)], "A result is copied"),
        ([(10_000, 5000)] * 1000, "one call in place of many"),
        ([(50_000, 5000)] * 5, None),
        ([(5000, 0)] * 4 + [(4 * MS, 0)], None),  # one lost its core
    ],
)
def test_converting_values_is_a_finding_when_it_matters(constructed, calls, advice):
    made = constructed()
    for binding_ns, arguments_ns in calls:
        made.call(
            binding_ns // 4, binding_ns=binding_ns, arguments_ns=arguments_ns, caller="a.py:3"
        )
    findings = made.profile().findings
    assert findings["cause"].tolist() == ["conversion"] * bool(advice)
    for finding in findings.itertuples():
        assert advice in finding.advice
        assert "a.py:3" in finding.evidence
        assert finding.share == pytest.approx(0.8)


def test_notes_name_the_data_sets_that_they_are_about(constructed):
    made = constructed()
    made.task(HERE, [MS, MS])
    made.add("ticks", site=2, after=2, samples=500)
    made.add("ticks", site=2, after=2, samples=7, group=1)
    for group in range(3):
        made.call(MS, group=group, failed=group == 2)
    names = ("large", "small", "bad")
    failed, thinned, few = with_groups(
        made, *({"dataset": n, "sampled": True} for n in names)
    ).notes
    assert "1 of 3 calls failed (on 'bad')" in failed
    assert "lacks 2 later ones (on 'large')" in thinned
    assert "max_events" not in thinned
    assert "too few samples to say where the time went: 7 (on 'small')" in few
    assert "pf.diagnose" in few
