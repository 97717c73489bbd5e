"""One image, in whatever form it comes, as a picture: a small, upright, 8-bit copy in PNG or JPEG bytes.

Training and scoring both see images only as pictures, so they cannot disagree about them.
"""

import io
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from .errors import InputError

PICTURE = "picture"  # the column that holds them
SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm")
MAX_PIXELS = 120_000_000
MAX_SIDE = 224

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_LOSSLESS_UP_TO = 96


def is_image_name(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and str(name).lower().endswith(SUFFIXES)


def holds_pictures(table: pd.DataFrame) -> bool:
    return PICTURE in table and len(table) > 0 and isinstance(table[PICTURE].iloc[0], bytes)


def read_picture(file: IO[bytes]) -> bytes:
    """Decode an image file. The error's message is a short reason, to follow the file's name."""
    too_large = InputError(f"over the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        image = Image.open(file, formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        return _picture(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except Exception as error:  # each decoder has its own ways to fail
        raise InputError("damaged, or not an image") from error


def format_and_size(file: IO[bytes]) -> tuple[str, float]:
    """Of a file that `read_picture` took: what its picture no longer shows."""
    file.seek(0)
    image = Image.open(file, formats=_FORMATS)
    return str(image.format), float(image.width * image.height)


def as_picture(image: Any) -> bytes:
    """From a path, a PIL image, or an array with its channels first, last or absent."""
    if isinstance(image, Image.Image):
        return _picture(image)
    if isinstance(image, str | os.PathLike):
        try:
            with Path(image).expanduser().open("rb") as file:
                return read_picture(file)
        except (OSError, InputError) as error:
            raise InputError(f"Cannot read the image {image}: {error}. Leave it out.") from error
    array = np.asarray(image)
    if array.ndim == 3 and array.shape[2] > 4:
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"An array of shape {np.shape(image)} is no image. Give numbers as (height, width), or with "
            "up to 4 channels."
        )
    return _picture(Image.fromarray(eight_bit(array)))


def eight_bit(values: np.ndarray) -> np.ndarray:
    """Scale by the smallest usual depth that holds the values: many 16-bit files use only 12 bits."""
    if values.dtype == np.uint8:
        return values
    depths = (1, 255, 4095, 65535) if values.dtype.kind in "bf" else (255, 4095, 65535)
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = min(values.min(), 0), values.max()
    full = next((depth for depth in depths if high <= depth), high) if low == 0 else high
    return np.round(255 * (values - low) / ((full - low) or 1)).astype(np.uint8)


def _picture(image: Image.Image) -> bytes:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image if image.mode == "L" else image.convert("RGB")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    values = np.asarray(image)
    if values.ndim == 3 and (values == values[..., :1]).all():
        values = values[..., 0]
    # Made anew from the pixels, so that equal pixels give equal bytes and no metadata is kept.
    image = Image.fromarray(values)
    buffer = io.BytesIO()
    if max(image.size) <= _LOSSLESS_UP_TO:
        image.save(buffer, "PNG", compress_level=1)
    else:
        image.save(buffer, "JPEG", quality=95, subsampling=0)
    return buffer.getvalue()


def opened(picture: bytes) -> Image.Image:
    return Image.open(io.BytesIO(picture), formats=("PNG", "JPEG"))


def pixels(pictures: list[bytes], side: int, channels: int) -> np.ndarray:
    """uint8 of shape (pictures, side, side, channels). A picture is squeezed to a square, not cropped."""
    result = np.empty((len(pictures), side, side, channels), dtype=np.uint8)
    for place, picture in enumerate(pictures):
        image = opened(picture).convert("L" if channels == 1 else "RGB").resize((side, side))
        result[place] = np.asarray(image).reshape(side, side, channels)
    return result


def standard_pixels(pictures: list[bytes], side: int, means: list[float], spread: float) -> np.ndarray:
    """One flat row of float32 a picture. `means` has a value for each channel."""
    values = pixels(pictures, side, len(means)).astype(np.float32)
    values -= np.array(means, np.float32)
    values /= spread
    return values.reshape(len(pictures), side * side * len(means))
