"""The contrastive losses. `views` holds unit vectors: each row's first view, then each row's second."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

LOSSES = ("pucl", "sscl", "scl-pu", "punce", "dcl", "mcl")


def contrastive_loss(
    name: str,
    views: "Tensor",
    labeled: "Tensor",
    temperature: float,
    unlabeled_prior: float = 0.0,
    mix: float = 0.5,
    same_class: float = 0.1,
) -> "Tensor":
    """The mean loss over all views as anchors. `labeled` has 1.0 or 0.0 for each row."""
    import torch

    count = len(views)
    itself = torch.eye(count, device=views.device)
    twin = itself.roll(count // 2, 1)
    others = 1 - itself
    known = labeled.repeat(2)
    similarity = views @ views.T / temperature
    if name == "dcl":
        return _debiased(similarity, twin, others - twin, temperature, same_class).mean()
    pair_losses = (similarity - 1e9 * itself).logsumexp(1, keepdim=True) - similarity

    def towards(partners: "Tensor") -> "Tensor":
        return (pair_losses * partners).sum(1) / partners.sum(1).clamp(min=1)

    to_twin, to_positives = towards(twin), towards(others * known)
    if name == "sscl":
        return to_twin.mean()
    if name == "pucl":
        if_unlabeled = to_twin
    elif name == "punce":
        if_unlabeled = (
            unlabeled_prior * towards(others * known.maximum(twin)) + (1 - unlabeled_prior) * to_twin
        )
    else:
        if_unlabeled = towards(others * (1 - known))
    loss = (known * to_positives + (1 - known) * if_unlabeled).mean()
    return mix * loss + (1 - mix) * to_twin.mean() if name == "mcl" else loss


def _debiased(
    similarity: "Tensor", twin: "Tensor", rest: "Tensor", temperature: float, same_class: float
) -> "Tensor":
    """Some of the other views share the anchor's class; their expected part is taken out of the sum."""
    shifted = (similarity - 1 / temperature).exp()  # the largest possible is 1, so nothing overflows
    positive = (shifted * twin).sum(1)
    count = len(similarity) - 2
    negative = ((shifted * rest).sum(1) - same_class * count * positive) / (1 - same_class)
    return (negative.clamp(min=count * math.exp(-2 / temperature)) / positive).log1p()
