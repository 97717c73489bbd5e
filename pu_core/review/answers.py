"""Rows to check elsewhere, and reading the file that comes back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pu_core.data.attachments.matching import Match, Matcher, data_rows
from pu_core.data.identity import RowIdentity
from pu_core.data.roles import COPY_GROUP, KNOWN_NEGATIVE, UNSEEN, VERDICT
from pu_core.data.verdicts import (
    CLEARED,
    LISTED,
    NEGATIVE,
    NOTED,
    POSITIVE,
    SAMPLED,
    UNCHANGED,
    UNSURE,
    VERDICTS,
)
from pu_core.datasets.lists import StoredLists
from pu_core.errors import InputError, counted, listing
from pu_core.export.score_file import with_columns
from pu_core.io.sources import Given, read_given
from pu_core.io.tables.reader import Table
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.preparing.cells import NO, YES, as_keys
from pu_core.preparing.names import find_column, match_columns
from pu_core.review.standing import JOINT, UNNAMED
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results

FROM_DATA = "from data"  # where places name the rows, this column says in which version of which table
LENT_TO, IN_CONFLICT = "lent to", "in conflict"  # the latter holds the answers that differ
FROM_TRUTH = "answered from the true classes"
_ON_VERDICTS = ["verdict", "note", "picked", "time", "reviewer", LENT_TO, IN_CONFLICT]
_OF_OUR_FILES = [*_ON_VERDICTS, "rank", "score", "predicted", FROM_DATA]
SPELLINGS = {
    **dict.fromkeys([POSITIVE, "confirmed", "confirmed positive", "include", "included", *YES], POSITIVE),
    **dict.fromkeys([NEGATIVE, "confirmed negative", "exclude", "excluded", *NO], NEGATIVE),
    **dict.fromkeys([UNSURE, "unknown", "maybe"], UNSURE),
    **dict.fromkeys([CLEARED, "clear"], CLEARED),
    UNCHANGED: UNCHANGED,
}


def batch_table(results: Results, rows: np.ndarray, reviewer: str = "", **more: object) -> pd.DataFrame:
    """Each row's name, an empty verdict, and its own cells. It has no scores, nor anyone else's notes."""
    notes = Verdicts.now(results).notes_of(reviewer).reindex(rows, fill_value="").astype("str")
    blank = pd.DataFrame(
        {"verdict": "", "note": notes} | ({LENT_TO: reviewer} if reviewer else {}) | more, rows
    )
    cells = readable_cells(results, rows).drop(columns=results.model.preprocessor.picture_columns)
    return verdict_table(results, blank, cells)


def conflict_table(results: Results) -> pd.DataFrame:
    """A batch whose verdicts settle its rows."""
    now = Verdicts.now(results)
    rows = now.conflict_rows
    said = now.voices[now.voices.index.isin(rows) & now.voices["verdict"].isin(VERDICTS)].astype("str")
    notes = (" (" + said["note"] + ")").where(said["note"] != "", "")
    answers = (said["reviewer"].replace("", UNNAMED) + ": " + said["verdict"] + notes).groupby(level=0)
    return batch_table(results, rows, "", note="", **{IN_CONFLICT: answers.agg("; ".join)})


def readable_cells(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a reviewer may see of some rows, beside their names."""
    data, cells = results.spec.data, results.cells(pd.Index(rows))
    withheld = [
        data.id,
        data.label,
        data.truth,
        VERDICT,
        KNOWN_NEGATIVE,
        *UNSEEN,
        *[data.loyal] * bool(data.hiding),
    ]
    return cells.drop(columns=[name for name in withheld if name in cells])


def verdict_table(results: Results, verdicts: pd.DataFrame, *cells: pd.DataFrame) -> pd.DataFrame:
    """Verdicts under their rows' names, in a form that `read_verdicts` takes back."""
    identity, positions = results.identity, results.positions[verdicts.index]
    names = results.names(verdicts.index).to_frame().reset_index(drop=True)
    if identity.ids is not None and identity.by_place:
        names[identity.place_heading] = identity.places[positions]
    said = verdicts.filter(_ON_VERDICTS).reset_index(drop=True)
    if "reviewer" in said and not said["reviewer"].any():
        said = said.drop(columns="reviewer")
    table = with_columns(with_columns(names, said).set_axis(verdicts.index), *cells)
    return table.assign(**{FROM_DATA: _stamp(identity)}) if identity.by_place else table


def _stamp(identity: RowIdentity) -> str:
    """With a letter first, so that a spreadsheet leaves it alone."""
    return f"v{identity.version[:10]}"


def true_verdicts(results: Results, rows: np.ndarray) -> pd.DataFrame:
    """What a faultless reviewer would say, where the true classes are known."""
    verdicts = np.where(results.rows["truth"].to_numpy()[rows], POSITIVE, NEGATIVE)
    return pd.DataFrame({"verdict": verdicts, "note": FROM_TRUTH}, rows)


def read_answers(given: Given, allowlist: PathAllowlist = ALL_PATHS) -> Table:
    """Only IDs, verdicts and notes are taken from it, and those are text."""
    return read_given(given, allowlist, verbatim=True)


def has_verdicts(table: Table) -> bool:
    return bool(match_columns(["verdict"], table.cells))


def is_batch(table: Table) -> bool:
    """Whether a reviewer filled it in. If not, it is a list with a campaign's outcomes."""
    return (
        bool(match_columns(["note"], table.cells)) and len(match_columns(["rank", "group"], table.cells)) < 2
    )


class Answers(NamedTuple):
    verdicts: pd.DataFrame  # indexed like `Results.rows`
    match: Match | None = None  # None if places named the rows


def read_verdicts(
    results: Results, table: Table, key: tuple[str, ...] = (), may_name_others: bool = False
) -> Answers:
    """From a downloaded list with a column "verdict", and perhaps "note". A blank means not reviewed."""
    if not has_verdicts(table):
        raise InputError(
            f'{table.name} has no column "verdict", only {listing(table.cells)}. Add one that says '
            f"{listing(VERDICTS)}, or give that name to its column of outcomes."
        )
    cells = table.cells[find_column("verdict", table.cells)]
    keys = as_keys(cells)
    if (odd := ~keys.isin([*SPELLINGS, ""])).any():
        raise InputError(
            f"{table.name} has the verdict {listing(cells[odd].unique())}, in {_rows(odd)}. "
            f"Write {listing(VERDICTS)} instead."
        )
    notes = _notes_in(table.cells)
    is_filled = (keys != "") | (notes != "")
    rows, given = table.cells[is_filled], keys[is_filled].map(SPELLINGS).fillna(NOTED)
    if rows.empty:
        return Answers(pd.DataFrame({"verdict": [], "note": []}, pd.Index([], dtype=int), dtype="str"))
    match = _match(results.identity, rows, table.name, key)
    if match:
        names, positions = match.ids, match.places
    else:
        names = rows[find_column(results.identity.place_heading, rows)]
        positions = results.identity.positions_of(names)
    numbers = results.rows_for(positions)
    if (lost := pd.Series(numbers < 0, rows.index)).any() and not may_name_others:
        raise InputError(
            f"{table.name} has verdicts for {listing(names[lost], 3)}, in {_rows(lost)}, which this run's "
            "data lacks. Choose the run that made the list, or remove those rows."
        )
    rows, given, names, numbers = rows[~lost], given[~lost], names[~lost], numbers[~lost]
    if results.identity.ids is None and not match:
        features = list(results.spec.data.columns)
        _check_same_rows(results.cells(pd.Index(numbers))[features], rows, table.name)
    by_row = given.mask(given == NOTED).groupby(numbers)
    if (split := by_row.transform("nunique") > 1).any():
        raise InputError(
            f"{table.name} has different verdicts for {listing(names[split].unique())}, in {_rows(split)}. "
            "Keep one."
        )
    verdicts = pd.DataFrame({"verdict": by_row.transform("last").fillna(NOTED), "note": notes[rows.index]})
    for column in match_columns(["picked"], rows).values():
        verdicts["picked"] = np.where(as_keys(rows[column]) == SAMPLED, SAMPLED, "")
    now = Verdicts.now(results)
    labels = now.labels
    is_known = pd.Series(labels.labeled[numbers], rows.index)
    if (contradicted := is_known & (given == NEGATIVE)).any():
        raise InputError(
            f"{table.name} calls {listing(names[contradicted], 3)} negative, in {_rows(contradicted)}, but "
            "your data marks them as known positives. Mend the one that is wrong."
        )
    verdicts = _with_authors(now, verdicts.set_axis(numbers), rows.set_axis(numbers))
    verdicts = verdicts[~labels.labeled[verdicts.index]]
    return Answers(verdicts[~verdicts.index.duplicated(keep="last")], match)


def verdict_columns(table: Table) -> list[str]:
    """Those that could be read as verdicts. A list's own column of decisions holds none."""
    keys = {name: set(as_keys(column).unique()) - {""} for name, column in table.cells.items()}
    own = match_columns(["predicted"], table.cells).values()
    return [name for name, values in keys.items() if values and values <= {*SPELLINGS} and name not in own]


def read_finds(results: Results, table: Table, column: str | None, key: tuple[str, ...] = ()) -> Answers:
    """From a file without a column "verdict": by another column or, without one, as a list of finds."""
    cells = table.cells.assign(verdict=table.cells[column] if column else POSITIVE)
    verdicts, match = read_verdicts(results, replace(table, cells=cells), key, may_name_others=True)
    return Answers(with_controls_undecided(results, verdicts), match)


def with_controls_undecided(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
    """For outcomes that come as verdicts. A control group was left alone, so its no means nothing."""
    now, controls = (
        Verdicts.now(results),
        StoredLists.of(results.dataset).listed(results.identity, control=True),
    )
    is_control = controls[results.positions[verdicts.index]] & ~verdicts.index.isin(now.drawn_rows)
    if not is_control.any():
        return verdicts
    no_verdict = np.where(verdicts.index.isin(now.current.index), NOTED, UNCHANGED)
    return verdicts.assign(
        verdict=verdicts["verdict"].mask(is_control & (verdicts["verdict"] == NEGATIVE), no_verdict),
        picked=np.where(is_control, LISTED, ""),
    )


def _with_authors(now: Verdicts, verdicts: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """What a file of ours says of that: for whom a batch was, or whose the downloaded verdicts are."""
    columns = match_columns([IN_CONFLICT, LENT_TO, "reviewer", "time"], cells)

    def names(heading: str) -> pd.Series:
        typed = _as_typed(cells[columns[heading]])
        return typed.map({name: name if JOINT in name else now.spelled(name) for name in typed.unique()})

    if IN_CONFLICT in columns:  # one that was settled since the download stays so
        return verdicts.assign(settles=True)[verdicts.index.isin(now.conflict_rows)]
    if LENT_TO in columns:
        return verdicts.assign(**{LENT_TO: names(LENT_TO).to_numpy()})
    if "reviewer" not in columns or match_columns(["reviewer"], now.results.table):
        return verdicts
    # Only an edit says something, and it is the uploader's. A row that is new here keeps its author.
    history, authors, said = now.history, names("reviewer"), verdicts["verdict"]
    is_joint, is_new = authors.str.contains(JOINT).to_numpy(bool), ~verdicts.index.isin(history.index)
    standing = now.latest.reindex(verdicts.index)
    is_old = (said.to_numpy() == standing["verdict"].to_numpy()) | (is_joint & (said == UNSURE).to_numpy())
    if "time" in columns:
        lines = pd.MultiIndex.from_arrays([verdicts.index, cells[columns["time"]], said])
        is_old |= lines.isin(list(zip(history.index, history["time"], history["verdict"], strict=True)))
    has_old_note = (verdicts["note"].to_numpy() == standing["note"].to_numpy()) | is_joint
    has_old_note |= pd.MultiIndex.from_arrays([verdicts.index, verdicts["note"]]).isin(
        list(history["note"].items())
    )
    return verdicts.assign(
        verdict=said.mask(is_old & ~is_new, NOTED),
        note=verdicts["note"].mask(has_old_note & ~is_new, ""),
        reviewer=authors.where(is_new & ~is_joint).to_numpy(),
    )[is_new | ~(is_old & has_old_note)]


def _check_same_rows(own: pd.DataFrame, given: pd.DataFrame, name: str) -> None:
    """A place means another row in another version of the data. A batch's own numbers give that away."""
    differs = np.zeros(len(given), dtype=bool)
    for column in own.columns.intersection(given.columns):
        cells = (each[column].astype("str").str.replace(",", ".") for each in (own, given))
        ours, theirs = (pd.to_numeric(each, errors="coerce").to_numpy(float) for each in cells)
        differs |= np.abs(ours - theirs) > 0.01 * np.abs(ours) + 0.01  # a spreadsheet may have rounded them
    if 2 * differs.sum() > len(given):
        raise InputError(
            f"{name} holds other rows than this run has in those places, and no IDs to find them by. Choose "
            "the run that made it."
        )


def _notes_in(cells: pd.DataFrame) -> pd.Series:
    for column in match_columns(["note"], cells).values():
        return _as_typed(cells[column])
    return pd.Series("", cells.index, "str")


def _as_typed(cells: pd.Series) -> pd.Series:
    """Without the apostrophe that keeps a spreadsheet from taking one for a formula."""
    return cells.str.replace(r"^'([=+\-@])", r"\1", regex=True)


def _match(identity: RowIdentity, rows: pd.DataFrame, name: str, key: tuple[str, ...]) -> Match | None:
    """None if the file names its rows by their places in this very table."""
    heading = identity.place_heading
    stamps = [as_keys(rows[column]) for column in match_columns([FROM_DATA], rows).values()]
    is_foreign = any((~each.isin([_stamp(identity), ""])).any() for each in stamps)
    has_places = identity.by_place and match_columns([heading], rows)
    if has_places and not key:
        if not is_foreign:
            return None
        if identity.ids is None:
            raise InputError(
                f"{name} is a batch of other data, or of another version, and has no IDs to find its rows "
                "by. Choose the run that made it."
            )
    own = match_columns([*_OF_OUR_FILES, *[heading] * bool(has_places)], rows).values()
    id_column = None if identity.ids is None else find_column(str(identity.id_column), identity.cells)
    lines = rows.drop(columns=[each for each in own if not (key or match_columns([each], [id_column or ""]))])
    if lines.columns.empty:
        raise InputError(
            f"{name} has no column {listing([identity.names.name])}, nor another that names rows."
        )
    match = Matcher(identity.cells, id_column, key, may_name_others=True).lines(lines, name)
    counts = match.index.ids.map(match.index.ids.value_counts()).where(match.index.ids != "", 1).to_numpy()
    shared = pd.Series((match.places >= 0) & (counts[match.places] > 1), rows.index)
    if COPY_GROUP in identity.cells:  # copies of a paper share its DOI, and its verdict
        shared &= (identity.cells[COPY_GROUP] == "").to_numpy()[match.places]
    if shared.any():
        telling = heading if identity.by_place else identity.names.name
        raise InputError(
            f"{name} has verdicts for {listing(match.ids[shared].unique(), 3)}, in {_rows(shared)}, but "
            f"several rows have that ID. Keep the list's column {listing([telling])}, which tells them apart."
        )
    return match


def _rows(marked: pd.Series) -> str:
    return data_rows(marked.index[marked.to_numpy()])


def recorded_in_words(verdicts: pd.DataFrame, n_new: int, n_conflicts: int) -> str:
    """What `Verdicts.record` made of a file's verdicts."""
    words = counted(n_new, "new or changed verdict")
    if n_noted := int((verdicts["verdict"] == NOTED).sum()):
        words += f" or notes, since {counted(n_noted, 'row')} had only a note"
    if n_controls := int((verdicts["verdict"] == UNCHANGED).sum()):
        words += f"; the {n_controls:,} of a control group who did not convert stay unlabeled"
    if n_conflicts:
        words += (
            f"; {counted(n_conflicts, 'conflict')} with another reviewer, which count as unsure until settled"
        )
    return words
