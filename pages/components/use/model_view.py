"""The model: taking it away, and scoring new data with it."""

import json
import shlex
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pages.components.common import session, uploads
from pages.components.common.actions import asking
from pages.components.common.tables import offer, show_rows
from pages.components.common.text import literal, plain_errors, show_downloads, show_warnings, small_print
from pages.components.common.waiting import once
from pages.components.data import file_form
from pages.components.use import cut_off_view
from pu_core.data.definition import Attachment
from pu_core.errors import counted
from pu_core.files import file_stem
from pu_core.studio.model import Model
from pu_core.studio.run import Run

_SNIPPET = """import pu_core

model = pu_core.load_model("{file}")
scores = model.score({arguments})"""


def take_away(run: Run) -> None:
    st.header("Your classifier", anchor=False)
    model, stem = run.model, file_stem(run.name)
    file, needs, data = f"{stem}.pumodel", f"{counted(len(model.columns), 'column')}, by name", "new.csv"
    options: dict[str, Any] = {}
    if model.preprocessor.picture_columns:
        needs, data = "images of any size", "new-images"
    if model.needs_edges:
        needs, options["edges"] = f"{needs}, and **the edges** among the new rows", "edges.csv"
    if tables := model.event_tables:
        needs = "the rows, **their events** and a cut-off"
        options |= {"events": tables[0] if len(tables) == 1 else tables, "cutoff": str(date.today())}
    for encoder in model.preprocessor.encoders()[:1]:
        needs += f", and the encoder {literal(encoder.name)}"
    st.markdown(f"It is one file, and needs {needs}.")
    with st.container(), plain_errors():
        cut_off_view.show(run.lists())
    with st.container(horizontal=True):
        offer("Download the model", run.model_bytes, file)
        help = "Add this file on the Data page to repeat the run on new data."
        offer("Settings, for next time", run.settings_bytes, f"{stem}-settings.json", help=help)
    elsewhere = st.expander("Use it elsewhere: a terminal, Python or ONNX", type="compact")
    terminal, python, onnx = elsewhere.tabs(["In a terminal", "In Python", "Without PU Studio (ONNX)"])
    flags = [
        word
        for name, value in options.items()
        for each in np.atleast_1d(value)
        for word in (f"--{name}", each)
    ]
    terminal.code(
        shlex.join(["pu-studio", "score", file, data, *flags, "--out", "scores.csv"]), "bash", wrap_lines=True
    )
    arguments = [json.dumps(data), *(f"{name}={json.dumps(value)}" for name, value in options.items())]
    python.code(_SNIPPET.format(file=file, arguments=", ".join(arguments)), "python", wrap_lines=True)
    with onnx, plain_errors():
        if model.event_tables:
            st.caption("Here the rows must have the summaries of their events already, as columns.")
        edition = (run, model.threshold)
        if st.session_state.get("onnx-read", [None])[0] == edition or st.button(
            "Make and check the ONNX export"
        ):
            archive, gap = once("onnx", edition, run.onnx_archive, "Checking it against the model…")
            st.success(f"Checked on a sample of your data: its scores match this model's to {gap:.0e}.")
            offer("Download the ONNX export", lambda: archive, f"{stem}-onnx.zip")
            st.code(model.onnx_usage(), "bash", wrap_lines=True)


def score_new_data(run: Run | None) -> None:
    st.header("Score new data", anchor=False)
    model, by = run.model if run else None, "This run's model"
    with st.expander("Use a saved model", expanded=model is None, type="compact"):
        saved = uploads.ask("A .pumodel file", "saved-model")
    if saved:
        by, content = saved.files[-1]
        model = once("model", saved.identity, partial(Model.read, content, by, session.workspace().allowlist))
    if not (new := file_form.ask_new_rows("scoring", [model] if model else [])):
        return
    if model is None:
        st.info("Now choose a saved model above, or train one.")
        return
    show_downloads(model.download_notices())
    answered: list[Attachment] = once("exclusion-answers", new.identity, list)
    owner = (
        model.run_in(session.workspace()) or run
    )  # for a model from elsewhere, the open run is the safer guess
    with asking("new-data", lambda _, answer: answered.append(answer), ["exclusions"]):
        request = (model, new.identity, owner and owner.ranked.definition, len(answered))
        scored = once(
            "scored",
            request,
            partial(model.score_beside, owner, new.table, answered, **new.options),
            "Scoring…",
        )
        total = counted(len(scored.scores), model.preprocessor.input_noun)
        rule = f"those with a score of {model.threshold:.3g} or more"
        st.success(
            literal(f"{by} flags {scored.scores['predicted'].sum():,} of {total} as positive: {rule}.")
        )
        show_warnings(scored.warnings)
        file_form.show_skipped(new.table.skipped)
        name = f"{file_stem(new.table.name.partition('.')[0])}-scores.csv"
        offer("Download the scores", lambda: scored.scores, name, kind="primary")
        show_rows(scored.best, min(320, 38 + 35 * len(scored.best)))
        order = "The best come first here; the file keeps your order."
        small_print(literal(" ".join([order, model.calibration_in_words()])))
        if scored.notes:
            st.caption(literal(" ".join(scored.notes)))
