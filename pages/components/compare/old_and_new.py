"""Any runs or saved models, judged on the same rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.components.common import session
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.forms import Form
from pages.components.common.keeping import once
from pages.components.common.pickers import told_apart
from pages.components.common.text import literal, show_warnings
from pages.components.data.file_form import ask_events, ask_list, ask_way, pick_table
from pu_core.comparison.judging import Contender, Judgement, JudgingRows, judge
from pu_core.data.label_columns import label_values, obvious_positive
from pu_core.export.model_file import read_model
from pu_core.export.related import recipes_of
from pu_core.io.tables.options import NO_HEADER, ReadOptions
from pu_core.preparing.cells import as_key
from pu_core.preparing.pictures import PICTURE
from pu_core.reporting.judgement import as_table, rows_in_words, winner_in_words
from pu_core.reporting.plots.comparison import judgement_figure
from pu_core.scorers.model import Model
from pu_core.workspace.audited import Audited
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.listing import has_results
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace

_OWN_ROWS, _AUDIT, _FILE = "Rows that none trained on", "The audit", "A later file"
_KINDS = {False: "Known positives; the rest are unlabeled", True: "The true class of every row"}
_MOST_RUNS = 6
_MOST_VALUES = 200

Chosen = tuple[object, Callable[[], JudgingRows]]  # what tells a choice from others, and its rows


def show(workspace: Workspace, dataset: StoredDataset | None) -> None:
    own = [run for run in workspace.runs_of(dataset) if has_results(run)] if dataset else []
    latest = session.results(own[0]) if own else None
    form = Form(dataset, "old-and-new") if dataset and dataset.is_present() else None
    left, right = st.columns(2, border=True)
    with left:
        st.subheader("Which models?", anchor=False)
        runs = _ask_runs(workspace, form, own)
        files = st.file_uploader("And any saved models (.pumodel)", accept_multiple_files=True)
        saved = once("contenders", [each.file_id for each in files], partial(_read, files))
    opened = once(
        "judged-runs",
        runs,
        lambda: [Contender.of_run(Results(workspace, run), name) for name, run in runs.items()],
    )
    contenders = [*opened, *saved]
    with right:
        st.subheader("On which rows?", anchor=False)
        chosen = _ask_rows(form, latest, [each.model for each in contenders])
    if not contenders:
        st.info("Choose the runs or the saved models to judge, such as last month's and this month's.")
    elif chosen:
        request, rows = chosen
        are_new = right.checkbox(
            "The same IDs now mean other cases",
            help="Otherwise a row is left out if a model trained on its ID, even with other values.",
        )
        make = partial(_judged, contenders, rows, are_new, workspace)
        _show_judgement(once("judgement", (contenders, request, are_new), make, "Judging…"))


def _judged(
    contenders: list[Contender], rows: Callable[[], JudgingRows], are_new: bool, workspace: Workspace
) -> Judgement:
    return judge(contenders, replace(rows(), are_new_cases=are_new), workspace.content)


def _read(files: list[UploadedFile]) -> list[Contender]:
    contenders = [Contender(file.name, read_model(file.getvalue(), file.name)) for file in files]
    encoders = (encoder for each in contenders for encoder in each.model.preprocessor.encoders())
    session.allowlist().check_folders(encoder.name for encoder in encoders)
    return contenders


def _ask_runs(workspace: Workspace, form: Form | None, own: list[Run]) -> dict[str, Run]:
    """By name. The data set's own runs are offered first."""
    runs = {run.id: run for run in [*own, *filter(has_results, workspace.runs())]}
    names = told_apart({run.id: f"{run.name()}  ·  {run.created:%d %b, %H:%M}" for run in runs.values()})
    binding: Any = form.bind("runs", [run.id for run in own[1::-1]], runs) if form else {}
    picked = st.multiselect("Runs", runs, format_func=names.__getitem__, max_selections=_MOST_RUNS, **binding)
    return {names[run_id]: runs[run_id] for run_id in picked}


def _ask_rows(form: Form | None, latest: Results | None, models: list[Model]) -> Chosen | None:
    if form is None or latest is None:
        return _ask_file(models)
    captions = {
        _AUDIT: "Its verdicts measure every model.",
        _OWN_ROWS: "Of the data that this data set's latest run used. A run's held-out rows count.",
        _FILE: "Such as next month's, with its outcomes.",
    }
    if not Audited.of_model(latest):
        del captions[_AUDIT]
    way = st.radio(
        "Judge on",
        captions,
        captions=list(captions.values()),
        label_visibility="collapsed",
        **form.bind("rows", next(iter(captions)), captions),
    )
    if way == _FILE:
        return _ask_file(models)
    return (way, latest.run.id, latest.review_stamp()), partial(JudgingRows.of_run, latest, way == _AUDIT)


def _ask_file(models: list[Model]) -> Chosen | None:
    source, needs_edges = ask_way(), any(model.needs_edges for model in models)
    links = (
        ask_list(source, "The edges among its rows", "judging-edges", "Two columns of IDs.")
        if needs_edges
        else None
    )
    if not (table := pick_table(source, "judging", models[-1] if models else None)):
        return None
    events, cutoff = ask_events(source, "judging") if any(map(recipes_of, models)) else (None, None)
    left, right = st.columns(2)
    columns = [name for name in table.cells if name != PICTURE]
    if not (column := left.selectbox("Column of outcomes", columns, None, placeholder="Choose one")):
        return None
    marks = table.cells[column]
    values, obvious = once(
        "outcomes",
        (id(table), column),
        lambda: (list(label_values(marks))[:_MOST_VALUES], obvious_positive(marks)),
    )
    positive = right.multiselect(
        "Values that mean positive", values, [value for value in values if as_key(value) == obvious]
    )
    is_truth = st.radio("That column holds", _KINDS, format_func=_KINDS.__getitem__)
    if not positive:
        return None

    def rows() -> JudgingRows:
        edges = links.read(header_row=NO_HEADER).cells if links else None
        read = JudgingRows.of_table(table.cells, column, is_truth, positive, edges)
        return (
            replace(read, events=partial(events.as_related, ReadOptions()), cutoff=cutoff) if events else read
        )

    return (id(table), column, positive, is_truth, links, events, cutoff), rows


def _show_judgement(judgement: Judgement) -> None:
    box = st.info if judgement.best is None else st.success
    box(literal(winner_in_words(judgement)), icon=":material/leaderboard:")
    st.plotly_chart(judgement_figure(judgement), config=PLAIN_CHART)
    st.dataframe(as_table(judgement), hide_index=True)
    st.caption(
        f"{rows_in_words(judgement)} Models are compared row by row, so overlapping intervals need not be a "
        "tie."
    )
    show_warnings(judgement.warnings)
