"""How each kind of column becomes numbers."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .cells import MISSING, as_categories, as_key, as_keys, as_numbers, distinct_cells, tidy
from .dates import as_dates

TERM = re.compile(r"\w+|[^\w\s.,'\"]")
_TERM_SCALE = 3  # brings TF-IDF near the scale of other columns
_KNOWN_WORDS = (0.3, 0.5)  # the shares of known words from which they begin to count, and count in full
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class NumberColumn:
    """A rising piecewise-linear map: the mean of a number's rank and its bounded standard score.

    Ranks tame skew and outliers, but alone they would close the gap that sets rare positives apart.
    """

    kind: ClassVar[str] = "number"
    name: str
    knots: list[float]
    levels: list[float]
    flags_missing: bool
    median: float | None = None
    cuts: list[float] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)  # of the training rows, in each of `bins`
    below: list[float] = field(default_factory=list)  # for each knot, the share of numbers that were lower
    above: list[float] = field(default_factory=list)  # and that were higher

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        numbers = as_numbers(column)
        missing = np.isnan(numbers)
        block[:, 0] = np.where(missing, 0.0, np.interp(numbers, self.knots, self.levels))
        if self.flags_missing:
            block[:, 1] = missing

    def bins(self, column: pd.Series) -> np.ndarray:
        numbers = as_numbers(column)
        return np.where(np.isnan(numbers), len(self.cuts) + 1, np.searchsorted(self.cuts, numbers))

    @property
    def typical(self) -> Any:
        return self.knots[int(np.abs(self.levels).argmin())] if self.median is None else self.median


@dataclass(frozen=True)
class CategoryColumn:
    """An indicator for each common value, missing included. Any other value sets none.

    If values are many, one more number says how much likelier than usual each was to be a known positive.
    """

    kind: ClassVar[str] = "category"
    name: str
    values: list[str]
    complete: bool  # whether `values` holds every value seen in training
    shares: list[float] = field(default_factory=list)
    rates: dict[str, float] = field(default_factory=dict)  # the target encoding, by value

    @property
    def width(self) -> int:
        return len(self.values) + bool(self.rates)

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        places = self.bins(column)
        known = np.flatnonzero(places < len(self.values))
        block[known, places[known]] = 1
        if self.rates:
            keys = as_categories(column)
            rates = np.array([self.rates.get(key, 0.0) for key in keys.categories.tolist()])
            block[:, -1] = rates[keys.codes]

    def bins(self, column: pd.Series) -> np.ndarray:
        # Values that format 1 stored may be spelled less uniformly.
        keys = as_categories(column)
        places = {as_key(value): place for place, value in enumerate(self.values)}
        return np.array([places.get(key, len(self.values)) for key in keys.categories.tolist()])[keys.codes]

    @property
    def typical(self) -> Any:
        return self.values[0]


def date_parts(column: pd.Series) -> dict[str, pd.Series]:
    dates = pd.Series(as_dates(column))
    days = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return {"days": days, "month": dates.dt.month, "weekday": dates.dt.day_of_week, "hour": dates.dt.hour}


@dataclass(frozen=True)
class DateColumn:
    """The date as a number, and those of its month, weekday and hour that varied in training."""

    kind: ClassVar[str] = "date"
    name: str
    parts: list[NumberColumn]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        values = date_parts(column)
        for part, own in blocks(self.parts, block):
            part.fill(values[part.name], own)

    @property
    def shares(self) -> list[float]:
        return self.parts[0].shares

    def bins(self, column: pd.Series) -> np.ndarray:
        return self.parts[0].bins(date_parts(column)["days"])

    @property
    def typical(self) -> Any:
        return str(np.datetime64(int(self.parts[0].typical), "D"))


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    places, values = distinct_cells(column)
    return places, ["" if text in MISSING else text for text in map(tidy, values.tolist())]


def terms_of(text: str) -> list[str]:
    """Words and signs, and for each that holds digits also its pattern: 0000 stands for any four."""
    terms = TERM.findall(text)
    return terms + [f"#{_DIGIT.sub('0', term)}" for term in terms if _DIGIT.search(term)]


def text_parts(texts: list[str]) -> dict[str, pd.Series]:
    return {
        "length": pd.Series(map(len, texts)),
        "digits": pd.Series([len(_DIGIT.findall(t)) for t in texts]),
    }


@dataclass(frozen=True)
class TextColumn:
    """A text's length and digits, the TF-IDF of the commonest terms, and a linear score of all terms."""

    kind: ClassVar[str] = "text"
    name: str
    parts: list[NumberColumn]
    terms: list[str]
    idf: list[float]
    common: int  # this many terms have a number of their own
    weights: list[float] = field(default_factory=list)  # one a term, and then the intercept
    typical: ClassVar[str] = ""
    shares: ClassVar[list[float]] = []

    @property
    def width(self) -> int:
        return len(self.parts) + self.common + bool(self.weights)

    def tfidf(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows, terms and values of a sparse matrix whose rows have length 1."""
        places = {term: place for place, term in enumerate(self.terms)}
        entries = (
            (row, places[term], count)
            for row, text in enumerate(texts)
            for term, count in Counter(terms_of(text)).items()
            if term in places
        )
        rows, terms, counts = np.fromiter(entries, dtype=(np.int32, 3)).T
        values = (1 + np.log(counts)) * np.array(self.idf)[terms]
        return rows, terms, values / np.sqrt(np.bincount(rows, values**2))[rows]

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        places, texts = distinct_texts(column)
        distinct = np.zeros((len(texts), self.width), dtype=np.float32)
        shapes = text_parts(texts)
        for place, part in enumerate(self.parts):
            part.fill(shapes[part.name], distinct[:, place : place + 1])
        rows, terms, values = self.tfidf(texts)
        own = terms < self.common
        distinct[rows[own], len(self.parts) + terms[own]] = _TERM_SCALE * values[own]
        if self.weights:
            sums = np.bincount(rows, values * np.array(self.weights)[terms], len(texts))
            distinct[:, -1] = sums + self.weights[-1]
        block[:] = distinct[places]

    def average(self) -> np.ndarray:
        """About the mean of the training texts' numbers, from how common each term was."""
        idf = np.array(self.idf)
        shares = np.exp(1 - idf)
        values = shares * idf / (np.sqrt((shares * idf**2).sum()) or 1)
        score = [values @ self.weights[:-1] + self.weights[-1]] if self.weights else []
        return np.array([*[0] * len(self.parts), *_TERM_SCALE * values[: self.common], *score])

    def known_shares(self, texts: list[str]) -> list[float]:
        """For each text, the share of its words' letters that are in known words."""
        known = set(self.terms)
        shares = []
        for text in texts:
            words = [word for word in TERM.findall(text) if word.isalpha()]
            in_known = sum(len(word) for word in words if word in known)
            shares.append(in_known / sum(map(len, words)) if words else 1.0)
        return shares


@dataclass(frozen=True)
class EncodedTextColumn:
    """The main directions of an encoder's vectors, so that one column of text does not drown the others.

    `words`, if it is there, adds the same text by its words. A subclass says where the vectors come from.
    """

    kind: ClassVar[str] = "encoded text"
    name: str
    encoder: str
    centre: list[float]
    directions: list[list[float]]
    fingerprint: list[float] = field(default_factory=list)  # the start of a reference text's vector
    words: TextColumn | None = None
    commit: str | None = None  # of the encoder, on the hub

    typical: ClassVar[str] = ""
    shares: ClassVar[list[float]] = []

    @property
    def width(self) -> int:
        return len(self.directions[0]) + (self.words.width if self.words else 0)

    def vectors(self, texts: list[str]) -> np.ndarray:
        raise NotImplementedError

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        places, texts = distinct_texts(column)
        meaning, words = np.split(block, [len(self.directions[0])], axis=1)
        meaning[:] = ((self.vectors(texts) - self.centre) @ np.array(self.directions))[places]
        if self.words:
            self.words.fill(column, words)
            # Words say nothing of a text in another language, and its length and digits would mislead.
            trust = np.interp(self.words.known_shares(texts), _KNOWN_WORDS, [0, 1])[places, None]
            words[:] = trust * words + (1 - trust) * self.words.average()


def word_part(column: Any) -> TextColumn | None:
    """The part of a fitted column that reads text by its words, if it has one."""
    return column if isinstance(column, TextColumn) else getattr(column, "words", None)


@dataclass(frozen=True)
class NodeColumn:
    """Signs drawn from each ID. Alone they mean nothing; smoothed along edges, near nodes' signs agree."""

    kind: ClassVar[str] = "node"
    name: str
    width: int = 256
    typical: ClassVar[str] = ""
    shares: ClassVar[list[float]] = []

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        hashes = b"".join(hashlib.shake_128(key.encode()).digest(self.width // 8) for key in as_keys(column))
        block[:] = 2.0 * np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(block.shape) - 1


_COLUMN_TYPES: Mapping[str, Callable[..., Any]] = {
    each.kind: each for each in (NumberColumn, CategoryColumn, DateColumn, TextColumn, NodeColumn)
}


def store_column(column: Any) -> dict[str, Any]:
    stored = {"kind": column.kind, **vars(column)}
    if "parts" in stored:
        stored["parts"] = list(map(vars, stored["parts"]))
    if stored.get("words"):
        stored["words"] = store_column(stored["words"])
    return stored


def restore_column(stored: dict[str, Any], encoded_text: type[EncodedTextColumn]) -> Any:
    fields = {key: value for key, value in stored.items() if key != "kind"}
    if "parts" in fields:
        fields["parts"] = [NumberColumn(**part) for part in fields["parts"]]
    if fields.get("words"):
        fields["words"] = restore_column(fields["words"], encoded_text)
    if stored["kind"] == encoded_text.kind:
        return encoded_text(**fields)
    return _COLUMN_TYPES[stored["kind"]](**fields)


def blocks(columns: Any, prepared: np.ndarray) -> list[tuple[Any, np.ndarray]]:
    """Each column with its part of the prepared matrix."""
    ends = np.cumsum([column.width for column in columns])
    return list(zip(columns, np.split(prepared, ends[:-1], axis=1), strict=True))


def prepare(columns: Any, frame: pd.DataFrame) -> np.ndarray:
    # Written column by column, so laid out that way until it is done.
    prepared = np.zeros((len(frame), sum(column.width for column in columns)), dtype=np.float32, order="F")
    for column, block in blocks(columns, prepared):
        column.fill(frame[column.name], block)
    return np.ascontiguousarray(prepared)
