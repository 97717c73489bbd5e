"""Reading a sheet of an Excel workbook."""

import datetime
import posixpath
import re
import zipfile
from collections import Counter
from typing import IO
from xml.etree.ElementTree import fromstring

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.grid import TOP_ROWS, Grid, check_size, header_of, long_cell, stripped
from pu_core.io.tables.options import ReadOptions, WhichSheet
from pu_core.preparing.names import find_column

_SPARSE_CELLS = 20_000_000  # a sheet is loaded as a full rectangle, however few of its cells are filled
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_SHARED_CELL = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)<')
_BLOCK_BYTES = 1 << 24


def excel_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str]) -> Grid:
    from python_calamine import CalamineWorkbook

    try:
        is_zip = zipfile.is_zipfile(file)
        if is_zip:
            check_size(name, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        wanted = (
            [find_column(reading.sheet, book.sheet_names, "sheet")] if reading.sheet else book.sheet_names
        )
        if is_zip:
            _check_sheets(zipfile.ZipFile(file), name, wanted)
        sheets = sorted(map(book.get_sheet_by_name, wanted), key=lambda each: -each.height * each.width)
        check_size(name, rows=sheets[0].height, columns=sheets[0].width)
        rows = [list(map(_excel_text, row)) for row in sheets[0].to_python(skip_empty_area=False)]
    except InputError:
        raise
    except Exception as error:  # the ZIP, the XML and the old format each have their own ways to fail
        raise InputError(
            f"{name} is a damaged or protected Excel file, or another kind of ZIP. Save it again."
        ) from error
    if not rows:
        raise InputError(f"{name} is empty. Give a sheet with a header row and a row for each case.")
    if len(sheets) > 1 and 4 * sheets[1].height > sheets[0].height:
        raise WhichSheet(name, book.sheet_names)
    if len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {listing([sheets[0].name])}, of {listing(book.sheet_names)}.")
    header, skipped = header_of(rows[:TOP_ROWS], name, reading, notes)
    cells = pd.DataFrame(rows[skipped:], columns=range(len(header)), dtype="str")
    return Grid(header, iter([stripped(cells, long_cell(name))]), sheets=tuple(book.sheet_names))


def _check_sheets(archive: zipfile.ZipFile, name: str, wanted: list[str]) -> None:
    """Refuse what a small file would unfold into, before the library tries to hold it."""
    shared = [member for member in archive.namelist() if member.lower().endswith("sharedstrings.xml")]
    strings = archive.read(shared[0]) if shared else b""
    lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si[ />]", strings)[1:]]
    size = 0
    for sheet, member in _members(archive).items():
        if sheet in wanted:
            columns, last_row, uses = _cells_of(archive, member)
            size += sum(uses[b"%d" % number] * length for number, length in enumerate(lengths))
            check_size(name, size)
            last_column = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
            width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last_column)))
            if width * last_row > max(_SPARSE_CELLS, 20 * columns.total()):
                raise InputError(
                    f"In {name}, the sheet {listing([sheet])} reaches to the cell "
                    f"{last_column.decode()}{last_row}, far beyond its table. Delete the stray cells, or "
                    "copy the table to a new workbook."
                )


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's file. Other formats than .xlsx have none."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    book = fromstring(archive.read("xl/workbook.xml"))
    targets = {link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/") for link in links}
    return {
        sheet.attrib["name"]: targets[value]
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and targets.get(value) in archive.namelist()
    }


def _cells_of(archive: zipfile.ZipFile, member: str) -> tuple[Counter[bytes], int, Counter[bytes]]:
    """How many cells each column fills, the last filled row, and how often each shared string is used."""
    columns: Counter[bytes] = Counter()
    last_row = 0
    uses: Counter[bytes] = Counter()
    with archive.open(member) as sheet:
        while block := sheet.read(_BLOCK_BYTES):
            cells = _FILLED_CELL.findall(block)
            columns.update(letters for letters, _ in cells)
            last_row = max(last_row, int(cells[-1][1]) if cells else 0)
            uses.update(_SHARED_CELL.findall(block))
    return columns, last_row, uses


def _excel_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)
