"""The estimator e1 of Elkan and Noto 2008: the label frequency is the known positives' mean score."""

import numpy as np
from scipy.special import expit


def e1(positives: np.ndarray, unlabeled: np.ndarray) -> float:
    frequency = float(expit(positives).mean())
    return min(1.0, len(positives) / len(unlabeled) * (1 - frequency) / frequency)
