"""A literature search's export, in RIS or as PubMed writes it, as a table of records."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError
from pu_core.io.tables.grid import MAX_CELL_LENGTH, Grid, check_size

RIS_RECORD = "RIS record"  # each whole record, so that it can leave as it came
OUR_NOTE = "PU Studio"  # how the notes and keywords begin that a download adds
# Each column, with the tags under which databases give it.
_COLUMNS = {
    "doi": ("DO", "DI"),
    "pmid": ("PM",),
    "title": ("TI", "T1", "CT", "BT"),
    "abstract": ("AB", "N2"),
    "keywords": ("KW",),
    "authors": ("AU", "A1"),
    "journal": ("JF", "JO", "T2", "JA", "J2"),
    "year": ("PY", "Y1", "DA"),
    "accession no": ("AN",),
    "record no": ("ID",),
}
_LISTS = {"keywords": "; ", "authors": "; ", "abstract": " "}
_FROM_PUBMED = {
    **{"PMID": "AN", "TI": "TI", "BTI": "BT", "AB": "AB", "OAB": "N2", "FAU": "AU", "CN": "AU", "MH": "KW"},
    **{"OT": "KW", "JT": "T2", "TA": "J2", "DP": "PY", "VI": "VL", "IP": "IS", "PG": "SP", "IS": "SN"},
    **{"LA": "LA", "AD": "AD", "PT": "M3", "PL": "CY", "PMC": "C2"},
}
_RIS_TAG = re.compile(r"([A-Z][A-Z0-9]) {1,2}-(?: |$)(.*)")
_PUBMED_TAG = re.compile(r"(?=.{4}-)([A-Z]{2,4}) *- ?(.*)")
_JOINT = re.compile(r"(?<=^ER  -)[ \ufeff]*(?=TY  -)")
_BATCH = 2000

Record = dict[str, list[str]]


def is_references(start: bytes) -> bool:
    return bool(re.search(rb"(?m)(?:^|\r)(?:TY {1,2}- \w+\s*$|PMID- \d)", start))


def reference_grid(text: IO[str], name: str) -> Grid:
    """All its cells are text, and a column that no record fills is left out."""
    records: list[Record] = []
    rows: list[list[str]] = []
    size = 0
    lines = _tagged_lines(text, name)
    while records := _parsed(itertools.islice(lines, _BATCH)):
        new = list(map(_row, records))
        size += sum(len(row[-1]) for row in new)
        check_size(name, size, len(rows) + len(new))
        rows += new
    if not rows:
        raise InputError(f'{name} holds no record. In RIS, each begins with a line such as "TY  - JOUR".')
    cells = pd.DataFrame(rows, columns=[*_COLUMNS, RIS_RECORD], dtype="str")
    cells = cells.loc[:, (cells != "").any()]
    return Grid(list(cells), iter([cells.set_axis(range(cells.shape[1]), axis=1)]), has_schema=True)


def _tagged_lines(text: Iterable[str], name: str) -> Iterator[list[str]]:
    """Each record as lines of plain RIS, with no line wrapped. What stands between records is passed over."""
    record: list[list[str]] = []
    start, is_pubmed = 0, False
    numbered = enumerate(itertools.chain(text, ["PMID- 0"]), start=1)
    # Where exports were joined, one may end on the line on which the next begins.
    for number, line in ((number, part) for number, whole in numbered for part in _JOINT.split(whole)):
        line = line.lstrip("\ufeff").rstrip()
        found = (_PUBMED_TAG if is_pubmed and record else _RIS_TAG).match(line)
        if line.startswith("PMID- ") or (found and found[1] == "TY"):
            if record and not is_pubmed:
                raise InputError(
                    f"The record at line {start:,} of {name} has no end (ER), so the file is cut off or "
                    "damaged. Export it again."
                )
            if record:
                yield _as_ris(record)
            start, is_pubmed = number, line.startswith("PMID- ")
            record = [["PMID", line[6:]] if is_pubmed or not found else list(found.groups())]
        elif record and found and found[1] == "ER":
            yield [f"{tag}  - {value}" for tag, value in record if not value.startswith(OUR_NOTE)]
            record = []
        elif record and found:
            record.append(list(found.groups()))
        elif record and line:
            if len(record[-1][1]) > MAX_CELL_LENGTH:
                raise InputError(
                    f"Line {number:,} of {name} is in a field of over {MAX_CELL_LENGTH:,} characters. "
                    "Shorten it."
                )
            if record[-1][0] == "KW" and not line[0].isspace():  # EndNote gives each keyword a line
                record.append(["KW", line])
            else:
                record[-1][1] += " " + line.strip()


def _as_ris(record: list[list[str]]) -> list[str]:
    has_full_names = any(tag == "FAU" for tag, _ in record)
    tags = _FROM_PUBMED if has_full_names else _FROM_PUBMED | {"AU": "AU"}
    dois = [
        value.removesuffix(" [doi]")
        for tag, value in record
        if tag in ("LID", "AID") and value.endswith("[doi]")
    ]
    lines = [f"{tags[tag]}  - {value}" for tag, value in record if tag in tags]
    return ["TY  - JOUR", *lines, *(f"DO  - {doi}" for doi in dois[:1]), "DB  - PubMed"]


class _SameTags(dict[str, str]):
    def __missing__(self, tag: str) -> str:
        return tag


def _parsed(records: Iterable[list[str]]) -> list[Record]:
    import rispy

    parser = rispy.RisParser(
        mapping=_SameTags(), list_tags=[], delimiter_tags_mapping={}, enforce_list_tags=False
    )
    lines: Any = (line for record in records for line in (*record, "ER  - "))
    return [
        {tag: [value] if isinstance(value, str) else value for tag, value in record.items()}
        for record in parser.parse_lines(lines)
    ]


def _row(record: Record) -> list[str]:
    whole = "\n".join(f"{tag}  - {value}" for tag, values in record.items() for value in values)
    if re.search("(?i)pubmed|medline|^nlm$", " ".join(record.get("DB", []) + record.get("DP", []))):
        record = {"PM": record.pop("AN", [])} | record
    cells = {}
    for column, tags in _COLUMNS.items():
        values = next(filter(any, map(record.get, tags, itertools.repeat([]))), [""])
        cells[column] = (_LISTS[column].join(values) if column in _LISTS else values[0])[
            :MAX_CELL_LENGTH
        ].strip()
    cells["year"] = year[0] if (year := re.search(r"\d{4}", cells["year"])) else ""
    return [*cells.values(), whole]
