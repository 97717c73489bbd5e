"""The error that users are meant to see, and help in wording it."""

from collections.abc import Iterable, Mapping
from typing import Any


class InputError(ValueError):
    """Input that cannot be used.

    The message says what was found, where, and what to do next. It is a ValueError.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message  # it names an option by its flag, which each front end words in its own way


class OpenQuestion(InputError):
    """Nothing is wrong, but a choice is still to be made. A page shows it as the next step.

    `answers` has the label of a button for each value that would settle it, and `option` says of what.
    """

    def __init__(self, message: str, option: str = "", answers: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.answers = dict(answers or {})


def listing(values: Iterable[object], most: int = 6) -> str:
    """Quote values for a message, cutting long values and long lists short.

    >>> listing(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    texts = [str(value) for value in values]
    shown = ", ".join(f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"' for text in texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def counted(count: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
