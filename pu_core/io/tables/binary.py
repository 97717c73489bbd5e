"""Bytes as text. A value has one spelling, whatever table or batch it comes in, so that lists match it."""

import re
import uuid
from contextlib import suppress

import pandas as pd

_HEX = "\\x"
_UUID_BYTES = 16
_LONGEST_KEY = 32


def spelled(values: pd.Series) -> pd.Series:
    r"""Bytes are text that an old writer did not mark as such, a UUID, or some other key.

    >>> spelled(pd.Series(["Köln".encode(), bytes(range(16)), b"\x00\xff", b"ab "])).tolist()
    ['Köln', '00010203-0405-0607-0809-0a0b0c0d0e0f', '\\x00ff', '\\x616220']
    """
    cells = [_spelling(bytes(each)) if isinstance(each, bytes | memoryview) else each for each in values]
    return pd.Series(cells, values.index, dtype=object).astype("str")


def _spelling(value: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if _is_text(text := value.decode()):
            return text
    return str(uuid.UUID(bytes=value)) if len(value) == _UUID_BYTES else _HEX + value.hex()


def _is_text(text: str) -> bool:
    if text.startswith(_HEX) or "\0" in text:
        return False
    # The reader strips a cell's spaces, which would make two keys one.
    return len(text) > _LONGEST_KEY or (text == text.strip() and not re.search("[\x01-\x1f\x7f]", text))
