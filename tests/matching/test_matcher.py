import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.data.attachments.joining import join
from pu_core.data.attachments.matching import Matcher
from pu_core.data.identity import RowIdentity
from pu_core.data.roles import KNOWN
from pu_core.export.score_file import file_bytes
from pu_core.io.tables.reader import read_table
from pu_core.preparing.ids import places_of
from tests.matching.cases import BARE, csv

N = 200
SAME = str
# Each kind of ID, with the ways in which another file may spell it.
KINDS = {
    "codes": (
        "C{:04}",
        [str.lower, " {} ".format, '="{}"'.format, "'{}".format, lambda each: each.replace("C", "\uff23")],
    ),
    "padded": ("{:06}", [lambda each: str(int(each)), lambda each: f"{int(each)}.0", '="{}"'.format]),
    "long": (
        "4000000{:06}",
        [
            lambda each: f"{float(each):.12e}",
            lambda each: f"{float(each):.12E}",
            lambda each: f"{int(each):,}",
        ],
    ),
    "emails": ("p{}@example.org", [str.upper, "mailto:{}".format, "A Name <{}>".format]),
    "DOIs": (
        "10.5555/a({})",
        [
            str.upper,
            "doi: {}".format,
            "http://dx.doi.org/{}".format,
            lambda each: "https://doi.org/" + each.replace("(", "%28"),
        ],
    ),
    "PMIDs": ("3100{:04}", ["PMID: {}".format, "https://pubmed.ncbi.nlm.nih.gov/{}/".format]),
    "phones": ("+44700{:07}", [lambda each: each[1:], lambda each: f"{each[:3]} {each[3:7]}-{each[7:]}"]),
    "UUIDs": (
        "{:08x}-aaaa-4bbb-8ccc-0123456789ab",
        [str.upper, "{{{}}}".format, lambda each: each.replace("-", "")],
    ),
    "genes": ("ENSG{:011}.4", [lambda each: each[:-2]]),
}


def table_of(ids):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"count": rng.integers(0, 5000, len(ids)), "size": rng.random(len(ids)), "key": ids}
    ).astype("str")


def matched(cells, content, **options):
    return Matcher(cells, **options).listed(read_table(content, "list.csv", header_row=0))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)  # each has twenty spellings
@given(st.integers(0, 10**6))
def test_any_respelling_in_any_order_finds_the_same_rows(kind, seed):
    rng, (pattern, spellings) = np.random.default_rng(seed), KINDS[kind]
    ids = [pattern.format(number) for number in rng.choice(5000, N, replace=False)]
    rows = rng.choice(N, 20, replace=False)
    lines = pd.Series([rng.choice([SAME, *spellings])(ids[row]) for row in rows], name="theirs")
    match = matched(table_of(ids), csv(lines, header=bool(seed % 2)))
    assert (match.places.tolist(), match.key.ours) == (rows.tolist(), ("key",))


@given(st.integers(0, 10**6), st.sampled_from([None, "number", "key"]), st.sampled_from([1, 100]))
def test_random_numbers_find_none(seed, heading, step):
    rng = np.random.default_rng(seed)
    cells = table_of(step * rng.choice(1500, N, replace=False))
    lines = pd.Series(step * rng.choice(1500, rng.integers(15, 300), replace=False), name=heading)
    with pytest.raises(InputError, match=r"chance explains|Nothing that"):
        matched(cells, csv(lines, header=bool(heading)), id_column="key")


SAVED = {
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "capitals": lambda text: text.upper().encode("utf-8-sig"),
    "empty rows": lambda text: text.replace("\n", "\n\n,\n").encode(),
    "title": lambda text: f"Buyers in May\n\n{text}".encode(),
    "repeated header": lambda text: text.replace("C0007", "id,city\nC0007").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_list_as_people_save_it(save):
    match = matched(BARE.astype("str"), save(BARE[["id"]][:20].assign(city="Zürich").to_csv(index=False)))
    assert (match.places.tolist(), match.is_clean) == ([*range(20)], True)


def test_a_missing_id_finds_none_and_a_stem_only_one_row():
    ours = pd.Series(["N/A", "", "none", "G1.1", "G1.2", "G2.1", "G3", "001A0000006Vm9R"])
    wanted = pd.Series(["N/A", "", "NONE", None, "G1", "G2", "G3.7", "G2.2", "001A0000006Vm9r"])
    assert places_of(wanted, ours).tolist() == [-1, -1, -1, -1, -1, 5, 6, -1, -1]


def test_a_match_by_stem_is_told():
    report = matched(table_of([f"G{n}.1" for n in range(N)]), b"G5\nG6.1").report()
    assert '1 matched by their stem, as "G5" did "G5.1"' in report


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_every_id_that_we_write_comes_back(name):
    ids = [
        "=1+2",
        "-a",
        "@b",
        "+447000000000",
        "007",
        "7",
        "110.220",
        "a,b",
        'a"b',
        "'c",
        "1-2",
        "Müller",
        "1e5",
    ]
    content = file_bytes(pd.DataFrame({"key": ids, "score": 0.5}), name)
    listed = read_table(content, name, header_row=0)
    assert Matcher(table_of(ids), "key").listed(listed).places.tolist() == [*range(len(ids))]


@pytest.mark.parametrize(
    ("ids", "saved", "harm"),
    [
        ([f"+44700000{n:04}" for n in range(N)], ["4.47E+11"] * 2, "has rounded"),
        ([f"4000123456789{n:04}" for n in range(1, N)], ["40001234567890000", "40001234567890100"], "zeros"),
        (
            ["SEPT2", *(f"GENE{n}" for n in range(N))],
            ["GENE1", "2-Sep"],
            'dates of IDs in list.csv, in data row 2 ."2-Sep"',
        ),
    ],
)
def test_ids_that_a_spreadsheet_destroyed_are_refused(ids, saved, harm):
    with pytest.raises(InputError, match=harm):
        matched(table_of(ids), "\n".join(["key", *saved]).encode())


def test_another_key_stands_in_where_the_first_is_missing():
    cells = BARE.astype("str").assign(email=BARE["id"] + "@example.org")
    lines = cells[["id", "email"]][:9].assign(id=[*cells["id"][:7], "", "C9999"])
    assert matched(cells, csv(lines), id_column="id").places.tolist() == [*range(8), -1]


def test_coordinates_and_dates_can_be_parts_of_a_key():
    grid = pd.DataFrame(
        [(f"46.{x}5", f"2026-01-{day}") for x in range(9) for day in range(10, 30)], columns=["x", "day"]
    )
    assert matched(grid, b"x;day\n46,15;13/01/2026\n46,250;10/01/2026").places.tolist() == [23, 40]


def test_batches_that_each_hold_few_of_a_list_hold_most_together():
    cells = table_of(np.arange(1, 1001))
    exclusion = ExclusionFilter(read_table(csv(cells["key"][5::10], header=False), "out.csv", header_row=0))
    marks = [exclusion.rows(RowIdentity(cells[start : start + 200], "key")) for start in range(0, 1000, 200)]
    exclusion.check()
    assert np.flatnonzero(np.concatenate(marks)).tolist() == [*range(5, 1000, 10)]
    first = ExclusionFilter(exclusion.listed)
    first.rows(RowIdentity(cells[:200], "key"))
    with pytest.raises(InputError, match="chance explains"):
        first.check()


def test_coarse_rows_that_agree_by_chance_are_added_and_mark_nobody():
    rng = np.random.default_rng(0)
    ours, theirs = (csv(pd.DataFrame(rng.integers(0, 4, (n, 3)), columns=list("abc"))) for n in (300, 30))
    joined = join(
        read_table(ours, "a.csv"), lambda **reading: read_table(theirs, "b.csv", **reading), KNOWN, None
    )
    assert np.flatnonzero(joined.table.cells[KNOWN] == "yes").tolist() == [*range(300, 330)]
