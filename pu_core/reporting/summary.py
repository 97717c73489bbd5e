"""A finished run's outcome in plain words, for the dashboard and the CLI alike."""

from typing import Any

from pu_core.errors import counted
from pu_core.reporting.progress import duration
from pu_core.training.fitting import DIVERGED


def run_summary(outcome: dict[str, Any]) -> str:
    rows, metrics = outcome["rows"], outcome["metrics"]
    kept = (
        "kept from before it diverged"
        if outcome["ended"] == DIVERGED
        else "kept as it was when you stopped the run"
    )
    final = "then trained again on all rows" if outcome["refitted"] else kept
    return (
        f"The figures come from {counted(rows['test'], 'held-out row')} that were used neither to train "
        f"nor to choose. With {counted(outcome['test_positives'], 'known positive')} among them, recall may "
        f"lie from {metrics['recall_low']:.0%} to {metrics['recall_high']:.0%}. All figures assume that "
        f"known positives are typical of all positives. The chosen {outcome['step_name']} was number "
        f"{outcome['best_step']:,}; the model was {final}. It took {duration(outcome['seconds'])} on "
        f"{outcome['device']}."
    )
