"""The model: taking it away, and scoring new data with it."""

from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.actions import offer_answers
from pages.components.common.downloads import offer
from pages.components.common.keeping import once
from pages.components.common.pictures import show_rows
from pages.components.common.text import literal, plain_errors, show_warnings, without_flags
from pages.components.data.file_form import Chosen, ask_events, ask_list, ask_way, pick_table, show_skipped
from pages.components.use import cut_off_view
from pu_core.data.definition import Attachment, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.errors import counted
from pu_core.export.model_file import read_model
from pu_core.export.onnx_folder import export_onnx, usage
from pu_core.export.related import reading_for, recipes_of, with_related
from pu_core.export.score_file import best_first, csv_bytes, with_columns
from pu_core.export.scoring import Scoring, without_loyal
from pu_core.files import file_stem, zipped
from pu_core.io.tables.options import NO_HEADER, ReadOptions
from pu_core.io.tables.reader import Table
from pu_core.preparing.pictures import PICTURE
from pu_core.reporting.summary import calibration_in_words
from pu_core.scorers.model import Model
from pu_core.workspace.datasets.exclusions import Exclusions
from pu_core.workspace.listing import run_behind
from pu_core.workspace.results import Results
from pu_core.workspace.saved_spec import spec_bytes
from pu_core.workspace.store import Workspace

_SHOWN_ROWS = 100
_SNIPPET = """import pandas as pd, pu_core

model = pu_core.load_model("{file}")
scores = model.predict_proba({rows})[:, 1]"""


def take_away(results: Results, stem: str) -> None:
    st.header("Your classifier", anchor=False)
    model, file = results.model, f"{stem}.pumodel"
    needs = f"{counted(len(model.columns), 'column')}, by name"
    data = "new.csv"
    rows = 'pd.read_csv("new.csv", index_col=False)'
    if model.preprocessor.input_noun == "image":
        needs, data, rows = "images of any size", "new-images", 'pu_core.read_images("new-images")'
    if model.needs_edges:
        needs = f"{needs}, and **the edges** among the new rows"
        data = f"{data} --edges edges.csv"
        rows = f'{rows}, pd.read_csv("edges.csv")'
    if recipes_of(model):
        needs = "the rows, **their events** and a cut-off"
        data += " --events events.csv" * len(recipes_of(model)) + f" --cutoff {date.today()}"
    for encoder in model.preprocessor.encoders()[:1]:
        needs += f", and the encoder {literal(encoder.name)}"
    st.markdown(f"One file holds the model and its preprocessing. It needs {needs}.")
    cut_off_view.show(results)
    with st.container(horizontal=True):
        offer("Download the model", results.model_bytes, file)
        offer(
            "Settings, for next time",
            partial(spec_bytes, results.spec),
            f"{stem}-settings.json",
            help="Add this file on the Data page to repeat the run on new data.",
        )
    terminal, python, onnx = st.tabs(["In a terminal", "In Python", "Without PU Studio (ONNX)"])
    terminal.code(f"pu-studio score {file} {data} --out scores.csv", "bash", wrap_lines=True)
    for tab in (python, onnx) if recipes_of(model) else ():
        tab.caption("Here the rows must have the summaries of their events already, as columns.")
    python.code(_SNIPPET.format(file=file, rows=rows), "python", wrap_lines=True)
    edition = (results.run.id, model.threshold)
    with onnx, plain_errors():
        if st.session_state.get("onnx-read", [None])[0] == edition or st.button(
            "Make and check the ONNX export"
        ):
            files, gap = once(
                "onnx",
                edition,
                partial(export_onnx, model, results.cells(session.points(results).rows.index)),
                "Checking it against the model…",
            )
            st.success(f"Checked on a sample of your data: its scores match this model's to {gap:.0e}.")
            offer("Download the ONNX export", partial(zipped, files), f"{stem}-onnx.zip")
            st.code(usage(model), "bash", wrap_lines=True)


def score_new_data(results: Results | None) -> None:
    st.header("Score new data", anchor=False)
    model = results.model if results else None
    with st.expander("Use a saved model", expanded=model is None, type="compact"):
        saved = st.file_uploader("A .pumodel file")
    if saved:
        model = once("model", saved.file_id, partial(read_model, saved.getvalue(), saved.name))
        session.allowlist().check_folders(encoder.name for encoder in model.preprocessor.encoders())
    source = ask_way()
    edges = (
        ask_list(source, "The edges among the new rows", "scoring-edges", "Two columns of IDs.")
        if model and model.needs_edges
        else None
    )
    table = pick_table(source, "scoring", model)
    events = ask_events(source, "scoring") if model and recipes_of(model) else (None, None)
    if table and model is None:
        st.info("Now choose a saved model above, or train one.")
    elif table and model:
        for notice in model.download_notices():
            st.info(literal(notice), icon=":material/cloud_download:")
        request = (model, id(table), events)
        _, table, doubts = once(
            "related", request, partial(_with_events, model, table, *events), "Summarising…"
        )
        show_warnings(doubts)
        own = run_behind(Workspace.open(), model) if saved else results and results.run
        by = f"{saved.name} flags" if saved else "This run's model flags"
        # A model from elsewhere has no exclusions of its own, and those that are open are the safer guess.
        _scores(model, table, edges, by, session.results(own) if own else results, is_own=own is not None)


def _with_events(
    model: Model, table: Table, events: Chosen | None, cutoff: str | None
) -> tuple[Table, Table, list[str]]:
    """The table as it is, whose id stays its own while it is held; with the model's summaries; warnings."""
    related = events.as_related(reading_for(model, ReadOptions())) if events else []
    cells, reports, doubts = with_related(model, table.cells, related, cutoff)
    return table, replace(table, cells=cells, notes=(*table.notes, *reports)), doubts


def _excluded(model: Model, table: Table, results: Results) -> Exclusions | None:
    """None while a file names nobody in this table, and the user has not said that it should not."""
    # While the table is held, its id is its own.
    _, answered = once("exclusion-answers", id(table), lambda: (table, dict[Attachment, Attachment]()))
    files = tuple(
        answered.get(each, each) for each in results.dataset.definition().attached(Purpose.EXCLUSIONS)
    )
    identity = RowIdentity(table.cells, model.id_column, "new")  # in which the files' places mean nothing
    match = partial(Exclusions.of, files, identity, results.workspace.content)
    _, exclusions = once("new-exclusions", (files, id(table)), lambda: (table, match()))
    for each in exclusions.contributions:
        if each.failed and each.answers:
            st.info(literal(without_flags(each.report)), icon=":material/help:")
            offer_answers(each.answers, partial(answered.__setitem__, each.attachment), "new-data")
            return None
    return exclusions


def _scores(
    model: Model, table: Table, edges: Chosen | None, by: str, results: Results | None, is_own: bool
) -> None:
    exclusions = _excluded(model, table, results) if results else None
    if results and exclusions is None:
        return
    loyal_ids = session.ranked(results).loyal_ids if results and is_own else None

    def score() -> tuple[Table, pd.DataFrame, pd.DataFrame, list[str]]:
        links = edges.read(header_row=NO_HEADER).cells if edges else None
        scoring = Scoring(model, loyal_ids=loyal_ids)
        scored, warnings = scoring.whole(table.cells, links), scoring.warnings()
        if results and exclusions and exclusions.contributions:
            scored = scored[~exclusions.rows]
            left_out = counted(int(exclusions.rows.sum()), model.preprocessor.input_noun)
            reports = (each.report for each in exclusions.contributions)
            warnings.append(
                " ".join([f"The exclusions of {results.dataset.name()} leave out {left_out}.", *reports])
            )
        best = best_first(without_loyal(scored), _SHOWN_ROWS)
        if model.preprocessor.input_noun == "image":
            beside = table.cells.loc[best.index, [PICTURE]]
        else:
            beside = scoring.reasons(table.cells, best.index, 2)
        return (
            table,
            scored,
            with_columns(best, beside),
            warnings,
        )  # while the table is held, its id is its own

    _, scored, best, warnings = once(
        "scored", (model, id(table), edges, exclusions, id(loyal_ids)), score, "Scoring…"
    )
    total = counted(len(scored), model.preprocessor.input_noun)
    rule = f"those with a score of {model.threshold:.3g} or more"
    st.success(literal(f"{by} {scored['predicted'].sum():,} of {total} as positive: {rule}."))
    show_warnings(warnings)
    show_skipped(table.skipped)
    offer(
        "Download the scores",
        partial(csv_bytes, scored),
        f"{file_stem(table.name.partition('.')[0])}-scores.csv",
        primary=True,
    )
    show_rows(best, min(320, 38 + 35 * len(best)))
    st.caption(
        literal(
            " ".join(
                [
                    "The best come first here; the file keeps your order.",
                    calibration_in_words(model),
                    *table.notes,
                ]
            )
        )
    )
