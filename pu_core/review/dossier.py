"""All that a reviewer is shown of one row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.errors import counted
from pu_core.explain.reasons import reasons
from pu_core.io.images.pictures import PICTURE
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
    texts: dict[str, str]  # the long cells
    fields: pd.DataFrame  # a line for each column of the table: the row's cell, and then its look-alikes'
    look_alikes: dict[str, bytes]  # known positives, if they are images
    hints: list[str]  # the model's reasons, and any links

    @classmethod
    def blind(cls, results: Results, row: int) -> Self:
        """For an audit, in which nothing that the model thinks may sway the verdict."""
        return cls._of(results, [row], [])

    @classmethod
    def hinted(cls, results: Results, queue: Queue, row: int, hints: list[str]) -> Self:
        labels, graph = queue.labels, queue.pool.graph
        nearest = queue.pool.nearest(row, labels.labeled, _NEAREST)
        if graph is not None:
            linked = graph[[row]].nonzero()[1]
            known, found = (int(kind[linked].sum()) for kind in (labels.labeled, labels.reviews.positive))
            hints = [
                f"It has {counted(len(linked), 'link')}: {known:,} to known positives, and {found:,} to finds"
            ]
        return cls._of(results, [row, *nearest.tolist()], hints)

    @classmethod
    def _of(cls, results: Results, rows: list[int], hints: list[str]) -> Self:
        names = results.identity.names.iloc[results.positions[rows]].astype(str).tolist()
        title, cells = f"{results.identity.names.name} {names[0]}", readable_cells(results, np.array(rows))
        if results.spec.data.is_images:
            own, *others = cells[PICTURE]
            return cls(title, own, {}, pd.DataFrame(), dict(zip(names[1:], others, strict=True)), hints)
        fields = cells.astype("str").fillna("").T.set_axis(names, axis=1)
        own_cells = fields.iloc[:, 0]
        texts = own_cells[own_cells.str.len() > _LONG_TEXT].to_dict()
        if len(fields) > _WIDE_TABLE:
            fields = fields[~own_cells.isin(["", "0", "0.0"])]
        return cls(title, None, texts, fields if len(rows) > 1 else fields.drop(index=list(texts)), {}, hints)


def reasons_for(results: Results, rows: list[int]) -> dict[int, list[str]]:
    """By the run's model. Many rows cost little more than one."""
    if not rows or results.model.preprocessor.no_reasons():
        return {row: [] for row in rows}
    table = reasons(results.model, results.cells(pd.Index(rows)), _REASONS)
    return {row: list(filter(None, own)) for row, own in zip(rows, table.to_numpy().tolist(), strict=True)}
