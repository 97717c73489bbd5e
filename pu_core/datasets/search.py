"""The first few positives, for a user who has none: searching the rows, and ticking some."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from html import escape

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from pu_core.charts import MARK_STYLE
from pu_core.data.attachments.exclusions import list_of
from pu_core.data.definition import Attachment, DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.sampling import BIASED, UNSURE
from pu_core.datasets.assembly import ticked_rows
from pu_core.datasets.building import Build
from pu_core.datasets.sources import Sources
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError
from pu_core.features.encoder import Encoder
from pu_core.io.file_sets import FILE
from pu_core.preparing.cells import tidy
from pu_core.preparing.pictures import PICTURE, holds_pictures

MOST_FOUND = 200
_TICKS_NAME = "Ticked in a search"
_FOUND_LETTERS, _FOUND_CELLS = 400, 20  # as much of a row is shown
_MOST_WORDS = 60
_BATCH = 20_000

Report = Callable[[int, int], None]


def searchable(cells: pd.DataFrame, columns: list[str] | None = None) -> pd.Series:
    """Each row's cells as one text."""
    columns = columns or [name for name in cells if not (name == PICTURE and holds_pictures(cells))]
    first, *others = (cells[name].astype("str").fillna("") for name in columns)
    return (first.str.cat(others, sep=" ") if others else first).reset_index(drop=True)


def words_in(query: str) -> list[str]:
    """
    >>> words_in("Covid-19, covid"), words_in("£ $")
    (['covid', '19'], ['£', '$'])
    """
    return list(dict.fromkeys(re.findall(r"\w+", tidy(query)) or tidy(query).split()))[:_MOST_WORDS]


def by_words(texts: pd.Series, query: str) -> np.ndarray:
    """The positions of rows that hold any of the words, also inside longer ones. Rare words count more."""
    lowered, weights = texts.str.lower(), np.zeros(len(texts))
    for word in words_in(query):
        holds = lowered.str.contains(word, regex=False).to_numpy()
        weights += holds * math.log(1 + len(texts) / max(holds.sum(), 1))
    best = np.argsort(-weights, kind="stable")[:MOST_FOUND]
    return best[weights[best] > 0]


def by_example(
    encoder: Encoder, items: list[bytes], example: bytes, report: Report | None = None
) -> np.ndarray:
    """The positions of the pictures or texts that are most like the example."""
    if not example:
        raise InputError("The example is empty. Give one that is like what you seek.")
    vectors = encoder.vectors([example, *items], report)
    centre = vectors[1:].mean(axis=0)  # what all rows share tells none apart
    wanted = vectors[0] - centre
    starts = range(1, len(vectors), _BATCH)
    likeness = np.concatenate(
        [normalize(vectors[start : start + _BATCH] - centre) @ wanted for start in starts]
    )
    return np.argsort(-likeness, kind="stable")[:MOST_FOUND]


def found_row_html(row: pd.Series, words: list[str]) -> str:
    """A row's cells in a line, with the searched words marked."""
    pattern = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE) if words else None

    def cell(text: str) -> str:
        match = pattern and pattern.search(text)
        start = max(0, match.start() - _FOUND_LETTERS // 4) if match and len(text) > _FOUND_LETTERS else 0
        end = start + _FOUND_LETTERS
        part = "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)
        pieces = pattern.split(part) if pattern else [part]
        return "".join(
            f"<mark {MARK_STYLE}>{escape(each)}</mark>" if place % 2 else escape(each)
            for place, each in enumerate(pieces)
        )

    filled = row.astype("str").fillna("")[lambda cells: cells != ""].head(_FOUND_CELLS)
    cells = (
        f'<small style="opacity: 0.7">{escape(str(name))}</small> {cell(text)}'
        for name, text in filled.items()
    )
    return f'<div style="overflow-wrap: anywhere; padding-top: 0.4rem">{" &emsp;".join(cells)}</div>'


def without_ticks(build: Build) -> Build:
    """The data to search. A build with ticks stores a marked copy of the table, which each tick need not."""
    return replace(build, definition=_unticked(build.definition))


def _unticked(definition: DatasetDefinition) -> DatasetDefinition:
    return reduce(DatasetDefinition.without, definition.attached(Purpose.TICKED), definition)


def ticked(build: Build, definition: DatasetDefinition) -> np.ndarray:
    """Mark those of the source's rows that this definition has ticked."""
    cells = build.source_table.cells
    rows = np.zeros(len(cells), dtype=bool)
    for attachment in definition.attached(Purpose.TICKED):
        with suppress(InputError):  # the data set's page reports it
            rows |= ticked_rows(attachment, definition, cells, Sources(build.content))
    return rows


def tick(dataset: DatasetFolder, build: Build, position: int, is_positive: bool) -> None:
    """Change one row's tick, and keep whatever another tab has ticked meanwhile."""
    cells = build.source_table.cells
    id_column = FILE if build.is_images else build.id_column
    identity = RowIdentity(cells, id_column if id_column in cells else None)

    def edit(definition: DatasetDefinition) -> DatasetDefinition:
        if definition.source != build.definition.source:
            raise InputError(
                "This data set has a new version. Look at the page as it is now, and tick again."
            )
        rows = ticked(build, definition)
        earlier = definition.attached(Purpose.TICKED)
        rows[position] = is_positive
        definition = _unticked(definition)
        if not rows.any():
            return definition
        if not earlier and definition.choices.labelling == UNSURE:  # a search finds the obvious ones
            definition = replace(definition, choices=replace(definition.choices, labelling=BIASED))
        source = Sources(build.content).store(list_of(identity, np.flatnonzero(rows), _TICKS_NAME))
        return definition.with_attachment(
            Attachment(Purpose.TICKED, source, definition.source.version, identity.id_column)
        )

    dataset.change(edit)


def exclusion_of(identity: RowIdentity, positions: np.ndarray, sources: Sources, name: str) -> Attachment:
    return Attachment(Purpose.EXCLUSIONS, sources.store(list_of(identity, positions, name)), identity.version)
