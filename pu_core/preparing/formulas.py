"""Text that a spreadsheet would run as a formula."""

import pandas as pd

_FORMULA = r"[=+\-@\t\r]"
_SIGNED_NUMBER = r"[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?"
_PHONE_NUMBER = r"\+ ?\(?[0-9][0-9 ()./-]*"


def as_plain_text(column: pd.Series) -> pd.Series:
    """Cells for a CSV file, with an apostrophe before each formula. A sign and digits are none.

    >>> as_plain_text(pd.Series(["=1+2", "+cmd", "-12", "+447000000000"])).tolist()
    ["'=1+2", "'+cmd", '-12', '+447000000000']
    """
    text = column.astype("str")
    formula = text.str.match(_FORMULA) & ~text.str.fullmatch(f"(?:{_SIGNED_NUMBER}|{_PHONE_NUMBER})")
    # A lone carriage return would not be quoted, and so would begin a row.
    return text.mask(formula, "'" + text).str.replace(r"\r\n?", "\n", regex=True)
