"""Preparing pictures for a model: as pixels, or as a pretrained encoder's vectors."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.subsample import at_most
from pu_core.errors import InputError
from pu_core.features.base import Preprocessor, Shape
from pu_core.features.encoder import Encoder, ImageEncoder
from pu_core.features.table import MAX_PREPARED_CELLS
from pu_core.files import Json, write_bytes
from pu_core.io.sources import as_pictures
from pu_core.preparing.pictures import (
    MAX_SIDE,
    PICTURE,
    as_trained,
    opened,
    pixels,
    scale_of,
    standard_pixels,
)

PIXEL_SIDE = 32
_SMALLEST_SIDE = 8
_TRIAL_IMAGES = 50


def _as_table(pictures: list[bytes]) -> pd.DataFrame:
    return pd.DataFrame({PICTURE: pd.Series(pictures, dtype=object)})


def _scale(inputs: pd.DataFrame) -> list[float]:
    return list(scale_of(inputs[PICTURE]) or ())


@dataclass(frozen=True)
class ImagePreprocessor(Preprocessor):
    side: int
    scale: list[float] | None = field(default=None, kw_only=True)  # of deep images, as `as_trained` takes it

    def __post_init__(self) -> None:
        if not 0 < self.side <= MAX_SIDE:
            raise ValueError("the image size is out of range")
        if self.scale and not (len(self.scale) == 2 and np.isfinite(self.scale).all()):
            raise ValueError("the scale is not two numbers")

    @property
    def names(self) -> list[str]:
        return [PICTURE]

    @property
    def picture_columns(self) -> list[str]:
        return self.names

    def select(self, rows: object) -> pd.DataFrame:
        frame = as_pictures(rows)
        if frame is None:
            raise InputError("This model was trained on images, but the data is a table. Give it images.")
        return _as_table(as_trained(frame[PICTURE].tolist(), self.scale))

    def save_onnx_trial(
        self, rows: pd.DataFrame | None, path: Path, id_column: str | None
    ) -> tuple[object, list[str]]:
        noise = np.random.default_rng(0).integers(256, size=(_TRIAL_IMAGES, 24, 24, 3), dtype=np.uint8)
        pictures = self.select(noise if rows is None else rows.head(_TRIAL_IMAGES))[PICTURE]
        path.mkdir()
        files = [path / f"{number:05d}.png" for number in range(len(pictures))]
        for file, picture in zip(files, pictures, strict=True):
            write_bytes(file, picture)
        return files, [file.name if id_column else str(number) for number, file in enumerate(files)]

    def to_json(self) -> Json:
        return {"kind": self.kind, **asdict(self)}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return cls(**{key: value for key, value in stored.items() if key != "kind"})


@dataclass(frozen=True)
class PixelPreprocessor(ImagePreprocessor):
    """Standardised pixels, flattened from `image_shape`."""

    kind = "pixels"
    space_name = "The pixels"
    max_points = 1000  # each costs a pass through a convolutional network

    means: list[float]  # one a channel
    spread: float

    @classmethod
    def fit(cls, inputs: pd.DataFrame, side: int = 0) -> Self:
        images = [opened(picture) for picture in inputs[PICTURE].iloc[at_most(2000, len(inputs), 0)]]
        side = side or min(PIXEL_SIDE, max(max(image.size) for image in images))
        side = max(side, _SMALLEST_SIDE)
        channels = 3 if any(image.mode == "RGB" for image in images) else 1
        if len(inputs) * side * side * channels > MAX_PREPARED_CELLS:
            raise InputError(
                f"{len(inputs):,} images of {side} pixels a side are over the limit of "
                f"{MAX_PREPARED_CELLS:,} values. Lower the image size."
            )
        values = pixels(inputs[PICTURE].iloc[at_most(500, len(inputs), 0)].tolist(), side, channels)
        means, spread = values.mean(axis=(0, 1, 2)).tolist(), float(values.std()) or 1.0
        return cls(side, means, spread, scale=_scale(inputs))

    @property
    def image_shape(self) -> Shape:
        return self.side, self.side, len(self.means)

    @property
    def width(self) -> int:
        return self.side * self.side * len(self.means)

    def transform(self, rows: object) -> np.ndarray:
        return standard_pixels(self.select(rows)[PICTURE].tolist(), self.side, self.means, self.spread)


@dataclass(frozen=True)
class EncodedImagePreprocessor(ImagePreprocessor):
    """Standardised vectors. The encoder's weights are not stored, only its name and a fingerprint."""

    kind = "encoded"
    space_name = "The encoder's vectors"

    encoder: str
    fingerprint: list[float]  # the start of a reference image's vector
    means: list[float]
    spreads: list[float]
    commit: str | None = None

    @classmethod
    def fit(cls, inputs: pd.DataFrame, encoder: ImageEncoder) -> Self:
        vectors = encoder.vectors(encoder.items(inputs))
        means, spreads = vectors.mean(axis=0), np.maximum(vectors.std(axis=0), 1e-4)
        return cls(
            side=encoder.side,
            scale=_scale(inputs),
            encoder=encoder.name,
            fingerprint=encoder.fingerprint(),
            means=means.tolist(),
            spreads=spreads.tolist(),
            commit=encoder.commit_in_use(),
        )

    @property
    def width(self) -> int:
        return len(self.means)

    def encoders(self) -> list[Encoder]:
        return [ImageEncoder(self.encoder, side=self.side, commit=self.commit)]

    def transform(self, rows: object) -> np.ndarray:
        (encoder,) = self.encoders()
        vectors = encoder.unchanged_vectors(self.select(rows)[PICTURE].tolist(), self.fingerprint, self.width)
        return (vectors - np.array(self.means, np.float32)) / np.array(self.spreads, np.float32)
