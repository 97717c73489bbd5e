"""Finding the first few positives, for a user who has none: by words, or by likeness to an example."""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from pu_core.errors import InputError
from pu_core.features.encoder import Encoder
from pu_core.preparing.cells import tidy
from pu_core.preparing.pictures import PICTURE, holds_pictures

MOST_FOUND = 200
_MOST_WORDS = 60
_BATCH = 20_000

Report = Callable[[int, int], None]


def searchable(cells: pd.DataFrame, columns: list[str] | None = None) -> pd.Series:
    """Each row's cells as one text."""
    columns = columns or [name for name in cells if not (name == PICTURE and holds_pictures(cells))]
    first, *others = (cells[name].astype("str").fillna("") for name in columns)
    return (first.str.cat(others, sep=" ") if others else first).reset_index(drop=True)


def by_words(texts: pd.Series, query: str) -> np.ndarray:
    """The positions of rows that hold any of the words, also inside longer ones. Rare words count more."""
    words = list(dict.fromkeys(re.findall(r"\w+", tidy(query)) or tidy(query).split()))[:_MOST_WORDS]
    lowered, weights = texts.str.lower(), np.zeros(len(texts))
    for word in words:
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
