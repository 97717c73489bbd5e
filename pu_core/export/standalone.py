"""Score with model.onnx:  python score.py DATA scores.csv

DATA is a CSV file in UTF-8 with its header in the first row or, for a model of images, a folder of them.
"""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.features.columns import prepare, restore_column
from pu_core.io.images.pictures import as_picture, is_image_name, pixels
from pu_core.io.tables.cells import as_numbers, decimal_evidence, unreadable
from pu_core.io.tables.dates import as_dates
from pu_core.io.tables.names import find_column, match_columns

FOLDER = Path(__file__).parent
_READERS: dict[str, Callable[[pd.Series], np.ndarray]] = {"number": as_numbers, "date": as_dates}


def score(rows: pd.DataFrame | list[Path]) -> np.ndarray:
    """A score from 0 to 1 for each raw row of a table, or each image file."""
    features = json.loads((FOLDER / "preprocessing.json").read_bytes())["features"]
    if isinstance(rows, pd.DataFrame):
        columns = [restore_column(column) for column in features["columns"]]
        named = {column.name: rows[find_column(column.name, rows.columns)] for column in columns}
        for column in columns:
            read = _READERS.get(column.kind)
            if read and len(bad := unreadable(named[column.name], read(named[column.name]))):
                lost = f"{listing(bad.unique(), 3)} in {listing([column.name])}"
                warnings.warn(f"{lost} is no {column.kind}, and counts as missing.", stacklevel=2)
        prepared = prepare(columns, pd.DataFrame(named))
    else:
        values = pixels([as_picture(path) for path in rows], features["side"], len(features["means"]))
        prepared = ((values - np.array(features["means"])) / features["spread"]).astype(np.float32)
    session = onnxruntime.InferenceSession(FOLDER / "model.onnx", providers=["CPUExecutionProvider"])
    batches = np.array_split(prepared.reshape(len(rows), -1), 1 + len(rows) // 500)
    return np.concatenate([session.run(None, {"prepared": batch})[0] for batch in batches])


def read_rows(data: Path, numbers: list[str]) -> pd.DataFrame:
    separator = max(",;\t|", key=pd.read_csv(data, sep="\x1f", nrows=0).columns[0].count)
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


def main(data: Path, out: Path) -> None:
    stored = json.loads((FOLDER / "preprocessing.json").read_bytes())
    if data.is_dir():
        scores = score(files := sorted(filter(is_image_name, data.rglob("*"))))
        table = pd.DataFrame({"file": [path.resolve() for path in files]})
    else:
        rows = read_rows(
            data, [each["name"] for each in stored["features"]["columns"] if each["kind"] == "number"]
        )
        scores, table = score(rows), pd.DataFrame({"row": rows.index + 1}, rows.index)
        for name in match_columns(filter(None, [stored["id_column"]]), rows).values():
            ids = rows[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)  # no formulas
            table["id"] = ids.str.replace(r"\r\n?", "\n", regex=True)  # only this line break is quoted
    table.assign(score=scores, predicted=(scores >= stored["threshold"]).astype(int)).to_csv(out, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except UnicodeError:
        sys.exit('The file is not in UTF-8. Save it as "CSV UTF-8".')
    except (InputError, OSError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        sys.exit(str(error))
