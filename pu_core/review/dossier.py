"""All that a reviewer is shown of one row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pu_core.errors import counted
from pu_core.explain.reasons.explainers import Exhibit
from pu_core.io.file_sets import FILE
from pu_core.preparing.pictures import PICTURE
from pu_core.review.batches import readable_cells
from pu_core.review.queue import Queue
from pu_core.workspace.results import Results

_NEAREST = 3
_REASONS = 3
_LONG_TEXT = 80  # characters
_WIDE_TABLE = 60  # columns; most cells of a wider one tend to be zero


@dataclass(frozen=True, eq=False)
class Dossier:
    name: str
    picture: bytes | None
    texts: dict[str, str]  # free text, and other long cells
    fields: pd.DataFrame  # a line for each column of the table: the row's cell, and then its look-alikes'
    hints: list[str]  # the model's reasons
    exhibit: Exhibit

    @classmethod
    def blind(cls, results: Results, row: int) -> Self:
        """For an audit, in which nothing that the model thinks may sway the verdict."""
        return cls._of(results, [row], [], Exhibit())

    @classmethod
    def explained(cls, results: Results, row: int) -> Self:
        """The row with its reasons, and without its other cells."""
        dossier = cls._of(results, [row], reasons_for(results, [row])[row], results.explainer.exhibit(row))
        return replace(dossier, fields=pd.DataFrame())

    @classmethod
    def hinted(cls, results: Results, queue: Queue, row: int, hints: list[str]) -> Self:
        labels, graph = queue.labels, queue.pool.graph
        nearest = (
            [] if results.spec.data.is_images else queue.pool.nearest(row, labels.labeled, _NEAREST).tolist()
        )
        if graph is not None and (found := int(labels.reviews.positive[graph[[row]].nonzero()[1]].sum())):
            hints = [*hints, f"linked to {counted(found, 'row')} that you found positive"]
        return cls._of(results, [row, *nearest], hints, results.explainer.exhibit(row))

    @classmethod
    def _of(cls, results: Results, rows: list[int], hints: list[str], exhibit: Exhibit) -> Self:
        names = results.identity.names.iloc[results.positions[rows]].astype(str).tolist()
        heading = results.identity.names.name
        title = str(names[0]) if heading == FILE else f"{heading} {names[0]}"
        cells = readable_cells(results, np.array(rows))
        if results.spec.data.is_images:
            return cls(title, cells[PICTURE].iloc[0], {}, pd.DataFrame(), hints, exhibit)
        fields = cells.T.astype("str").fillna("").set_axis(names, axis=1)
        own_cells = fields.iloc[:, 0]
        texts = own_cells[(own_cells.str.len() > _LONG_TEXT) | own_cells.index.isin(exhibit.words)].to_dict()
        if len(fields) > _WIDE_TABLE:
            fields = fields[~own_cells.isin(["", "0", "0.0"])]
        return cls(
            title, None, texts, fields if len(rows) > 1 else fields.drop(index=list(texts)), hints, exhibit
        )


def reasons_for(results: Results, rows: list[int]) -> dict[int, list[str]]:
    """By the run's model. Many rows cost little more than one. An image's exhibit says it all."""
    if not rows or (results.spec.data.is_images and not results.spec.data.edges):
        return {row: [] for row in rows}
    return dict(zip(rows, results.explainer.sentences(pd.Index(rows), _REASONS), strict=True))
