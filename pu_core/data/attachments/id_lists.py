"""A file that lists rows of a table, and what became of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.data.attachments.matching import Matcher
from pu_core.data.attachments.selecting import RowRule
from pu_core.io.tables.reader import Table
from pu_core.preparing.names import match_columns


@dataclass(frozen=True, eq=False)
class Matches:
    rows: np.ndarray  # marks the table's rows that the list names
    report: str
    is_clean: bool = True
    key: tuple[str, ...] = ()  # the table's columns in which they were found
    unmatched: pd.DataFrame | None = None
    other_answers: dict[str, str] = field(default_factory=dict)  # as in `SelectedRows`


def without_label(columns: Iterable[str], label: str | None) -> list[str]:
    return [name for name in columns if not (label and match_columns([label], [name]))]


def match_list(matcher: Matcher, listed: Table, rule: RowRule, label: str | None = None) -> Matches:
    """`listed` was read with NO_HEADER. Unlike the table's other columns, its `label` says who counts."""
    match = matcher.listed(listed)
    selected = rule.apply(listed.name, match.lines, [*without_label(matcher.cells, label), *match.key.theirs])
    match = match.take(selected.rows)
    doubt = ""
    lines_each = (match.places >= 0).sum() / max(1, match.n_found)
    if match.lines.shape[1] > len(match.key.theirs) and lines_each >= 1.5 and len(match.repeated) >= 5:
        doubt = (
            f"It has {lines_each:.1f} rows for each ID, as a table of transactions has, and everyone in it "
            "counts."
        )
    which_sheet = listed.notes if len(listed.sheets) > 1 else ()
    report = " ".join(filter(None, [match.report(), selected.report, *which_sheet, doubt]))
    return Matches(match.rows, report, match.is_clean, match.key.ours, match.unmatched, selected.others)
