"""Synthetic images whose classes are known, and a tiny encoder that needs no download."""

import io
import os
import zipfile

import numpy as np
import pytest
from PIL import Image


def bars(n=240, prior=0.4, frequency=0.5, side=16, seed=0):
    """Noisy images of one bar, which is upright in a positive: images, labels and true classes."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < prior
    images = rng.integers(0, 60, (n, side, side), dtype=np.uint8)
    for image, upright, place in zip(images, truth, rng.integers(side // 3, side // 2, n), strict=True):
        (image.T if upright else image)[place : place + side // 4] += 180
    return images, (truth & (rng.random(n) < frequency)).astype(int), truth


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, format, **options)
    return buffer.getvalue()


def sorted_files(images, s):
    return {
        f"{'positive' if known else 'unlabeled'}/{n:03d}.png": saved(images[n]) for n, known in enumerate(s)
    }


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def skip_without_encoder():
    (pytest.fail if os.environ.get("CI") else pytest.skip)("the pretrained encoder cannot be downloaded")


def tiny_encoder(folder, seed=0):
    """A vision transformer with random weights, saved as a user's own model would be."""
    import torch
    from transformers import ViTConfig, ViTModel

    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ViTModel(ViTConfig(image_size=16, patch_size=16, **sizes)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_mean": [0.5, 0.5, 0.5]}')
    return str(folder)
