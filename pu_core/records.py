"""Stored JSON as frozen dataclasses, checked against their annotations."""

import math
from collections.abc import Sequence
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

Json = dict[str, Any]  # an object on its way to or from a file

T = TypeVar("T")


def from_json(kind: type[T], value: object) -> T:
    """Build a dataclass from what `json.loads` gave. Anything that does not fit raises ValueError.

    >>> from dataclasses import dataclass
    >>> @dataclass
    ... class Span:
    ...     ends: tuple[float, float] | None
    >>> from_json(Span, {"ends": [0.1, 2]})
    Span(ends=(0.1, 2))
    """
    return _converted(kind, value)


def _converted(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _first_that_fits(arguments, value)
    if is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value)
    if origin is dict and isinstance(value, dict):
        return {key: _converted(arguments[1], item) for key, item in value.items()}
    if origin in (list, Sequence) and isinstance(value, list):
        return [_converted(arguments[0], item) for item in value]
    if origin is tuple and isinstance(value, list):
        kinds = [arguments[0]] * len(value) if arguments[-1] is Ellipsis else arguments
        return tuple(_converted(*pair) for pair in zip(kinds, value, strict=True))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return value
    if kind in (bool, int, str, NoneType) and type(value) is kind:
        return value
    raise ValueError(f"{value!r} is no {kind}")


def _first_that_fits(kinds: tuple[Any, ...], value: Any) -> Any:
    for kind in kinds[:-1]:
        try:
            return _converted(kind, value)
        except ValueError:
            continue
    return _converted(kinds[-1], value)


def _record(kind: Any, stored: Json) -> Any:
    annotations = _annotations(kind)
    try:
        return kind(**{name: _converted(annotations[name], value) for name, value in stored.items()})
    except (KeyError, TypeError) as error:
        raise ValueError(f"the fields do not make a {kind.__name__}: {error}") from error


@cache
def _annotations(kind: type) -> dict[str, object]:
    return get_type_hints(kind)
