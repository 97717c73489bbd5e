"""Literature searches, statistics programs, and tables in several files."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.io.sources import read_uploads
from pu_core.io.tables import grid, statistical
from pu_core.io.tables.quotes import WithoutStrayQuotes
from pu_core.io.tables.reader import read_table
from tests.matching.cases import CASES, PAPERS, PEOPLE, csv, nbib, ris, written
from tests.shapes import zipped

RECORD = "1.\nTY  - JOUR\nT1  - Café soil\nN2  - First line\nsecond line\n"
RECORD += "AU  - One, A\nAU  - Two, B\nKW  - a\nb\nY1  - 2019/03//\nER  -\n"


@pytest.mark.parametrize(
    "content",
    [
        RECORD.encode(),
        RECORD.encode("utf-16"),
        RECORD[3:].replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(RECORD.encode()),
    ],
)
def test_a_record_however_it_was_saved(content):
    assert read_table(content, "export.txt").cells.iloc[0, :-1].to_dict() == {
        "title": "Café soil",
        "abstract": "First line second line",
        "keywords": "a; b",
        "authors": "One, A; Two, B",
        "year": "2019",
    }


def test_pubmed_has_its_ids_and_unwrapped_lines():
    first = read_table(nbib(PAPERS[:3]), "a.nbib").cells.iloc[0]
    assert first[["doi", "pmid", "abstract", "authors", "year"]].tolist() == [
        *(PAPERS["doi"][0], "9000", PAPERS["abstract"][0], "Author, A; Author, B", "2021")
    ]


def test_value_labels_and_missing_codes():
    table = pd.DataFrame({"region": [1.0, 2, 9, 3], "age": [31.0, -9, 40, 52]})
    options = {"variable_value_labels": {"region": {1: "north", 2: "south", 9: "refused"}}}
    content = written("write_sav", table, missing_ranges={"age": [-9], "region": [9]}, **options)
    assert read_table(content, "a.sav").cells.to_dict("list") == {
        "region": ["north", "south", "", "3"],
        "age": ["31", "", "40", "52"],
    }
    content = written(
        "write_dta",
        pd.DataFrame({"age": [31, "a"]}, dtype=object).assign(n=1),
        missing_user_values={"age": ["a"]},
    )
    assert read_table(content, "a.dta").cells["age"].tolist() == ["31", ""]


@pytest.mark.parametrize("case", ["Stata", "SPSS", "SAS"])
def test_a_long_file_is_read_in_parts_and_a_cut_one_is_refused(case, monkeypatch):
    monkeypatch.setattr(statistical, "_BATCH_CELLS", 4 * 90)
    ((name, content),) = CASES[case].items()
    assert read_table(content, name).cells["spend"].astype(float).tolist() == pytest.approx(
        PEOPLE["spend"].tolist()
    )
    with pytest.raises(InputError, match=f"damaged {case} file"):
        read_table(content[:300], name)


@pytest.mark.parametrize("case", ["Stata", "SPSS", "SAS", "RIS", "PubMed", "ZIP", "parts"])
@pytest.mark.parametrize(("limit", "size"), [("MAX_ROWS", 300), ("MAX_BYTES", 3000)])
def test_the_limits_hold(case, limit, size, monkeypatch):
    monkeypatch.setattr(grid, limit, size)
    with pytest.raises(InputError, match="over the limit"):
        read_uploads([next(iter(CASES[case].items()))])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"% Saved\n@article{one2020,\n  title = {Soil},\n}", "BibTeX.*as RIS"),
        ("savedrecs.txt", "FN Clarivate\nVR 1.0\nPT J\n".encode("utf-8-sig"), "Web of Science.*as RIS"),
        ("a.dat", "þIDþ\x14þTEXTþ\nþ1þ\x14þaþ".encode(), "Concordance.*as CSV"),
        ("a.dat", "þIDþ\x14þTEXTþ\nþ1þ\x14þaþ".encode("utf-16"), "Concordance"),
        ("a.xls", b"<html><table>", "HTML"),
        ("a.docx", zipped({"[Content_Types].xml": ""}), "a document"),
        ("a.7z", b"7z\xbc\xaf", "unpack it"),
        ("a.ris", ris(PAPERS[:2])[:-8], "record at line 7 of a.ris has no end"),
        ("a.ris", b"id,title\n1,a", "holds no record"),
        ("a.zip", zipped({"a.csv": "x,y\n1,2", "b.csv": "x,z\n1,2"}), 'b.csv lacks "y", which a.csv has'),
        ("a.zip", zipped({"a.csv": "x,y\n1,2", "b.csv": "x,y\n"}), "b.csv has a header but no rows"),
        ("a.zip", zipped({"a.bib": "@a"}), "BibTeX"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_uploads([(name, content)])


@pytest.mark.parametrize("separator", [",", "\t"])
def test_real_cells_of_several_lines_stay_whole(separator):
    notes = ["Dear all,\nthanks, and bye", 'a "b"\n\nc, d', "plain", "one\ntwo"] * 9
    table = pd.DataFrame({"id": np.arange(36), "note": notes})
    assert read_table(csv(table, sep=separator), "a.csv").cells["note"].tolist() == notes


def test_a_stray_quote_beside_real_ones():
    content = b'id,name,n,m\nA1,"Best,1,2\nA2,b,3,4\nA3,"c, d",5,6\nA4,15",7,8\n'
    assert read_table(content, "a.csv").cells["name"].tolist() == ['"Best', "b", "c, d", '15"']


@pytest.mark.parametrize("row", ["C9999,unknown,unknown,0", "C9999,,,", "C9999,n.d.,refused,"])
@pytest.mark.parametrize("place", [0, 360])
def test_a_case_with_gaps_is_no_description_and_no_remark(row, place):
    header, *rows = PEOPLE.to_csv(index=False).splitlines()
    assert (
        len(read_table("\n".join([header, *rows[:place], row, *rows[place:]]).encode(), "a.csv").cells) == 361
    )


def test_text_comes_in_pieces_of_the_size_asked_for():
    """Larger ones would take quadratic time in pandas."""
    text = WithoutStrayQuotes(io.StringIO('1,"a"\n' * 10_000), ",")
    assert 600 <= len(text.read(600)) <= 606
