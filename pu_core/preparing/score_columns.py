"""Telling a file or table that holds only scores, and so may be replaced, from a user's own data."""

import re
from collections.abc import Sequence

_FURTHER_COLUMN = re.compile(r"(?:loyal|reason \d+|row|row in file)(?: \(2\))?")


def is_score_file(columns: Sequence[str]) -> bool:
    """The first column names the rows.

    >>> is_score_file(["id", "score", "predicted"]), is_score_file(["id", "score", "predicted", "called"])
    (True, False)
    """
    return list(columns[1:3]) == ["score", "predicted"] and all(map(_FURTHER_COLUMN.fullmatch, columns[3:]))
