"""`profile`, `report`, `diff` and `scale`, on a real program."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.cli.main import main
from pyfuthark.profiling.storage import read_recording, write_recording

PROGRAM = Path(__file__).parent.parent / "programs" / "with_cases.fut"


@pytest.fixture(autouse=True)
def workspace(futhark, tmp_path, monkeypatch):
    shutil.copy(PROGRAM, tmp_path / "p.fut")
    (tmp_path / "packed.in.gz").write_bytes(gzip.compress(b"3i64 [1f32, 2, 3, 4, 5]"))
    monkeypatch.chdir(tmp_path)


def run(line, status=0, **options):
    result = CliRunner().invoke(main, line, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def iterations_of_each_call(path):
    events = pf.load_profile(path).events
    return (events["stop"] - events["start"]).groupby(events["call"]).sum().tolist()


def test_only_the_runs_are_recorded_and_not_the_warm_up():
    result = run("profile p.fut -e sum_to 1000 --runs 3 --warmup 2 --threads 3 --split 8 -o out")
    assert iterations_of_each_call("out") == [1000] * 3
    assert pf.load_profile("out").calls[["threads", "split"]].iloc[0].tolist() == [3, 8]
    assert "Hottest tasks" in result.stdout
    assert result.stderr == "wrote out\n"


def test_the_extra_runs_spinning_and_sampling_can_be_chosen():
    run("profile p.fut -e sum_to 1000 --threads 2 --sequential -o all")
    assert pf.load_profile("all").baselines.notna().all(axis=None)
    assert len(pf.load_profile("all").baselines) == 1
    run("profile p.fut -e sum_to 1000 --threads 2 --no-baseline --no-spin --no-sampling -o bare")
    bare = pf.load_profile("bare").recording
    assert (bare.baseline, bare.sequential) == (None, [])
    assert [(group.spin, group.sampled) for group in bare.groups] == [(False, False)]


SCRIPT = """
import os, sys, threading
import pyfuthark as pf
from beside import SIZE

print(sys.argv[1:])
program = pf.load("p.fut")
program.sum_to(SIZE)
with pf.profile():
    program.sum_to(20)
os.chdir("scripts")
threading.Timer(0.1, program.sum_to, [30]).start()
sys.exit(3)
"""


def test_a_script_s_calls_are_recorded_on_every_thread(capfd):
    Path("scripts").mkdir()
    Path("scripts/job.py").write_text(SCRIPT)
    Path("scripts/beside.py").write_text("SIZE = 10")
    result = run("profile scripts/job.py a --runs 2 -o out --help -- -o theirs", status=3)
    assert capfd.readouterr().out == "['a', '--runs', '2', '--help', '-o', 'theirs']\n"
    assert sorted(iterations_of_each_call("out")) == [10, 20, 30]
    assert "3 calls" in result.stdout


def test_a_script_that_fails_still_leaves_a_profile(capfd):
    Path("job.py").write_text("import pyfuthark as pf\npf.load('p.fut').pick([0, 5])")
    run("profile -o out job.py", status=1)
    assert "out of bounds" in capfd.readouterr().err
    assert pf.load_profile("out").calls["failed"].tolist() == [1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--runs 2 job.py", "--runs is for a .fut program"),
        ("job.py -o job.py", "overwrite"),
        ("job.py p.fut -o p.fut", "overwrite"),
        ("job.py -o out", "ended with code 9 before its profile was written"),
    ],
)
def test_refusals_with_a_script(line, cause):
    Path("job.py").write_text("import os\nos._exit(9)")
    assert cause in run(f"profile {line}", status=2).stderr


@pytest.mark.parametrize(
    "inputs", ["2 [0.1,2,3]", "2 xs.npy", "'2i64 [1f32, 2, 3]'", "-", "-- -2 xs.npy"]
)
def test_inputs_come_from_arguments_files_or_a_pipe(inputs):
    np.save("xs.npy", np.float32([1, 2, 3]))
    run(f"profile p.fut --runs 1 -o out {inputs}", input="2 [1f32, 2, 3]")
    assert iterations_of_each_call("out") == [3]


def test_a_value_longer_than_any_file_name_is_still_a_value():
    Path("out").touch()
    run(f"profile p.fut --runs 1 -o out 2 '{[1.5] * 2000}'")
    assert iterations_of_each_call("out") == [2000]


def test_test_blocks_supply_the_inputs_and_skipped_ones_are_named():
    result = run("profile p.fut --runs 1 -o out")
    assert iterations_of_each_call("out") == [3, 1000, 5]
    datasets = pf.load_profile("out").calls["dataset"]
    assert (datasets[0], datasets.nunique()) == ("inline", 3)
    assert "absent.in is missing" in result.stderr
    assert "packed.in is missing" in result.stderr


def test_test_blocks_are_chosen_by_entry_and_by_name():
    run("profile p.fut -e pick --runs 1 -o out")
    assert pf.load_profile("out").calls["failed"].tolist() == [0]
    run("profile p.fut --dataset packed --runs 1 -o out")
    assert iterations_of_each_call("out") == [5]


def test_a_call_that_fails_still_leaves_a_profile():
    result = run("profile p.fut -e pick --dataset 'out of bounds' -o out", status=2)
    assert "Index [5] out of bounds" in result.stderr
    assert pf.load_profile("out").calls["failed"].tolist() == [1]
    assert "1 of 1 calls failed" in run("report out -o out.html").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-e nothing", "choose with -e from main, pick, sum_to"),
        ("-e sum_to", "no test block for it"),
        ("-e sum_to 1 2", "sum_to takes (n: i64)"),
        ("-e sum_to 1.5", "1.5"),
        ("-e sum_to data.in", "neither a file nor a Futhark value"),
        ("--dataset huge", "'inline'"),
        ("--dataset absent", "absent.in is missing"),
        ("--dataset inline 1 [1]", "not both"),
        ("-e sum_to 1 -o nowhere/out", "no directory"),
    ],
)
@pytest.mark.parametrize("command", ["profile", "scale"])
def test_bad_arguments_get_their_cause_and_no_file(command, arguments, cause):
    assert cause in run(f"{command} p.fut -o out {arguments}", status=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "line",
    [
        "profile p.fut -o p.fut",
        "profile p.fut -o packed.in.gz",
        "profile p.fut --dataset inline -o packed.in.gz",
        "profile p.fut packed.in.gz -o link",
        "scale p.fut packed.in.gz -o ./packed.in.gz",
        "report tasks.csv -o tasks.csv",
        "report tasks.csv --perfetto tasks.csv",
        "report tasks.csv --speedscope tasks.csv",
        "report tasks.csv --csv .",
    ],
)
def test_an_input_is_never_overwritten(line):
    run("profile p.fut -e sum_to 10 -o tasks.csv")
    Path("link").symlink_to("packed.in.gz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "overwrite" in run(line, status=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("line", ["report {}", "profile {}.fut", "profile p.fut -e sum_to 1 -o {}"])
def test_a_files_name_cannot_steer_the_terminal(line):
    name = "a\x1b]0;title\x07\x1b[2J"
    Path(name).touch()
    Path(f"{name}.fut").write_text("entry main = absent")
    result = CliRunner().invoke(main, line.format(name).split(), color=True)
    assert ("title" in result.output, "\x1b" in result.output) == (True, False)


def test_report_writes_every_view():
    recorded = run("profile p.fut -e sum_to 1000 -o out")
    views = "-o a.html --perfetto a.json --speedscope b.json --csv tables"
    assert run(f"report out {views}").stdout == recorded.stdout
    assert [p["name"] for p in json.loads(Path("b.json").read_text())["profiles"]] == ["1000"]
    assert Path("a.html").read_text().startswith("<!doctype html>")
    trace = json.loads(Path("a.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "call" for event in trace) == 5
    assert len(Path("tables/calls.csv").read_text().splitlines()) == 6


@pytest.mark.parametrize("line", ["report cut", "report p.fut", "diff out cut", "report out.html"])
def test_a_truncated_or_foreign_profile_gets_one_line(line):
    run("profile p.fut -e sum_to 10 -o out")
    run("report out -o out.html")
    Path("cut").write_bytes(Path("out").read_bytes()[:-200])
    (message,) = run(line, status=2).stderr.splitlines()
    assert line.split()[-1] in message


def saved_with_wall_time(path, wall_ns):
    run(f"profile p.fut -e sum_to 10 -o {path}")
    recording, _ = read_recording(path)
    recording.tables["calls"]["wall_ns"] = wall_ns
    write_recording(path, recording, None)


def test_diff_fails_only_past_its_threshold():
    saved_with_wall_time("fast", 10**9)
    saved_with_wall_time("slow", 12 * 10**8)
    failed = run("diff fast slow", status=1)
    assert "+20.0%" in failed.stdout
    assert failed.stderr == "slower by over 5%: sum_to\n"
    run("diff fast slow --threshold 19", status=1)
    run("diff fast slow --threshold 21%")
    assert "faster" in run("diff slow fast").stdout
    for ambiguous_or_wrong in ("0.1", "nan", "-5", "much"):
        run(f"diff fast slow --threshold {ambiguous_or_wrong}", status=2)


def test_diff_does_not_pass_a_run_that_failed():
    run("profile p.fut -e pick [0,1] -o good")
    run("profile p.fut -e pick [0,5] -o bad", status=2)
    assert "no successful calls" in run("diff good bad", status=2).stderr


def test_scale_prints_the_sweep_and_saves_it_for_the_page(visit):
    result = run("scale p.fut -e sum_to 100000 --threads 1,2,512 --runs 2 -o out")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert [row[1:4] for row in rows if row[:1] == ["512"]] == [["-", "-", "-"]]
    assert "memory bandwidth" in " ".join(result.stdout.split())
    assert pf.load_profile("out").scaling["threads"].tolist() == [1, 2, 512]
    run("report out -o out.html")
    page = visit(Path("out.html").resolve())
    predicted = pf.load_profile("out").scaling["predicted_speedup"]
    expect(page.locator("circle.predicted")).to_have_count(int(predicted.count()))
    expect(page.locator("#source")).to_contain_text("entry sum_to")


def test_scale_saves_one_sweep_only():
    assert "choose with --dataset" in run("scale p.fut -o out", status=2).stderr
