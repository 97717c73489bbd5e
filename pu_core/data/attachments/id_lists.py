"""A file that lists rows of a table by their IDs. If it has a column of yes and no, only some rows count."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pu_core.data.label_columns import NO_WORDS, YES_WORDS, holding, label_values
from pu_core.data.roles import ID, profile_columns
from pu_core.errors import InputError, OpenQuestion, counted, listing
from pu_core.io.tables.reader import Table
from pu_core.preparing.cells import as_key, as_keys, as_numbers
from pu_core.preparing.ids import IdIndex, places_of, words_of
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import holds_pictures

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
LOYALTY = frozenset({"loyal", "known loyal"})
OPT_OUTS = frozenset(
    {"exclude", "excluded", "opt out", "opted out", "optout", "unsubscribed", "suppressed", "do not contact"}
)
_OF_OUR_LISTS = ("predicted", "loyal", "known interested", "verdict")
_MOST_COLUMNS = 50

_SAMPLED_IDS = 200
_TELLING_MATCHES = 5
_TOP_ROWS = 5000
_SEPARATOR = r"[,;|\t]"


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

    def apply(
        self, name: str, cells: pd.DataFrame, headings: Sequence[str], ours: Collection[str]
    ) -> SelectedRows:
        """`cells` lie below the `headings`. A column that `ours` has too merely describes the rows."""
        columns = {heading: cells.iloc[:, place] for place, heading in enumerate(headings)}
        doubtful = [
            heading
            for heading in list(columns)[:_MOST_COLUMNS]
            if (self._plain_answer(heading) or not match_columns([heading], _OF_OUR_LISTS))
            and not match_columns([heading], ours)
            and _holds_yes_and_no(columns[heading])
        ]
        answers = {
            f"Those {word} a yes in {listing([heading])}": f"{heading}={value}"
            for heading in doubtful[:3]
            for word, value in (("with", "yes"), ("without", "no"))
        } | {"Every row": ALL}
        answer = self._given(columns) or self._assumed(name, doubtful, answers)
        others = {label: other for label, other in answers.items() if other != answer}
        if answer == ALL:
            return SelectedRows(np.ones(len(cells), dtype=bool), others=others)
        heading, _, value = answer.rpartition("=")
        rows = _holding(columns[heading], value)
        if not rows.any():
            raise InputError(
                f"No row of {name} has {listing([value])} in {listing([heading])}. Choose among "
                f"{listing(label_values(columns[heading]))}."
            )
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
        meaning = " ".join(words_of(heading)).removeprefix("is ").removeprefix("has ")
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


def _holds_yes_and_no(column: pd.Series) -> bool:
    if column.head(1000).nunique() > 20:
        return False
    keys = as_keys(column)
    yes, no = keys.isin(YES_WORDS), keys.isin([*NO_WORDS, ""])
    others = keys[~yes & ~no]
    # Counts hold 1 and 0 too, and other numbers beside them.
    is_coded = 5 * len(others) <= len(keys) and not others.str.match(r"-?\d").any()
    return bool(yes.any() and no.any() and is_coded)


def _holding(column: pd.Series, value: str) -> np.ndarray:
    if as_key(value) in YES_WORDS:
        return holding(column, list(YES_WORDS))
    return holding(column, [*NO_WORDS, ""] if as_key(value) in NO_WORDS else [value])


class NoMatch(InputError):
    """A list names no row of the table."""


@dataclass(frozen=True)
class Matches:
    rows: np.ndarray  # marks the table's rows that the list names
    id_column: str
    report: str
    is_clean: bool
    other_answers: dict[str, str] = field(default_factory=dict)  # as in `SelectedRows`


def match_ids(
    cells: pd.DataFrame, listed: Table, id_column: str | None, rule: RowRule, columns: Collection[str] = ()
) -> Matches:
    """Find the rows that a file lists. It was read with NO_HEADER, but may have one, and other columns.

    `columns` are all that the table has, if `cells` has only those to look in.
    """
    need_table(listed)
    listed = rejoined(listed, (cells[name] for name in ([id_column] if id_column else cells.columns[:10])))
    ours, theirs = _likeliest_columns(cells, listed, id_column)
    wanted = listed.cells[theirs][listed.cells[theirs] != ""]
    places = places_of(wanted, cells[ours]) if ours else np.array([-1])
    if ours is None or (places < 0).all():
        among = f"in {listing([ours])} ({listing(cells[ours].head(3))})" if id_column else "in any ID column"
        raise NoMatch(
            f"Nothing that {listed.name} lists ({listing(wanted.head(3))}) is {among}. "
            "Check that both files use the same IDs, and which column holds them (--id)."
        )
    headings = _headings(wanted, places >= 0)
    header = listed.cells.loc[wanted.index[headings][-1]] if headings.any() else None
    wanted, places = wanted[~headings], places[~headings]
    titles = [_title(listed, header, name) for name in listed.cells]
    selected = rule.apply(listed.name, listed.cells.loc[wanted.index], titles, [*cells, *columns])
    wanted, places = wanted[selected.rows], places[selected.rows]
    rows = cells[ours].isin(cells[ours].iloc[places[places >= 0]]).to_numpy()
    lost = wanted[places < 0].unique()
    repeated = wanted[(places >= 0) & pd.Index(places).duplicated()].unique()
    found = len(set(places) - {-1})

    source = (
        f" from its column {listing([_title(listed, header, theirs)])}" if listed.cells.shape[1] > 1 else ""
    )
    facts = [f"{listed.name}: {counted(found, 'ID')}{source} matched in {listing([ours])}"]
    if rows.sum() > found:
        facts.append(f"they name {rows.sum():,} rows")
    facts += [count_with_examples(lost, "unmatched"), count_with_examples(repeated, "repeated")]

    doubts = []
    if listed.cells.shape[1] > 1 and found and (places >= 0).sum() >= 1.5 * found and len(repeated) >= 5:
        doubts.append(
            f"It has {(places >= 0).sum() / found:.1f} rows for each ID, as a table of transactions has, and "
            "everyone in it counts."
        )
    which_sheet = listed.notes if len(listed.sheets) > 1 else ()
    report = " ".join(filter(None, ["; ".join(facts) + ".", selected.report, *which_sheet, *doubts]))
    return Matches(rows, ours, report, not (len(lost) or len(repeated) or doubts), selected.others)


def count_with_examples(ids: Collection[object], adjective: str) -> str:
    """
    >>> count_with_examples(["a7", "b2"], "unmatched"), count_with_examples([], "repeated")
    ('2 unmatched ("a7", "b2")', '0 repeated')
    """
    count = f"{len(ids):,} {adjective}"
    return f"{count} ({listing(ids, 3)})" if len(ids) else count


def need_table(listed: Table) -> None:
    if holds_pictures(listed.cells):
        raise InputError(f"{listed.name} holds images, but a list is needed here. Give a CSV or Excel file.")


def rejoined(listed: Table, candidates: Iterable[pd.Series]) -> Table:
    """A list of IDs that hold a separator, as KN0;100; does, was split at it. Put those together again."""
    for ids in candidates:
        if ids.dtype == "str" and ids.head(_SAMPLED_IDS).str.contains(_SEPARATOR).mean() > 0.5:
            lines = pd.Series(map(",".join, listed.cells.to_numpy().tolist()), listed.cells.index, "str")
            places = places_of(_without_separators(lines), _without_separators(ids))
            if (places >= 0).any():
                return replace(listed, cells=lines.mask(places >= 0, ids.to_numpy()[places]).to_frame("ID"))
    return listed


def _without_separators(ids: pd.Series) -> pd.Series:
    return ids.str.replace(f" *{_SEPARATOR}+ *", ",", regex=True).str.strip(",")


def _headings(wanted: pd.Series, matched: np.ndarray) -> np.ndarray:
    """Mark the cells above the first match that are a title or a header, and no unmatched ID."""
    above = wanted.iloc[: np.argmax(matched)]
    ids = wanted[matched].head(_SAMPLED_IDS)
    has_digit, has_space = (above.str.contains(pattern).to_numpy() for pattern in (r"\d", " "))
    # Where IDs are plain words or names, only the first cell can be told from them.
    stands_out = np.arange(len(above)) == 0
    stands_out |= ~has_digit & bool(ids.str.contains(r"[\d@]").all())
    stands_out |= has_space & (not ids.str.contains(" ").any())
    headings = stands_out & (~has_digit | has_space) & ~above.str.fullmatch(r"\S+@\S+").to_numpy()
    return np.append(headings, np.zeros(len(wanted) - len(above), dtype=bool))


def id_columns(cells: pd.DataFrame) -> list[str]:
    """The columns that seem to name rows. An unnamed one is a saved index, and means nothing elsewhere."""
    profiles = profile_columns(cells.head(_TOP_ROWS))
    return [name for name in cells if profiles[name].role == ID and not name.startswith("unnamed ")]


def counts_rows(column: pd.Series) -> bool:
    """Whether it runs 0, 1, 2 or 1, 2, 3, below any header."""
    numbers = as_numbers(column.head(_TOP_ROWS))
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _likeliest_columns(cells: pd.DataFrame, listed: Table, id_column: str | None) -> tuple[str | None, str]:
    """The table's column and the list's that hold the same IDs. Small numbers also match by accident."""
    top = cells.head(_TOP_ROWS)
    varied = [name for name in top if not holds_pictures(top[[name]]) and 2 * top[name].nunique() > len(top)]
    candidates = [id_column] if id_column else varied[:10]
    if not candidates:
        return None, listed.cells.columns[0]
    likely = [id_column] if id_column else id_columns(top[candidates])
    indexes = {ours: IdIndex(cells[ours]) for ours in candidates}
    for most_ids in (
        _SAMPLED_IDS,
        None,
    ):  # a long list, such as all who ever opted out, may begin with others
        found = {
            (ours, theirs): set(indexes[ours].places_of(column.drop_duplicates()[:most_ids])) - {-1}
            for ours in candidates
            for theirs, column in listed.cells.iloc[:, :50].items()
        }
        if max(map(len, found.values())) >= _TELLING_MATCHES or len(listed.cells) <= _SAMPLED_IDS:
            break
    named = [(ours, theirs) for ours, theirs in found if match_columns([ours], listed.cells[theirs].head(10))]
    # Each preference narrows the pairs down, unless it would leave none.
    pairs = [pair for pair in named if pair[0] in likely] or list(found)
    most = max(len(found[pair]) for pair in pairs)
    pairs = [pair for pair in pairs if len(found[pair]) >= 0.9 * most]
    pairs = [pair for pair in pairs if pair[0] in likely] or pairs
    pairs = [pair for pair in pairs if pair in named] or pairs
    pairs = [pair for pair in pairs if not counts_rows(listed.cells[pair[1]])] or pairs
    best = max(pairs, key=lambda pair: len(found[pair]))
    for rival in pairs:
        if len(found[rival] & found[best]) < 0.8 * len(found[rival]):
            if rival[0] != best[0]:
                raise InputError(
                    f"What {listed.name} lists fits both {listing([best[0]])} and {listing([rival[0]])}. "
                    "Say which holds the IDs (--id)."
                )
            raise InputError(
                f"More than one column of {listed.name} could hold the IDs. Name the right one "
                f"{listing([best[0]])}, or remove the others."
            )
    return best


def _title(listed: Table, header: pd.Series | None, column: str) -> str:
    if header is not None and header[column]:
        return str(header[column])
    return str(listed.cells.columns.get_loc(column) + 1)
