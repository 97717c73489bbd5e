"""Choosing a file to read, and a run to look at."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from pages.components import session
from pages.components.text import empty_state, literal
from pu_core.data.dataset import DataSpec
from pu_core.data.pictures import holds_pictures
from pu_core.data.reader import ENCODINGS, Table
from pu_core.data.sources import read_path, read_uploads, with_positives
from pu_core.errors import counted
from pu_core.runs.results import Results, summary
from pu_core.runs.run import Run, State
from pu_core.runs.workspace import Workspace
from pu_core.sampling import SINGLE_SAMPLE

UPLOAD, PATH = "Upload", "Path on this computer"
_DECIMAL_MARKS = {None: "Work it out", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


def pick_table(source: str, key: str, with_separate_positives: bool = False) -> Table | None:
    """Read the chosen data, once; the same object comes back until the choice or the options change."""
    chosen = _ask(source, "A CSV table, or images", key)
    with st.expander("Reading options", type="compact"):
        left, right = st.columns(2)
        decimal = left.selectbox(
            "Decimal mark", _DECIMAL_MARKS, format_func=_DECIMAL_MARKS.__getitem__, key=f"{key}-mark"
        )
        encoding = right.selectbox(
            "Encoding", ENCODINGS, format_func=ENCODINGS.__getitem__, key=f"{key}-encoding"
        )
    table = _once(
        key, chosen and [_identity(chosen), decimal, encoding], lambda: _read(chosen, decimal, encoding)
    )
    if table and with_separate_positives and holds_pictures(table.cells):
        with st.expander("My known positives are in a separate folder", type="compact"):
            known = _ask(source, "The known positives", f"{key}-positives")
        request = known and [_identity(chosen), _identity(known)]
        return _once(f"{key}-both", request, lambda: with_positives(table, _read(known))) or table
    return table


def _ask(source: str, what: str, key: str) -> Any:
    help = (
        "A table has a header row and a row for each case. Images come as a folder or a ZIP with a subfolder "
        "for each kind (such as positive and unlabeled), a CSV file that lists them, or an .npz of arrays."
    )
    if source == UPLOAD:
        return st.file_uploader(
            f"{what} (best as a ZIP)", accept_multiple_files=True, help=help, key=f"{key}-upload"
        )
    return st.text_input(f"{what}: the full path of the file or folder", help=help, key=f"{key}-path").strip(
        " '\""
    )


def _identity(chosen: Any) -> Any:
    return chosen if isinstance(chosen, str) else [upload.file_id for upload in chosen]


def _read(chosen: Any, decimal: str | None = None, encoding: str | None = None) -> Table:
    if isinstance(chosen, str):
        return read_path(Path(chosen), decimal, encoding)
    return read_uploads([(upload.name, upload.getvalue()) for upload in chosen], decimal, encoding)


def _once(key: str, request: Any, read: Callable[[], Table]) -> Table | None:
    if not request:
        st.session_state.pop(f"{key}-read", None)
        return None
    if st.session_state.get(f"{key}-read", [None])[0] != request:
        with st.spinner("Reading…", show_time=True):
            st.session_state[f"{key}-read"] = (request, read())
    return st.session_state[f"{key}-read"][1]


def show_skipped(skipped: tuple[str, ...]) -> None:
    if skipped:
        with st.expander(f"{counted(len(skipped), 'file')} skipped", icon=":material/warning:"):
            st.dataframe({"File, and why": skipped}, hide_index=True)


def ready_data() -> DataSpec | None:
    """The data as the Data page left it, or else the way there."""
    table = session.current_table()
    if table is None:
        empty_state(
            "There is no data to train on yet. Load some, or pick a sample.", "pages/data.py", "Go to Data"
        )
    elif table.problem or table.spec is None:
        empty_state(
            literal(f"{table.name} is not ready. {table.problem or ''}"), "pages/data.py", "Go to Data"
        )
    else:
        return table.spec
    return None


def prior_slider(label: str, start: float, results: Results, key: str) -> float:
    """Priors that these labels allow, in steps that are fine where the prior is small."""
    lowest = float(results.rows["labeled"].mean()) if results.spec.data.sampling == SINGLE_SAMPLE else 0.0
    top = min(0.99, max(4 * start, 0.01))
    step = 10 ** math.floor(math.log10(top / 30))
    steps = (round(step * count, 8) for count in range(1, int(top / step) + 1))
    options = sorted(
        {start, *(prior for prior in steps if prior >= lowest and abs(prior - start) > step / 2)}
    )
    help = "Moves the figures that rest on the prior. Nothing is trained again, so the flagged rows stay."
    return st.select_slider(
        label, options, start, lambda prior: f"{100 * prior:.3g}%", f"prior-{key}-{start}", help
    )


def pick_run(runs: list[Run]) -> Run:
    """The choice follows the user from page to page, and stands in the address."""
    by_id = {run.id: run for run in runs}
    wanted = st.session_state.get("run_id") or st.query_params.get("run")
    st.session_state.picked_run = wanted if wanted in by_id else runs[0].id
    chosen = st.selectbox(
        "Run",
        by_id,
        format_func=lambda run_id: f"{by_id[run_id].name()}  ·  {by_id[run_id].created:%d %b, %H:%M:%S}",
        key="picked_run",
        on_change=lambda: st.session_state.update(run_id=st.session_state.picked_run),
        label_visibility="collapsed",
    )
    st.query_params["run"] = st.session_state.run_id = chosen
    return by_id[chosen]


def title_and_view(title: str, views: list[str], state: str) -> str:
    """A page's title, with a switch between its views if there are several.

    The choice lives in the session under `state`, where any page can set it.
    """
    view = st.session_state[state] if len(views) > 1 else views[0]
    st.session_state[f"shown_{state}"] = view
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        if len(views) > 1:
            st.segmented_control(
                "View",
                views,
                required=True,
                key=f"shown_{state}",
                on_change=lambda: st.session_state.update({state: st.session_state[f"shown_{state}"]}),
                label_visibility="collapsed",
            )
    return view


def title_and_results(title: str) -> Results | None:
    """A page's title with the choice of a finished run beside it, or else the way to get one."""
    left, right = st.columns([1, 1], vertical_alignment="bottom")
    left.title(title, anchor=False)
    if finished := [run for run in Workspace.open().runs() if summary(run)["state"] == State.FINISHED]:
        with right:
            run = pick_run(finished)
        return session.results(run)
    empty_state("This page needs a finished run, and there is none yet.", "pages/train.py", "Go to Train")
    return None
