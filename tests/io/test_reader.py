import contextlib
import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.io.tables import grid
from pu_core.io.tables.reader import read_batches, read_file, read_table

CLEAN = "id,city,spend,bought\n007,Zürich,1200.5,yes\n008,Köln,3.25,\n009,Bern,,no\n010,Köln,-40,yes\n"
SEMICOLONS = CLEAN.replace(",", ";").replace("1200.5", "1.200,50").replace("3.25", "3,25")
SAVED = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Macintosh line ends": CLEAN.replace("\n", "\r").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "Excel's separator line": f"sep=;\n{SEMICOLONS}".encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "title": f"Sales report\nExported in May, by the shop\n\n{CLEAN}".encode(),
    "padded title": f"Sales report,,,\n,,,\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n").encode(),
    "separator at the end": CLEAN.replace("\n", ",\n").encode(),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "totals": f"{CLEAN}Total,,1163.75,\n".encode(),
    "currency": CLEAN.replace("1200.5", '"$1,200.50"').replace("-40", "($40.00)").encode(),
    "missing spelled out": CLEAN.replace("Bern,,", "Bern,N/A,").encode(),
    "upper case": CLEAN.replace("Köln", "KÖLN", 1).replace("yes", "YES", 1).encode(),
    "repeated header": CLEAN.replace("009", "id,city,spend,bought\n009").encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    cells = read_table(content, "a.csv").cells
    pd.testing.assert_frame_equal(typed(cells), typed(read_table(CLEAN.encode(), "a.csv").cells))
    assert cells["id"].tolist() == ["007", "008", "009", "010"]
    assert typed(cells)["spend"].dropna().tolist() == [1200.5, 3.25, -40]


def test_what_was_skipped_is_reported():
    notes = " ".join(read_table(f"Sales report\n{CLEAN}Total,,1,\n".encode(), "a.csv").notes)
    assert "Sales report" in notes
    assert "Total" in notes


def test_a_doubtful_number_raises_a_question_that_an_option_settles():
    content = b"a\tb\n1,200\tx\n3,400\ty\n"
    with pytest.raises(InputError, match=r'"a", "1,200" could be.*--decimal'):
        read_table(content, "a.csv")
    assert read_table(content, "a.csv", decimal=",").cells["a"].tolist() == ["1.2", "3.4"]
    assert read_table(content, "a.csv", decimal=".").cells["a"].tolist() == ["1200", "3400"]


def test_another_code_page_can_be_named():
    content = "город,n\nМосква,1\n".encode("cp1251")  # noqa: RUF001
    assert read_table(content, "a.csv", encoding="cp1251").cells.columns[0] == "город"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,a\n1,2\n", 'named "a"'),
        (b"1.5,2.5\n3,4\n", "Add a header row"),
        (b'a,b\n1,"x\nand y\n', "never closed"),
        (b"a,b,c\n" + b"1,2,3\n" * 300 + b"1,2,3,4,5\n", "more cells than the header"),
        (b"PK\x03\x04rest", "Excel"),
        (b"\x1f\x8bbroken", "damaged gzip"),
        (bytes(range(256)), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content, "a.csv")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits_hold_also_inside_gzip(limit, monkeypatch):
    monkeypatch.setattr(grid, limit, 3)
    with pytest.raises(InputError, match="limit"):
        read_table(gzip.compress(CLEAN.encode()), "a.csv")


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_file(tmp_path)


@given(st.text('ab1.,;\t"\n\r -', max_size=60).map(str.encode) | st.binary(max_size=60))
def test_any_bytes_give_a_table_or_an_input_error(content):
    with contextlib.suppress(InputError):
        assert len(read_table(content, "a.csv").cells) > 0


SALES = [f"c{n},{['Good', 'Average'][n % 2]},{10 + n},{'' if n % 2 else 'x'}" for n in range(30)]


@pytest.mark.parametrize(
    "rows",
    [
        SALES,
        [*SALES, "Summe,,735,"],
        [*SALES, ",,735,"],
        [*SALES, "Everyone,all,735,x", "Mean,,24.5,"],
        [*SALES, "Total (30 customers),,1,"],
        [*SALES, "Total,,1,", "Exported by,Sales,,"],
        [*SALES[:9], "North Total,,126,", *SALES[9:], "Subtotal,,609,"],
    ],
)
def test_totals_are_no_cases_whatever_they_are_called(rows):
    table = read_table("\n".join(["name,rating,spend,flag", *rows]).encode(), "a.csv")
    assert table.cells["name"].tolist() == [f"c{n}" for n in range(30)]
    assert bool(table.notes) == (rows != SALES)


def test_a_sum_is_found_below_several_batches(monkeypatch):
    monkeypatch.setattr(grid, "_BATCH_CELLS", 14 * 25)
    content = "\n".join(["name,rating,spend,flag", *SALES * 4, ",,2940,"])
    assert len(read_table(content.encode(), "a.csv").cells) == 120


def test_a_last_row_that_is_merely_large_stays():
    content = "\n".join(["name,rating,spend,flag", *SALES, "Total Fitness,Good,9000,"])
    assert len(read_table(content.encode(), "a.csv").cells) == 31


@pytest.mark.parametrize(
    "cells", [["155 €", "1.663 €"], ["155", "1.663", "2.100", "1.200", "3.017", "4.500"]]
)
def test_points_that_may_mark_thousands_raise_a_question(cells):
    content = "\n".join(["a\tb", *(f"{cell}\tx" for cell in cells)]).encode()
    with pytest.raises(InputError, match="--decimal"):
        read_table(content, "a.tsv")
    assert read_table(content, "a.tsv", decimal=",").cells["a"].tolist()[:2] == ["155", "1663"]


@pytest.mark.parametrize(("name", "reading"), [("Customer ID", {}), ("Konto", {"id": "konto"})])
@pytest.mark.parametrize("ids", [["110.220", "110.230"], ["13-01-1000", "14-01-1001"]])
def test_ids_that_look_like_numbers_or_dates_are_not_respelled(name, reading, ids):
    content = "\n".join([f"{name};spend", *(f"{each};1,5" for each in ids)]).encode()
    assert read_table(content, "a.csv", **reading).cells[name].tolist() == ids


EXPORT = "id,note,city,spend\n" + "".join(f'{100 + row},"a, b",Bern,{row}.5\n' for row in range(40))


@pytest.mark.parametrize("ending", ["14", '140,"a, b"', '140,"a, b",Be'])
def test_a_file_that_was_cut_off_in_a_row_is_refused(ending, tmp_path):
    (path := tmp_path / "a.csv").write_text(EXPORT + ending)
    for read in (read_file, lambda path: list(read_batches(path, []))):
        with pytest.raises(InputError, match='ends in the middle of the row "14'):
            read(path)


@pytest.mark.parametrize(
    ("text", "n_rows"),
    [
        (EXPORT + "140,a,Bern,", 41),
        (EXPORT + "140,a\n", 41),
        (EXPORT + '140,"a\nb",Bern,1', 41),
        (EXPORT + "Exported by the shop", 40),
        (EXPORT + "Total,40", 40),
        (EXPORT + " ", 40),
        (EXPORT.replace(",3.5", "") + "140,a", 41),
        (CLEAN + "011,Bern", 5),
    ],
    ids=["full", "ended", "two lines", "footnote", "total", "space", "other short rows", "typed"],
)
def test_a_whole_file_is_not_taken_for_one_that_was_cut_off(text, n_rows):
    assert len(read_table(text.encode(), "a.csv").cells) == n_rows
