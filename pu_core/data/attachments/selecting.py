"""Which lines of a second file count. If it has a column of yes and no, only some do."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.data.label_columns import NO_WORDS, YES_WORDS, holding, label_values
from pu_core.errors import InputError, OpenQuestion, counted, listing
from pu_core.preparing.cells import as_key, as_keys
from pu_core.preparing.ids import words_of
from pu_core.preparing.names import match_columns

ALL = "all"

# Headings under which a yes can mean only one thing.
OUTCOMES = frozenset(
    {
        *("bought", "buyer", "purchased", "converted", "conversion", "responded", "redeemed", "churned"),
        *("fraud", "confirmed", "included", "include", "relevant", "interested", "presence", "present"),
        *(
            "positive",
            "known",
            "known positive",
            "label",
            "labeled",
            "labelled",
            "target",
            "outcome",
            "verdict",
        ),
    }
)
SEARCHES = frozenset({"contacted", "investigated", "searched", "surveyed", "checked", "tested", "background"})
LOYALTY = frozenset({"loyal", "known loyal"})
OPT_OUTS = frozenset(
    {"exclude", "excluded", "opt out", "opted out", "optout", "unsubscribed", "suppressed", "do not contact"}
)
_OF_OUR_LISTS = ("predicted", "loyal", "known interested", "verdict")
_MOST_COLUMNS = 50
_MOST_KINDS = 30


@dataclass(frozen=True)
class SelectedRows:
    rows: np.ndarray
    report: str = ""
    others: dict[str, str] = field(default_factory=dict)  # the answers that would count other rows, by label


@dataclass(frozen=True)
class RowRule:
    """What a file is for, and what the user said of it: "all", or COLUMN=VALUE."""

    if_yes: Collection[str] = ()  # the headings under which it lists the rows with a yes
    if_no: Collection[str] = ()
    answers: tuple[str, ...] = ()
    whatever: Collection[str] = ()  # the headings under which a yes and a no count alike
    offers_kinds: bool = False  # whether a column such as "species" is offered as a filter

    def apply(self, name: str, lines: pd.DataFrame, ours: Collection[str]) -> SelectedRows:
        """A column that `ours` has too merely describes the rows."""
        columns = dict(lines.items())
        doubtful = [
            heading
            for heading in list(columns)[:_MOST_COLUMNS]
            if (self._plain_answer(heading) or not match_columns([heading], _OF_OUR_LISTS))
            and not match_columns([heading], ours)
            and _meaning(heading) not in self.whatever
            and _holds_yes_and_no(columns[heading], one_will_do=bool(self._plain_answer(heading)))
        ]
        answers = {
            f"Those {word} a yes in {listing([heading])}": f"{heading}={value}"
            for heading in doubtful[:3]
            for word, value in (("with", "yes"), ("without", "no"))
        } | {"Every row": ALL}
        given = self._given(columns)
        answer = given or self._assumed(name, doubtful, answers)
        offer = ""
        if self.offers_kinds and not doubtful and (heading := _column_of_kinds(lines, ours)):
            kinds = list(label_values(lines[heading]))
            answers |= {f"Only {listing([kind])}": f"{heading}={kind}" for kind in kinds}
            offer = (
                f"Its column {listing([heading])} has {listing(kinds, 3)}, and all of those count (--listed "
                f"{heading}={kinds[0]} takes one)."
            )
        others = {label: other for label, other in answers.items() if other != answer}
        if answer == ALL:
            return SelectedRows(np.ones(len(lines), dtype=bool), "" if given else offer, others)
        heading, _, value = answer.rpartition("=")
        rows = _holding(columns[heading], value)
        if not rows.any():
            raise InputError(
                f"No row of {name} has {listing([value])} in {listing([heading])}. Choose among "
                f"{listing(label_values(columns[heading]))}."
            )
        if rows.all():
            return SelectedRows(rows)
        report = (
            f"Only its rows with {listing([value])} in {listing([heading])} count, which leaves out "
            f"{counted(int((~rows).sum()), 'row')} (--listed all counts them too)."
        )
        return SelectedRows(rows, report, others)

    def _given(self, headings: Collection[str]) -> str | None:
        for answer in self.answers:
            heading, _, value = answer.rpartition("=")
            if heading and (found := match_columns([heading], headings)):
                return f"{found[heading]}={value}"
        return ALL if ALL in self.answers else None

    def _plain_answer(self, heading: str) -> str | None:
        meaning = _meaning(heading)
        return (
            f"{heading}=yes" if meaning in self.if_yes else f"{heading}=no" if meaning in self.if_no else None
        )

    def _assumed(self, name: str, doubtful: list[str], answers: dict[str, str]) -> str:
        plain = list(filter(None, map(self._plain_answer, doubtful)))
        if len(plain) == 1 or not doubtful:
            return next(iter(plain), ALL)
        raise OpenQuestion(
            f"{name} has yes and no in {listing(doubtful, 3)}. Say which of its rows count "
            "(--listed COLUMN=yes, --listed COLUMN=no or --listed all).",
            "listed",
            answers,
        )


def _meaning(heading: str) -> str:
    return " ".join(words_of(heading)).removeprefix("is ").removeprefix("has ")


def is_outcome(heading: str) -> bool:
    return _meaning(heading) in {*OUTCOMES, "response", "result", "subscribed", "success", "signed up"}


def _holds_yes_and_no(column: pd.Series, one_will_do: bool) -> bool:
    if column.head(1000).nunique() > 20:
        return False
    keys = as_keys(column)
    yes, no = keys.isin(YES_WORDS), keys.isin([*NO_WORDS, ""])
    others = keys[~yes & ~no]
    # Counts hold 1 and 0 too, and other numbers beside them.
    is_coded = 5 * len(others) <= len(keys) and not others.str.match(r"-?\d").any()
    has_both = yes.any() and no.any()
    return bool(is_coded and (has_both or (one_will_do and keys.isin(NO_WORDS).all())))


def _holding(column: pd.Series, value: str) -> np.ndarray:
    if as_key(value) in YES_WORDS:
        return holding(column, list(YES_WORDS))
    return holding(column, [*NO_WORDS, ""] if as_key(value) in NO_WORDS else [value])


def _column_of_kinds(lines: pd.DataFrame, ours: Collection[str]) -> str | None:
    """One that only this file has, with a few names that recur."""
    for heading, column in lines.iloc[:, :_MOST_COLUMNS].items():
        values = as_keys(column.head(5000))
        values = values[values != ""]
        is_few = 2 <= values.nunique() <= min(_MOST_KINDS, len(values) / 4)
        if (
            is_few
            and not match_columns([heading], [*ours, *_OF_OUR_LISTS, "group"])
            and not values.str.match(r"\W?\d").any()
        ):
            return str(heading)
    return None
