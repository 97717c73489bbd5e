"""One image, in whatever form it comes, as a picture: a small, upright, 8-bit copy in PNG or JPEG bytes.

Training and scoring both see images only as pictures, so they cannot disagree about them.

A *deep* image has more than 8 bits, or floats. Which of its values are black and white, its *scale*, is a
matter of its set or of the model that scores it. So its picture carries the small copy's own values after its
end, where viewers do not look, and can be drawn again on any scale.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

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
_USUAL_WHITES = (1, 255, 4095, 65535)  # many 16-bit files use only 12 bits
_DEEP = b"PU deep values"
_FOOTER = struct.Struct("<4dI")  # two scales, and the length of the picture proper

Scale = tuple[float, float]  # the values that are black and white


class _Deep(NamedTuple):
    scale: Scale  # on which it is drawn
    depth: Scale  # the smallest usual depth that holds its file or stack
    values: bytes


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
    return _of_array(np.asarray(image))


def pictures_of(images: Iterable[Any]) -> list[bytes]:
    """From a list of what `as_picture` takes, or from one array of all images."""
    if not (isinstance(images, np.ndarray) and images.size and _is_deep(images)):
        return on_one_scale(list(map(as_picture, images)))
    depth, scale = _depth(images), _fitting_scale(images)
    return [_of_array(image, scale, depth) for image in images]


def _of_array(given: np.ndarray, scale: Scale | None = None, depth: Scale | None = None) -> bytes:
    array = given.transpose(1, 2, 0) if given.ndim == 3 and given.shape[2] > 4 else given
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"An array of shape {given.shape} is no image. Give numbers as (height, width), or with up to 4 "
            "channels."
        )
    if not _is_deep(array):
        return _picture(Image.fromarray(array))
    small = _shrunk(array)
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(small))
    values = zlib.compress(buffer.getvalue(), 1)
    return _drawn(small, _Deep(scale or _fitting_scale(small), depth or _depth(array), values))


def _is_deep(values: np.ndarray) -> bool:
    return values.dtype.kind in "uif" and values.dtype != np.uint8


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)


def _shrunk(deep: np.ndarray) -> np.ndarray:
    """In uint16 if that holds it, which takes half the room."""
    values = _finite(deep)
    low, high = values.min(), values.max()
    if max(values.shape[:2]) > MAX_SIDE:
        channels = [Image.fromarray(each) for each in np.atleast_3d(values).transpose(2, 0, 1)]
        for channel in channels:
            channel.thumbnail((MAX_SIDE, MAX_SIDE))
        planes = [np.asarray(channel) for channel in channels]
        values = (np.dstack(planes) if deep.ndim == 3 else planes[0]).clip(low, high)
    if deep.dtype.kind == "f" or low < 0 or high > np.iinfo(np.uint16).max:
        return values
    return values.round().astype(np.uint16)


def _depth(deep: np.ndarray) -> Scale:
    values = _finite(deep)
    low, high = min(float(values.min()), 0), float(values.max())
    whites = _USUAL_WHITES if deep.dtype.kind == "f" else _USUAL_WHITES[1:]
    return low, next((white for white in whites if high <= white and low == 0), high)


def _fitting_scale(deep: np.ndarray) -> Scale:
    """Up to a usual depth, unless the values fill under a quarter of that and would keep too few greys."""
    values = _finite(deep)
    high = float(values.max())
    white = next((white for white in _USUAL_WHITES if white / 4 <= high <= white), high)
    return min(float(values.min()), 0), white


def _drawn(values: np.ndarray, deep: _Deep) -> bytes:
    black, white = deep.scale
    greys = np.round(255 * (values.astype(np.float32) - black) / ((white - black) or 1))
    picture = _picture(Image.fromarray(greys.clip(0, 255).astype(np.uint8)))
    return picture + deep.values + _FOOTER.pack(*deep.scale, *deep.depth, len(picture)) + _DEEP


def _parts(picture: bytes) -> tuple[bytes, _Deep | None]:
    if not picture.endswith(_DEEP):
        return picture, None
    end = len(picture) - len(_DEEP) - _FOOTER.size
    black, white, low, high, length = _FOOTER.unpack_from(picture, end)
    return picture[:length], _Deep((black, white), (low, high), picture[length:end])


def shown(picture: bytes) -> bytes:
    """The PNG or JPEG file alone."""
    return _parts(picture)[0]


def content(picture: bytes) -> bytes:
    """What is equal for equal images, whichever sets they came in."""
    deep = _parts(picture)[1]
    return deep.values if deep else picture


def _deep_parts(pictures: Iterable[bytes]) -> Iterable[_Deep]:
    return filter(None, (_parts(picture)[1] for picture in pictures))


def with_one_scale(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose pictures came from several sets."""
    pictures = pd.Series(on_one_scale(table[PICTURE].tolist()), table.index, dtype=object)
    return table.assign(**{PICTURE: pictures})


def _widest(scales: Iterable[Scale]) -> Scale | None:
    ends = list(zip(*scales, strict=True))
    return (min(ends[0]), max(ends[1])) if ends else None


def scale_of(pictures: Iterable[bytes]) -> Scale | None:
    """The scale that holds them all; None if none is deep."""
    return _widest(deep.scale for deep in _deep_parts(pictures))


def _on_scale(picture: bytes, scale: Scale | None) -> bytes:
    """Without a scale, on its own depth."""
    deep = _parts(picture)[1]
    if deep is None or deep.scale == (scale or deep.depth):
        return picture
    values = np.load(io.BytesIO(zlib.decompress(deep.values)), allow_pickle=False)
    return _drawn(values, deep._replace(scale=scale or deep.depth))


def on_one_scale(pictures: list[bytes]) -> list[bytes]:
    scale = scale_of(pictures)
    return [_on_scale(picture, scale) for picture in pictures]


def as_trained(pictures: list[bytes], scale: Sequence[float] | None) -> list[bytes]:
    """8-bit pictures on a model's scale.

    That is empty if the model saw no deep image; they then share the usual depth that holds them. It is None
    in formats 1 to 3, whose models were trained with each file on its own depth.
    """
    wanted = depth = _widest(deep.depth for deep in _deep_parts(pictures))
    if scale and depth:
        wanted = (scale[0], scale[1])
        _check_units(wanted, scale_of(pictures) or depth, depth)
    return [shown(_on_scale(picture, None if scale is None else wanted)) for picture in pictures]


def _check_units(trained: Scale, given: Scale, depth: Scale) -> None:
    """Fractions on a scale of whole numbers would all be black, and the reverse all white."""
    if (given == depth == (0, 1) and trained[1] >= 255) or (trained == (0, 1) and given[1] >= 255):
        raise InputError(
            f"These images run from {given[0]:g} to {given[1]:g}, but the model was trained on images from "
            f"{trained[0]:g} to {trained[1]:g}. Give them on that scale, or with 8 bits."
        )


def _picture(image: Image.Image) -> bytes:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return _of_array(np.asarray(image))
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
