"""Reading what came back for a list: the list with a column added, or a file of those who converted."""

from datetime import UTC, datetime
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from pu_core.data.attachments.key_finder import NoMatch
from pu_core.data.attachments.matching import Match, Matcher, data_rows
from pu_core.data.attachments.selecting import ALL, is_outcome
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import NO_WORDS, YES_WORDS, label_values
from pu_core.datasets.lists import OutcomePart, StoredList
from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.io.tables.reader import Table
from pu_core.preparing.cells import as_key, as_keys
from pu_core.preparing.names import find_column, match_columns

FILLED = "any"  # as a value: whatever is neither blank nor a no
_NO = {*NO_WORDS, "did not convert", "not converted"}
_OF_A_LIST = ["rank", "score", "predicted", "group", "known interested", "loyal"]


class Returns(NamedTuple):
    part: OutcomePart
    report: str
    unmatched: pd.DataFrame | None


def read_returns(
    listed: StoredList, identity: RowIdentity, table: Table, answer: str | None, key: tuple[str, ...]
) -> Returns:
    """`table` was read with NO_HEADER. `answer` says who converted: "all", or COLUMN=VALUE."""
    time, positions = datetime.now(UTC).isoformat(), listed.positions_in(identity)
    try:
        match = _matcher(identity, table, key).listed(table)
    except NoMatch:
        first = table.cells.iloc[0].astype(str)
        is_header = (
            match_columns(identity.cells, dict.fromkeys(first)) or not first.str.contains(r"[\d@]").any()
        )
        if len(table.cells) > 1 or not is_header:
            raise
        return nobody(table.name)

    def ranks(lines: np.ndarray) -> list[int]:
        return np.flatnonzero(match.take(lines).rows[positions] & (positions >= 0)).tolist()

    everyone = np.ones(len(match.lines), dtype=bool)
    named = ranks(everyone)
    n_acted_on = len(positions) - len(listed.control)
    is_the_list = bool(match_columns(["rank"], match.lines)) or len(named) >= max(20, 0.98 * n_acted_on)
    answer = answer or _plain_answer(match, identity.cells, is_the_list)
    if answer == ALL:
        converted, others, how = (
            named,
            None,
            "All of them converted, and the rest of the list has not so far.",
        )
    else:
        heading, _, value = answer.rpartition("=")
        if not heading:
            raise InputError(
                f"{listing([answer])} says nothing of {table.name}. Give COLUMN=VALUE, or all (--listed)."
            )
        yes, no = _yes_and_no(match.lines[find_column(heading, match.lines)], value, table.name)
        converted, how = ranks(yes), f"Its column {listing([heading])} says who converted."
        # A file in which all converted leaves the others out, and does not leave them open.
        others = None if yes.all() else sorted(set(ranks(no)) - set(converted))
    n_outside = int(match.rows.sum()) - len(named)
    outside = f" Passed over: {n_outside:,} who are not on this list." if n_outside else ""
    part = OutcomePart(time=time, name=table.name, converted=converted, others=others)
    return Returns(part, f"{match.report(repeats=False)}{outside} {how}", match.unmatched)


def nobody(name: str) -> Returns:
    part = OutcomePart(time=datetime.now(UTC).isoformat(), name=name, converted=[], others=None)
    return Returns(part, f"{name} has a header, and lists nobody.", None)


def _matcher(identity: RowIdentity, table: Table, key: tuple[str, ...]) -> Matcher:
    """Where IDs are lacking or repeat, the list has a column of places."""
    cells = identity.cells.drop(
        columns=[name for name in _OF_A_LIST if name != identity.id_column], errors="ignore"
    )
    heading, top = identity.place_heading, table.cells.head(20).to_numpy().ravel().tolist()
    if identity.by_place and not key and match_columns([heading], dict.fromkeys(top)):
        return Matcher(cells.assign(**{heading: identity.places.astype(str)}), heading, (heading,), True)
    id_column = None if identity.ids is None else find_column(str(identity.id_column), cells)
    return Matcher(cells, id_column, key, may_name_others=True)


def _plain_answer(match: Match, cells: pd.DataFrame, is_the_list: bool) -> str:
    lines = match.lines
    own = [
        *match.key.theirs,
        *match_columns(_OF_A_LIST, lines).values(),
        *lines.filter(regex=r"^reason \d+$"),
    ]
    theirs = match_columns(cells, lines).values()  # these describe the rows, unless one was filled in anew
    added = [name for name in lines if name not in own and (name not in theirs or is_outcome(name))]
    keys = {name: as_keys(lines[name]) for name in added}
    filled = {name: each[each != ""] for name, each in keys.items()}
    binary = [
        name for name, each in filled.items() if len(each) and each.isin([*YES_WORDS, *_NO]).mean() >= 0.7
    ]
    # The list carries the label along as it was: a no for everyone.
    binary = [name for name in binary if name not in theirs or keys[name].isin(YES_WORDS).any()]
    plain = [name for name in binary if is_outcome(name)]
    rivals = [
        name for name in added if name not in binary and name not in theirs and name.lower() != "verdict"
    ]
    if not plain and is_the_list and len(binary) == 1 and not rivals:  # most yes may mean "was contacted"
        plain = [name for name in binary if keys[name].isin(YES_WORDS).mean() < 0.5]
    if len(plain) == 1:
        return f"{plain[0]}=yes"
    coded = [name for name in added if is_outcome(name) and name not in theirs and name not in binary]
    may_select = any(_may_select(keys[name]) for name in added if name not in theirs)
    if not (binary or coded or is_the_list or may_select):
        return ALL
    if not binary and len(coded) == 1 and not len(filled[coded[0]]) and coded[0].lower() != "verdict":
        return f"{coded[0]}=yes"  # nobody has converted
    answers = {f"Those with a yes in {listing([name])}": f"{name}=yes" for name in binary}
    for name in (each for each in added if each not in binary and each not in theirs):
        if len(values := label_values(lines[name])) <= 5:
            answers |= {
                f"Those with {listing([value])} in {listing([name])}": f"{name}={value}" for value in values
            }
        if 0 < len(filled[name]) < len(lines) or keys[name].isin(_NO).any():
            answers[f"Those with any value in {listing([name])}"] = f"{name}={FILLED}"
    raise OpenQuestion(
        f'It is not plain who in {match.name} converted. Add a column "converted" with yes and no, or say '
        "which of its rows count (--listed COLUMN=VALUE, --listed COLUMN=any or --listed all).",
        "listed",
        answers | {"Everyone in it converted": ALL},
    )


def _may_select(keys: pd.Series) -> bool:
    """Whether it could tell converts from others: by a few answers, or by a blank or 0 beside values."""
    is_nothing = keys.isin([*_NO, ""])
    return bool(is_nothing.any() and not is_nothing.all()) or 2 <= keys.nunique() <= min(5, len(keys) / 2)


def _yes_and_no(column: pd.Series, value: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Beside a no, a blank is not known yet."""
    keys, wanted = as_keys(column), as_key(value)
    is_blank, is_no = (keys == "").to_numpy(), keys.isin(_NO).to_numpy()
    if wanted not in YES_WORDS:
        yes = ~is_blank & ~is_no if wanted == FILLED else (keys == wanted).to_numpy()
        if not yes.any() and (near := get_close_matches(wanted, keys.unique().tolist(), cutoff=0.8)):
            lacking = f"{name} has no {listing([value])} in {listing([column.name])}."
            raise InputError(f"{lacking} Did you mean {listing(near[:1])}?")
        return yes, ~yes
    yes = keys.isin(YES_WORDS).to_numpy()
    if (odd := ~(yes | is_no | is_blank)).any():
        raise InputError(
            f"{name} has {listing(column[odd].unique(), 3)} in {listing([column.name])}, in "
            f"{data_rows(column.index[odd])}. Write yes or no there, or leave it blank."
        )
    return yes, is_no if is_no.any() else is_blank
