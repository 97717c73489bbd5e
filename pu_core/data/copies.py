"""Near copies of texts, as several databases give one paper. One of each group stands for the others.

Two texts are compared by their runs of three words. MinHash (Broder 1997) proposes the pairs, so that the
work grows with the texts and not with their pairs.
"""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pu_core.data.columns import NUMBER, TEXT
from pu_core.data.roles import COPY_GROUP, FEATURE, KNOWN_NEGATIVE, ColumnProfile
from pu_core.errors import told_apart
from pu_core.preparing.cells import as_numbers
from pu_core.preparing.ids import bare_ids, is_paper_id, present_ids

_FEWEST_WORDS = 25  # different people write the same shorter text
_FEWEST_IN_TITLE = 6
_MOST_WORDS = 1000
_SHARED_OF_SHORTER, _SHARED_OF_BOTH = 0.8, 0.6
_BANDS, _HASHES_EACH = 20, 3  # a pair that shares 60% is proposed 99 times in 100
_LARGEST_GROUP = 12  # more are a form letter
_BATCH = 5000
_YEARS = (1900, 2100)
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"


def copy_groups(cells: pd.DataFrame, profiles: dict[str, ColumnProfile]) -> dict[str, tuple[int, ...]]:
    """The positions of each group's rows. Named by its text, a group keeps its name in the next version."""
    features = [each for each in profiles.values() if each.role == FEATURE]
    texts = [each.name for each in features if each.kind == TEXT]
    if not texts:
        return {}
    words = {name: _plain(cells[name]) for name in texts}
    lengths = pd.DataFrame({name: (each.str.count(" ") + 1) * (each != "") for name, each in words.items()})
    body = lengths.mean().idxmax()  # the abstract: databases differ more in their authors and keywords
    title = next((name for name in texts if name != body), None)
    words[body] = words[body].mask(lengths[body] < _FEWEST_IN_TITLE, "")  # such as "No abstract available"
    dois = next((bare_ids(present_ids(cells[name])) for name in profiles if is_paper_id(name)), None)
    pairs = [_near_pairs(words[body], (lengths[body] >= _FEWEST_WORDS).to_numpy())]
    if title:
        namesakes = _same_key(words[title], (lengths[title] >= _FEWEST_IN_TITLE).to_numpy(), lengths[body])
        # A journal's version of a talk may keep its abstract, and two papers may have one title.
        pairs = [_with_one_title(words[title], pairs[0]), _sharing_words(words[body], namesakes)]
        if dois is not None:
            one, other = (dois.to_numpy()[rows] for rows in pairs[1])
            has_both = (words[body].to_numpy()[pairs[1]] != "").all(axis=0)
            pairs[1] = pairs[1][:, has_both | (one == other) | (one == "") | (other == "")]
            # The abstracts of a meeting may all have one DOI.
            pairs.append(
                _with_one_title(words[title], _same_key(dois, (dois != "").to_numpy(), lengths[body]))
            )
    first, second = np.hstack(pairs)
    measured = [each.name for each in features if each.kind == NUMBER and each.distinct > 2]
    agree = _agree(cells[measured], first, second)
    links = sparse.coo_array((np.ones(agree.sum()), (first[agree], second[agree])), shape=(len(cells),) * 2)
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups)[groups]
    copies = np.flatnonzero((sizes > 1) & (sizes <= _LARGEST_GROUP))
    members = [
        tuple(copies[at].tolist()) for at in pd.Series(copies).groupby(groups[copies]).indices.values()
    ]
    wholes = dict(
        zip(copies.tolist(), words[title or body].iloc[copies] + words[body].iloc[copies], strict=True)
    )
    names = (hashlib.sha256(min(wholes[row] for row in rows).encode()).hexdigest()[:8] for rows in members)
    return dict(zip(told_apart(names), members, strict=True))


def _plain(column: pd.Series) -> pd.Series:
    """Words with single spaces between them, without capitals, accents, signs or markup."""
    from pyarrow import array, compute

    text = compute.utf8_slice_codeunits(array(column.astype("str").fillna("")), 0, 10 * _MOST_WORDS)
    text = compute.utf8_lower(compute.utf8_normalize(text, "NFKD"))
    for pattern, plain in (
        (r"\pM+|</?[a-z]{1,8}>", ""),
        (_UNSPACED, r" \1 "),
        (r"[^\pL\pN ]+", " "),
        ("  +", " "),
    ):
        text = compute.replace_substring_regex(text, pattern, plain)
    return pd.Series(text, dtype="str").str.strip()


def _shingles(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each run of three words, and where each text's begin. Every text has three words or more."""
    from pyarrow import array, chunked_array, compute

    lists = compute.split_pattern(chunked_array(array(texts)).combine_chunks(), " ")
    words = lists.flatten().dictionary_encode()
    hashes = pd.util.hash_array(words.dictionary.to_numpy(False), categorize=False)[words.indices.to_numpy()]
    ends = lists.offsets.to_numpy()[1:]
    runs = hashes * np.uint64(31 * 31) + np.roll(hashes, -1) * np.uint64(31) + np.roll(hashes, -2)
    return np.delete(runs, np.concatenate([ends - 2, ends - 1])), np.append(
        0, ends - 2 * np.arange(1, len(ends) + 1)
    )


def _near_pairs(texts: pd.Series, is_long: np.ndarray) -> np.ndarray:
    """Of shape (2, pairs)."""
    rows = np.flatnonzero(is_long)
    factors = np.random.default_rng(0).integers(2**63, size=(_BANDS, _HASHES_EACH), dtype=np.uint64) * 2 + 1
    bands = np.zeros((_BANDS, len(rows)), np.uint64)
    for start in range(0, len(rows), _BATCH):
        runs, starts = _shingles(texts.iloc[rows[start : start + _BATCH]])
        for band, own in zip(bands, factors, strict=True):
            for factor in own:
                band[start : start + _BATCH] += np.minimum.reduceat(runs * factor, starts[:-1])
    pairs = np.unique(np.hstack([np.empty((2, 0), int), *map(_neighbours, bands)]), axis=1)
    return rows[pairs[:, list(_are_near(texts.iloc[rows], pairs))]]


def _neighbours(keys: np.ndarray) -> np.ndarray:
    """Each row with the next that has its key. That links a group with a pair for each member."""
    order = np.argsort(keys, kind="stable")
    return np.array([order[:-1], order[1:]])[:, keys[order[:-1]] == keys[order[1:]]]


def _are_near(texts: pd.Series, pairs: np.ndarray) -> Iterator[bool]:
    for start in range(0, pairs.shape[1], _BATCH):
        runs, starts = _shingles(texts.iloc[pairs[:, start : start + _BATCH].T.ravel()])
        sets = (set(each.tolist()) for each in np.split(runs, starts[1:-1]))
        for one, other in zip(sets, sets, strict=True):
            shared = len(one & other)
            both = len(one) + len(other) - shared
            yield (
                shared >= _SHARED_OF_SHORTER * min(len(one), len(other)) and shared >= _SHARED_OF_BOTH * both
            )


def _with_one_title(titles: pd.Series, pairs: np.ndarray) -> np.ndarray:
    """The pairs whose titles differ by a word in ten, or of which one lacks its end."""

    def agree(one: str, other: str) -> bool:
        a, b = set(one.split()), set(other.split())
        return one.startswith(other) or other.startswith(one) or len(a & b) >= 0.8 * len(a | b)

    return pairs[:, list(map(agree, titles.iloc[pairs[0]], titles.iloc[pairs[1]]))]


def _sharing_words(texts: pd.Series, pairs: np.ndarray) -> np.ndarray:
    """The pairs in which one text has most words of the other. A blank one has none to lack."""
    ones, others = ((set(each.split()) for each in texts.iloc[rows]) for rows in pairs)
    shares = [
        len(a & b) >= _SHARED_OF_SHORTER * min(len(a), len(b)) for a, b in zip(ones, others, strict=True)
    ]
    return pairs[:, shares]


def _same_key(keys: pd.Series, is_telling: np.ndarray, lengths: pd.Series) -> np.ndarray:
    """Each record with the longest one of its title or its DOI."""
    rows = np.flatnonzero(is_telling)
    rows = rows[np.argsort(-lengths.to_numpy()[rows], kind="stable")]
    firsts = pd.Series(rows).groupby(pd.factorize(keys.iloc[rows])[0]).transform("first").to_numpy(int)
    return np.array([firsts, rows])[:, firsts != rows]


def _agree(measured: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two orders with one description differ in most of their numbers. A paper's year may differ by one."""
    balance = np.zeros(len(first))
    for _, column in measured.items():
        one, other = (as_numbers(column.iloc[rows]) for rows in (first, second))
        slack = (_YEARS[0] <= one) & (one <= _YEARS[1]) & (one % 1 == 0)
        balance += np.where(np.isnan(one - other), 0, np.where(np.abs(one - other) <= slack, 1, -1))
    return balance >= 0


def one_of_each(cells: pd.DataFrame, labeled: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Mark the rows that take part. Of a group, that is one whose class is known, or else the fullest."""
    kept = np.ones(len(cells), dtype=bool)
    if COPY_GROUP not in cells:
        return kept
    rows = np.flatnonzero(cells[COPY_GROUP] != "")
    copies = cells.iloc[rows]
    size = copies.astype("str").map(len, na_action="ignore").sum(axis=1).to_numpy()
    is_negative = (
        (copies[KNOWN_NEGATIVE] != "").to_numpy() if KNOWN_NEGATIVE in cells else np.zeros(len(rows), bool)
    )
    best_first = rows[np.lexsort((-size, ~is_negative, ~found[rows], ~labeled[rows]))]
    kept[best_first] = ~cells[COPY_GROUP].iloc[best_first].duplicated().to_numpy()
    return kept


def stand_ins(cells: pd.DataFrame, positions: np.ndarray) -> np.ndarray:
    """For each row of a table: which of those at `positions` is that row, or else its copy, or -1."""
    found = np.full(len(cells), -1)
    if COPY_GROUP in cells:
        groups = cells[COPY_GROUP].iloc[positions].reset_index(drop=True)
        groups = groups[groups != ""].drop_duplicates()
        found = np.append(groups.index, -1)[pd.Index(groups).get_indexer(cells[COPY_GROUP])]
    found[positions[::-1]] = np.arange(len(positions))[::-1]
    return found


def on_stand_ins(cells: pd.DataFrame, positions: np.ndarray, by_position: pd.DataFrame) -> pd.DataFrame:
    """What was said of a copy counts for the row that stands for it. Of two, the later counts."""
    if COPY_GROUP not in cells:
        return by_position
    rows = stand_ins(cells, positions)[by_position.index.to_numpy(int)]
    moved = by_position.set_axis(positions[rows])[rows >= 0]
    return moved[~moved.index.duplicated(keep="last")]
