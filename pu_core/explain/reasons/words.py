"""The words of a text that raise its score.

Each word is scored as if it were the whole text of an otherwise typical row. That takes one score for each
word of the vocabulary, where leaving words out in turn would take one for each word of each text.
"""

import statistics
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from pu_core.explain.importance import Score
from pu_core.features.table import TablePreprocessor
from pu_core.preparing.cells import tidy
from pu_core.preparing.columns import TERM, distinct_texts, prepare, word_part
from pu_core.scorers.combined import safe_logit

MOST_WORDS = 5
_LEAST_GAIN = 0.4  # of the strongest word's
_WORDS_ENCODED = 200  # about as far as an encoder reads
_BATCH_VALUES = 5_000_000


def raising_words(
    score: Score, preprocessor: TablePreprocessor, column: Any, cells: pd.Series
) -> list[list[str]]:
    """For each cell of a text column, its strongest words first."""
    places, texts = distinct_texts(cells)
    part = word_part(column)
    reach = None if part else _WORDS_ENCODED
    words = [list(dict.fromkeys(TERM.findall(text)[:reach])) for text in texts]
    vocabulary = sorted({word for own in words for word in own})
    logits = dict(zip(vocabulary, _logits_alone(score, preprocessor, column, vocabulary), strict=True))
    # Alone, any word fills the text. Among others, a common word weighs less.
    idf = dict(zip(part.terms, part.idf, strict=True)) if part else {}
    rarest = max(idf.values(), default=1.0)

    def strongest(own: list[str]) -> list[str]:
        if len(own) < 2:
            return own
        usual = statistics.median_low(logits[word] for word in own)
        gains = {word: (logits[word] - usual) * idf.get(word, rarest) for word in own}
        ranked = sorted(own, key=lambda word: -gains[word])[:MOST_WORDS]
        return [word for word in ranked if gains[word] > _LEAST_GAIN * gains[ranked[0]]]

    chosen = list(map(strongest, words))
    return [chosen[place] for place in places]


def _logits_alone(
    score: Score, preprocessor: TablePreprocessor, column: Any, words: list[str]
) -> Iterator[float]:
    typical = preprocessor.typical_prepared()
    own = preprocessor.sources == preprocessor.names.index(column.name)
    size = max(1, _BATCH_VALUES // preprocessor.width)
    for start in range(0, len(words), size):
        batch = pd.DataFrame({column.name: words[start : start + size]}, dtype="str")
        rows = np.tile(typical, (len(batch), 1))
        rows[:, own] = prepare([column], batch)
        # A usual text's length, since one word is unusually short.
        rows[:, own & preprocessor.text_lengths] = 0
        yield from safe_logit(score(rows)).tolist()


def split_at(text: str, words: Collection[str]) -> list[tuple[str, bool]]:
    """A text in pieces, each with whether it is one of the words.

    >>> split_at("Win a FREE trip", ["free"])
    [('Win a ', False), ('FREE', True), (' trip', False)]
    """
    pieces = []
    end = 0
    for match in TERM.finditer(text):
        if tidy(match[0]) in words:
            pieces += [(text[end : match.start()], False), (match[0], True)]
            end = match.end()
    return [piece for piece in [*pieces, (text[end:], False)] if piece[0]]
