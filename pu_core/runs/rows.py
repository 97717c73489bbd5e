"""What a finished run keeps about its rows, beside the model."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from pu_core.data.dataset import TypedData
from pu_core.data.labels import Labels
from pu_core.data.subsample import at_most
from pu_core.graphs.layout import part_to_draw
from pu_core.training.pipeline import TrainResult

_DRAWN_AROUND = 3  # known positives, and as many other nodes


def row_results(dataset: TypedData, result: TrainResult) -> pd.DataFrame:
    """For each row: its place in the table, its labels, its part in the trial fit, and its scores."""
    assert result.measurement is not None
    labels = dataset.labels
    parts = result.measurement.parts
    step = result.final.step
    rows = pd.DataFrame(
        {"row": dataset.rows, "labeled": labels.labeled, "part": "training", "test_score": np.nan}
    )
    rows.loc[parts.validation, "part"] = "validation"
    rows.loc[parts.test, "part"] = "test"
    rows.loc[result.measurement.rows, "test_score"] = result.measurement.scores
    rows["score"] = result.model.score_inputs(result.inputs.frame)
    if result.out_of_fold_scores is not None:
        # A row that was in no fold was not trained on at all.
        rows["unseen_score"] = pd.Series(result.out_of_fold_scores).fillna(rows["score"])
    if step.policy:
        policy = replace(result.model, scorer=step.policy.portable())
        rows["policy"] = policy.score_inputs(result.inputs.frame)
    if step.selection:
        rows["negative"] = np.isin(rows.index, step.selection.problem.rows[step.selection.negatives])
    if labels.has_loyal:
        rows["loyal"] = labels.loyal
        rows["no_target"] = labels.marked_loyal
    if labels.reviews.apart.any():
        rows["apart"] = labels.reviews.apart
    if dataset.background is not None:
        rows["background"] = dataset.background
    if dataset.truth is not None:
        rows["truth"] = dataset.truth
    return rows


def labels_in(rows: pd.DataFrame, sampling: str, loyal_apart: bool) -> Labels:
    """The labels that `row_results` stored, which are without verdicts."""
    labels = Labels.plain(rows["labeled"].to_numpy(), sampling)
    if "apart" in rows:
        apart = rows["apart"].to_numpy()
        labels = labels.with_reviews(replace(labels.reviews, negative=apart, given=apart, apart=apart))
    if "loyal" not in rows:
        return labels
    marked_loyal = rows.get("no_target", rows["loyal"]).to_numpy()
    return replace(labels, loyal=rows["loyal"].to_numpy(), marked_loyal=marked_loyal, loyal_apart=loyal_apart)


def point_rows(labeled: np.ndarray, most: int) -> np.ndarray:
    """A sample that is small enough to draw, in which rare known positives all appear."""
    positives, unlabeled = np.flatnonzero(labeled), np.flatnonzero(~labeled)
    room = int(np.clip(most * labeled.mean(), 0.1 * most, 0.9 * most))
    positives = positives[at_most(room, len(positives), 0)]
    return np.sort(np.concatenate([positives, unlabeled[at_most(most - len(positives), len(unlabeled), 0)]]))


def drawing_bytes(dataset: TypedData, result: TrainResult) -> bytes | None:
    """A part of any graph to draw, the territories on that, and the points' smoothed vectors."""
    selection = result.final.step.selection
    preprocessor = result.model.preprocessor
    graph = selection.problem.graph if selection else dataset.graph
    if graph is None:
        return None
    linked = np.flatnonzero(np.diff(graph.indptr))
    kinds = (linked[dataset.labels.labeled[linked]], linked[~dataset.labels.labeled[linked]])
    centres = np.concatenate([kind[at_most(_DRAWN_AROUND, len(kind), 0)] for kind in kinds])
    nodes = part_to_draw(graph, centres)
    arrays: dict[str, ArrayLike] = {
        "nodes": nodes,
        "edges": np.array(sparse.triu(graph[nodes][:, nodes]).nonzero()),
    }
    if preprocessor.needs_edges:
        points = point_rows(dataset.labels.labeled, preprocessor.max_points)
        arrays["vectors"] = result.inputs.take(points).to_numpy()
    if selection and (territories := selection.territories):
        arrays["rounds"] = list(territories.owners)
        arrays["owners"] = [each[nodes] for each in territories.owners.values()]
        arrays["positive"] = territories.positive[nodes]
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()
