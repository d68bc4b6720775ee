"""The built packages, each installed outside the checkout. `make check-dist` runs these."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(request):
    directory = request.config.getoption("--dist-dir")
    if directory is None:
        pytest.skip("`make check-dist` builds the packages and runs this")
    return Path(directory).absolute()


@pytest.fixture(scope="module")
def wheel(dist):
    (path,) = dist.glob("*.whl")
    return path


class Installation:
    """Runs with nothing on PATH, and a home that nobody can write to, not even root."""

    def __init__(self, directory, requirement):
        self.directory = directory
        venv.create(directory / "venv")
        self.bin = directory / "venv" / "bin"
        run(sys.executable, "-m", "pip", "--python", self.bin / "python", "install", requirement)
        shutil.copytree(ROOT / "examples", directory / "examples")
        self.options = {"cwd": directory, "env": {"PATH": "", "HOME": os.devnull}}

    def output(self, program, *arguments):
        return run(self.bin / program, *arguments, **self.options)

    def error(self, program, *arguments, **environment):
        env = {**self.options["env"], **environment}
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.directory, env=env)
        assert done.returncode != 0
        return done.stderr


@pytest.fixture(scope="module", params=["wheel", "sdist", "git"])
def installed(request, dist, wheel, tmp_path_factory):
    if request.param == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    requirement = {
        "wheel": wheel,
        "sdist": next(dist.glob("*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }[request.param]
    return Installation(tmp_path_factory.mktemp(request.param), requirement)


def test_the_main_job_needs_no_compiler_and_no_home(installed):
    arguments = ["examples/expression.tsv", "--samples", "examples/samples.tsv", "-o", "out"]
    shown = installed.output("pyfuthark", "pca", *arguments, "--verify", "--profile")
    assert "PC1" in shown
    assert "segmap" in shown
    written = {path.name for path in (installed.directory / "out").iterdir()}
    assert {"scores.tsv", "loadings.tsv", "variance.tsv", "report.html"} <= written
    installed.output("pyfuthark", "verify")


def test_a_profile_of_the_pca_becomes_a_page(installed):
    code = (
        "import numpy as np, pyfuthark as pf\n"
        "with pf.profile() as p: pf.pca(np.random.default_rng(0).normal(size=(500, 9000)))\n"
        "p.to_html('profile.html')\n"
        "print(p.lines.nlargest(1, 'sampled_ns').query('samples > 0')['file'].item())"
    )
    assert installed.output("python", "-c", code).strip().endswith(".fut")
    assert "pca.fut" in (installed.directory / "profile.html").read_text("utf-8")


def test_the_baseline_library_verifies_too(installed):
    env = {**installed.options["env"], "PYFUTHARK_CPU": "x86-64"}
    command = installed.bin / "pyfuthark"
    assert (
        "prebuilt for x86-64;"
        in subprocess.run([command, "doctor"], env=env, capture_output=True, text=True).stdout
    )
    run(command, "verify", env=env, cwd=installed.directory)


def test_a_missing_extra_is_named(installed):
    assert "'sklearn' extra" in installed.error("python", "-c", "import pyfuthark.sklearn")
    (installed.directory / "cells.h5ad").touch()
    assert "'formats' extra" in installed.error("pyfuthark", "pca", "cells.h5ad")


def test_loading_a_program_says_what_to_install(installed, futhark):
    (installed.directory / "one.fut").write_text("entry main = 1i32\n")
    code = "import pyfuthark as pf; pf.load('one.fut')"
    assert "'toolchain' extra" in installed.error("python", "-c", code, FUTHARK=futhark.path)


def test_a_users_wheel_needs_no_compiler(installed, tmp_path):
    source = shutil.copytree(ROOT / "examples" / "package", tmp_path / "source")
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", tmp_path, source)
    run(
        *pip, "--python", installed.bin / "python", "install", "--no-index", *tmp_path.glob("*.whl")
    )
    code = "import heat; print(heat.diffuse([0, 4, 0, 0]).tolist())"
    assert installed.output("python", "-c", code) == "[1.0, 2.0, 1.0, 0.0]\n"


def test_the_wheel_carries_sources_headers_and_both_libraries(wheel):
    names = {name.removeprefix("pyfuthark/") for name in zipfile.ZipFile(wheel).namelist()}
    assert {
        "py.typed",
        "toolchain/runtime/probe/probe.h",
        "toolchain/compilers/debian_launcher.sh",
        "toolchain/trial.fut",
        "io/layout/exporters.toml",
        *(f"_prebuilt/{name}/pyfuthark.json" for name in ("pca", "pca_f32", "blocks")),
    } <= names
    record = json.loads(zipfile.ZipFile(wheel).read("pyfuthark/_prebuilt/pca/pyfuthark.json"))
    assert "fut/method.fut" in record["origin"]["sources"]
    for level in ("x86-64", "x86-64-v3", "x86-64-v4"):
        assert f"_prebuilt/pca/{record['builds'][level]}/library.so" in names
    assert not any(name.endswith(".c") for name in names)


def test_the_wheels_tag_tells_the_truth(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    shown = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    oldest_glibc = re.search(r'following platform tag: "manylinux_2_(\d+)_x86_64"', shown)
    assert int(oldest_glibc[1]) <= 28
