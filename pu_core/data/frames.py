"""The X of `fit`, read and checked as a data set's table is."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.data.checks.leaks import leaks_in, to_leave_out
from pu_core.data.columns import as_frame, unreadable_warnings, with_kinds
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import as_labels
from pu_core.data.roles import FEATURE, ID, profile_columns
from pu_core.data.splitter import Splitter
from pu_core.errors import InputError, listing
from pu_core.io.sources import as_pictures
from pu_core.io.tables.normaliser import read_frame
from pu_core.io.tables.options import ReadOptions, Spellings
from pu_core.preparing.names import find_column


@dataclass(frozen=True, eq=False)
class FrameRows:
    inputs: pd.DataFrame  # the features, typed
    columns: list[str]  # all that X has
    left_out: dict[str, str] = field(default_factory=dict)  # why each of the others is no feature
    id_column: str | None = None
    repeating_ids: pd.Series | None = None
    spellings: Spellings = ()
    warnings: list[str] = field(default_factory=list)


def read_rows(
    X: object,
    s: object,
    sampling: str,
    features: Sequence[str] = (),
    found: np.ndarray | None = None,
    are_true_classes: bool = False,
    groups: pd.Series | None = None,
) -> tuple[FrameRows, np.ndarray]:
    """The rows, and the marks of the known positives. `found` numbers the rows that a review found."""
    if (pictures := as_pictures(X)) is not None:
        return FrameRows(pictures, list(pictures)), as_labels(s, len(pictures))
    cells, spellings = read_frame(as_frame(X), ReadOptions())
    labeled = as_labels(s, len(cells))
    if cells.shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={cells.shape}) while a minimum of 1 is required.")
    wanted = [
        find_column(str(name), cells) for name in ([features] if isinstance(features, str) else features)
    ]
    profiles = profile_columns(cells, has_summaries=False)
    unfit = {name: each for name, each in profiles.items() if each.role != FEATURE and name not in wanted}
    if len(unfit) == len(profiles):
        unfit = {}
    kinds = {name: each.kind for name, each in profiles.items() if name not in unfit}
    inputs = with_kinds(cells, kinds)
    # What is recorded of a positive is recorded of a find too, which must not pass for a hidden one.
    is_positive = labeled | np.isin(np.arange(len(cells)), [] if found is None else found)
    id_column = next((name for name, each in unfit.items() if each.role == ID), None)
    identity = RowIdentity(cells, id_column)
    repeating_ids = identity.ids if identity.repeats_ids else None
    suspects = [name for name in kinds if isinstance(X, pd.DataFrame) or _has_a_filler(inputs[name])]
    cases = Splitter.of(groups, None, None, repeating_ids).groups
    leaks = leaks_in(inputs[[] if are_true_classes else suspects], is_positive, sampling, cases)
    leaks = to_leave_out(leaks, kinds, wanted)
    left_out = {name: each.reason for name, each in unfit.items()}
    left_out |= {name: f"it gives the label away: {how}" for name, how in leaks.items()}
    warnings = [
        f"The column {listing([name])} is left out, since {why} (features= uses it anyway)."
        for name, why in left_out.items()
        if profiles[name].distinct > 1 or name in leaks
    ]
    rows = FrameRows(
        inputs.drop(columns=list(leaks)),
        columns=list(cells),
        left_out=left_out,
        id_column=id_column,
        repeating_ids=repeating_ids,
        spellings=spellings,
        warnings=warnings + unreadable_warnings(cells, inputs, kinds),
    )
    return rows, labeled


def _has_a_filler(column: pd.Series) -> bool:
    """An array holds measurements. Only blanks or a stand-in such as 0 suggest a later record."""
    return bool(column.hasnans or 2 * column.value_counts().max() > len(column))
