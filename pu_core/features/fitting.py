"""Learning each column's preparation from the training rows."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pu_core.data.columns import CATEGORY, DATE, NODE, NUMBER, TEXT, kind_by_type
from pu_core.data.splitter import Splitter
from pu_core.data.subsample import at_most, stratified_subsample
from pu_core.devices import one_thread
from pu_core.features.encoder import TextEncoder
from pu_core.preparing.columns import (
    CategoryColumn,
    DateColumn,
    EncodedTextColumn,
    NodeColumn,
    NumberColumn,
    TextColumn,
    date_parts,
    distinct_texts,
    terms_of,
    text_parts,
)

_MEANING_COMPONENTS = 64

MAX_KNOTS = 200
_FEWEST_KNOTS = 16
_KNOTS_IN_ALL = 40_000  # of a table's columns together, unless that leaves each under _FEWEST_KNOTS
MAX_CATEGORIES = 100
MAX_INDICATORS = 400  # of all categories together, unless that leaves a column under _FEWEST_INDICATORS
_FEWEST_INDICATORS = 10
MAX_ENCODED_VALUES = 50_000
MAX_TERMS = 20_000
COMMON_TERMS = 100
_MOST_DEVIATIONS = 5
_SHARED_BY = 10  # rows, from which a number is nobody's own
_TEXT_ROWS = 30_000
_FEW_VALUES = 10  # in a table whose numbers take no more, different cases often look alike
_PSEUDO_COUNT = 2  # of positives; it holds the rate of a rare value near the usual one


@dataclass(frozen=True)
class MeaningColumn(EncodedTextColumn):
    """Free text as a pretrained encoder's vectors, which come through the cache."""

    @classmethod
    def fit(cls, column: pd.Series, encoder: TextEncoder, words: TextColumn | None) -> Self:
        places, texts = distinct_texts(column.iloc[at_most(5000, len(column), 0)])
        vectors = encoder.vectors([text.encode() for text in texts])[places]
        centre = vectors.mean(axis=0)
        directions = np.linalg.svd(vectors - centre, full_matrices=False)[2][:_MEANING_COMPONENTS].T
        directions /= ((vectors - centre) @ directions).std() or 1.0
        return cls(
            name=str(column.name),
            encoder=encoder.name,
            centre=centre.tolist(),
            directions=directions.astype(float).round(5).tolist(),
            fingerprint=encoder.fingerprint(),
            words=words,
            commit=encoder.commit_in_use(),
        )

    @property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self.encoder, commit=self.commit)

    def vectors(self, texts: list[str]) -> np.ndarray:
        items = [text.encode() for text in texts]
        return self.text_encoder.unchanged_vectors(items, self.fingerprint, len(self.centre))


def without_own_values(inputs: pd.DataFrame) -> pd.DataFrame:
    """Blank out the categories that only one row has, such as a name, lest the model file keep them."""
    categories = inputs.select_dtypes("category").columns.tolist()
    if not categories:
        return inputs
    others = (inputs[name] for name in inputs if name not in categories)
    rows = inputs[categories]
    if any(column.nunique() > _FEW_VALUES for column in others):  # then equal rows are copies of one
        rows = rows[~pd.util.hash_pandas_object(inputs, index=False).duplicated().to_numpy()]
    shared = inputs.copy(deep=False)
    for name in categories:
        counts = rows[name].value_counts()
        shared[name] = inputs[name].cat.remove_categories(counts.index[(counts < 2) & (counts.index != "")])
    return shared


def fit_column(column: pd.Series, among: int = 1) -> Any:
    """`among` is the number of columns in its table."""
    kind = kind_by_type(column)
    if kind == NODE:
        return NodeColumn(str(column.name))
    if kind == NUMBER:
        return _number(column, min(MAX_KNOTS, max(_FEWEST_KNOTS, _KNOTS_IN_ALL // among)))
    return {CATEGORY: _category, DATE: _date, TEXT: _text}[kind](column)


def _number(column: pd.Series, n_knots: int = MAX_KNOTS) -> NumberColumn:
    cells = column.to_numpy(dtype=float)
    numbers = np.sort(cells[~np.isnan(cells)])
    if len(numbers) == 0:
        return NumberColumn(str(column.name), [0.0], [0.0], flags_missing=False)

    shares = np.concatenate([np.arange(n_knots) / (n_knots - 1), np.arange(1, 10) / 10])
    quantiles = numbers[[*np.around(shares * (len(numbers) - 1)).astype(int), len(numbers) // 2]]
    blurred = _blurred(quantiles, np.unique(quantiles[:n_knots]), numbers)
    knots, cuts, median = np.unique(blurred[:n_knots]), np.unique(blurred[n_knots:-1]), blurred[-1]
    first, last = (np.searchsorted(numbers, knots, side) for side in ("left", "right"))
    ranks = (first + last) / 2
    scale = np.abs(knots).max() or 1.0  # so that no square overflows
    scaled = numbers / scale
    standard = (knots / scale - scaled.mean()) / (scaled.std() or 1.0)
    bounded = standard / np.sqrt(1 + (standard / _MOST_DEVIATIONS) ** 2)
    levels = ((ranks / len(numbers) - 0.5) * np.sqrt(12) + bounded) / 2
    counts = np.diff([0, *np.searchsorted(numbers, cuts, "right"), len(numbers), len(column)])
    return NumberColumn(
        name=str(column.name),
        knots=knots.tolist(),
        levels=levels.tolist(),
        flags_missing=len(numbers) < len(column),
        median=median,
        cuts=cuts.tolist(),
        shares=(counts / len(column)).round(5).tolist(),
        below=(first / len(numbers)).round(3).tolist(),
        above=(1 - last / len(numbers)).round(3).tolist(),
    )


def _blurred(values: np.ndarray, knots: np.ndarray, numbers: np.ndarray) -> list[float]:
    """Round the values that few rows have, such as one person's salary, as far as keeps the knots apart."""
    gaps = np.diff(knots / 2) if len(knots) > 1 else np.abs(knots) / 10
    around = np.concatenate([gaps[:1], gaps, gaps[-1:]])
    room = np.minimum(around[:-1], around[1:])[np.searchsorted(knots, values)]
    counts = np.searchsorted(numbers, values, "right") - np.searchsorted(numbers, values)
    own = (counts < _SHARED_BY) & (room > 0) & (np.abs(values) < 1e300)  # the largest float cannot round up
    return [
        round(value, -math.floor(math.log10(step))) if is_own else value
        for value, step, is_own in zip(values.tolist(), room.tolist(), own.tolist(), strict=True)
    ]


def _category(column: pd.Series) -> CategoryColumn:
    counts = column.value_counts()
    counts = counts.set_axis(counts.index.astype("str"))[lambda counts: counts > 0]
    counts = counts.sort_index().sort_values(ascending=False, kind="stable")
    counts = counts if len(counts) else pd.Series({"": 0})
    common = counts.iloc[:MAX_CATEGORIES]
    shares = np.append(common, len(column) - common.sum()) / len(column)
    return CategoryColumn(
        str(column.name), common.index.tolist(), len(counts) == len(common), shares.round(5).tolist()
    )


def within_width(columns: tuple[Any, ...]) -> tuple[Any, ...]:
    """Take the indicators of the rarest values from the widest categories, which are then target encoded."""
    widths = np.array([len(column.values) for column in columns if column.kind == CATEGORY])
    options = range(MAX_CATEGORIES, _FEWEST_INDICATORS, -1)
    most = next((n for n in options if np.minimum(widths, n).sum() <= MAX_INDICATORS), _FEWEST_INDICATORS)

    def narrowed(column: CategoryColumn) -> CategoryColumn:
        shares = [*column.shares[:most], round(sum(column.shares[most:]), 5)]
        return replace(column, values=column.values[:most], complete=False, shares=shares)

    return tuple(
        narrowed(each) if each.kind == CATEGORY and len(each.values) > most else each for each in columns
    )


def _date(column: pd.Series) -> DateColumn:
    days, *others = (values.rename(name) for name, values in date_parts(column).items())
    varying = [_number(values.dropna()) for values in others if values.nunique() > 1]
    return DateColumn(str(column.name), [_number(days), *varying])


def _text(column: pd.Series) -> TextColumn:
    texts = distinct_texts(column.iloc[at_most(_TEXT_ROWS, len(column), 0)])[1]
    counts = Counter(term for text in texts for term in set(terms_of(text)))
    repeated = [term for term in counts if counts[term] > 1]
    terms = sorted(repeated, key=lambda term: (-counts[term], term))[:MAX_TERMS]
    idf = [round(1 + math.log((1 + len(texts)) / (1 + counts[term])), 3) for term in terms]
    parts = [_number(values.rename(name)) for name, values in text_parts(texts).items()]
    return TextColumn(str(column.name), parts, terms, idf, min(COMMON_TERMS, len(terms)))


def with_labels(
    fitted: Any, column: pd.Series, labeled: np.ndarray, splitter: Splitter, seed: int
) -> tuple[Any, np.ndarray | None]:
    """Give a column of many values one more number, learned from the labels.

    Returns the column, and that number for the training rows: out of fold, lest it give their labels away.
    """
    if isinstance(fitted, CategoryColumn) and not fitted.complete:
        return _target_encoded(fitted, column, labeled, splitter.folds(labeled, 5, seed))
    if isinstance(fitted, TextColumn) and fitted.terms and min(labeled.sum(), (~labeled).sum()) > 1:
        return _term_weights(fitted, column, labeled, splitter, seed)
    if isinstance(fitted, EncodedTextColumn) and fitted.words:
        words, out_of_fold = with_labels(fitted.words, column, labeled, splitter, seed)
        return replace(fitted, words=words), out_of_fold
    return fitted, None


def without_labels(fitted: Any) -> Any:
    if isinstance(fitted, CategoryColumn):
        return replace(fitted, rates={})
    if isinstance(fitted, EncodedTextColumn):
        return replace(fitted, words=without_labels(fitted.words))
    return replace(fitted, weights=[]) if isinstance(fitted, TextColumn) else fitted


def _target_encoded(
    fitted: CategoryColumn, column: pd.Series, labeled: np.ndarray, folds: np.ndarray
) -> tuple[CategoryColumn, np.ndarray]:
    keys = column.cat.categories
    codes = column.cat.codes.to_numpy()
    has_value = codes >= 0  # a row's own value has been taken out, and says nothing

    def log_ratios(rows: np.ndarray) -> np.ndarray:
        known = np.bincount(codes[rows & has_value & labeled], minlength=len(keys))
        counts = np.bincount(codes[rows & has_value], minlength=len(keys))
        return np.log((known + _PSEUDO_COUNT) / (counts * labeled.mean() + _PSEUDO_COUNT))

    out_of_fold = np.array([log_ratios(folds != fold) for fold in range(folds.max() + 1)])[folds, codes]
    counts = np.bincount(codes[has_value], minlength=len(keys))
    rates = log_ratios(np.ones_like(labeled)).round(4)
    kept = np.argsort(-counts, kind="stable")[: min(MAX_ENCODED_VALUES, np.count_nonzero(counts))]
    encoding = dict(zip(keys[kept].tolist(), rates[kept].tolist(), strict=True))
    return replace(fitted, rates=encoding), np.where(has_value, out_of_fold, 0)


def _term_weights(
    fitted: TextColumn, column: pd.Series, labeled: np.ndarray, splitter: Splitter, seed: int
) -> tuple[TextColumn, np.ndarray]:
    places, texts = distinct_texts(column)
    rows, terms, values = fitted.tfidf(texts)
    matrix = sparse.csr_array((values, (rows, terms)), shape=(len(texts), len(fitted.terms)))[places]
    folds = splitter.keeping_together(places).folds(labeled, 5, seed)
    sample = stratified_subsample(labeled, _TEXT_ROWS, seed)
    out_of_fold = np.empty(len(labeled))
    models = []
    for fold in range(folds.max() + 1):
        training = sample[folds[sample] != fold]
        with one_thread():
            model = LogisticRegression(class_weight="balanced", max_iter=300).fit(
                matrix[training], labeled[training]
            )
        out_of_fold[folds == fold] = model.decision_function(matrix[folds == fold])
        models.append(np.append(model.coef_, model.intercept_))
    return replace(fitted, weights=np.mean(models, axis=0).round(4).tolist()), out_of_fold
