"""What `pyfuthark build` writes."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import jedi
import pytest
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.binding import library
from pyfuthark.binding.program import Program, build_of
from pyfuthark.cli.main import main
from pyfuthark.toolchain import artifact, cpu, folders
from pyfuthark.toolchain.stub import PROGRAMS_OWN, package_files

ROOT = Path(__file__).parent.parent.parent
PACKAGE = ROOT / "examples" / "package"
HOT, SPREAD = [0, 4, 0, 0], [1, 2, 1, 0]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def folder(tmp_path):
    built = run("build", PACKAGE / "heat.fut", "-o", tmp_path / "built")
    assert built.exit_code == 0, built.output
    return (tmp_path / "built").rename(tmp_path / "kernels")


@pytest.fixture
def no_compilers(monkeypatch):
    def take_away():
        for variable in ("FUTHARK", "CC", "PYFUTHARK_CACHE"):
            monkeypatch.setenv(variable, os.devnull)

    return take_away


def edit_record(folder, **changes):
    record = folder / folders.RECORD
    record.write_text(json.dumps({**json.loads(record.read_text()), **changes}))


@pytest.mark.parametrize("level", folders.portable_levels())
def test_it_loads_and_profiles_with_no_compiler(folder, no_compilers, monkeypatch, level):
    if level not in cpu.runnable_levels():
        pytest.skip(f"this CPU does not run {level}")
    no_compilers()
    monkeypatch.setenv("PYFUTHARK_CPU", level)
    with pf.load(folder) as program, pf.profile() as profile:
        assert program.diffuse(1, HOT).tolist() == SPREAD
    assert build_of(program).cpu_level == level
    assert profile.lines.text.str.startswith("map3 (").any()


def test_the_profile_command_takes_it(folder, no_compilers):
    no_compilers()
    shown = run("profile", folder, "1", "[0.0, 4.0]", "--runs", 1)
    assert (shown.exit_code, "heat.fut" in shown.output) == (0, True), shown.output


def test_a_pickled_program_needs_no_compiler_either(folder, no_compilers, monkeypatch):
    no_compilers()
    pickled = pickle.dumps(pf.load(folder).diffuse)
    monkeypatch.setattr(library, "_opened", {})
    monkeypatch.setenv("PYFUTHARK_CPU", cpu.runnable_levels()[-1])
    assert pickle.loads(pickled)(1, HOT).tolist() == SPREAD


def test_an_editor_completes_its_entry_points(folder):
    def script(code):
        project = jedi.Project(folder.parent, added_sys_path=[ROOT])
        text = f"import kernels\nkernels.load().{code}"
        return jedi.Script(text, project=project, environment=jedi.InterpreterEnvironment())

    assert [found.name for found in script("dif").complete()] == ["diffuse"]
    (call,) = script("diffuse(").get_signatures()
    assert [parameter.name for parameter in call.params] == ["steps", "temperatures"]


@pytest.mark.parametrize("name", ["values.fut", "state.fut"])
def test_a_stub_is_python_whatever_the_names(name):
    built = build_of(pf.load(ROOT / "tests" / "programs" / name))
    manifest = json.loads((built.directory / artifact.MANIFEST).read_text())
    for file, text in package_files('"a\\".fut', manifest).items():
        compile(text, file, "exec")
    assert set(PROGRAMS_OWN) == {name for name in vars(Program) if name[0] != "_"}


def of_another_release(folder, monkeypatch):
    monkeypatch.setattr(artifact, "this_maker", lambda: "another")
    return "is for another release"


def cut_short(folder, monkeypatch):
    for file in folder.glob(f"*/{artifact.LIBRARY}"):
        file.write_bytes(file.read_bytes()[:5000])
    return "is damaged"


def for_another_cpu(folder, monkeypatch):
    edit_record(folder, builds={"sparc": "sparc-0"})
    return "has no build for"


@pytest.mark.parametrize("spoil", [of_another_release, cut_short, for_another_cpu])
def test_what_cannot_be_used_is_rebuilt_or_says_so(folder, monkeypatch, no_compilers, spoil):
    cause = f"kernels, from pyfuthark {pf.__version__}, {spoil(folder, monkeypatch)}"
    with pytest.warns(pf.Notice, match=cause):
        assert pf.load(folder).diffuse(1, HOT).tolist() == SPREAD
    no_compilers()
    with pytest.raises(pf.ToolchainError, match=f"{cause}.* must be rebuilt"):
        pf.load(folder)


def test_an_option_that_it_was_built_without_is_not_ignored(folder, no_compilers):
    no_compilers()
    with pytest.raises(pf.ToolchainError, match="built without --safe"):
        pf.load(folder, safe=True)


def test_a_record_that_is_missing_later_or_damaged_is_named(folder):
    with pytest.raises(FileNotFoundError, match="`pyfuthark build` did not write"):
        pf.load(folder.parent)
    edit_record(folder, origin={})
    with pytest.raises(ValueError, match="is damaged: it must be rebuilt"):
        pf.load(folder)
    edit_record(folder, version=99, pyfuthark="9.9")
    with pytest.raises(ValueError, match=r"from pyfuthark 9\.9"):
        pf.load(folder)


def test_the_first_format_is_rebuilt_from_its_sources(tmp_path):
    shutil.copy(Path(__file__).with_name("folder-version-1.json"), tmp_path / folders.RECORD)
    with pytest.warns(pf.Notice, match="its sources were compiled"):
        assert pf.load(tmp_path).diffuse(1, HOT).tolist() == SPREAD


def test_building_again_replaces_only_our_files_even_under_a_loaded_program(folder):
    old, before = pf.load(folder), set(folder.iterdir())
    (folder / "notes.txt").write_text("mine")
    (broken := folder.parent / "broken.fut").write_text("entry main = oops")
    assert run("build", broken, "-o", folder).exit_code == 2
    assert set(folder.iterdir()) == {*before, folder / "notes.txt"}

    folders.write_folder(ROOT / "tests" / "programs" / "values.fut", folder, [cpu.cpu_level()])
    assert pf.load(folder).add(1, 2) == 3
    assert len([path for path in folder.iterdir() if path.is_dir()]) == 1
    assert (folder / "notes.txt").read_text() == "mine"
    with pf.profile():
        assert old.diffuse(1, HOT).tolist() == SPREAD


def test_a_full_disk_leaves_no_part_of_a_folder(tmp_path, monkeypatch):
    def write_text(path, text, encoding=None, write=Path.write_text):
        if tmp_path in path.parents:
            raise OSError("No space left on device")
        return write(path, text, encoding)

    monkeypatch.setattr(Path, "write_text", write_text)
    assert "No space left" in run("build", PACKAGE / "heat.fut", "-o", tmp_path / "new").output
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_the_users_own_is_refused(tmp_path):
    (tmp_path / "__init__.py").write_text("mine")
    refused = run("build", PACKAGE / "heat.fut", "-o", tmp_path)
    assert (refused.exit_code, "name a new folder" in refused.output) == (2, True)
    assert (tmp_path / "__init__.py").read_text() == "mine"


@pytest.mark.skipif(not folders.portable_compiler(), reason="the example's wheel is for x86-64")
def test_the_manuals_package_installs_and_runs_outside_the_checkout(tmp_path):
    source = shutil.copytree(PACKAGE, tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-deps"]
    subprocess.run([*pip, "--no-index", "--target", tmp_path / "site", source], check=True)
    shutil.rmtree(source)
    assert (tmp_path / "site" / "heat" / "kernels" / "__init__.pyi").exists()
    path = os.pathsep.join([str(tmp_path / "site"), str(ROOT)])
    shown = subprocess.check_output(
        [sys.executable, "-c", f"import heat; print(heat.diffuse({HOT}).tolist())"],
        env={"PATH": "", "HOME": os.devnull, "CC": os.devnull, "PYTHONPATH": path},
        cwd=tmp_path,
    )
    assert json.loads(shown) == SPREAD
