"""The part of a picture that raises its score, and the known positives that look most like it."""

import io
import itertools

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.preprocessing import normalize

from pu_core.preparing.pictures import MAX_SIDE, PICTURE, as_picture, opened
from pu_core.scorers.combined import safe_logit
from pu_core.scorers.model import Model

CELLS = 5  # a side
_WINDOW = 2  # cells a side. A smaller patch hides too little for an encoder to miss it.
_WINDOWS = list(itertools.product(range(CELLS - _WINDOW + 1), repeat=2))
_TINT = (232, 116, 12)
_MOST_OPACITY = 0.7
_ROWS, _COLUMNS = ("top", "middle", "bottom"), ("left", "", "right")


def _as_rows(pictures: list[bytes]) -> pd.DataFrame:
    return pd.DataFrame({PICTURE: pd.Series(pictures, dtype=object)})


def covered(picture: bytes, cells: np.ndarray) -> bytes:
    """The picture with the marked cells of the grid painted in its median colour."""
    values = np.array(opened(picture))
    rows, columns = (np.arange(size) * CELLS // size for size in values.shape[:2])
    values[cells[np.ix_(rows, columns)]] = np.median(values, axis=(0, 1))
    return as_picture(values)


def heat(model: Model, picture: bytes) -> np.ndarray:
    """For each cell of a grid, how far the logit falls on average when a patch over it is covered."""
    (picture,) = model.preprocessor.select(_as_rows([picture]))[PICTURE]  # on the model's scale
    windows = np.zeros((len(_WINDOWS), CELLS, CELLS), dtype=bool)
    for window, (row, column) in zip(windows, _WINDOWS, strict=True):
        window[row : row + _WINDOW, column : column + _WINDOW] = True
    whole, *others = safe_logit(
        model.score_inputs(_as_rows([picture, *(covered(picture, each) for each in windows)]))
    )
    return np.tensordot(whole - np.array(others), windows, 1) / windows.sum(axis=0)


def hottest_part(falls: np.ndarray) -> str | None:
    """
    >>> hottest_part(np.arange(25.0).reshape(5, 5)), hottest_part(np.zeros((5, 5)))
    ('bottom right', None)
    """
    row, column = (int(3 * (place + 0.5) / CELLS) for place in np.unravel_index(falls.argmax(), falls.shape))
    return f"{_ROWS[row]} {_COLUMNS[column]}".strip() if falls.max() > 0 else None


def tinted(picture: bytes, falls: np.ndarray) -> bytes:
    """The picture in grey, and orange where covering it lowers the score most."""
    image = opened(picture).convert("L").convert("RGB")
    image = image.resize(tuple(max(1, side * MAX_SIDE // max(image.size)) for side in image.size))  # type: ignore[arg-type]
    excess = (falls - max(np.median(falls), 0)).clip(0)
    opacity = Image.fromarray((255 * _MOST_OPACITY * excess / (excess.max() or 1)).astype(np.uint8))
    buffer = io.BytesIO()
    Image.composite(Image.new("RGB", image.size, _TINT), image, opacity.resize(image.size)).save(
        buffer, "JPEG"
    )
    return buffer.getvalue()


def directions(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """Unit vectors whose products say how alike two pictures are: the encoder's, or a CNN's last layer."""
    prepared = model.preprocessor.transform(rows)
    hidden = model.scorer.hidden(prepared) if model.preprocessor.image_shape else None
    return normalize(prepared if hidden is None else hidden).astype(np.float32)
