"""How far the truth may lie from an estimate, if the known positives are not typical.

Bias errs one way: it hides positives that the model takes for negatives. So counts are too low, and recall,
AUC and accuracy too high. No data can bound it, since a kind of positive that never became known shows
nowhere. These allowances are the narrowest that held under the simulated biases of docs/benchmarks.md.
"""

from pu_core.data.sampling import PriorEstimate, WidenedPrior

_MOST_ODDS = 2.8  # times those of the prior's high end
_LEAST_ALIKE = 0.4  # the share of all positives that are like the known ones; the rest may rank by luck
_LEAST_ALIKE_OF_HIDDEN = 0.2


def widened(prior: PriorEstimate) -> PriorEstimate:
    """A prior that was given stays as it is."""
    if prior.ends is None:
        return prior
    odds = _MOST_ODDS * prior.high / (1 - prior.high)
    return WidenedPrior(prior.value, prior.low, odds / (1 + odds), prior.high)


def widened_ranges(
    ranges: dict[str, tuple[float, float]], prior: PriorEstimate, sought_share: float = 1
) -> dict[str, tuple[float, float]]:
    """Of metrics. `sought_share` is that of the prior's positives which a model is to flag."""
    # With a given prior, unlike positives take the place of like ones, whose rows are flagged in vain.
    unlike = widened(prior).high - prior.high if prior.ends else 2 * (1 - _LEAST_ALIKE) * prior.value
    lows = {key: low * _LEAST_ALIKE for key, (low, _) in ranges.items() if key != "flagged"}
    for key, (low, _) in ranges.items():
        if key in ("auc", "proxy_auc"):
            lows[key] = min(low, 0.5 + _LEAST_ALIKE * (low - 0.5)) if key == "auc" else low
        elif key == "accuracy":
            lows[key] = max(0.0, low - sought_share * unlike)
        elif key == "precision" and prior.ends:
            lows[key] = low
    highs = {key: high for key, (_, high) in ranges.items()}
    if "recall" in ranges:  # the saved model learned from more rows than those that were judged
        highs["recall"] = min(1.0, highs["recall"] + (highs["recall"] - ranges["recall"][0]) / 2)
    return {key: (lows.get(key, low), highs[key]) for key, (low, _) in ranges.items()}


def lowest_list_recall(low: float, share: float) -> float:
    """Of the hidden positives, in a list that holds this share of the rows."""
    return min(low, _LEAST_ALIKE_OF_HIDDEN * low + (1 - _LEAST_ALIKE_OF_HIDDEN) * share**2)
