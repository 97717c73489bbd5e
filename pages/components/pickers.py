"""Choosing a file to read, and a run to look at."""

from pathlib import Path

import streamlit as st

from pages.components import session
from pages.components.text import empty_state
from pu_core.data.reader import ENCODINGS, Table, read_file, read_table
from pu_core.runs.results import Results, summary
from pu_core.runs.run import Run, State
from pu_core.runs.workspace import Workspace

UPLOAD, PATH = "Upload", "Path on this computer"
_DECIMAL_MARKS = {None: "Work it out", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


def pick_table(source: str, key: str) -> Table | None:
    """Read the chosen file, once; the same object comes back until the file or the options change."""
    upload, path = None, ""
    if source == UPLOAD:
        upload = st.file_uploader(
            "A CSV file with a header row, and a row for each case", key=f"{key}-upload"
        )
    else:
        path = st.text_input("The full path of a CSV file; then press Enter", key=f"{key}-path").strip(" '\"")
    with st.expander("Reading options", type="compact"):
        left, right = st.columns(2)
        decimal = left.selectbox(
            "Decimal mark", _DECIMAL_MARKS, format_func=_DECIMAL_MARKS.__getitem__, key=f"{key}-mark"
        )
        encoding = right.selectbox(
            "Encoding", ENCODINGS, format_func=ENCODINGS.__getitem__, key=f"{key}-encoding"
        )
    if not upload and not path:
        st.session_state.pop(f"{key}-read", None)
        return None

    request = (upload.file_id if upload else path, decimal, encoding)
    if st.session_state.get(f"{key}-read", [None])[0] != request:
        with st.spinner("Reading…"):
            if upload:
                table = read_table(upload.getvalue(), upload.name, decimal, encoding)
            else:
                table = read_file(Path(path), decimal, encoding)
        st.session_state[f"{key}-read"] = (request, table)
    return st.session_state[f"{key}-read"][1]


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
