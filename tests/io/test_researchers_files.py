"""Files as researchers and accountants save them."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow
import pytest
import xlsxwriter
from PIL import Image
from pyarrow import parquet

from pu_core import InputError
from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.data.attachments.id_lists import match_list
from pu_core.data.attachments.matching import Matcher
from pu_core.data.attachments.selecting import RowRule
from pu_core.data.columns import kind_of, typed
from pu_core.data.identity import RowIdentity
from pu_core.data.roles import profile_columns
from pu_core.features.table import TablePreprocessor
from pu_core.io.sources import read_path, read_uploads
from pu_core.io.tables import grid
from pu_core.io.tables.options import NO_HEADER
from pu_core.io.tables.reader import read_table
from pu_core.preparing.cells import as_numbers
from tests.problems import customers

TABLE = customers(40).drop(columns="truth").assign(spend=lambda rows: rows["spend"].fillna(1))
CLEAN = read_table(TABLE.to_csv(index=False).encode(), "a.csv").cells
SAVED = {
    "a.json": TABLE.to_json(orient="records"),
    "columns.json": TABLE.to_json(indent=1),
    "split.json": TABLE.to_json(orient="split"),
    "a.jsonl": TABLE.to_json(orient="records", lines=True),
    "lines.txt": TABLE.to_json(orient="records", lines=True),
    "aligned.txt": TABLE.to_string(index=False),
    "spaces.txt": TABLE.to_csv(index=False, sep=" "),
}


@pytest.mark.parametrize("name", SAVED)
def test_json_and_spaces_read_like_the_csv(name):
    cells = read_table(SAVED[name].encode(), name).cells
    pd.testing.assert_frame_equal(typed(cells), typed(CLEAN))
    assert cells["customer_id"][7] == "00007"


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_the_row_names_of_r_are_the_id(separator):
    content = TABLE.set_index("customer_id").to_csv(sep=separator, index_label=False, quoting=2)
    cells = read_table(content.encode(), "a.tsv").cells
    assert cells.iloc[:, 0].tolist() == TABLE["customer_id"].tolist()
    assert profile_columns(cells)[cells.columns[0]].role == "ID"
    assert list(cells)[1:] == list(TABLE)[1:]


def test_a_file_without_a_header_has_numbered_columns():
    content = TABLE.to_csv(index=False, header=False, sep=";", decimal=",").encode()
    with pytest.raises(InputError, match="--no-header"):
        read_table(content, "a.data")
    cells = read_table(content, "a.data", no_header=True).cells
    assert (list(cells), len(cells)) == (["1", "2", "3", "4", "5"], 40)
    assert cells["2"].astype(float).tolist() == TABLE["spend"].tolist()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.arff", b"@relation plots\n@attribute depth real\n", "ARFF"),
        ("a.txt", b"% made by Weka\n@RELATION plots\n", "ARFF"),
        ("a.txt", b"+1 1:4.2 2:1.4\n-1 1:0.1 2:-0.7\n", "LIBSVM"),
        ("a.mat", b"MATLAB 5.0 MAT-file\0\0", "MATLAB"),
        ("a.pkl", b"\x80\x04.", "pickle"),
        ("a.db", b"SQLite format 3\0", "SQLite database"),
        ("a.json", b'[{"a": 1, "b": [1]}]', '"b" holds lists'),
        ("a.json", b'[{"a": 1', "no table in JSON"),
        ("a.json", b"3", "no table in JSON"),
    ],
)
def test_other_formats_are_refused_by_name(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content, name)


def test_ids_that_hold_a_separator_are_found():
    ids = pd.Series([f"KN{n % 7};{100 + n};" for n in range(60)], name="site")
    sites = read_table(
        ids.to_frame().assign(a=1.5, b=2).to_csv(sep="\t", index=False).encode(), "s.txt"
    ).cells
    listed = read_table("\n".join(ids[:25]).encode(), "known.txt", header_row=NO_HEADER)
    assert match_list(Matcher(sites), listed, RowRule()).rows.tolist() == [True] * 25 + [False] * 35
    assert ExclusionFilter(listed).rows(RowIdentity(sites, "site")).sum() == 25


@pytest.mark.parametrize("form", ["{} kr", "{} zł", "{} Kč", "kr. {}", "{} ₽", "<{}"])
def test_amounts_in_any_currency_and_limits_are_numbers(form):
    amounts = [f"{900 + 7 * n},48" for n in range(30)]
    cells = [
        form.format(each) if n % 3 or "<" not in form else each for n, each in enumerate(amounts)
    ] + amounts
    column = read_table("\n".join(["a;b", *(f"{each};x" for each in cells)]).encode(), "a.csv").cells["a"]
    assert kind_of(column) == "number"
    assert as_numbers(column)[:2].tolist() == [900.48, 907.48]


def test_the_accountants_zero_is_zero_and_classes_stay_classes():
    assert as_numbers(pd.Series(["- €", "$ -", "5 €"])).tolist() == [0, 0, 5]
    mixed = [f"{n} {'kg' if n % 2 else 'g'}" for n in range(40)]
    for classes in (
        ["<5", ">5"],
        ["36 mo", "60 mo"],
        ["1", "2", ">2"],
        mixed,
        [f"AB {n}" for n in range(40)],
    ):
        assert kind_of(pd.Series(classes * 9)) == "category"


SALES = [f"Kunde {chr(65 + n % 26) * (1 + n // 26)};Nord;{n % 3};ja;{10 + n}" for n in range(30)]


@pytest.mark.parametrize(
    "footer",
    [
        ["Ergebnis;;;;1200"],
        ["Summe;;30;;735", "Mittelwert;;1;;24,5"],
        ["合計;;;;9"],
        ["Razem;x;30;x;735", "Średnia;x;1;x;24,5"],
    ],
)
def test_summaries_are_known_by_their_shape(footer):
    table = read_table("\n".join(["name;region;n;aktiv;umsatz", *SALES, *footer]).encode(), "a.csv")
    assert len(table.cells) == 30
    assert footer[-1].partition(";")[0] in " ".join(table.notes)


@pytest.mark.parametrize("place", [12, 30])
def test_a_customer_that_is_named_like_a_total_stays(place):
    rows = [*SALES[:place], "Total Energies;;2;ja;17", *SALES[place:]]
    assert len(read_table("\n".join(["name;region;n;aktiv;umsatz", *rows]).encode(), "a.csv").cells) == 31


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        ("a;b\n1.200;x\n950,50;x", "a,b\n1.200,0.5\n15,0.5", "1200"),
        ("a;b\n12,50;x\n950,50;x", "a,b\n1.200,x\n15,x", "1200"),
        ("a;b\n1,234;x\n0,5;x", "a,b\n1.200,x\n15,x", "1.200"),
        ("a,b\n1.234,x\n0.5,x", "a;b\n1,200;x\n15;x", "1.2"),
        ("a,b\n12.5,x\n0.5,x", "a;b\n1,200;0,5\n15;0,5", "1.2"),
        ("a,b\n31/01/2026,x", "a,b\n01/02/2026,x", "2026-02-01"),
        ("a,b\n01/31/2026,x", "a,b\n01/02/2026,x", "2026-01-02"),
        ("a,b\n01/31/2026,x", "a,b\n01/02/2026,x\n13/02/2026,x", "2026-02-01"),
    ],
)
def test_the_spelling_of_training_settles_what_a_new_file_leaves_open(trained, new, expected):
    spellings = read_table(trained.encode(), "a.csv").spellings
    assert read_table(new.encode(), "b.csv", spellings=spellings).cells["a"][0] == expected


def test_parquet_keeps_its_types_alone_and_in_folders(tmp_path):
    table = TABLE.assign(postcode=["10115", "80331"] * 20, amount=[155, 1.663, 2.1, 1.201, 3.017] * 8)
    table.loc[39, ["region", "spend"]] = "Total", table["spend"][:39].sum()
    table.to_parquet(tmp_path / "a.parquet")
    table.to_parquet(tmp_path / "parts", partition_cols=["bought"])
    for read in map(read_path, (tmp_path / "a.parquet", tmp_path / "parts")):
        profiles = profile_columns(read.cells, read.codes)
        assert (profiles["postcode"].kind, profiles["bought"].kind, len(read.cells)) == (
            "category",
            "number",
            40,
        )
        assert sorted(as_numbers(read.cells["amount"])) == sorted(table["amount"])


def workbook(write):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("Good").write_column(0, 0, ["a", 1, 2])
        write(book.add_worksheet("Odd"))
    return buffer.getvalue()


def test_small_files_that_unfold_past_the_limits_are_refused(monkeypatch):
    stray = workbook(lambda sheet: [sheet.write(cell, 1) for cell in ("A1", "GA1048576")])
    with pytest.raises(InputError, match='"Odd" reaches to the cell GA1048576'):
        read_table(stray, "a.xlsx")
    assert len(read_table(stray, "a.xlsx", sheet="Good").cells) == 2
    monkeypatch.setattr(grid, "MAX_BYTES", 1_000_000)
    monkeypatch.setattr(grid, "MAX_ROWS", 5000)
    packed = io.BytesIO()
    parquet.write_table(pyarrow.table({"a": ["x" * 2000] * 1000}), packed)
    repeated = workbook(lambda sheet: sheet.write_column(0, 0, ["x" * 2000] * 1000))
    for content in (packed.getvalue(), repeated, b"a,b\r" + b"1,2\r" * 6000):
        with pytest.raises(InputError, match="over the limit"):
            read_table(content, "a")


def test_many_categories_together_stay_narrow():
    table = pd.DataFrame(np.random.default_rng(0).integers(100, size=(2000, 30))).map("v{}".format)
    assert TablePreprocessor.fit(typed(table)).width <= 400
    assert TablePreprocessor.fit(typed(table[[0, 1]])).width == 200


def images_zip(names, **others):
    picture, buffer = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (dict.fromkeys(names, picture.getvalue()) | others).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_names_in_a_zip_from_macos_keep_their_accents():
    content = images_zip(["cafe??.png"]).replace(b"cafe??", "cafe\u0301".encode())
    assert read_uploads([("a.zip", content)]).cells["file"].tolist() == ["café.png"]


@pytest.mark.parametrize(("n_listed", "n_read", "n_skipped"), [(5, 30, 1), (28, 28, 2)])
def test_a_stray_list_does_not_hide_the_images(n_listed, n_read, n_skipped):
    names = [f"{n}.png" for n in range(30)]
    table = read_uploads([("a.zip", images_zip(names, **{"a.csv": "\n".join(["file", *names[:n_listed]])}))])
    assert (len(table.cells), len(table.skipped)) == (n_read, n_skipped)
