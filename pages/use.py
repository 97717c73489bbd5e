"""Who are my top N, and how do I take the list and the model with me?"""

import pandas as pd
import streamlit as st

from pages.components.pickers import PATH, UPLOAD, pick_table, show_skipped, title_and_results
from pages.components.pictures import show_rows
from pages.components.text import literal, plain_errors, show_warnings
from pu_core.data.pictures import PICTURE
from pu_core.errors import counted
from pu_core.export.model_file import read_model
from pu_core.export.score_file import best_first, csv_bytes, score_rows
from pu_core.features import EncodedFeatures
from pu_core.files import file_stem
from pu_core.runs.results import Results
from pu_core.scorers.model import Model

SHOWN_ROWS = 1000
SNIPPET = """import pandas as pd, pu_core

model = pu_core.load_model("{file}")
scores = model.predict_proba({rows})[:, 1]"""


def show_scores(table: pd.DataFrame) -> None:
    score = st.column_config.ProgressColumn(
        min_value=0, max_value=1, format="%.3f", color="#E8740C", width=170
    )
    show_rows(table, height=min(320, 38 + 35 * len(table)), score=score)


def offer(label: str, table: pd.DataFrame, file_name: str, primary: bool = False) -> None:
    st.download_button(
        label,
        lambda: csv_bytes(table),
        file_name,
        "text/csv",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


def calibration(model: Model) -> str:
    if model.calibrated:
        return "Scores are estimated probabilities, and only as right as the prior behind them."
    return "Scores order the rows, but are not calibrated probabilities."


def ranked_list(results: Results, stem: str) -> None:
    st.header("Your ranked list", anchor=False)
    ranking = results.ranking
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = st.number_input(
            "How many can you act on?", 1, len(ranking), min(100, len(ranking)), 50, width=220
        )
        offer(f"Top {top:,}", ranking.head(top), f"{stem}-top-{top}.csv", primary=True)
        offer(
            f"All {len(ranking):,} unlabeled {results.spec.data.noun}s, best first",
            ranking,
            f"{stem}-ranking.csv",
        )
        offer("Every row, in the table's order", results.scores, f"{stem}-scores.csv")
    show_scores(results.with_cells(ranking.head(min(top, SHOWN_ROWS))))
    footing = "The model trained on these rows as unlabeled, which can push a hidden positive down the list."
    if "unseen_score" in results.rows:
        footing = "Each is scored by the models that did not train on it."
    st.caption(
        f"The unlabeled rows that look most like your known positives. {calibration(results.model)} "
        f"{footing} “predicted” is the model's own yes (1) or no (0)."
    )


def model_file(results: Results, stem: str) -> None:
    st.header("Your classifier", anchor=False)
    features, images = results.model.features, results.model.takes_images
    needs = "images of any size" if images else f"{counted(len(features.names), 'column')}, by name"
    if isinstance(features, EncodedFeatures):
        needs += f", and the encoder {literal(features.encoder)}"
    st.markdown(f"One file holds the model and its preprocessing. It needs {needs}.")
    data, rows = (
        ("new-images", 'pu_core.read_images("new-images")')
        if images
        else ("new.csv", 'pd.read_csv("new.csv")')
    )
    file = f"{stem}.pumodel"
    st.download_button(
        "Download the model",
        results.run.model_path.read_bytes(),
        file,
        on_click="ignore",
        icon=":material/download:",
    )
    terminal, python = st.tabs(["Use it in a terminal", "Use it in Python"])
    terminal.code(f"pu-studio score {file} {data} --out scores.csv", "bash", wrap_lines=True)
    python.code(SNIPPET.format(file=file, rows=rows), "python", wrap_lines=True)


def score_new_file(results: Results | None) -> None:
    st.header("Score new data", anchor=False)
    model = results.model if results else None
    with st.expander("Use a saved model", expanded=model is None, type="compact"):
        saved = st.file_uploader("A .pumodel file")
    if saved:
        model = read_model(saved.getvalue(), saved.name)
    source = st.segmented_control(
        "Source", [UPLOAD, PATH], default=UPLOAD, required=True, label_visibility="collapsed"
    )
    table = pick_table(source, "scoring")
    if table and model is None:
        st.info("Now choose a saved model above, or train one.")
    elif table and model:
        for notice in model.download_notices():
            st.info(literal(notice), icon=":material/cloud_download:")
        with st.spinner("Scoring…", show_time=True):
            scored, warnings = score_rows(model, table.cells)
        total = counted(len(scored), "image" if model.takes_images else "row")
        by = f"{saved.name} flags" if saved else "This run's model flags"
        st.success(literal(f"{by} {scored['predicted'].sum():,} of {total} as positive."))
        show_warnings(warnings)
        show_skipped(table.skipped)
        offer(
            "Download the scores",
            scored,
            f"{file_stem(table.name.partition('.')[0])}-scores.csv",
            primary=True,
        )
        show_scores(best_first(scored, SHOWN_ROWS).join(table.cells[[PICTURE] if model.takes_images else []]))
        st.caption(
            literal(
                " ".join(["Best first here; the file keeps your order.", calibration(model), *table.notes])
            )
        )


if results := title_and_results("Use"):
    stem = file_stem(results.run.name())
    ranked_list(results, stem)
    left, right = st.columns(2, border=True)
    with left:
        model_file(results, stem)
else:
    right = st.container(border=True)
with right, plain_errors():
    score_new_file(results)
