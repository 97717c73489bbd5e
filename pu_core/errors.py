"""The errors that users are meant to see, and help in wording them."""

import itertools
from collections.abc import Iterable

from pu_core.preparing.errors import InputError, OpenQuestion, counted, listing

__all__ = ["Diverged", "EncoderUnavailable", "InputError", "NoRows", "OpenQuestion", "counted", "listing"]


def told_apart(names: Iterable[str]) -> list[str]:
    """
    >>> told_apart(["a", "b", "a"])
    ['a', 'b', 'a (2)']
    """
    distinct: dict[str, None] = {}
    for name in names:
        numbered = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        distinct[next(each for each in numbered if each not in distinct)] = None
    return list(distinct)


class NoRows(InputError):
    """A table has columns and no rows."""


class Diverged(InputError):
    """Training's loss is no longer a number."""


class EncoderUnavailable(InputError):
    """A pretrained image encoder could not be loaded, though a network could train without one."""
