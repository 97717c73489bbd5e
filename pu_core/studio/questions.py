"""What the forms ask about a data set and a run: each question's options, and the answer that stands."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import NamedTuple

import pandas as pd

from pu_core.data import roles
from pu_core.data.definition import Attachment, Choices
from pu_core.data.label_columns import label_values, obvious_positive
from pu_core.data.related.cutoffs import cutoff_column
from pu_core.data.subsample import at_most
from pu_core.datasets.building import Build
from pu_core.features.encoder import DOWNLOAD_MEGABYTES, ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from pu_core.io.file_sets import FILE, FOLDER
from pu_core.methods import base, networks
from pu_core.preparing.cells import as_key
from pu_core.preparing.dates import as_dates
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import PICTURE
from pu_core.priors.estimate import ESTIMATORS

MAX_SEED = base.MAX_SEED
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU (MPS)"}
ESTIMATOR_TITLES = {name: each.title for name, each in ESTIMATORS.items()}
NETWORKS = {
    networks.BY_EVIDENCE: "Let it choose",
    networks.PRETRAINED: "With a pretrained encoder",
    networks.CNN: "Train a compact CNN",
    networks.RESNET: "Train a ResNet-18",
    networks.PAPER: "As in the policyPU paper",
}
TEXT_READINGS = {
    base.TF_IDF: ("By its words", "Quick, in any language. No download."),
    ENGLISH_ENCODER: (
        "By its meaning",
        f"Finds other wordings. English. {DOWNLOAD_MEGABYTES[ENGLISH_ENCODER]} MB download.",
    ),
    MULTILINGUAL_ENCODER: (
        "By its meaning, many languages",
        f"Learns in one, finds in 50. {DOWNLOAD_MEGABYTES[MULTILINGUAL_ENCODER]} MB download.",
    ),
}
_MOST_VALUES = 200
_THUMBNAILS = 10


class Values(NamedTuple):
    titles: dict[str, str]  # of a column's commonest values, with their counts
    chosen: list[str]


def values_in(column: pd.Series, chosen: Iterable[str | None] | None = None) -> Values:
    """By default, the one that plainly marks a positive is chosen."""
    counts = itertools.islice(label_values(column).items(), _MOST_VALUES)
    titles = {value: f"{value} ({count:,})" for value, count in counts}
    keys = {as_key(value) for value in ([obvious_positive(column)] if chosen is None else chosen) if value}
    return Values(titles, [value for value in titles if as_key(value) in keys])


@dataclass(frozen=True)
class DataQuestions:
    build: Build

    @property
    def choices(self) -> Choices:
        return self.build.definition.choices

    @property
    def is_marked_by_files(self) -> bool:
        """If so, the label is a column of the table as it was read, and only adds to them."""
        return self.build.assembly.label is not None

    @property
    def _label_cells(self) -> pd.DataFrame:
        return (self.build.source_table if self.is_marked_by_files else self.build.assembly.table).cells

    @property
    def label_columns(self) -> list[str]:
        hidden = (FILE, PICTURE) if self.build.is_images else roles.UNSEEN
        return [name for name in self._label_cells if name not in hidden]

    @property
    def label(self) -> str | None:
        return (
            self.among(self.choices.label, self.label_columns)
            if self.is_marked_by_files
            else self.build.label
        )

    @property
    def is_label_a_folder(self) -> bool:
        return self.build.label == FOLDER

    @staticmethod
    def among(name: str | None, columns: Iterable[str]) -> str | None:
        """A chosen column as these spell it."""
        return match_columns([name], columns).get(name) if name else None

    def label_values(self, label: str) -> Values:
        """Those that mean positive or, if the user named these instead, unlabeled."""
        chosen = self.choices.unlabeled or self.choices.positive
        return self._values(self.build.assembly.digest, label, lambda: self._label_cells[label], chosen)

    def loyal_values(self, column: str) -> Values:
        table, chosen = self.build.assembly.table, self.choices.loyal_values or None
        return self._values(self.build.assembly.digest, column, lambda: table.cells[column], chosen)

    def _values(
        self, digest: str, name: str, read: Callable[[], pd.Series], chosen: tuple[str, ...] | None
    ) -> Values:
        return self.build.memo("values", (digest, name, chosen), lambda: values_in(read(), chosen))

    @property
    def may_mark_loyal(self) -> str | None:
        """A column whose name suggests Double PU, as long as none has that role."""
        spec = self.build.assigned.spec
        named = (
            name
            for name, each in self.build.profiles.items()
            if each.obvious_positive and name in spec.columns
        )
        return None if spec.loyal else next((name for name in named if roles.is_named_loyal(name)), None)

    @property
    def match_columns(self) -> list[str]:
        return [name for name in self.build.source_table.cells if name not in (PICTURE, *roles.MARKS)]

    @property
    def preview(self) -> pd.DataFrame:
        return self.build.assembly.table.cells.drop(columns=roles.UNSEEN, errors="ignore")

    @property
    def background_columns(self) -> list[str]:
        """Those that are yes in some rows, or filled only in some."""
        profiles = self.build.profiles.values()
        fitting = (
            each.name for each in profiles if each.obvious_positive or (each.missing and each.distinct)
        )
        return [name for name in fitting if name != self.build.label and name not in roles.MARKS]

    @property
    def image_groups(self) -> dict[str, str]:
        """What can keep images together in a split."""
        names = (name for name in self.build.profiles if name not in (self.build.label, PICTURE))
        return {name: "The folder that each file is in" if name == FILE else name for name in names}

    def thumbnails(self, labeled: bool | None = None) -> pd.DataFrame:
        """The name and picture of a few images: of any kind, or only the known positives or the others."""
        cells = self.build.assembly.table.cells
        if labeled is not None:
            cells = cells.iloc[self.build.dataset.rows][self.build.dataset.labels.labeled == labeled]
        return cells.iloc[at_most(_THUMBNAILS, len(cells), 0)][[FILE, PICTURE]]

    # Events

    @property
    def cutoff(self) -> str | date | None:
        """A column of dates, or a day."""
        cutoff = self.choices.cutoff
        if (column := cutoff_column(self.build.source_table.cells, cutoff)) or not cutoff:
            return column
        day = as_dates(pd.Series([cutoff]), self.build.definition.source.reading.dates)[0]
        return None if pd.isna(day) else pd.Timestamp(day).date()

    def first_events(self, attachment: Attachment) -> pd.DataFrame:
        digest = attachment.source.table
        return self.build.memo(
            "first events", digest, lambda: next(self.build.content.batches(digest)).head(4).copy()
        )

    def event_values(self, attachment: Attachment, name: str) -> list[str]:
        """From all rows: the event that makes a positive is often a new kind, at the table's end."""
        digest = attachment.source.table
        return list(self._values(digest, name, partial(self.build.content.column, digest, name), ()).titles)
