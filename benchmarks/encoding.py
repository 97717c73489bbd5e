"""The time to encode small images in ONNX Runtime, beside torch, and the accuracy that each gives.

python -m benchmarks.encoding --data DIR
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from benchmarks.images import load
from pu_core.features.encoder import DEFAULT_ENCODER, ENCODER_SIDE, ImageEncoder, cached_vectors
from pu_core.preparing.pictures import as_picture


def through_torch(pictures: list[bytes]) -> np.ndarray:
    from pu_core.features import pretrained

    return cached_vectors(
        b"torch", pictures, pretrained.load(DEFAULT_ENCODER, None, None, ENCODER_SIDE, "cpu").vectors, None
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds images/")
    arguments = parser.parse_args()
    train, truth, test, test_truth = load(arguments.data, "cifar10")
    images = [*train, *test, *train[:, :, ::-1]][:10_000]  # mirrored ones make up the number
    pictures = list(map(as_picture, images))
    for name, encode in (
        ("ONNX Runtime", ImageEncoder(DEFAULT_ENCODER, "cpu").vectors),
        ("torch", through_torch),
    ):
        with tempfile.TemporaryDirectory() as home:  # so the time includes loading and converting
            os.environ["PU_STUDIO_HOME"], started = home, time.perf_counter()
            vectors = encode(pictures)
            seconds = time.perf_counter() - started
        known, new, _ = np.split(scale(vectors), [len(train), len(train) + len(test)])
        accuracy = LogisticRegression(C=0.01, max_iter=500).fit(known, truth).score(new, test_truth)
        print(f"{name}: {seconds:.0f} s for {len(pictures):,}; supervised accuracy {accuracy:.4f}")


if __name__ == "__main__":
    main()
