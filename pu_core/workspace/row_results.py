"""What a finished run keeps about its rows, beside the model."""

import io
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.dataset import Dataset
from pu_core.data.splitter import at_most
from pu_core.features.smoothing import holds_vectors
from pu_core.graphs.layout import part_to_draw
from pu_core.scorers.model import Model
from pu_core.training.fitting import Choice
from pu_core.training.steps import Selection

MAX_POINTS = 3000
_DRAWN_AROUND = 3  # known positives, and as many other nodes


def row_results(dataset: Dataset, inputs: pd.DataFrame, model: Model, choice: Choice) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"row": dataset.rows, "labeled": dataset.labeled, "part": "training", "test_score": np.nan}
    )
    rows["score"], step = model.score_typed(inputs), choice.step
    if step.out_of_fold_scores is not None:
        rows["unseen_score"] = (
            pd.Series(step.out_of_fold_scores, choice.rows).reindex(rows.index).fillna(rows["score"])
        )
    if step.policy:
        rows["policy"] = Model(choice.features, step.policy.portable()).score_typed(inputs)
    if step.selection:
        rows["negative"] = np.isin(
            rows.index, np.asarray(step.selection.problem.nodes)[step.selection.negatives]
        )
    if dataset.loyalty:
        rows["loyal"] = dataset.loyalty.known
        rows["no_target"] = dataset.no_targets
    if dataset.truth is not None:
        rows["truth"] = dataset.truth
    return rows


def point_rows(labeled: np.ndarray, most: int = MAX_POINTS) -> np.ndarray:
    """A sample that is small enough to draw, in which rare known positives all appear."""
    positives, unlabeled = np.flatnonzero(labeled), np.flatnonzero(~labeled)
    room = int(np.clip(most * labeled.mean(), 0.1 * most, 0.9 * most))
    positives = positives[at_most(room, len(positives), 0)]
    return np.sort(np.concatenate([positives, unlabeled[at_most(most - len(positives), len(unlabeled), 0)]]))


def drawing_bytes(dataset: Dataset, inputs: pd.DataFrame, selection: Selection | None) -> bytes | None:
    """A part of any graph to draw, the territories on that, and the points' smoothed vectors."""
    graph = selection.problem.graph if selection else dataset.graph
    if graph is None:
        return None
    linked = np.flatnonzero(np.diff(graph.indptr))
    kinds = (linked[dataset.labeled[linked]], linked[~dataset.labeled[linked]])
    nodes = part_to_draw(
        graph, np.concatenate([kind[at_most(_DRAWN_AROUND, len(kind), 0)] for kind in kinds])
    )
    arrays: dict[str, Any] = {
        "nodes": nodes,
        "edges": np.array(sparse.triu(graph[nodes][:, nodes]).nonzero()),
    }
    if holds_vectors(inputs):
        arrays["vectors"] = inputs.to_numpy()[point_rows(dataset.labeled)]
    if selection and (territories := selection.territories):
        owners = [each[nodes] for each in territories.owners.values()]
        arrays |= {
            "rounds": list(territories.owners),
            "owners": owners,
            "positive": territories.positive[nodes],
        }
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()
