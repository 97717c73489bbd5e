"""Tables of scores, and their CSV form."""

import numpy as np
import pandas as pd

from pu_core.data.columns import match_columns
from pu_core.errors import InputError, listing
from pu_core.scorers.model import Model

ROW_NUMBER = "row"


def row_names(cells: pd.DataFrame, id_column: str | None) -> pd.Series:
    """The ID column, or row numbers from 1 if there is none."""
    if id_column is not None and (found := match_columns([id_column], cells.columns)):
        return cells[found[id_column]].rename(id_column)
    return pd.Series(np.arange(1, len(cells) + 1), name=ROW_NUMBER)


def score_table(names: pd.Series, scores: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    heading = f"{names.name} (ID)" if names.name in ("score", "predicted") else names.name
    return pd.DataFrame({heading: names.to_numpy(), "score": scores, "predicted": predicted.astype(int)})


def best_first(table: pd.DataFrame, top: int | None = None) -> pd.DataFrame:
    """Sort by score; ties stay in input order."""
    if top is not None and top < 1:
        raise InputError(f"The top {top} rows were asked for. Ask for 1 or more.")
    return table.sort_values("score", ascending=False, kind="stable").iloc[:top]


def score_rows(model: Model, cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Score a new table in its own order, with warnings about whatever the model could not use."""
    scores = model.predict_proba(cells)[:, 1]
    names, warnings = row_names(cells, model.id_column), model.features.surprises(cells)
    if model.id_column not in (None, names.name):
        warnings.append(f"There is no column {listing([model.id_column])}, so rows are numbered from 1.")
    return score_table(names, scores, scores >= model.threshold), warnings


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which no text can be taken for a formula."""
    safe = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else _as_text(column))
    safe.columns = _as_text(pd.Series(table.columns))
    return safe.to_csv(index=False, lineterminator="\n").encode()


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype("str")
    formula = text.str.match(r"[=+\-@\t\r]") & ~text.str.fullmatch(r"-\d+(?:\.\d+)?")
    return text.mask(formula, "'" + text)
