"""Finding columns by name, however it was typed. ONNX exports carry a copy of this module."""

from collections.abc import Iterable

from pu_core.errors import InputError, listing


def name_key(name: object) -> str:
    return " ".join(str(name).replace("_", " ").split()).casefold()


def match_columns(names: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Map each name to the column that it means, ignoring letter case and spacing if that is unambiguous."""
    by_key: dict[str, list[str]] = {}
    for column in columns:
        by_key.setdefault(name_key(column), []).append(column)
    matches = {}
    for name in names:
        alike = by_key.get(name_key(name), [])
        if name in alike or len(alike) == 1:
            matches[name] = name if name in alike else alike[0]
    return matches


def find_column(name: str, columns: Iterable[str], noun: str = "column") -> str:
    columns = list(columns)
    if found := match_columns([name], columns):
        return found[name]
    raise InputError(f"There is no {noun} {listing([name])}. Choose one of {listing(columns, most=30)}.")
