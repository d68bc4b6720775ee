import shutil
import subprocess
import sys

import pytest

import pyfuthark as pf
from pyfuthark.binding.library import open_library
from pyfuthark.binding.program import Program
from pyfuthark.toolchain import cpu
from pyfuthark.toolchain.building import build
from pyfuthark.toolchain.cache import is_intact
from pyfuthark.toolchain.compilers.c_compiler import find_zig
from pyfuthark.toolchain.compilers.futhark import Futhark
from pyfuthark.toolchain.runtime import splice

pytestmark = pytest.mark.usefixtures("empty_cache")


def entries(cache):
    return [path for path in (cache / "builds").iterdir() if path.is_dir()]


def test_imports_packages_and_odd_paths_and_a_rebuild_after_any_edit(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    package = tmp_path / "mes données" / "lib" / "example.org" / "steps"
    package.mkdir(parents=True)
    main = tmp_path / "mes données" / "-l'été ș日1 $1.fut"
    main.write_text('import "lib/example.org/steps/é"\nentry main (xs: []i32) = xs[step]\n')
    (package / "é.fut").write_text("def step = 1i64\n")
    assert pf.load(main).main([5, 6, 7]) == 6

    (package / "é.fut").write_text('import "two"\ndef step = two\n')
    (package / "two.fut").write_text("def two = 2i64\n")
    assert pf.load(main).main([5, 6, 7]) == 7

    main.write_text("\n" + main.read_text())  # only moves a line
    with pytest.raises(pf.FutharkError, match=r"l'été ș日1 \$1\.fut:3:"):
        pf.load(main).main([5])


def test_a_warm_load_compiles_and_parses_nothing(program, monkeypatch):
    first = build(program)
    monkeypatch.setattr(Futhark, "_run_on", None)
    assert build(program).directory == first.directory


def test_a_library_names_no_path_of_this_machine(program, empty_cache):
    library = (build(program).directory / "library.so").read_bytes()
    for path in (empty_cache, program.parent, splice.HEADERS):
        assert bytes(path) not in library


def test_names_like_the_compilers_own_do_not_confuse_the_rewrites(program):
    program.write_text(
        "#[noinline] def entry_cost (x: i32) = x + 1\n"
        "entry main (xs: []i32) (n: i32) =\n"
        "  let seq_flag = loop seq_flag = true for i < n do (i % 3 > 0) != seq_flag\n"
        "  in if seq_flag then scan (+) 0 (map entry_cost xs) else xs\n"
    )
    assert pf.load(program).main([1, 2], 0).tolist() == [2, 5]


def test_other_flags_are_another_build(program, monkeypatch):
    first = build(program)
    monkeypatch.setenv("PYFUTHARK_CFLAGS", "-O1")
    assert build(program).directory != first.directory


def test_processes_that_build_at_once_compile_once(program, empty_cache, futhark, script, tmp_path):
    log = tmp_path / "log"
    logging = script("futhark", f'echo "$1" >> "{log}"; exec "{futhark.path}" "$@"')
    code = "import sys, pyfuthark as pf; print(pf.load(sys.argv[1]).main([1]))"
    command = ["env", f"FUTHARK={logging}", sys.executable, "-c", code, program]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [racer.communicate(timeout=300)[0] for racer in racers] == ["[2]\n"] * 3
    assert log.read_text().split().count("multicore") == 1
    assert len(entries(empty_cache)) == 1


def test_a_compile_error_is_futharks_own_message(program):
    program.write_text("entry main (x: i32) : bool = x\n")
    with pytest.raises(pf.CompileError, match=r"(?s)next\.fut:1:.*bool"):
        pf.load(program)


def test_a_path_that_is_no_program_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.fut"):
        pf.load(tmp_path / "absent.fut")
    with pytest.raises(ValueError, match=r"does not end in \.fut"):
        pf.load(__file__)


def test_an_unknown_runtime_fails_the_build_by_version(
    program, futhark, script, monkeypatch, empty_cache
):
    body = f"""
        [ "$1" = --version ] && exec echo "Futhark 9.9.9."
        "{futhark.path}" "$@" || exit
        [ "$1" = imports ] || echo "// End of scheduler.h" >> "$5.c"
    """
    monkeypatch.setenv("FUTHARK", str(script("futhark", body)))
    with pytest.raises(pf.ToolchainError, match=r"Futhark 9\.9\.9.*occurs 2 times"):
        pf.load(program)
    assert entries(empty_cache) == []


@pytest.mark.parametrize(
    ("variable", "body", "cause"),
    [
        ("FUTHARK", None, "FUTHARK is .* not a program"),
        ("FUTHARK", "echo hello", "not a Futhark compiler"),
        ("FUTHARK", "echo no libgmp >&2; exit 127", "(?s)status 127.*no libgmp"),
        ("CC", None, "CC is .* not a program"),
        ("CC", "echo cc 1.0", r"C compiler \(cc 1\.0\) built no library"),
        ("CC", '[ "$1" = --version ] || { echo no stdio.h >&2; exit 1; }', "no stdio.h"),
    ],
)
def test_a_missing_or_broken_compiler_is_named(program, script, monkeypatch, variable, body, cause):
    monkeypatch.setenv(variable, str(script("tool", body)) if body else "/no/such/tool")
    with pytest.raises(pf.ToolchainError, match=cause):
        pf.load(program)


def test_with_no_c_compiler_at_all_the_remedy_is_named(program, monkeypatch):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(pf.ToolchainError, match="'toolchain' extra"):
        pf.load(program)


def test_a_cache_that_cannot_be_written_names_the_remedy(program, monkeypatch):
    monkeypatch.setenv("PYFUTHARK_CACHE", str(program / "below a file"))
    with pytest.raises(pf.ToolchainError, match="set PYFUTHARK_CACHE"):
        pf.load(program)


def test_any_damaged_file_of_an_entry_is_noticed(program):
    entry = build(program).directory
    for file in entry.iterdir():
        whole = file.read_bytes()
        for damaged in (b"", whole[: len(whole) // 2], bytes(len(whole))):
            file.write_bytes(damaged)
            assert not is_intact(entry)
        file.unlink()
        assert not is_intact(entry)
        file.write_bytes(whole)
        assert is_intact(entry)


def test_a_library_that_is_cut_short_is_rebuilt(program, empty_cache):
    library = build(program).directory / "library.so"
    library.write_bytes(library.read_bytes()[:10_000])
    code = "import sys, pyfuthark as pf; print(pf.load(sys.argv[1]).main([1]))"
    assert subprocess.check_output([sys.executable, "-c", code, program], text=True) == "[2]\n"
    assert entries(empty_cache) == [library.parent]


def test_a_library_that_cannot_be_loaded_names_the_remedy(program):
    built = build(program)
    (built.directory / "library.so").write_text("damaged")
    with pytest.raises(pf.ToolchainError, match="If it is damaged, delete"):
        open_library(built)


def test_a_safe_build_checks_what_the_program_does_not(program):
    program.write_text("entry main (xs: []i32) (i: i64) = #[unsafe] xs[i]\n")
    assert build(program, safe=True).directory != build(program).directory
    with pytest.raises(pf.FutharkError, match="out of bounds"):
        Program(open_library(build(program, safe=True)), 1).main([1], 1)


@pytest.mark.exhaustive
@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_another_platform_builds_with_its_own_cc_and_no_x86_flag(program, monkeypatch):
    monkeypatch.setattr(cpu, "is_linux_x86_64", lambda: False)
    monkeypatch.delenv("PYFUTHARK_CPU", raising=False)
    monkeypatch.setenv("CC", "gcc")
    assert not any(flag.startswith("-m") for flag in build(program).flags)
    assert pf.load(program).main([1, 2]).tolist() == [2, 3]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("target", "offset", "machine"),
    [("aarch64-linux-gnu", 18, b"\xb7\x00"), ("aarch64-macos", 4, b"\x0c\x00\x00\x01")],
)
def test_the_c_cross_compiles_for_arm(program, monkeypatch, target, offset, machine):
    if (zig := find_zig()) is None:
        pytest.skip("cross-compiling needs the ziglang package")
    monkeypatch.setenv("PYFUTHARK_CFLAGS", f"-target {target}")
    library = build(program, level=cpu.GENERIC, c_compiler=zig).directory / "library.so"
    assert library.read_bytes()[offset:].startswith(machine)


def test_arrays_of_another_layout_are_an_unknown_runtime(program, futhark):
    futhark.compile(program, program.with_suffix(""))
    source = program.with_suffix(".c").read_text()
    moved = source.replace("struct futhark_i32_1d {\n", "struct futhark_i32_1d {\n    int rank;\n")
    with pytest.raises(pf.ToolchainError, match="arrays do not start"):
        splice.splice(moved, "9.9.9")


def test_an_array_that_never_leaves_its_function_counts_towards_the_peak(program):
    program.write_text("entry main (n: i64) = (scan (+) 0 (iota n))[n / 2]\n")
    with pf.load(program) as loaded, pf.profile() as profile:
        for _ in range(2):
            loaded.main(10**6)
    assert profile.calls.peak_bytes.between(8 * 10**6, 9 * 10**6).tolist() == [True, True]


def test_a_program_in_another_encoding_is_refused_by_name(tmp_path):
    (program := tmp_path / "latin.fut").write_bytes(b"entry main (x: i32) = x -- caf\xe9\n")
    with pytest.raises(pf.CompileError, match=r"'latin\.fut' is not UTF-8"):
        pf.load(program)
