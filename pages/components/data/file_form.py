"""Choosing a file or a query, and how to read it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from pages.components.common import session, uploads
from pages.components.common.actions import asking
from pages.components.common.forms import ask_date, bound
from pages.components.common.waiting import once
from pages.components.data import database_form
from pu_core.errors import counted
from pu_core.io.databases.addresses import Request
from pu_core.io.tables.options import ENCODINGS, SEPARATORS, ReadOptions, WhichSheet
from pu_core.io.tables.reader import Table
from pu_core.studio.model import Model

T = TypeVar("T")
UPLOAD, PATH, DATABASE = WAYS = ("Upload", "Path on this computer", "Database")
_OPTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "dates": ("Dates", {"day-first": "Day first: 31/01/2026", "month-first": "Month first: 01/31/2026"}),
    "separator": ("Separator", {mark: name.capitalize() for mark, name in SEPARATORS.items()}),
    "encoding": ("Encoding", {"utf-8": "UTF-8", **ENCODINGS, "mac_roman": "Western Macintosh"}),
}
READING_QUESTIONS = ("decimal", "dates")
_UNSET = "Work it out"
_HELP = (
    "A table is a CSV, Excel, Parquet, JSON, Stata, SPSS, SAS, RIS or PubMed file with a row for each case, "
    "or several with the same columns. Images come as a "
    "folder or a ZIP with a subfolder for each kind (such as positive and unlabeled), a CSV file that lists "
    "them, or an .npz of arrays."
)


@dataclass(frozen=True)
class Chosen:
    identity: str  # it changes with the content
    given: Any = field(compare=False)  # a path, uploads or a query
    sheet: str | None = None


class NewRows(NamedTuple):
    """Rows for some models to score."""

    identity: object
    table: Table
    options: dict[str, Any]  # their edges, events and cut-off


def ask_way(key: str | None = None) -> str:
    return st.segmented_control(
        "Source", WAYS, default=UPLOAD, required=True, label_visibility="collapsed", key=key
    )


def ask_file(source: str, what: str, key: str, help: str = _HELP) -> Chosen | None:
    if source == UPLOAD:
        upload = uploads.ask(what, key, help=help)
        return Chosen(*upload) if upload else None
    key = f"{key}-{st.session_state.get(f'{key}-taken', 0)}"
    if source == DATABASE:
        taken = database_form.ask(key)
        return Chosen(*taken) if taken else None
    if not (text := st.text_input(f"{what}: the full path", help=help, key=f"{key}-path").strip(" '\"")):
        return None
    return Chosen(f"{text} {_stamp(session.workspace().allowlist.checked(Path(text)))}", Path(text))


def clear(key: str) -> None:
    """Forget the choice, now that its file is stored."""
    uploads.clear(key)
    st.session_state[f"{key}-taken"] = st.session_state.get(f"{key}-taken", 0) + 1


def _stamp(path: Path) -> int:
    """It changes when a file, or any file of a folder, does."""
    with suppress(OSError, ValueError):
        files = [path, *(each for each in path.rglob("*") if each.is_file())]
        return hash(tuple((stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)))
    return 0


def ask_list(source: str, what: str, key: str, help: str) -> Chosen | None:
    """A file that goes with a table. It may be another sheet of the same workbook, so that is not guessed."""
    chosen = ask_file(source, what, key, help)
    if chosen is None or len(sheets := _sheets_of(chosen, key)) < 2:
        return chosen
    sheet = st.selectbox(
        "Which sheet?",
        sheets,
        None,
        key=f"{key}-sheet-{chosen.identity}",
        placeholder="Choose one",
        width=320,
    )
    return replace(chosen, sheet=sheet) if sheet else None


def _sheets_of(chosen: Chosen, key: str) -> tuple[str, ...]:
    return once(f"{key}-sheets", chosen, partial(session.workspace().sources().sheets_of, chosen.given))


def show_reading(
    key: str, reading: ReadOptions, save: Callable[[str, Any], object], sheets: tuple[str, ...] = ()
) -> None:
    """`save` takes the name of an option, and its new value."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, known) in _OPTIONS.items():
            value = getattr(reading, name)
            options = {value: value} | known if value else known  # a command may name any encoding
            st.selectbox(
                label,
                options,
                None,
                options.__getitem__,
                placeholder=_UNSET,
                **bound(f"{key}-{name}", value, partial(save, name)),
            )
        st.number_input(
            "Header row",
            1,
            200,
            None,
            placeholder=_UNSET,
            **bound(f"{key}-header", reading.header_row, partial(save, "header_row")),
        )
        st.text_input(
            "Codes for missing",
            placeholder="Such as -9999",
            help="Values that stand for a missing one, with spaces between them.",
            **bound(
                f"{key}-missing", " ".join(reading.missing), lambda text: save("missing", tuple(text.split()))
            ),
        )
        st.checkbox("No header", **bound(f"{key}-no-header", reading.no_header, partial(save, "no_header")))
        if len(sheets) > 1:
            sheet = reading.sheet if reading.sheet in sheets else None
            st.selectbox(
                "Sheet",
                sheets,
                None,
                placeholder=_UNSET,
                **bound(f"{key}-sheet", sheet, partial(save, "sheet")),
            )


def read_chosen(chosen: Chosen, key: str, start: ReadOptions, read: Callable[[ReadOptions], T]) -> T | None:
    """Offer the reading options for a new file, and read it. None while it needs a sheet."""
    key = f"{key}-{chosen.identity}"
    reading: ReadOptions = st.session_state.setdefault(key, start)

    def save(name: str, value: Any) -> None:
        st.session_state[key] = replace(st.session_state[key], **{name: value})

    if not isinstance(chosen.given, Request):
        with st.expander("Reading options", type="compact"):
            show_reading(key, reading, save)
    sheets = _sheets_of(chosen, "table")
    reading = reading if reading.sheet in sheets else replace(reading, sheet=None)
    if len(sheets) > 1:
        st.selectbox(
            "Which sheet?",
            sheets,
            None,
            placeholder="Choose one",
            width=320,
            **bound(f"{key}-sheet", reading.sheet, partial(save, "sheet")),
        )
    with suppress(WhichSheet), asking(key, save, READING_QUESTIONS):
        return read(reading)
    return None


def ask_new_rows(key: str, models: list[Model]) -> NewRows | None:
    """The table is read once, until the choice or the options change."""
    source, edges, events, day = ask_way(), None, None, None
    if any(model.needs_edges for model in models):
        edges = ask_list(source, "The edges among the new rows", f"{key}-edges", "Two columns of IDs.")
    chosen = ask_file(source, "A table, or a ZIP of images", key)

    def read(reading: ReadOptions) -> tuple[object, Table]:
        assert chosen is not None
        reading = models[-1].reading_for(reading) if models else reading
        peek = partial(session.workspace().sources().peek, chosen.given, reading)
        return (chosen, reading), once(key, (chosen, reading), peek)

    taken = chosen and read_chosen(chosen, key, ReadOptions(), read)
    if any(model.event_tables for model in models):
        with st.container(border=True):
            events = ask_file(
                source, "The new rows' events", f"{key}-events", "Each table that the model summarises."
            )
            help = (
                "Only earlier events count. Without it, the model's own column of dates does, if it had one."
            )
            day = ask_date("Their cut-off", help=help, key=f"{key}-cutoff")
    if not taken:
        st.session_state.pop(f"{key}-read", None)
        return None
    options = {
        "edges": edges and edges.given,
        "second_sheet": edges and edges.sheet,
        "events": events and events.given,
    }
    return NewRows((taken[0], edges, events, day), taken[1], options | {"cutoff": day})


def show_skipped(skipped: tuple[str, ...]) -> None:
    if skipped:
        with st.expander(f"{counted(len(skipped), 'file')} skipped", icon=":material/warning:"):
            st.dataframe({"File, and why": skipped}, hide_index=True)
