"""Choosing a file or a query, and how to read it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import asking
from pages.components.common.forms import ask_date, bound
from pages.components.common.keeping import fresh, once
from pages.components.data import database_form
from pu_core.data.definition import DatasetDefinition
from pu_core.data.related.events import RelatedTable
from pu_core.errors import InputError, counted
from pu_core.export.related import reading_for
from pu_core.io.databases.addresses import Request
from pu_core.io.sources import Given, given_batches, name_of, read_given
from pu_core.io.tables.excel import WhichSheet
from pu_core.io.tables.options import ENCODINGS, NO_HEADER, SEPARATORS, ReadOptions
from pu_core.io.tables.reader import Table
from pu_core.preparing.dates import DAY_FIRST, MONTH_FIRST
from pu_core.scorers.model import Model
from pu_core.workspace.datasets.stored import StoredDataset

T = TypeVar("T")
UPLOAD, PATH, DATABASE = WAYS = ("Upload", "Path on this computer", "Database")
_OPTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "dates": ("Dates", {DAY_FIRST: "Day first: 31/01/2026", MONTH_FIRST: "Month first: 01/31/2026"}),
    "separator": ("Separator", {mark: name.capitalize() for mark, name in SEPARATORS.items()}),
    "encoding": ("Encoding", {"utf-8": "UTF-8", **ENCODINGS, "mac_roman": "Western Macintosh"}),
}
READING_QUESTIONS = ("decimal", "dates")
_UNSET = "Work it out"
_HELP = (
    "A table is a CSV, Excel, Parquet or JSON file with a row for each case. Images come as a "
    "folder or a ZIP with a subfolder for each kind (such as positive and unlabeled), a CSV file that lists "
    "them, or an .npz of arrays."
)


@dataclass(frozen=True)
class Chosen:
    identity: str  # it changes with the content
    given: Given = field(compare=False)
    sheet: str | None = None

    @property
    def name(self) -> str:
        return name_of(self.given)

    def read(self, **reading: Any) -> Table:
        return read_given(self.given, session.allowlist(), None, **{"sheet": self.sheet} | reading)

    def as_related(self, reading: ReadOptions) -> list[RelatedTable]:
        parts = [[upload] for upload in self.given] if isinstance(self.given, list) else [self.given]
        options = asdict(reading.beside(self.sheet))
        return [
            RelatedTable(name_of(each), given_batches(each, [], session.allowlist(), **options))
            for each in parts
        ]


def ask_way(key: str | None = None) -> str:
    return st.segmented_control(
        "Source", WAYS, default=UPLOAD, required=True, label_visibility="collapsed", key=key
    )


def ask_file(source: str, what: str, key: str, help: str = _HELP) -> Chosen | None:
    key = fresh(key)
    if source == DATABASE:
        taken = database_form.ask(key)
        return Chosen(*taken) if taken else None
    if source == PATH:
        text = st.text_input(f"{what}: the full path", help=help, key=f"{key}-path").strip(" '\"")
        return (
            Chosen(f"{text} {_stamp(session.allowlist().checked(Path(text)))}", Path(text)) if text else None
        )
    uploads = st.file_uploader(what, accept_multiple_files=True, help=help, key=f"{key}-upload")
    if not uploads:
        return None
    return Chosen(
        " ".join(each.file_id for each in uploads), [(each.name, each.getvalue()) for each in uploads]
    )


def _stamp(path: Path) -> int:
    """It changes when a file, or any file of a folder, does."""
    with suppress(OSError, ValueError):
        files = [path, *(each for each in path.rglob("*") if each.is_file())]
        return hash(tuple((stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)))
    return 0


def ask_list(source: str, what: str, key: str, help: str) -> Chosen | None:
    """A file that goes with a table. It may be another sheet of the same workbook, so that is not guessed."""
    chosen = ask_file(source, what, key, help)
    if chosen is None or not Path(chosen.name).suffix.lower().startswith(".xls"):
        return chosen
    sheets = once(f"{key}-sheets", chosen, partial(_sheets_of, chosen))
    if len(sheets) < 2:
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


def _sheets_of(chosen: Chosen) -> tuple[str, ...]:
    try:
        return chosen.read(header_row=NO_HEADER).sheets
    except WhichSheet as question:
        return question.sheets
    except InputError:  # it is told when the file is used
        return ()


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


def reread(dataset: StoredDataset, option: str, value: Any) -> None:
    """Change a reading option of the table, which its second files follow."""

    def edit(definition: DatasetDefinition) -> DatasetDefinition:
        reading = replace(definition.source.reading, **{option: value})
        return replace(definition, source=session.sources().reread(definition.source, reading))

    dataset.change(edit)


def read_chosen(chosen: Chosen, key: str, start: ReadOptions, read: Callable[[ReadOptions], T]) -> T | None:
    """Offer the reading options for a new file, and read it. None while it needs a sheet."""
    key = f"{key}-{chosen.identity}"
    reading: ReadOptions = st.session_state.setdefault(key, start)

    def save(name: str, value: Any) -> None:
        st.session_state[key] = replace(st.session_state[key], **{name: value})

    if not isinstance(chosen.given, Request):
        with st.expander("Reading options", type="compact"):
            show_reading(key, reading, save)
    is_workbook = Path(chosen.name).suffix.lower().startswith(".xls")
    sheets = once("sheets", chosen, partial(_sheets_of, chosen)) if is_workbook else ()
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


def pick_table(source: str, key: str, model: Model | None = None) -> Table | None:
    """Read the chosen data, once; the same object comes back until the choice or the options change."""
    chosen = ask_file(source, "A table, or a ZIP of images", key)
    if chosen is None:
        st.session_state.pop(f"{key}-read", None)
        return None

    def read(reading: ReadOptions) -> Table:
        reading = reading_for(model, reading) if model else reading
        return once(key, (chosen, reading), partial(chosen.read, **asdict(reading)))

    return read_chosen(chosen, key, ReadOptions(), read)


def show_skipped(skipped: tuple[str, ...]) -> None:
    if skipped:
        with st.expander(f"{counted(len(skipped), 'file')} skipped", icon=":material/warning:"):
            st.dataframe({"File, and why": skipped}, hide_index=True)


def ask_events(source: str, key: str) -> tuple[Chosen | None, str | None]:
    """For a model that summarises related tables: their new rows, and a cut-off."""
    with st.container(border=True):
        chosen = ask_file(
            source, "The new rows' events", f"{key}-events", "Each table that the model summarises."
        )
        help = "Only earlier events count. Without it, the model's own column of dates does, if it had one."
        day = ask_date("Their cut-off", help=help, key=f"{key}-cutoff")
    return chosen, day.isoformat() if day else None
