"""Choosing a file, and how to read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from pages.components.common import session
from pu_core.errors import InputError, counted
from pu_core.io.sources import read_path, read_uploads
from pu_core.io.tables.dates import DAY_FIRST, MONTH_FIRST
from pu_core.io.tables.formats import ENCODINGS, NO_HEADER, SEPARATORS, WhichSheet
from pu_core.io.tables.reader import Table

T = TypeVar("T")
UPLOAD, PATH = "Upload", "Path on this computer"
_OPTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "dates": ("Dates", {DAY_FIRST: "Day first: 31/01/2026", MONTH_FIRST: "Month first: 01/31/2026"}),
    "separator": ("Separator", {mark: name.capitalize() for mark, name in SEPARATORS.items()}),
    "encoding": ("Encoding", {"utf-8": "UTF-8", **ENCODINGS, "mac_roman": "Western Macintosh"}),
}
_UNSET = "Work it out"
_HELP = (
    "A table is a CSV, Excel or Parquet file with a header row and a row for each case. Images come as a "
    "folder or a ZIP with a subfolder for each kind (such as positive and unlabeled), a CSV file that lists "
    "them, or an .npz of arrays."
)


@dataclass(frozen=True)
class Chosen:
    identity: Any
    read: Callable[..., Table] = field(compare=False)
    name: str = ""


def ask_file(source: str, what: str, key: str, help: str = _HELP) -> Chosen | None:
    if source == PATH:
        path = st.text_input(f"{what}: the full path", help=help, key=f"{key}-path").strip(" '\"")
        return Chosen(path, partial(read_path, Path(path), session.allowlist()), path) if path else None
    uploads = st.file_uploader(what, accept_multiple_files=True, help=help, key=f"{key}-upload")

    def read(**reading: Any) -> Table:
        return read_uploads([(upload.name, upload.getvalue()) for upload in uploads], **reading)

    return Chosen([upload.file_id for upload in uploads], read, uploads[0].name) if uploads else None


def ask_list(source: str, what: str, key: str, help: str) -> Chosen | None:
    """A file that goes with a table. It may be another sheet of the same workbook, so that is not guessed."""
    chosen = ask_file(source, what, key, help)
    if chosen is None or not Path(chosen.name).suffix.lower().startswith(".xls"):
        return chosen
    sheets = once(f"{key}-sheets", chosen, partial(_sheets_of, chosen))
    if len(sheets) < 2:
        return chosen
    sheet = _ask_sheet(sheets, f"{key}-sheet-{chosen.identity}", "Choose one")
    return Chosen((chosen.identity, sheet), partial(chosen.read, sheet=sheet)) if sheet else None


def _sheets_of(chosen: Chosen) -> tuple[str, ...]:
    try:
        return chosen.read(header_row=NO_HEADER).sheets
    except WhichSheet as question:
        return question.sheets
    except InputError:  # it is told when the file is used
        return ()


def _ask_sheet(sheets: tuple[str, ...], key: str, placeholder: str) -> str | None:
    return st.selectbox("Which sheet?", sheets, None, key=key, placeholder=placeholder, width=320)


def pick_table(source: str, key: str, id_column: str | None = None) -> Table | None:
    """Read the chosen data, once; the same object comes back until the choice or the options change."""
    chosen, reading = ask_file(source, "A table, or a ZIP of images", key), dict[str, Any](id=id_column)
    if chosen is None:
        st.session_state.pop(f"{key}-read", None)
        return None
    with st.expander("Reading options", type="compact"), st.container(horizontal=True):
        for name, (label, options) in _OPTIONS.items():
            reading[name] = st.selectbox(
                label, options, None, options.__getitem__, f"{key}-{name}", placeholder=_UNSET
            )
        reading["header_row"] = st.number_input(
            "Header row", 1, 200, None, key=f"{key}-header", placeholder=_UNSET
        )
    sheet, sheets = f"{key}-sheet-{chosen.identity}", tuple[str, ...]()
    reading["sheet"] = st.session_state.get(sheet)
    try:
        table = once(key, (chosen, reading), partial(chosen.read, **reading))
        sheets = table.sheets
    except WhichSheet as question:
        table, sheets = None, question.sheets
    if len(sheets) > 1:
        _ask_sheet(sheets, sheet, _UNSET if table else "Choose one")
    return table


def once(key: str, request: Any, make: Callable[[], T], waiting: str = "Reading…") -> T:
    if st.session_state.get(f"{key}-read", [None])[0] != request:
        with st.spinner(waiting, show_time=True):
            st.session_state[f"{key}-read"] = (request, make())
    return st.session_state[f"{key}-read"][1]


def show_skipped(skipped: tuple[str, ...]) -> None:
    if skipped:
        with st.expander(f"{counted(len(skipped), 'file')} skipped", icon=":material/warning:"):
            st.dataframe({"File, and why": skipped}, hide_index=True)
