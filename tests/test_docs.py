"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")


def script_of(page):
    """One Python script of a page's Python blocks and `pyfuthark` commands, in their order."""
    parts = []
    for language, body in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            parts.append(body)
            continue
        for line in body.replace("\\\n", " ").splitlines():
            if line.startswith("pyfuthark "):
                parts.append(f"__import__('subprocess').run({line!r}, shell=True, check=True)")
    return "\n".join(parts)


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", script_of(page)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = {
        page: {
            (page.parent / target).resolve()
            for target in LINK.findall(BLOCK.sub("", page.read_text("utf-8")))
        }
        for page in PAGES
    }
    assert [path for paths in links.values() for path in paths if not path.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} <= links[PAGES[0]]
