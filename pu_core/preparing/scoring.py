"""Scoring raw rows with an ONNX export's folder."""

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .cells import as_numbers, decimal_evidence, unreadable
from .columns import EncodedTextColumn, prepare, restore_column
from .dates import as_dates
from .encoders import NETWORK, OnnxEncoder, open_session
from .errors import InputError, listing
from .missing_codes import without_codes
from .names import find_column, match_columns
from .pictures import as_picture, is_image_name, standard_pixels

SCORER = "model.onnx"
PREPROCESSING = "preprocessing.json"
USAGE = """python score.py DATA scores.csv [EDGES.csv]

DATA is a CSV file in UTF-8 with its header in the first row or, for a model of images, a folder of them.
A model of a graph needs the edges too: two columns of IDs."""
_READERS: dict[str, Callable[[pd.Series], np.ndarray]] = {"number": as_numbers, "date": as_dates}
_BATCH_ROWS = 500

Rows: TypeAlias = pd.DataFrame | Sequence[Any]  # a table, or images


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / PREPROCESSING).read_bytes())
        self.threshold = stored["threshold"]
        self.id_column = stored["id_column"]
        self._missing_codes = stored["missing"]
        self._smoothing = stored.get("smoothing")
        self._features = (self._smoothing or stored)["features"]
        self._scorer = open_session(folder / SCORER)
        self._encoder: Any = OnnxEncoder(folder) if (folder / NETWORK).exists() else None

    @property
    def takes_images(self) -> bool:
        return self._features["kind"] != "table"

    @property
    def number_columns(self) -> list[str]:
        return [column["name"] for column in self._features["columns"] if column["kind"] == "number"]

    def score(self, rows: Rows, edges: Any = None) -> np.ndarray:
        """A score from 0 to 1 for each raw row of a table, or each image file.

        `edges` are pairs of IDs, or of row numbers from 0 if the model has no ID column.
        """
        if isinstance(rows, pd.DataFrame) == self.takes_images:
            raise InputError(f"This model takes {'images' if self.takes_images else 'a table'}.")
        if len(rows) == 0:
            raise InputError("There is nothing to score.")
        prepared = self._of_table(rows) if isinstance(rows, pd.DataFrame) else self._of_images(rows)
        if self._smoothing:
            prepared = self._smoothed(prepared, rows, edges)
        batches = np.array_split(prepared.astype(np.float32), 1 + len(rows) // _BATCH_ROWS)
        return np.concatenate([self._scorer.run(None, {"prepared": batch})[0] for batch in batches])

    def _of_table(self, rows: pd.DataFrame) -> np.ndarray:
        encoder = self._encoder
        rows = without_codes(rows, self._missing_codes, self.id_column)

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

    def _of_images(self, images: Sequence[Any]) -> np.ndarray:
        features = self._features
        pictures = list(map(as_picture, images))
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
            warnings.warn(message, stacklevel=3)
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


def read_rows(data: Path, numbers: list[str]) -> pd.DataFrame:
    separator = _separator(data)
    # Without index_col, rows that end in a separator would shift their columns.
    options: dict[str, Any] = {
        "dtype": str,
        "na_filter": False,
        "skip_blank_lines": False,
        "index_col": False,
    }
    rows = pd.read_csv(data, sep=separator, **options).fillna("")
    rows = rows[(rows != "").any(axis=1)]  # empty rows keep their numbers, and get no score
    for name in match_columns(numbers, rows).values() if separator == ";" else ():
        proven, doubtful = decimal_evidence(rows[name])
        if doubtful and not proven:
            raise InputError(
                f"In {name}, {doubtful} could be a whole number or a decimal. Save the file with "
                "commas between cells, and without thousands marks."
            )
    return rows


def score_file(model: ExportedModel, data: Path, out: Path, edge_list: Path | None = None) -> None:
    edges = None
    if edge_list:
        edges = pd.read_csv(edge_list, sep=_separator(edge_list), header=None, dtype=str, na_filter=False)
    if model.takes_images:
        files = sorted(filter(is_image_name, data.rglob("*")))
        if not files:
            raise InputError(f"This model takes images, and {data} is no folder with any.")
        scores = model.score(files, edges)
        table = pd.DataFrame({"file": [path.resolve() for path in files]})
    else:
        rows = read_rows(data, model.number_columns)
        scores = model.score(rows, edges)
        table = pd.DataFrame({"row": rows.index + 1}, rows.index)
        for name in match_columns(filter(None, [model.id_column]), rows).values():
            ids = rows[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)  # no formulas
            table["id"] = ids.str.replace(r"\r\n?", "\n", regex=True)  # only this line break is quoted
    table.assign(score=scores, predicted=(scores >= model.threshold).astype(int)).to_csv(out, index=False)


def main(folder: Path, arguments: list[str]) -> None:
    if len(arguments) not in (2, 3):
        sys.exit(USAGE)
    try:
        score_file(ExportedModel(folder), *map(Path, arguments))
    except UnicodeError:
        sys.exit('The file is not in UTF-8. Save it as "CSV UTF-8".')
    except (InputError, OSError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        sys.exit(str(error))
