"""Finding rows by their IDs, however those are spelled."""

import re
from decimal import Decimal
from functools import cached_property
from urllib.parse import unquote

import numpy as np
import pandas as pd

from .cells import MISSING

_ID_WORDS = {"id", "uuid", "guid", "key", "no", "nr", "number", "ref"}
_ID_ENDINGS = ("nummer", "nr", "numero")  # as in Kundennummer
_GROUPED = r"[1-9]\d{0,2}(?:[.,]\d{3})+"
_DATE_LIKE = r"\d+[-/.]\d+[-/.]\d+"
_FEWEST_ROWS = 20
# What is put around an ID: by an export, to keep Excel off it; by ours, against formulas; and in links.
_WRAPPERS = (
    r"""'?="(.*)"$""",
    r"'([=+\-@].*)$",
    r"(?i:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:? *)(10\..*)$",
    r"(?i:pmid:? *|https?://pubmed\.ncbi\.nlm\.nih\.gov/)(\d+)/?$",
    r"(?i:mailto:)(.*@.*)$",
    r"[^<]*<([^<> ]+@[^<> ]+)>$",
)
_DOI = r"10\.\d{4,}/"
# Spellings that seldom tell two IDs apart, each with its plain form.
_RESPELLINGS = (
    (r"""['"{] *(.*?) *['"}]?$""", r"\1"),
    (r"([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{12})$", r"\1\2\3\4\5"),
    (r"(-?\d+)[.,]0{1,2}$", r"\1"),
    (r"(-?\d+\.\d*[1-9])0+$", r"\1"),
    (r"(\S+ .*)\.$", r"\1"),  # PubMed ends a title with a full stop
)
_SPACED_DIGITS = r"\+[\d ()./-]+$|[1-9]\d{0,2}(?:[, ]\d{3})+$"  # a phone number, or thousands
# An accession with its version, and a CRM's ID with its three check letters.
_STEMS = (r"([A-Za-z]\w*\d)\.\d{1,3}$", r"([A-Za-z0-9]{15})[A-Za-z0-9]{3}$")


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def is_named_id(name: str) -> bool:
    """Whether the name alone leaves no doubt, as "number" or "index" would.

    >>> [is_named_id(name) for name in ("CustomerID", "order uuid", "paid", "price index")]
    [True, True, False, False]
    """
    return words_of(name)[-1:] in (["id"], ["uuid"], ["guid"]) or is_paper_id(name)


def is_paper_id(name: str) -> bool:
    return words_of(name)[-1:] in (["doi"], ["pmid"])


def is_named_like_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[-1].endswith(_ID_ENDINGS) or words[0] == "id")


def is_disguised_id(column: pd.Series, is_first: bool) -> bool:
    """Whether IDs are spelled as numbers or dates would be. They differ in every row, but not in length.

    >>> ids = pd.Series([f"110.{number}" for number in range(200, 230)], name="account")
    >>> is_disguised_id(ids, is_first=True), is_disguised_id(ids[::-1], is_first=True)
    (True, False)
    """
    is_named = is_named_like_id(str(column.name))
    if column.dtype != "str" or len(column) < _FEWEST_ROWS or not (is_named or is_first):
        return False
    shape = f"{_GROUPED}|{_DATE_LIKE}" if is_named else _GROUPED
    if not all(cells.str.fullmatch(shape).all() for cells in (column.head(), column)):
        return False
    is_regular = column.is_unique and column.str.len().nunique() == 1
    return is_regular and (is_named or column.is_monotonic_increasing)


def in_full(numbers: pd.Series) -> pd.Series:
    """Whole numbers as digits alone, where a program wrote them as floating point.

    >>> in_full(pd.Series(["4.00000000001001e+14", "7.0", "2.5", "1.5e+300"])).tolist()
    ['400000000001001', '7', '2.5', '1.5e+300']
    """
    if (short := numbers.str.contains("e+", regex=False)).any():
        short &= numbers.str.fullmatch(r"-?\d(?:\.\d+)?e\+[012]?\d")
        numbers = numbers.mask(short, numbers[short].map(lambda text: f"{Decimal(text):f}"))
    if numbers.str.endswith(".0").any() or numbers.str.endswith("00").any():
        numbers = numbers.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return numbers


def _replaced(ids: pd.Series, pattern: str, plain: str) -> pd.Series:
    return ids.str.replace(f"^{pattern}", plain, regex=True) if ids.str.match(pattern).any() else ids


def present_ids(ids: pd.Series) -> pd.Series:
    """As text, numbered from 0, and blank where one is missing.

    >>> present_ids(pd.Series([" a7", "N/A", None])).tolist()
    ['a7', '', '']
    """
    ids = ids.astype("str").fillna("").str.strip().reset_index(drop=True)
    return ids.mask(ids.str.lower().isin(MISSING), "")


def bare_ids(ids: pd.Series) -> pd.Series:
    """Without the differences that never make two IDs.

    >>> bare_ids(pd.Series(['="007"', "https://doi.org/10.5555/AB", "Ann@Example.org", "aB"])).tolist()
    ['007', '10.5555/ab', 'ann@example.org', 'aB']
    """
    if ids.str.contains("[=:'<]|(?i:doi|pmid)").any():
        for wrapper in _WRAPPERS:
            ids = _replaced(ids, wrapper, r"\1")
    is_doi = ids.str.match(_DOI)
    if (escaped := ids.str.match(r"10\.\d{4,}.*%")).any():
        ids, is_doi = ids.mask(escaped, ids[escaped].map(unquote)), is_doi | escaped
    caseless = is_doi | ids.str.contains("@", regex=False)
    return ids.mask(caseless, ids.str.lower()) if caseless.any() else ids


def loose_ids(bare: pd.Series) -> pd.Series:
    """Also without what spreadsheets and typists change.

    >>> loose_ids(pd.Series(["007", "7.0", "+44 7000", "110.220", "{AB}", "1,200"])).tolist()
    ['7', '7', '447000', '110.22', 'ab', '1200']
    """
    ids = bare
    if (odd := ids.str.contains(r"[^ -~]|  ")).any():
        ids = ids.mask(odd, ids[odd].str.normalize("NFKC").str.split().str.join(" "))
    if ids.str.contains("[^A-Za-z0-9]").any():
        ids = in_full(ids.mask(_is_whole_in_short(ids), ids.str.lower())).str.lower()
        for pattern, plain in _RESPELLINGS:
            ids = _replaced(ids, pattern, plain)
        if (spaced := ids.str.match(_SPACED_DIGITS)).any():
            ids = ids.mask(spaced, ids[spaced].str.replace(r"\D", "", regex=True))
    return _replaced(ids.str.lower(), r"(-?)0+(\d+)$", r"\1\2")


def _is_whole_in_short(ids: pd.Series) -> np.ndarray:
    """Mark the numbers that a spreadsheet wrote as 1.25E+2, and that still have all their digits."""
    short = np.array(ids.str.fullmatch(r"\d\.\d+E\+\d{1,3}"))
    short[short] = [each.index("E") - 2 == int(each.partition("+")[2]) for each in ids[short]]
    return short


def _stems(bare: pd.Series) -> pd.Series:
    stems = bare
    for pattern in _STEMS:
        stems = _replaced(stems, pattern, r"\1")
    return stems.where(stems != bare, "")


class _Keys:
    """The row of each key. With `unique`, a key that several rows have finds none."""

    def __init__(self, keys: pd.Series, unique: bool = False) -> None:
        keys = keys[keys != ""].drop_duplicates(keep=False if unique else "first")
        self._keys, self._rows = pd.Index(keys), np.append(keys.index, -1)

    def rows_of(self, wanted: pd.Series) -> np.ndarray:
        return self._rows[self._keys.get_indexer(wanted)]


class IdIndex:
    """Finds the first row that has an ID. A missing ID finds none.

    An ID that is not there as it stands may be spelled in another way, as long as only one ID fits.
    """

    def __init__(self, ids: pd.Series) -> None:
        self.ids = present_ids(ids)
        self._exact = _Keys(self.ids)

    @cached_property
    def bare(self) -> pd.Series:
        return bare_ids(self.ids)

    @cached_property
    def _distinct(self) -> pd.Series:
        return self.bare.iloc[np.unique(self._numbers, return_index=True)[1]]

    @cached_property
    def _numbers(self) -> np.ndarray:
        """Equal for the rows of one ID."""
        return pd.factorize(self.bare)[0]

    @cached_property
    def loose(self) -> pd.Series:
        """Of each distinct ID."""
        return loose_ids(self._distinct)

    @cached_property
    def _by_bare(self) -> _Keys:
        return self._exact if self.bare.equals(self.ids) else _Keys(self._distinct)

    @cached_property
    def _by_loose(self) -> _Keys:
        return self._by_bare if self.loose.equals(self._distinct) else _Keys(self.loose, unique=True)

    @cached_property
    def _by_stem(self) -> _Keys:
        return _Keys(_stems(self._distinct), unique=True)

    def places_of(self, wanted: pd.Series) -> np.ndarray:
        """-1 for an ID that no row has."""
        return self.find(wanted)[0]

    def find(self, wanted: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """The places, and a mark on the IDs of which only a stem agrees."""
        wanted = present_ids(wanted)
        places = self._exact.rows_of(wanted)
        by_stem = np.zeros(len(wanted), dtype=bool)
        lost = bare_ids(wanted[(places < 0) & (wanted != "")])
        for look in (self._find_bare, self._find_loose, self._find_stem):
            if len(lost):
                places[lost.index] = found = look(lost)
                by_stem[lost.index] = (found >= 0) & (look == self._find_stem)
                lost = lost[found < 0]
        return places, by_stem

    def _find_bare(self, bare: pd.Series) -> np.ndarray:
        return self._by_bare.rows_of(bare)

    def _find_loose(self, bare: pd.Series) -> np.ndarray:
        # A CRM's short IDs are told apart by their letter case alone.
        is_cased = bare.str.fullmatch(r"[A-Za-z0-9]{15}") & bare.str.contains("[a-z].*[A-Z]|[A-Z].*[a-z]")
        return self._by_loose.rows_of(loose_ids(bare).mask(is_cased & bare.str.contains(r"\d"), ""))

    def _find_stem(self, bare: pd.Series) -> np.ndarray:
        return np.maximum(self._by_bare.rows_of(_stems(bare)), self._by_stem.rows_of(bare))

    def rows_at(self, places: np.ndarray) -> np.ndarray:
        """Mark every row that has the ID of one of these."""
        return np.isin(self._numbers, self._numbers[places[places >= 0]])


def places_of(wanted: pd.Series, ids: pd.Series) -> np.ndarray:
    return IdIndex(ids).places_of(wanted)


def ids_of(cells: pd.DataFrame) -> pd.Series:
    """The IDs that these columns make together. One that lacks a part is missing."""
    if cells.shape[1] == 1:
        return cells.iloc[:, 0]
    first, *others = parts = [loose_ids(bare_ids(present_ids(column))) for _, column in cells.items()]
    for part in others:
        first = first + " | " + part
    joined = first.mask(np.any([part == "" for part in parts], axis=0), "")
    return joined.set_axis(cells.index).rename(" | ".join(cells.columns))
