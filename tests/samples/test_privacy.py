"""Nothing that identifies a person reaches an output unasked."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.samples.privacy import identifying

PEOPLE = {
    "patient_name": [f"Quenby {letter}" for letter in "ABCDEFGHIJKL"],
    "date_of_birth": [f"1937-03-{day}" for day in range(10, 22)],
    "ref": [70707001 + number // 2 for number in range(12)],
    "remark": ["", "", "phone Mrs Zorbas", *[""] * 9],
}
SECRETS = ["Quenby", "QUENBY", "1937-03", "7070700", "Zorbas"]


@pytest.fixture
def sheet(two_groups, pca):
    groups = {"group": ["placebo"] * 6 + ["drug"] * 6, "lot": [*"xyz"] * 4}
    sheet = pd.DataFrame(groups | PEOPLE, two_groups.index).rename_axis("sample")
    sheet.to_csv("sheet.csv")
    return sheet


def secrets_in(*paths):
    contents = b"".join(Path(path).read_bytes() for path in paths)
    return [secret for secret in SECRETS if secret.encode() in contents]


def outputs(folder):
    return list(Path(folder).iterdir())


def kept_columns(path):
    with np.load(path) as archive:
        return [column["name"] for column in json.loads(bytes(archive["header"]))["sheet"] or []]


def test_the_run_holds_what_was_asked_for_and_says_so(pca, sheet):
    said = pca("x.csv", "--samples", "sheet.csv", "--color", "group", "-o", "out").stderr
    assert secrets_in(*outputs("out")) == []
    assert kept_columns("out/model.npz") == ["group"]
    assert "report.html holds 'group', 'lot'\n" in said
    assert "model.npz holds 'group'\n" in said
    assert "'patient_name', 'date_of_birth', 'ref', 'remark', which may identify" in said
    assert pd.read_csv("out/associations.tsv", sep="\t", index_col=0).loc["ref", "PC1"] > 0.5


@pytest.mark.parametrize("flag", ["--show", "--color", "--symbol"])
def test_a_flag_puts_a_column_in_but_not_for_whoever_projects(pca, sheet, flag):
    pca("x.csv", "--samples", "sheet.csv", flag, "Patient Name", "-o", "out")
    assert secrets_in("out/report.html") == secrets_in("out/model.npz") == ["Quenby"]
    pca("x.csv", "--model", "out/model.npz", "-o", "theirs")
    assert secrets_in(*outputs("theirs")) == []


def test_saying_what_kind_a_column_is_does_not_show_it(pca, sheet):
    kinds = ["--categorical", "ref", "--categorical", "lot"]
    pca("x.csv", "--samples", "sheet.csv", *kinds, "-o", "out")
    assert secrets_in(*outputs("out")) == []
    assert kept_columns("out/model.npz") == ["lot"]


def test_a_model_that_keeps_everything_opens_whole_and_shows_none_of_it(pca, sheet, two_groups):
    pf.pca(two_groups).with_sheet(sheet).save("whole.npz")
    assert kept_columns("whole.npz") == list(sheet)
    # The same people again make each name stand for four samples.
    ids = [f"again{number}" for number in range(36)]
    pd.concat([two_groups] * 3).set_axis(ids).T.to_csv("new.csv", index_label="gene")
    pd.concat([sheet] * 3).set_axis(ids).to_csv("new sheet.csv")
    for flags in ([], ["--samples", "new sheet.csv"]):
        pca("new.csv", "--model", "whole.npz", *flags, "--color", "group", "-o", "out")
        assert secrets_in(*outputs("out")) == []
        assert "placebo" in Path("out/report.html").read_text("utf-8")
    pca("new.csv", "--model", "whole.npz", "--show", "date_of_birth", "-o", "out")
    assert secrets_in("out/report.html") == ["1937-03"]


def test_pages_plots_and_notebooks_in_python(sheet, two_groups):
    model = pf.pca(two_groups).with_sheet(sheet)
    views = [model, model._repr_html_(), model._repr_mimebundle_(), model.associations()]
    Path("views").write_text(f"{views}{model.plot(color='group').to_json()}", "utf-8")
    model.report("kept.html", color="group")
    pf.pca(two_groups).report("given.html", "sheet.csv")
    assert secrets_in("views", "kept.html", "given.html") == []
    model.report("shown.html", show=["remark"])
    assert secrets_in("shown.html") == ["Zorbas"]


def test_notices_quote_the_sheet_on_the_terminal_alone(pca, sheet):
    sheet = sheet.add_suffix("_Quenby", axis=0).assign(weight=[*np.arange(11) + 0.5, "ask Zorbas"])
    sheet.iloc[1, 2] = "QUENBY A"
    sheet.loc["70707009"] = sheet.iloc[0]
    Path("sheet.csv").write_text(f"Born 1937-03-01 or later\n{sheet.to_csv()}")
    said = pca("x.csv", "--samples", "sheet.csv", "-o", "out").stderr
    for quote in ("'ctl_01_Quenby'", "'ask Zorbas'", "'QUENBY A'", "'70707009'"):
        assert quote in said
    assert secrets_in(*outputs("out")) == []
    assert "the matrix lacks 1 id of the sample sheet<" in Path("out/report.html").read_text(
        "utf-8"
    )


def with_people(x):
    return pd.concat([pd.DataFrame(PEOPLE, x.index).drop(columns="ref"), x], axis=1)


MATRICES = {
    "titles": lambda x: "# Quenby, born 1937-03-10\nFor Mrs Zorbas\n" + x.T.to_csv(),
    "a footer": lambda x: x.T.to_csv() + "Ask Mrs Zorbas\n",
    "annotation rows": lambda x: with_people(x).T.to_csv(index_label="gene"),
    "annotation columns": lambda x: with_people(x).to_csv(index_label="sample"),
    "names before the ids": lambda x: (
        x.reset_index(names="tube").set_axis(PEOPLE["patient_name"]).to_csv(index_label="name")
    ),
    "GCT": lambda x: "#1.3\n40\t12\t0\t3\n" + with_people(x).T.to_csv(sep="\t", index_label="id"),
}


@pytest.mark.parametrize("form", MATRICES)
def test_people_in_the_matrix_s_own_file_stay_there(pca, sheet, two_groups, form):
    Path("x.csv").write_text(MATRICES[form](two_groups))
    assert "12 samples x 40" in pca("x.csv", "--samples", "sheet.csv", "-o", "out").stdout
    assert secrets_in(*outputs("out")) == []


def test_a_matrix_whose_ids_are_people_s_names_is_pointed_out(pca, sheet, two_groups):
    two_groups.set_axis(PEOPLE["patient_name"]).T.to_csv("x.csv")
    said = pca("x.csv", "--samples", "sheet.csv").stderr
    assert "'patient_name', and every output holds them" in said


@pytest.mark.parametrize("first_id", ["ctl_00", "withdrawn"])
def test_a_person_is_not_taken_for_the_header(pca, sheet, first_id):
    first = f"{first_id},drug,x,Quenby Z,1937-03-09,70707000,\n"
    Path("sheet.csv").write_text(first + sheet.to_csv(header=False))
    assert "no header" in pca("x.csv", "--samples", "sheet.csv", "-o", "out").stderr
    assert secrets_in(*outputs("out")) == []


@pytest.mark.parametrize(
    "name",
    [
        *("Name", "Surname", "first_name", "LastName", "PATIENTNAME", "Patient's name", "pt name"),
        *("Name of donor", "initials", "Patient", "subject_id", "Participant No.", "DOB", "D.O.B."),
        *(
            "birthdate",
            "Year of birth",
            "Geburtsdatum",
            "Prénom",
            "home address",
            "ZIP",
            "postcode",
        ),
        *("MRN", "hospital_no", "NHS number", "medical record", "E-mail", "phone", "Notes"),
    ],
)
def test_a_column_named_like_a_person_s_details_identifies_however_it_repeats(name):
    assert identifying(pd.DataFrame({name: [*"ab"] * 6}, dtype="category")) == [name]


@pytest.mark.parametrize(
    "name", ["source_name", "drug name", "birth_weight", "patient_age", "hospital", "cell type"]
)
def test_other_names_do_not(name):
    assert identifying(pd.DataFrame({name: [*"ab"] * 6}, dtype="category")) == []


@pytest.mark.parametrize(
    ("cells", "identifies"),
    [
        (pd.Categorical([*"abcdefghijkl"]), True),
        (pd.Categorical([*"aabbccddeeff"]), True),
        (pd.Categorical([*"aaabbbcccddd"]), False),
        (pd.Categorical([*"112233445566"]), False),
        (pd.Categorical(["0012345", "0012346", None, None]), True),
        (np.arange(18000.0, 18012), True),  # dates, as a spreadsheet counts them
        (np.arange(20.0, 32), False),
        (np.arange(18000.5, 18012), False),
    ],
)
def test_values_identify_if_they_are_text_or_long_and_hardly_repeat(cells, identifies):
    assert bool(identifying(pd.DataFrame({"x": cells}))) == identifies


def test_the_groups_of_a_small_study_do_not_identify():
    assert identifying(pd.DataFrame({"Group": [*"aabb"]}, dtype="category")) == []
