"""Futhark values, .npy files and test blocks as arguments."""

import gzip

import futhark_data
import numpy as np
import pytest

from pyfuthark.arguments import values
from pyfuthark.arguments.blocks import cases_in

pytestmark = pytest.mark.usefixtures("futhark")

SOURCE = """\
-- The description may say input { 0 }.
-- ==
-- tags { no_gpu }
-- input { 1 } output { 2 }
--
-- "a name" compiled no_cuda input @ data/a.in
-- output @ data/a.out
-- structure { Screma 1 }
-- warning: input { 9 }

-- No separator here, so input { 3 } is prose.
def x = 1 -- ==

-- == entry: f g'
-- random input {
--   [2][3]f32 }
-- input { -1 } error: negative
-- script input { make {a = 1} }
"""


def test_blocks_give_each_case_its_entries_name_and_tags():
    found = [
        (case.entries, case.name, set(case.tags), case.text, case.in_file, case.must_fail)
        for case in cases_in(SOURCE)
    ]
    assert found == [
        (("main",), "1", set(), "1", False, False),
        (("main",), "a name", {"compiled", "no_cuda"}, "data/a.in", True, False),
        (("f", "g'"), "[2][3]f32", {"random"}, "[2][3]f32", False, False),
        (("f", "g'"), "-1", set(), "-1", False, True),
        (("f", "g'"), "make {a = 1}", {"script"}, "make {a = 1}", False, False),
    ]


def described(found):
    return [(value.dtype.name, value.tolist()) for value in found]


def test_text_is_read_as_futhark_reads_it():
    text = "[[1i64, 2], [3i64, 4]] -- comment\n -f32.inf true empty([0]u8) 0x10 1.5"
    assert described(values.from_argument(text)) == [
        ("int64", [[1, 2], [3, 4]]),
        ("float32", -np.inf),
        ("bool", True),
        ("uint8", []),
        ("int32", 16),
        ("float64", 1.5),
    ]


def test_plain_numbers_have_no_type_yet():
    assert values.from_argument("3000000000") == [3_000_000_000]
    assert values.from_argument("[0.1, 2]") == [[0.1, 2]]


BINARY = futhark_data.dumpb(np.int64(7)) + futhark_data.dumpb(np.float32([1, 2]))


@pytest.mark.parametrize(
    "content",
    [
        b"7i64 [1f32, 2]",
        b"\xef\xbb\xbf7i64\r\n\r\n[1f32,\r\n 2]\r\n",
        BINARY,
        b"7i64 " + futhark_data.dumpb(np.float32([1, 2])),
        gzip.compress(BINARY, mtime=0),
    ],
    ids=["text", "from Windows", "binary", "mixed", "gzipped"],
)
def test_every_form_of_a_file_gives_the_same_values(content, tmp_path):
    (tmp_path / "input").write_bytes(content)
    found = values.from_argument(str(tmp_path / "input"))
    assert described(found) == [("int64", 7), ("float32", [1, 2])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BINARY[:-3], "cut short"),
        (b"[[1, 2], [3]]", "unequal length"),
        (b"gene,a,b\n", "another format"),
        (gzip.compress(BINARY, mtime=0)[:-9], "cannot read"),
        (b"\x93NUMPY\x01", "cannot read"),
        (b"[1, 3000000000]", "write 3000000000i64"),
        (b"[ " * 10**6, "more than 32 deep"),
        (gzip.compress(bytes(2**20)) * 300, "unpacks to more than"),
    ],
    ids=["short", "ragged", "foreign", "short gzip", "short npy", "too large", "deep", "bomb"],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "bad.in").write_bytes(content)
    with pytest.raises(ValueError, match=cause) as refusal:
        values.from_file(tmp_path / "bad.in")
    assert "bad.in" in str(refusal.value)


def test_a_large_integer_with_a_type_is_fine():
    found = values.from_text("5 [1i64, 3000000000]", "a test")
    assert described(found) == [("int32", 5), ("int64", [1, 3_000_000_000])]


def test_a_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ValueError, match="cannot read"):
        values.from_file(tmp_path / "objects.npy")


def test_random_input_has_its_types_and_is_repeatable():
    size, matrix = values.at_random("-5i64 [2] [3]f32")
    assert (size, matrix.shape, matrix.dtype) == (-5, (2, 3), np.float32)
    assert np.array_equal(matrix, values.at_random("-5i64 [2][3]f32")[1])
    assert np.array_equal(*values.at_random("[9]i32 [9]i32"))
    with pytest.raises(ValueError, match="cannot make"):
        values.at_random("[2]banana")
