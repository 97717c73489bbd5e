"""Finding columns by name, however it was typed."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from .errors import InputError, listing


@lru_cache(maxsize=20_000, typed=True)  # a wide table's names are matched many times
def name_key(name: object) -> str:
    return " ".join(str(name).replace("_", " ").split()).casefold()


def match_columns(names: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Map each name to the column that it means, ignoring letter case and spacing if that is unambiguous."""
    names = list(names)
    columns = list(columns)
    matches: dict[str, str] = {}
    # Each stricter key overrules the looser ones.
    for key in (lambda name: re.sub("[ -]", "", name_key(name)), name_key, str):
        alike = Counter(map(key, columns))
        unique = {key(column): column for column in columns if alike[key(column)] == 1}
        matches |= {name: unique[key(name)] for name in names if key(name) in unique}
    return {name: matches[name] for name in names if name in matches}


def find_column(name: str, columns: Iterable[str], noun: str = "column") -> str:
    columns = list(columns)
    if found := match_columns([name], columns):
        return found[name]
    raise InputError(f"There is no {noun} {listing([name])}. Choose one of {listing(columns, most=30)}.")
