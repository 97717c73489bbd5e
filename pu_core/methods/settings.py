"""A method's settings, declared once: the form, the CLI, the checks and the docs all read them here."""

import dataclasses
import inspect
import math
import textwrap
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from pu_core.errors import InputError, listing

Widths = tuple[int, ...]
Settings = dict[str, bool | int | float | str | Sequence[int]]  # values, by their names

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """One setting of a method. Its default's type says how a value is read and checked."""

    name: str
    default: Any
    label: str
    help: str
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = math.inf
    when: Callable[[Any], bool] | None = None  # whether it counts, given an estimator's other settings
    data: str | None = None  # the trait that data must have for it to count

    def applies(self, estimator: Any, traits: Collection[str] = ()) -> bool:
        return (self.data is None or self.data in traits) and (self.when is None or self.when(estimator))

    @property
    def is_text(self) -> bool:
        return isinstance(self.default, str) and not self.choices

    def parse(self, text: str) -> Any:
        """Read a value as it is typed in a form or after --set."""
        text = text.strip() if self.is_text else text.strip().lower()
        try:
            if isinstance(self.default, bool):
                value: Any = _BOOLEANS[text]
            elif isinstance(self.default, tuple):
                value = tuple(int(width) for width in text.replace("-", " ").replace(",", " ").split())
            else:
                value = type(self.default)(text)
        except (KeyError, ValueError):
            raise self._refusal(text) from None
        self.check(value)
        return value

    def show(self, value: Any) -> str:
        """Write a value so that `parse` reads it back."""
        return "-".join(map(str, value)) if isinstance(self.default, tuple) else str(value)

    def check(self, value: Any) -> None:
        if self.choices:
            valid = value in self.choices
        elif self.is_text:
            valid = isinstance(value, str) and value != ""
        elif isinstance(self.default, bool):
            valid = value in (True, False)
        elif isinstance(self.default, tuple):
            valid = isinstance(value, tuple | list) and 1 <= len(value) <= 12
            valid = valid and all(self._in_range(width, Integral) for width in value)
        else:
            valid = self._in_range(value, Integral if isinstance(self.default, int) else Real)
        if not valid:
            raise self._refusal(value)

    def _in_range(self, value: Any, kind: Any) -> bool:
        return isinstance(value, kind) and self.low <= value <= self.high

    @property
    def expected(self) -> str:
        if self.choices:
            return f"one of {listing(self.choices)}"
        if self.is_text:
            return "a name"
        if isinstance(self.default, bool):
            return "true or false"
        kinds = {tuple: "up to 12 widths such as 100-50, each", int: "a whole number", float: "a number"}
        return f"{kinds[type(self.default)]} from {self.low:.15g} to {self.high:.15g}"

    def _refusal(self, value: Any) -> InputError:
        return InputError(f"The setting {self.name} is {listing([value])}. Give {self.expected}.")


def setting(default: Any, label: str, help: str, **limits: Any) -> Any:
    """Declare a dataclass field as a setting. `limits` are the remaining fields of `Setting`."""
    return dataclasses.field(default=default, metadata={"label": label, "help": help, **limits})


def settings_of(estimator: Any) -> dict[str, Setting]:
    return {
        field.name: Setting(field.name, field.default, **field.metadata)
        for field in dataclasses.fields(estimator)
        if field.metadata
    }


_COMMON_PARAMETERS = """prior : float, optional
    The share of positives in the population. If None, it is estimated where it is needed.
sampling : "single-sample" or "case-control", default="single-sample"
    Whether the known positives turned up among the rows, or were collected apart.
device : "auto", "cpu", "cuda" or "mps", default="auto"
    Where networks train. Trees and logistic regression always use the CPU.
random_state : int or RandomState, optional
    The same data, settings and seed give the same scores on a CPU.
loyal_prior : float, optional
    With `fit(..., loyal=...)`, the share of the population that is positive and loyal."""
_EXAMPLES = "Examples\n--------"
_ATTRIBUTES = """Attributes
----------
prior_ : float or None
    The prior that was given or estimated; None if there was no use for one.
prior_estimate_ : PriorEstimate or None
    The estimate with its range, if one was made.
loyal_prior_, loyal_prior_estimate_ : float, PriorEstimate or None
    The same for the loyal prior, if `loyal` was given.
best_step_ : int
    The epoch or round that did best on held-out rows. The model is a refit on all rows to there.
termination_condition_ : str
    Why the search for that step ended: "completed", "no progress" or "diverged"."""


def with_parameters(estimator: Any) -> str:
    """An estimator class's docstring, with NumPy-style sections that follow from its declarations.

    An Examples section of the class's own moves to the end.
    """
    entries = [_COMMON_PARAMETERS]
    for declared in settings_of(estimator).values():
        entries.append(f"{declared.name} : {declared.expected}")
        entries.append(textwrap.indent(textwrap.fill(declared.help, 96), "    "))
    usual = "Some defaults follow from others, so `get_params()` shows those that are in force."
    description, heading, examples = inspect.cleandoc(estimator.__doc__ or "").partition(_EXAMPLES)
    sections = [
        description.rstrip(),
        usual,
        "\n".join(["Parameters\n----------", *entries]),
        _ATTRIBUTES,
    ]
    if paper := getattr(estimator, "paper", ""):
        sections.append(f"References\n----------\n{paper}.")
    if examples:
        sections.append(heading + examples)
    return "\n\n".join(sections)
