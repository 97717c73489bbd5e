"""Any runs or saved models, judged on the same rows."""

import itertools
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pages.components.common import uploads
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.forms import Form
from pages.components.common.pickers import run_titles
from pages.components.common.tables import pictures_in
from pages.components.common.text import literal, show_warnings, small_print
from pages.components.common.waiting import once
from pages.components.data import file_form
from pu_core.studio.dataset import Dataset
from pu_core.studio.model import Model
from pu_core.studio.questions import values_in
from pu_core.studio.run import Run
from pu_core.studio.workspace import Workspace

_OWN_ROWS, _AUDIT, _FILE = "Rows that none trained on", "The audit", "A later file"
_KINDS = {"label": "Known positives; the rest are unlabeled", "truth": "The true class of every row"}
_MOST_RUNS = 6


class _Rows(NamedTuple):
    identity: object  # what tells this choice from others
    on: Any
    options: dict[str, Any]


def show(workspace: Workspace, dataset: Dataset | None) -> None:
    own = [run for run in dataset.runs() if run.has_results] if dataset else []
    form = Form(dataset, "old-and-new") if dataset and dataset.is_present else None
    left, right = st.columns(2, border=True)
    with left:
        st.subheader("Which models?", anchor=False)
        runs = _ask_runs(workspace, form, own)
        upload = uploads.ask("And any saved models (.pumodel)", "contenders", adds=True)
        saved = (
            once("contenders", upload and upload.identity, partial(_read, workspace, upload))
            if upload
            else []
        )
    models = [*(run.model for _, run in runs), *(model for _, model in saved)]
    with right:
        st.subheader("On which rows?", anchor=False)
        rows = _ask_rows(form, own[0], models) if form and own else _ask_file(models)
    if not models:
        st.info("Choose the runs or the saved models to judge, such as last month's and this month's.")
    elif rows:
        are_new = right.checkbox(
            "The same IDs now mean other cases",
            help="Otherwise a row is left out if a model trained on its ID, even with other values.",
        )
        judge = partial(workspace.evaluate, [*runs, *saved], rows.on, new_cases=are_new, **rows.options)
        judgement = once("judgement", (runs, saved, rows.identity, are_new), judge, "Judging…")
        box = st.info if judgement.best is None else st.success
        box(literal(judgement.winner_in_words()), icon=":material/leaderboard:")
        st.plotly_chart(judgement.plot(), config=PLAIN_CHART)
        st.dataframe(judgement.table(), hide_index=True)
        small_print(
            f"{judgement.rows_in_words()} Models are compared row by row, so overlapping intervals need not "
            "be a tie."
        )
        show_warnings(judgement.warnings)


def _read(workspace: Workspace, upload: uploads.Upload) -> list[tuple[str, Model]]:
    return [(name, Model.read(content, name, workspace.allowlist)) for name, content in upload.files]


def _ask_runs(workspace: Workspace, form: Form | None, own: list[Run]) -> list[tuple[str, Run]]:
    """Each with its title. The data set's own runs are offered first."""
    titles = run_titles([*own, *(run for run in workspace.runs() if run.has_results)])
    rivals = itertools.islice((run.id for run in own if not run.spec.is_yardstick), 2)
    binding: Any = form.bind("runs", list(rivals)[::-1], titles) if form else {}
    picked = st.multiselect(
        "Runs", titles, format_func=titles.__getitem__, max_selections=_MOST_RUNS, **binding
    )
    return [(titles[run_id], workspace.run_at(run_id)) for run_id in picked]


def _ask_rows(form: Form, latest: Run, models: list[Model]) -> _Rows | None:
    captions = {
        _AUDIT: "Its verdicts measure every model.",
        _OWN_ROWS: "Of the data that this data set's latest run used. A run's held-out rows count.",
        _FILE: "Such as next month's, with its outcomes.",
    }
    audited = latest.figures().audited
    if not audited:
        del captions[_AUDIT]
    way = st.radio(
        "Judge on",
        captions,
        captions=list(captions.values()),
        label_visibility="collapsed",
        **form.bind("rows", next(iter(captions)), captions),
    )
    return (
        _ask_file(models) if way == _FILE else _Rows((way, latest, audited), latest, {"audit": way == _AUDIT})
    )


def _ask_file(models: list[Model]) -> _Rows | None:
    if not (new := file_form.ask_new_rows("judging", models)):
        return None
    left, right = st.columns(2)
    cells = new.table.cells
    columns = [name for name in cells if name not in pictures_in(cells)]
    if not (column := left.selectbox("Column of outcomes", columns, None, placeholder="Choose one")):
        return None
    values = once("outcomes", (new.identity, column), partial(values_in, cells[column]))
    positive = right.multiselect("Values that mean positive", values.titles, values.chosen)
    kind = st.radio("That column holds", _KINDS, format_func=_KINDS.__getitem__)
    options = {kind: column, "positive": positive}
    return _Rows((new.identity, options), new.table, new.options | options) if positive else None
