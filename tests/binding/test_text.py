"""Programs in strings and in notebook cells."""

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

import pyfuthark as pf

USES_IMPORTS = """\
-- import "absent"
import "steps/one"
entry main (xs: []i64) =
  xs[one]
"""


@pytest.fixture
def beside_imports(tmp_path, monkeypatch):
    (tmp_path / "here" / "steps").mkdir(parents=True)
    (tmp_path / "here" / "steps" / "one.fut").write_text('import "../../up"\ndef one = up\n')
    (tmp_path / "up.fut").write_text("def up = 1i64\n")
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path


def test_a_string_imports_from_the_working_directory_and_errors_quote_it(beside_imports):
    program = pf.loads(USES_IMPORTS, threads=1)
    assert program.main([5, 6]) == 6
    with pytest.raises(pf.FutharkError, match=r"(?s)<string>\.fut:4:.*\n +4 \|   xs\[one\]$"):
        program.main([5])
    assert [path.name for path in (beside_imports / "here").iterdir()] == ["steps"]

    (beside_imports / "up.fut").write_text("def up = oops\n")
    with pytest.raises(pf.CompileError, match=r"\.\./up\.fut:1:"):
        pf.loads(USES_IMPORTS)


def test_an_absolute_import_keeps_its_name(tmp_path):
    (tmp_path / "far.fut").write_text("def far = oops\n")
    with pytest.raises(pf.CompileError, match=f"at {tmp_path}/far.fut:1:"):
        pf.loads(f'import "{tmp_path}/far"')


def test_a_rejected_string_is_quoted():
    with pytest.raises(pf.CompileError, match=r"(?s)<string>\.fut:2:.*\n +2 \| entry main = oops$"):
        pf.loads("\r\nentry main = oops\r\n")
    with pytest.raises(TypeError, match="use load"):
        pf.loads(b"entry main = 1")


def test_a_missing_package_says_how_to_fetch_it(tmp_path):
    source = 'import "lib/github.com/diku-dk/sorts/radix_sort"\n'
    (tmp_path / "sorting.fut").write_text(source)
    advice = r"futhark pkg sync.*futhark pkg add github\.com/diku-dk/sorts`"
    with pytest.raises(pf.CompileError, match=advice):
        pf.load(tmp_path / "sorting.fut")


CELL = """\
%%futhark roots --threads 3
entry main (n: i64) (keys: []i64) =
  let xs = tabulate n (\\i -> loop x = f64.i64 i for _step < 2000 do f64.sqrt (x + 1))
  in map (\\key -> xs[key]) keys
"""

NOTEBOOK = {
    "extension": "%load_ext pyfuthark\nimport psutil, time, pyfuthark as pf",
    "define": CELL,
    "show": "roots",
    "call": "print(round(roots.main(2, [1])[0], 3))",
    "profile": "with pf.profile() as p:\n    roots.main(10_000, range(10_000))\np",
    "hottest": "print(*p.lines.nlargest(1, 'sampled_ns')[['file', 'line']].iloc[0])",
    "count": "first, threads = roots, psutil.Process().num_threads()",
    "again": CELL,
    "and again": CELL,
    "recount": "time.sleep(0.1); print(roots is first, psutil.Process().num_threads() <= threads)",
    "old": "print(len(first.main(1, [0])))",
    "fails": "roots.main(1, [1])",
    "rejected": "%%futhark roots\n\nentry main = oops",
    "misused": "%%futhark 2x\nentry main = 1",
    "kept": "print(roots.threads)",
}


def test_a_notebook_runs_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    cells = {name: nbformat.v4.new_code_cell(text) for name, text in NOTEBOOK.items()}
    for name in ("fails", "rejected", "misused"):
        cells[name].metadata.tags = ["raises-exception"]
    notebook = nbformat.v4.new_notebook(cells=list(cells.values()))
    over_files = {"transport": "ipc", "ip": "kernel"}
    NotebookClient(notebook, timeout=300, config=Config({"KernelManager": over_files})).execute()
    shown = {name: cell.outputs for name, cell in zip(cells, notebook.cells, strict=True)}

    assert "entry main (n: i64)" in shown["show"][0].data["text/plain"]
    assert shown["call"][0].text == "1.618\n"
    assert "let xs = tabulate n" in shown["profile"][0].data["text/html"]
    assert shown["hottest"][0].text == "<roots>.fut 3\n"
    assert shown["recount"][0].text == "False True\n"
    assert shown["old"][0].text == "1\n"
    assert shown["fails"][0].evalue.endswith("4 |   in map (\\key -> xs[key]) keys")
    assert shown["rejected"][0].traceback[-1].endswith("3 | entry main = oops")
    assert "'2x' cannot be the name" in shown["misused"][0].text
    assert shown["kept"][0].text == "3\n"
