"""Moving logits to a prior, without changing their order."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit


def shift_to_share(logits: np.ndarray, share: float, weights: np.ndarray | None = None) -> float:
    """What must be added to logits for their chances to have this mean."""
    wanted = min(max(share, 1e-6), 1 - 1e-6)
    return float(brentq(lambda shift: np.average(expit(logits + shift), weights=weights) - wanted, -200, 200))
