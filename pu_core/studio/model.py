"""A model: scoring new rows with it, and taking it away."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import pandas as pd

from pu_core.data.attachments.exclusions import ExclusionFilter, check_answers, keys_for, top_cells
from pu_core.data.attachments.matching import all_unmatched
from pu_core.data.definition import Attachment
from pu_core.data.identity import RowIdentity
from pu_core.datasets.inputs import Inputs, Text, is_database
from pu_core.errors import InputError, counted, listing
from pu_core.export import model_file
from pu_core.export.outputs import SCORES, UNMATCHED, check_outputs
from pu_core.export.related import reading_for, recipes_of, with_related
from pu_core.export.score_file import best_first, check_top, with_columns, with_numbers, write_tables
from pu_core.export.scoring import Scoring, without_loyal, write_scores
from pu_core.features.encoder import encoding_on
from pu_core.files import write_bytes, write_folder
from pu_core.io.databases.addresses import Query, Request
from pu_core.io.databases.writing import check_target, write_table
from pu_core.io.images.image_sets import skipped_warning
from pu_core.io.sources import NamedFrame, as_one_file, read_file_set, streamed
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import partitions
from pu_core.io.tables.reader import Table
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.scorers import model as base
from pu_core.studio.base import public, with_keywords

if TYPE_CHECKING:
    from pu_core.studio.run import Run
    from pu_core.studio.workspace import Workspace

_SHOWN_ROWS = 100
T = TypeVar("T")


class ScoreOptions(Inputs):
    top: int | None = None
    reasons: int = 0
    device: str = "auto"
    scheduler: Text = None
    out: Text = None
    out_table: Text = None
    replace: bool = False
    unmatched: Path | None = None

    @cached_property
    def _table_out(self) -> Request | None:
        if not self.out_table:
            return None
        if self.out:
            return Request.of(self.out, self.out_table)
        main = self._main
        return (
            replace(main, query=Query(main.query.database, self.out_table))
            if isinstance(main, Request)
            else None
        )

    @property
    def databases(self) -> list[Query]:
        return [*self.queries, *([self._table_out.query] if self._table_out else [])]

    def target(self, model_path: Path) -> Path | Request:
        """Where the scores go, once it is clear that they can."""
        check_outputs([(self.unmatched, UNMATCHED)], [*self.paths, model_path, Path(self.out or ".")])
        if not self.out_table:
            if not self.out or is_database(self.out):
                raise InputError(
                    "Say where the scores go: a file (--out), or a database's new table (--out-table)."
                )
            check_outputs([(Path(self.out), SCORES)], [*self.paths, model_path])
            return Path(self.out)
        if not (target := self.with_password(self._table_out)):
            raise InputError("DATA is no database. Name the one that takes the new table (--out).")
        check_target(target, self.replace, self.queries)
        return target


@dataclass
class Scored:
    """What there is to say once rows are scored."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    n_rows: int = 0
    n_flagged: int = 0
    drift: list[str] = field(default_factory=list)  # the columns
    place: str = ""  # where they were saved


class ScoredTable(NamedTuple):
    scores: pd.DataFrame
    best: pd.DataFrame  # with their reasons, or their pictures
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Model(base.Model):
    """A trained classifier that takes raw rows."""

    @classmethod
    def of(cls, model: base.Model) -> Self:
        return cls(**vars(model))

    @classmethod
    def read(cls, content: bytes, name: str, allowlist: PathAllowlist = ALL_PATHS) -> Self:
        model = cls.of(model_file.read_model(content, name))
        allowlist.check_folders(encoder.name for encoder in model.preprocessor.encoders())
        return model

    def __repr__(self) -> str:
        needs = listing(self.columns) + " and edges" * self.needs_edges
        return f"<Model {self.origin.get('method')}: takes {needs}; says yes from {self.threshold:.3g}>"

    @property
    def event_tables(self) -> list[str]:
        """The related tables that it summarises."""
        return [recipe.name for recipe in recipes_of(self)]

    def reading_for(self, reading: ReadOptions) -> ReadOptions:
        return reading_for(self, reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a .pumodel file."""
        write_bytes(Path(path).expanduser(), model_file.model_bytes(self))

    @public
    def score(self, data: Any, **options: Any) -> pd.DataFrame:
        """Score new rows, exactly as `pu-studio score` does.

        Parameters
        ----------
        data : DataFrame, list of dicts, one dict, path or URL
        **options
            Those of the command: ``top``, ``reasons``, ``exclude``, ``edges``, ``events`` and so on.

        Returns
        -------
        DataFrame
            The score file: each row's ID, `score` and `predicted`. A DataFrame's rows keep their index.
        """
        chosen = ScoreOptions.of(data, **options)
        if chosen.out or chosen.out_table:
            raise InputError("score returns a DataFrame, which pandas can save. Leave out --out.")
        tables, scored = self._score(chosen, list[pd.DataFrame])
        for warning in scored.warnings:
            warnings.warn(with_keywords(warning), stacklevel=3)
        table = pd.concat(tables)
        if not isinstance(chosen.main, NamedFrame):
            return with_numbers(table).reset_index(drop=True)
        frame = chosen.main.frame
        texts = [str(name) for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
        labels = frame.index[table.index]  # without its names, since one may be the ID's
        return with_numbers(table, texts).set_axis(labels.set_names([None] * labels.nlevels))

    def score_to(self, target: Path | Request, chosen: ScoreOptions) -> Scored:
        """A table of any length, a batch at a time."""
        if isinstance(target, Path):
            (n_rows, n_flagged), scored = self._score(chosen, partial(write_scores, path=target))
            return replace(scored, n_rows=n_rows, n_flagged=n_flagged, place=str(target))
        tables, scored = self._score(chosen, list[pd.DataFrame])  # a database that is read may take no writer
        write_table(target, tables, chosen.replace)
        return replace(
            scored,
            n_rows=sum(map(len, tables)),
            n_flagged=sum(int(each["predicted"].sum()) for each in tables),
            place=f"the table {target.query.name} in {target.query.place}",
        )

    def _score(self, chosen: ScoreOptions, take: Callable[[Iterator[pd.DataFrame]], T]) -> tuple[T, Scored]:
        check_top(chosen.top)
        lists = [chosen.read_list(each, "exclusions") for each in chosen.exclude]
        check_answers(chosen.listed, lists)
        # If an ID first repeats after the header was written, a second pass adds the column of places.
        for has_places in (False, True):
            scored = Scored()
            keys = keys_for(chosen.match, list(map(top_cells, lists)))
            exclusions = [
                ExclusionFilter(each, chosen.listed, key) for each, key in zip(lists, keys, strict=True)
            ]
            scoring = Scoring(self, chosen.reasons, exclusions, has_places)
            with ExitStack() as stack, encoding_on(chosen.device):
                taken = take(scoring.finished(self._parts(chosen, scoring, scored, stack), chosen.top))
            if scoring.has_places or not scoring.n_repeats:
                break
        scored.notes += [each.report() for each in exclusions]
        if chosen.unmatched:
            write_tables([all_unmatched(each.unmatched for each in exclusions)], chosen.unmatched)
        scored.warnings += scoring.warnings()
        scored.drift = scoring.drift.drifted()
        return taken, scored

    def _parts(
        self, chosen: ScoreOptions, scoring: Scoring, scored: Scored, stack: ExitStack
    ) -> Iterable[Any]:
        if not chosen.scheduler:
            edges = chosen.read_edges()
            return ((scoring.scores(cells, edges), cells) for cells in self._batches(chosen, scored))
        from pu_core.execution.cluster import connect
        from pu_core.execution.remote import score_partitions

        files = partitions(chosen.main) if isinstance(chosen.main, Path) else {}
        if not files or self.needs_edges or chosen.reasons or chosen.events:
            raise InputError(
                "A cluster scores a folder of Parquet files, without edges, events or reasons. Leave out "
                "--scheduler."
            )
        client = stack.enter_context(connect(chosen.scheduler))
        return score_partitions(client, scoring, files, self.reading_for(chosen.reading))

    def _batches(self, chosen: Inputs, scored: Scored) -> Iterable[pd.DataFrame]:
        main, reading = as_one_file(chosen.main, chosen.allowlist), self.reading_for(chosen.reading)
        needs_all = (
            self.needs_edges or self.event_tables or chosen.events or self.preprocessor.picture_columns
        )
        if needs_all or isinstance(chosen.data, Table):
            table = chosen.read(reading)
        elif isinstance(main, Path) and (file_set := read_file_set(main)):
            table = file_set
        else:
            return streamed(main, scored.notes, **asdict(reading))
        cells, reports, doubts = with_related(self, table.cells, chosen.read_events(reading), chosen.cutoff)
        scored.notes += [*table.notes, *reports]
        scored.warnings += [*skipped_warning(table), *doubts]
        return [cells]

    def run_in(self, workspace: "Workspace") -> "Run | None":
        """The run that made it, if this workspace has that."""
        run = workspace.run_at(str(self.origin.get("run_id")))
        return run if run.is_present and run.has_results else None

    def score_beside(
        self, run: "Run | None", table: Table, answered: Iterable[Attachment] = (), **options: Any
    ) -> ScoredTable:
        """Score a table without those whom a run's data set excludes. Its own run marks the loyal as well."""
        chosen, scored = Inputs.of(table, **options), Scored()
        (cells,) = self._batches(chosen, scored)
        excluded = run and run.dataset.exclusions_in(RowIdentity(cells, self.id_column, "new"), answered)
        scoring = Scoring(
            self, loyal_ids=run.ranked.loyal_ids if run and run.id == self.origin.get("run_id") else None
        )
        scores = scoring.whole(cells, chosen.read_edges())
        doubts = [
            *(each for each in scored.warnings if each not in skipped_warning(table)),
            *scoring.warnings(),
        ]
        if run and excluded and excluded.contributions:
            scores = scores[~excluded.rows]
            left_out = counted(int(excluded.rows.sum()), self.preprocessor.input_noun)
            reports = " ".join(each.report for each in excluded.contributions)
            doubts.append(f"The exclusions of {run.dataset.name} leave out {left_out}. {reports}")
        best = best_first(without_loyal(scores), _SHOWN_ROWS)
        pictures = self.preprocessor.picture_columns
        beside = cells.loc[best.index, pictures] if pictures else scoring.reasons(cells, best.index, 2)
        return ScoredTable(scores, with_columns(best, beside), scored.notes, doubts)

    def onnx_files(self, trial_rows: pd.DataFrame | None = None) -> tuple[dict[str, bytes], float]:
        """An ONNX export, and the largest gap between its scores and this model's."""
        from pu_core.export.onnx_folder import export_onnx

        return export_onnx(self, trial_rows)

    def serve(self, host: str, port: int, announce: Callable[[str], object]) -> None:
        """Score over HTTP, until it is interrupted."""
        from pu_core.export.service import serve

        serve(self, host, port, announce)

    def onnx_usage(self) -> str:
        from pu_core.export.onnx_folder import usage

        return usage(self)

    def export(self, folder: str | os.PathLike[str]) -> float:
        """Write an ONNX export with its script, and return the largest gap between its scores and these."""
        files, gap = self.onnx_files()
        taken = [name for name in files if Path(folder, name).exists()]
        if taken and "model.onnx" not in taken:  # an earlier export may be replaced
            raise InputError(
                f"{folder} has {listing(taken)} already, which would be lost. Name a new folder."
            )
        write_folder(Path(folder), files)
        return gap


@public
def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a .pumodel file. Nothing in it is ever executed.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model
        Its `score`, `predict_proba` and `predict` take raw rows.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer PU Studio.
    """
    return Model.of(model_file.open_model(Path(path).expanduser()))
