"""Old against new in words, a table and JSON."""

import pandas as pd

from pu_core.comparison.judging import Judgement
from pu_core.errors import counted
from pu_core.evaluation.catalogue import AUC, Basis
from pu_core.records import Json


def winner_in_words(judgement: Judgement) -> str:
    paired, names = judgement.paired, judgement.names
    leader, others = paired.leader, [place for place in range(len(names)) if place != paired.leader]
    if not others:
        return f"{names[leader]} has an AUC of {AUC.show(paired.aucs[leader])}."
    if judgement.has_too_few:
        return "There is no winner, since too few rows are left that no model trained on."
    closest = min(others, key=lambda place: paired.gaps[place][0])
    low, high = paired.gaps[closest]
    gap = f"{paired.aucs[leader] - paired.aucs[closest]:.3f} AUC (95% interval {low:+.3f} to {high:+.3f})"
    if paired.best is None:
        return f"It is a tie: {names[leader]} leads {names[closest]} by {gap}, which may be chance."
    return f"{names[leader]} is the winner: it beats {names[closest]} by {gap}."


def rows_in_words(judgement: Judgement) -> str:
    rows = counted(judgement.n_rows, "row")
    unseen = "No row was scored by a model that is known to have trained on it."
    if judgement.basis is Basis.KNOWN_POSITIVES:
        return (
            f"Seen on known positives: {judgement.n_positives:,} of them against the rest of {rows}. Hidden "
            "positives count as misses, so each AUC lies below the true one; the order holds if the known "
            f"positives are typical. {unseen}"
        )
    grade = judgement.basis.words.capitalize()
    return f"{grade}: {rows}, of which {judgement.n_positives:,} are positive. {unseen}"


def as_table(judgement: Judgement) -> pd.DataFrame:
    paired = judgement.paired
    behind = [f"{low:+.3f} to {high:+.3f}" for low, high in paired.gaps]
    behind[paired.leader] = "leads"
    return pd.DataFrame(
        {
            "Model": judgement.names,
            "AUC": map(AUC.show, paired.aucs),
            "95% interval": [" to ".join(map(AUC.show, ends)) for ends in paired.intervals],
            "Behind the leader by": behind,
        }
    )


def as_json(judgement: Judgement) -> Json:
    paired = judgement.paired
    models = zip(judgement.names, paired.aucs, paired.intervals, paired.gaps, strict=True)
    return {
        "models": [dict(zip(("name", "auc", "interval", "gap"), model, strict=True)) for model in models],
        "best": judgement.best,
        "advice": winner_in_words(judgement),
        "basis": judgement.basis,
        "rows": judgement.n_rows,
        "positives": judgement.n_positives,
        "left_out": judgement.n_left_out,
        "warnings": judgement.warnings,
    }
