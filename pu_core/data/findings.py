"""Checks before training. Each finding names its column, and comes with a remedy."""

from dataclasses import dataclass, replace

import pandas as pd

from pu_core import notices
from pu_core.data.checks.leaks import how_filled, is_filled_by_label, leaks_in, telling_looks
from pu_core.data.dataset import TypedData
from pu_core.data.definition import Choices
from pu_core.data.label_columns import FEW_POSITIVES
from pu_core.data.roles import FEATURE, IGNORE, ColumnProfile
from pu_core.data.spec import DataSpec
from pu_core.errors import counted, listing
from pu_core.notices import Notice


@dataclass(frozen=True)
class Finding:
    notice: Notice
    remedy: str  # a button's label
    ignore: str | None = None  # the column to leave out
    drop_duplicates: bool = False
    method: str | None = None  # to train with, where the data cannot be mended
    trust: str | None = None  # the column to bring back
    flag: str = ""  # the remedy on the command line
    is_note: bool = False  # whether it tells of what was done, and asks for nothing

    def mend(self, choices: Choices) -> Choices:
        if self.ignore:
            choices = choices.with_roles({self.ignore: IGNORE}).trusting(self.ignore, False)
        if self.trust:
            choices = choices.trusting(self.trust, True)
        return replace(choices, drop_duplicates=choices.drop_duplicates or self.drop_duplicates)

    def __str__(self) -> str:
        return f"{self.notice.text.removesuffix('.')} ({self.flag})." if self.flag else self.notice.text


def leak_left_out(column: str, how: str) -> Finding:
    notice = notices.about_data(
        f"The column {listing([column])} is left out, since it gives the label away: {how}."
    )
    return Finding(notice, "Use it anyway", trust=column, flag="--feature uses it anyway", is_note=True)


def check_originals(dataset: TypedData, originals: pd.DataFrame | None) -> list[str]:
    """Warnings about the files that images came from, which the workspace does not keep."""
    return [] if originals is None else telling_looks(originals.iloc[dataset.rows], dataset.labels.labeled)


def check_data(
    dataset: TypedData, spec: DataSpec, profiles: dict[str, ColumnProfile] | None = None
) -> list[Finding]:
    """With `profiles`, it also names IDs and constants that were made features."""
    findings = [] if spec.is_images else _faulty_columns(dataset, spec, profiles)
    if dataset.copies and not spec.group and not spec.time and 2 * dataset.copies < len(dataset.labels):
        findings.append(_duplicates(dataset, spec))
    if dataset.labels.n_labeled < FEW_POSITIVES:
        notice = notices.few_positives(dataset.labels.n_labeled)
        findings.append(Finding(notice, "Use Auto: it is best with few", method="auto"))
    return findings


def _faulty_columns(
    dataset: TypedData, spec: DataSpec, profiles: dict[str, ColumnProfile] | None
) -> list[Finding]:
    findings = []
    labeled = dataset.labels.labeled
    trusted = [name for name in spec.trusted if name in spec.columns]
    leaks = leaks_in(dataset.inputs[trusted], labeled, spec.sampling) if trusted else {}
    for name, kind in spec.columns.items():
        column = dataset.inputs[name]
        fault = ""
        if profiles and profiles[name].role != FEATURE and profiles[name].kind == kind:
            fault = f"is a poor feature: {profiles[name].reason}."
        elif how := leaks.get(name):
            fault = f"is used, although it seems to give the label away: {how}."
        elif is_filled_by_label(column, labeled):
            fault = f"may give the label away: {how_filled(column, labeled)}."
        if fault:
            notice = notices.about_data(f"The column {listing([name])} {fault}")
            findings.append(Finding(notice, "Leave it out", ignore=name, flag="--ignore leaves it out"))
    return findings


def _duplicates(dataset: TypedData, spec: DataSpec) -> Finding:
    how = "the same as another, or nearly" if spec.is_images else "the same as another in every feature"
    notice = notices.about_data(
        f"There are duplicates, which stay on one side of each split: "
        f"{counted(dataset.copies, spec.noun)} {how}."
    )
    return Finding(
        notice,
        "Keep one of each",
        drop_duplicates=True,
        flag="--drop-duplicates keeps one of each",
        is_note=True,
    )
