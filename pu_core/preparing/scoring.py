"""Scoring raw rows with an ONNX export's folder."""

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .cells import THOUSANDS, THREE_DECIMALS, as_numbers, decimal_evidence, unreadable
from .columns import EncodedTextColumn, prepare, restore_column
from .dates import DAY_FIRST, MONTH_FIRST, as_dates
from .encoders import NETWORK, OnnxEncoder, open_session
from .errors import InputError, counted, listing
from .folders import files_below, is_hidden
from .formulas import as_plain_text
from .names import find_column, match_columns
from .non_data import (
    totals_note,
    unwrapped,
    without_codes,
    without_descriptions,
    without_footer,
    without_subtotals,
)
from .pictures import as_trained, is_image_name, pictures_of, read_picture, standard_pixels

SCORER = "model.onnx"
PREPROCESSING = "preprocessing.json"
USAGE = """python score.py DATA scores.csv [EDGES.csv]

DATA is a CSV file in UTF-8 with its header in the first row or, for a model of images, a folder of them.
A model of a graph needs the edges too: two columns of IDs."""
_READERS: dict[str, Callable[[pd.Series], np.ndarray]] = {"number": as_numbers, "date": as_dates}
_BATCH_ROWS = 500
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet")

Rows: TypeAlias = pd.DataFrame | Sequence[Any]  # a table, or images


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / PREPROCESSING).read_bytes())
        self.threshold = stored["threshold"]
        self.id_column = stored["id_column"]
        self.missing_codes = stored["missing"]
        self.spellings = stored["spellings"]  # how each column wrote its numbers or dates in training
        self._smoothing = stored.get("smoothing")
        self._features = (self._smoothing or stored)["features"]
        self._scorer = open_session(folder / SCORER)
        self._encoder: Any = OnnxEncoder(folder) if (folder / NETWORK).exists() else None

    @property
    def takes_images(self) -> bool:
        return self._features["kind"] != "table"

    def columns_of(self, kind: str) -> list[str]:
        return [column["name"] for column in self._features["columns"] if column["kind"] == kind]

    def score(self, rows: Rows, edges: Any = None) -> np.ndarray:
        """A score from 0 to 1 for each raw row of a table, or each image file.

        `edges` are pairs of IDs, or of row numbers from 0 if the model has no ID column.
        """
        if isinstance(rows, pd.DataFrame) == self.takes_images:
            raise InputError(f"This model takes {'images' if self.takes_images else 'a table'}.")
        if len(rows) == 0:
            raise InputError("There is nothing to score.")
        if isinstance(rows, pd.DataFrame):
            return self._scores(self._of_table(rows), rows, edges)
        return self.score_pictures(pictures_of(rows), rows, edges)

    def score_pictures(self, pictures: list[bytes], files: Sequence[Any], edges: Any) -> np.ndarray:
        return self._scores(self._of_pictures(pictures), files, edges)

    def _scores(self, prepared: np.ndarray, rows: Rows, edges: Any) -> np.ndarray:
        if self._smoothing:
            prepared = self._smoothed(prepared, rows, edges)
        batches = np.array_split(prepared.astype(np.float32), 1 + len(rows) // _BATCH_ROWS)
        return np.concatenate([self._scorer.run(None, {"prepared": batch})[0] for batch in batches])

    def _of_table(self, rows: pd.DataFrame) -> np.ndarray:
        encoder = self._encoder
        rows = without_codes(rows, self.missing_codes, self.id_column)

        class ExportedText(EncodedTextColumn):
            def vectors(self, texts: list[str]) -> np.ndarray:
                return encoder.vectors([text.encode() for text in texts])

        columns = [restore_column(column, ExportedText) for column in self._features["columns"]]
        named = {column.name: rows[find_column(column.name, rows.columns)] for column in columns}
        for column in columns:
            read = _READERS.get(column.kind)
            if read and len(bad := unreadable(named[column.name], read(named[column.name]))):
                lost = f"{listing(bad.unique(), 3)} in {listing([column.name])}"
                warnings.warn(f"{lost} is no {column.kind}, and counts as missing.", stacklevel=3)
        return prepare(columns, pd.DataFrame(named))

    def _of_pictures(self, pictures: list[bytes]) -> np.ndarray:
        features = self._features
        pictures = as_trained(pictures, features["scale"])
        if features["kind"] == "pixels":
            return standard_pixels(pictures, features["side"], features["means"], features["spread"])
        return (self._encoder.vectors(pictures) - features["means"]) / features["spreads"]

    def _smoothed(self, prepared: np.ndarray, rows: Rows, edges: Any) -> np.ndarray:
        from .edges import as_graph  # these two need SciPy
        from .smoothing import centred, projected, spread

        if edges is None:
            raise InputError("This model was trained on a graph. Give the edges among the new rows too.")
        if not self.id_column:
            graph, report = as_graph(edges, pd.DataFrame(index=range(len(rows))))
        elif isinstance(rows, pd.DataFrame):
            graph, report = as_graph(edges, rows, find_column(self.id_column, rows.columns))
        else:
            graph, report = as_graph(edges, pd.DataFrame({"file": _as_edges_name(rows, edges)}), "file")
        for message in report[1:]:
            warnings.warn(message, stacklevel=4)
        directions, centre = (np.array(self._smoothing[key], np.float32) for key in ("directions", "centre"))
        return centred(spread(projected([prepared], directions), graph), centre, directions)


def _as_edges_name(files: Sequence[Any], edges: Any) -> list[str]:
    """Each file's path, cut to the longest ending by which the edges name it."""
    named = set(pd.DataFrame(edges).astype("str").to_numpy().ravel())

    def name_of(path: Path) -> str:
        endings = (Path(*path.parts[start:]).as_posix() for start in range(len(path.parts)))
        return next((ending for ending in endings if ending in named), str(path))

    return [name_of(Path(file)) for file in files]


def _separator(path: Path) -> str:
    return max(",;\t|", key=pd.read_csv(path, sep="\x1f", nrows=0).columns[0].count)


def read_rows(data: Path, model: ExportedModel) -> pd.DataFrame:
    """Cells as text. Where a column's own leave doubt, it is read as it was written in training."""
    separator = _separator(data)
    # Without index_col, rows that end in a separator would shift their columns.
    options: dict[str, Any] = {
        "dtype": str,
        "na_filter": False,
        "skip_blank_lines": False,
        "index_col": False,
    }
    rows = unwrapped(pd.read_csv(data, sep=separator, **options).fillna(""))
    rows = rows[(rows != "").any(axis=1)]  # empty rows keep their numbers, and get no score
    rows = without_codes(_cases(rows), model.missing_codes, model.id_column)
    for name, found in match_columns(model.columns_of("number"), rows).items():
        proven, doubtful = decimal_evidence(rows[found])
        if doubtful and not proven:
            numbers = as_numbers(rows[found], _decimal_mark(name, doubtful, model, separator))
            rows[found] = rows[found].mask(~np.isnan(numbers), numbers.astype(str))
    for name, found in match_columns(model.columns_of("date"), rows).items():
        if (order := model.spellings.get(name)) in (DAY_FIRST, MONTH_FIRST):
            dates = as_dates(rows[found], order)
            rows[found] = rows[found].mask(~np.isnat(dates), dates.astype(str))
    return rows


def _cases(rows: pd.DataFrame) -> pd.DataFrame:
    """Without repeats of the header, units, totals and footnotes."""
    is_header = (rows == rows.columns).all(axis=1) & (rows.shape[1] > 1)
    notes = [f"Skipped {counted(is_header.sum(), 'repeat')} of the header."] if is_header.any() else []
    totals: list[str] = []
    if len(rows := rows[~is_header]):
        rows = without_subtotals(without_footer(without_descriptions(rows, notes), notes), totals)
    if totals:
        notes.append(totals_note(totals))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return rows


def _decimal_mark(name: str, cell: str, model: ExportedModel, separator: str) -> str:
    """For a cell such as 1.200 or 1,200."""
    spelling = model.spellings.get(name)
    if spelling in (THOUSANDS, THREE_DECIMALS):
        return "." if ("." in cell) == (spelling == THREE_DECIMALS) else ","
    if spelling in (".", ","):
        return str(spelling)
    if separator != ";":
        return "."
    raise InputError(
        f"In {name}, {cell} could be a whole number or a decimal. Save the file with commas between cells, "
        "and without thousands marks."
    )


def read_folder(data: Path) -> dict[Path, bytes]:
    """The picture of each readable image."""
    pictures, skipped = {}, []
    for path in sorted(filter(is_image_name, files_below(data))):
        try:
            if is_hidden(path.name) or not path.is_file():
                raise InputError("hidden" if is_hidden(path.name) else "not found")
            with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # Pillow's, of metadata
                pictures[path] = read_picture(file)
        except (InputError, OSError) as error:
            skipped.append(f"{path.relative_to(data).as_posix()}: {getattr(error, 'strerror', error)}")
    if skipped:
        warnings.warn(f"Skipped {counted(len(skipped), 'file')}. {'; '.join(skipped[:50])}.", stacklevel=2)
    if not pictures:
        raise InputError(f"This model takes images, and {data} is no folder with any that can be read.")
    return pictures


def check_output(out: Path, inputs: list[Path]) -> None:
    """Only an earlier file of scores is ever replaced, or an empty file."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}. Name a file in a folder that exists.")
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"{out} is named twice, and would be overwritten. Save under another name.")
    if out.exists() and out.stat().st_size and not _holds_scores(out):
        raise InputError(
            f"{out} exists and is no file of scores, so it is not overwritten. Save under another name."
        )
    if out.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"This script writes CSV, which {out} would not be. End the name in .csv.")


def _holds_scores(path: Path) -> bool:
    """Whether it has the rows' names, their scores, and nothing else."""
    try:
        *names, score, predicted = pd.read_csv(path, nrows=0)
    except Exception:  # each format that is no CSV has its own way to fail
        return False
    return (score, predicted) == ("score", "predicted") and (len(names) == 1 or names == ["row", "id"])


def score_file(model: ExportedModel, data: Path, out: Path, edge_list: Path | None = None) -> None:
    check_output(out, [data, edge_list] if edge_list else [data])
    edges = None
    if edge_list:
        edges = pd.read_csv(edge_list, sep=_separator(edge_list), header=None, dtype=str, na_filter=False)
    if model.takes_images:
        pictures = read_folder(data)
        scores = model.score_pictures(list(pictures.values()), list(pictures), edges)
        table = pd.DataFrame({"file": [path.resolve() for path in pictures]})
    else:
        rows = read_rows(data, model)
        scores = model.score(rows, edges)
        table = pd.DataFrame({"row": rows.index + 1}, rows.index)
        for name in match_columns(filter(None, [model.id_column]), rows).values():
            table["id"] = as_plain_text(rows[name])
    table.assign(score=scores, predicted=(scores >= model.threshold).astype(int)).to_csv(out, index=False)


def main(folder: Path, arguments: list[str]) -> None:
    if len(arguments) not in (2, 3):
        sys.exit(USAGE)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        try:
            score_file(ExportedModel(folder), *map(Path, arguments))
        except UnicodeError:
            sys.exit('The file is not in UTF-8. Save it as "CSV UTF-8".')
        except (InputError, OSError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            sys.exit(str(error).replace("Say which (--dates), or spell", "Spell"))  # it has no options
