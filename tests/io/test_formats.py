"""Excel, Parquet, dates, code pages and batches."""

import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.io.tables import grid
from pu_core.io.tables.reader import read_batches, read_file, read_table
from tests.problems import customers

TABLE = pd.DataFrame(
    {
        "id": ["007", "008", "009"],
        "spend": [1.234, np.nan, 1200.0],
        "joined": pd.to_datetime(["2026-01-31", "2026-02-01", None]),
        "app": [True, False, True],
    }
)
CLEAN = typed(read_table(TABLE.to_csv(index=False).encode(), "a.csv").cells)


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, [None if pd.isna(cell) else cell for cell in row])
    return buffer.getvalue()


ROWS = [["Sales report"], [], list(TABLE), *TABLE.to_numpy().tolist()]


@pytest.mark.parametrize(
    "content",
    [TABLE.to_parquet(), workbook(Notes=[["made in May"]], Data=[*ROWS, ["Total", 1201.234]])],
    ids=["parquet", "excel"],
)
def test_other_formats_read_like_the_csv(content):
    cells = read_table(content, "a").cells
    pd.testing.assert_frame_equal(typed(cells), CLEAN)
    assert cells["id"].tolist() == ["007", "008", "009"]


def test_two_sheets_of_data_raise_a_question():
    content = workbook(May=ROWS, June=ROWS[:-1])
    with pytest.raises(InputError, match=r'"May", "June".*--sheet'):
        read_table(content, "a.xlsx")
    assert len(read_table(content, "a.xlsx", sheet="june").cells) == 2


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y/%m/%d",
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y",
        "%m/%d/%Y %I:%M %p",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_dates_in_any_common_order(spelling):
    content = TABLE.to_csv(index=False, date_format=spelling).encode()
    pd.testing.assert_frame_equal(typed(read_table(content, "a.csv").cells), CLEAN)


def test_a_doubtful_date_is_settled_by_another_column_or_an_option_and_never_guessed():
    content = b"a,n\n01/02/2026,1\n03/04/2026,2\n"
    with pytest.raises(InputError, match=r'"01/02/2026" could have.*--dates'):
        read_table(content, "a.csv")
    assert read_table(content, "a.csv", dates="month-first").cells["a"][0] == "2026-01-02"
    assert read_table(b"a,b\n01/02/2026,31/01/2026\n", "a.csv").cells["a"][0] == "2026-02-01"
    with pytest.raises(InputError, match="some dates have the day first"):
        read_table(b"a,n\n31/01/2026,1\n01/31/2026,2\n", "a.csv")


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1252", "São_Paulo Genève Århus"),
        ("cp1252", "London £3 Leeds £4 Cardiff Newcastle"),
        ("cp1252", "København Århus Odense Næstved"),
        ("cp1250", "Plzeň Praha Děčín Ostrava Jiří Tomáš"),
        ("cp1250", "Łódź Gdańsk Wrocław Poznań Białystok"),
        ("cp1251", "Москва Казань Пермь"),
        ("cp1253", "Αθήνα Πάτρα"),
        ("cp932", "東京 大阪 さいたま"),
    ],
)
def test_windows_code_pages_are_recognised(encoding, cities):
    content = "".join(["city,n\n", *(f"{city},1\n" for city in cities.split() * 9)]).encode(encoding)
    assert read_table(content, "a.csv").cells["city"].tolist() == cities.split() * 9


def test_a_code_page_that_few_letters_leave_open_is_shown_as_it_was_read():
    content = "".join(["city,n\n", *["Muñoz,1\n", "Øst,2\n"] * 9]).encode("cp1252")
    table = read_table(content, "a.csv")
    assert f'as in "{table.cells["city"][0]}"' in table.notes[0]
    assert read_table(content, "a.csv", encoding="cp1252").cells["city"][:2].tolist() == ["Muñoz", "Øst"]


def test_a_row_of_units_is_skipped_and_the_header_can_be_named():
    assert read_table(b"a,b\n(kg),[m]\n1,2\n3,4\n", "a.csv").cells["a"].tolist() == ["1", "3"]
    assert len(read_table(b"a,b,c\n,kg,m2\nx,1,2\ny,3,4\n", "a.csv").cells) == 2
    assert len(read_table(b"a,b,c\nz,ask,\nx,1,2\ny,3,4\n", "a.csv").cells) == 3
    assert len(read_table(b"a,b,c\n,-,-\nx,1,2\ny,3,4\n", "a.csv").cells) == 2
    assert list(read_table(b"x,y\na,b\n1,2\n", "a.csv", header_row=2).cells) == ["a", "b"]


def test_batches_add_up_to_the_whole_table(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "_BATCH_CELLS", 500)
    table = (
        customers()
        .assign(day=["13/01/2026"] + ["01/02/2026"] * 499, city=["Bern"] * 499 + ["Köln"])
        .assign(region="x")
    )
    (tmp_path / "a.csv").write_bytes(
        f"Title\n{table.to_csv(index=False, sep=';', decimal=',')}Total;1\n".encode("cp1252")
    )
    batches = list(read_batches(tmp_path / "a.csv", []))
    assert len(batches) > 5
    pd.testing.assert_frame_equal(pd.concat(batches), read_file(tmp_path / "a.csv").cells)
    assert batches[-1].iloc[-1][["day", "city"]].tolist() == ["2026-02-01", "Köln"]


@pytest.mark.parametrize("row", [0, 1, 38, 39, 40])
def test_a_row_with_too_many_cells_is_noticed_wherever_a_batch_ends(row, monkeypatch):
    monkeypatch.setattr(grid, "_BATCH_CELLS", 12 * 39)
    lines = ["1,2"] * 300
    lines[row + 234] = "1,2,3,4"
    with pytest.raises(InputError, match="more cells than the header"):
        read_table("\n".join(["a,b", *lines]).encode(), "a.csv")


def test_a_long_cell_is_refused_wherever_it_is():
    with pytest.raises(InputError, match="limit of 131,072 characters"):
        read_table(b"a,b\n" + b"1,2\n" * 300 + b"x" * 140_000 + b",2\n", "a.csv")


def test_full_width_and_decomposed_letters_read_like_the_usual_ones():
    table = typed(read_table("a,b\n\uff11\uff0e\uff15,e\u0301\n2,\u00e9\n".encode(), "a.csv").cells)
    assert table.to_dict("list") == {"a": [1.5, 2], "b": ["é", "é"]}
