"""Where a row stands, by all that its reviewers have said; and how well they agree.

Each reviewer has a *voice* on a row: their last line about it. So has whoever settled it last.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.verdicts import UNSURE, VERDICTS
from pu_core.errors import counted

JOINT = " & "  # between the names of a row's reviewers
UNNAMED = "Unnamed"


def tidy_reviewer(name: str) -> str:
    """
    >>> tidy_reviewer(" R &  D ")
    'R and D'
    """
    return " ".join(name.split()).replace(JOINT, " and ")[:120]


def voice_keys(lines: pd.DataFrame) -> pd.MultiIndex:
    settles = lines["settles"].to_numpy(bool)
    return pd.MultiIndex.from_arrays([lines.index, np.where(settles, "", lines["reviewer"]), settles])


def voices(history: pd.DataFrame) -> pd.DataFrame:
    """With the column `since`: the line from which a voice has had its verdict, whatever its note became."""
    keys = voice_keys(history)
    codes, lines = list(keys.codes), history[["verdict", "settles"]].reset_index(drop=True)
    is_new = (lines["verdict"] != lines["verdict"].groupby(codes).shift()) | lines["settles"].astype(bool)
    since = pd.Series(lines.index).where(is_new).groupby(codes).ffill()
    return history.assign(since=since.to_numpy())[~keys.duplicated(keep="last")]


def standings(voices: pd.DataFrame) -> pd.DataFrame:
    """A line for each row, with the column `conflict`. A row in conflict is unsure."""
    latest = voices[~voices.index.duplicated(keep="last")].assign(conflict=False)
    by_row = defaultdict(list)
    shared = voices[voices.index.duplicated(keep=False)].sort_values("since")
    for line in shared[["verdict", "picked", "note", "reviewer", "settles"]].itertuples():
        by_row[line.Index].append(line)
    for name, column in pd.DataFrame(map(_standing, by_row.values()), list(by_row)).items():
        latest.loc[column.index, name] = column
    return latest


def _standing(lines: list[Any]) -> dict[str, object]:
    given = [line for line in lines if line.verdict in VERDICTS]
    settled_at = max((at for at, line in enumerate(given) if line.settles), default=0)
    answers = {line.verdict for line in given[settled_at:]} or {lines[-1].verdict}
    names = dict.fromkeys(line.reviewer for line in given or lines)
    return {
        "conflict": len(answers) > 1,
        "verdict": UNSURE if len(answers) > 1 else answers.pop(),
        "picked": (given or lines)[0].picked,
        "note": " | ".join(dict.fromkeys(line.note for line in lines if line.note)),
        "reviewer": JOINT.join(name or UNNAMED for name in names) if len(names) > 1 else next(iter(names)),
    }


@dataclass(frozen=True)
class Agreement:
    """Between the first two reviewers of each row that had several. Settling changes only the conflicts."""

    rows: int
    share: float | None  # with the same answer
    kappa: float | None  # Cohen's; None if all gave one and the same answer
    conflicts: int  # that are still open
    settled: int

    @classmethod
    def of(cls, opinions: pd.DataFrame, standings: pd.DataFrame, settled: int) -> Self:
        pairs = opinions[opinions.index.duplicated(keep=False)].groupby(level=0).head(2)
        # By name, so that a reviewer's leaning counts as one rater's, whoever answered first.
        answers = pairs.rename_axis("at").sort_values(["at", "reviewer"])["verdict"].to_numpy().reshape(-1, 2)
        conflicts = int(standings["conflict"].sum())
        if not len(answers):
            return cls(0, None, None, conflicts, settled)
        share = float((answers[:, 0] == answers[:, 1]).mean())
        by_chance = float(sum((answers == verdict).mean(axis=0).prod() for verdict in VERDICTS))
        kappa = (share - by_chance) / (1 - by_chance) if by_chance < 1 else None
        return cls(len(answers), share, kappa, conflicts, settled)

    def in_words(self, noun: str) -> str:
        if self.share is None:
            return ""
        kappa = "" if self.kappa is None else f" (Cohen's kappa {self.kappa:.2f})"
        words = (
            f"Of {counted(self.rows, noun)} that two reviewers saw, they agreed on {self.share:.0%}{kappa}."
        )
        if self.settled:
            words += f" Disagreements settled: {self.settled:,}."
        if self.conflicts:
            words += f" Still in conflict, and counted as unsure: {self.conflicts:,}."
        return words
