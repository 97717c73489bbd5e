"""What training and its results have to tell the user. Code decides when; the words are all here."""

from collections.abc import Iterable
from dataclasses import dataclass

from pu_core.errors import counted, listing


@dataclass(frozen=True)
class Notice:
    """A warning. Programs go by its code, which stays; its text may be reworded."""

    code: str
    text: str

    def __str__(self) -> str:
        return self.text


def about_data(text: str) -> Notice:
    """The checks of the data word their own findings, since those quote the user's cells."""
    return Notice("data", text)


def few_positives(known: int) -> Notice:
    return Notice(
        "few-positives",
        f"With only {known} known positives, the model and every figure about it are uncertain. More known "
        "positives would help most.",
    )


def idle_settings(names: Iterable[str]) -> Notice:
    return Notice("idle-settings", f"With the other settings as they are, {listing(names)} had no effect.")


# Priors

UNSETTLED_PRIOR = Notice(
    "unsettled-prior",
    "The data does not settle the prior, so the figures that rest on it are rough. "
    "If you know how common positives are, set the prior yourself.",
)
INTEREST_ONLY = Notice(
    "interest-only",
    "This method makes no use of the loyal list, so it learns who is interested, loyal or not.",
)


def few_loyal(known: int, loyal_prior: float) -> Notice:
    return Notice(
        "few-loyal",
        f"The loyal prior cannot be estimated from {counted(known, 'known loyal row')}. It is set to the "
        f"least that they allow, {loyal_prior:.2%}, so this is almost ordinary PU on interest. "
        "If you know the share, give it.",
    )


# Training

IN_EVERY_BAG = Notice(
    "in-every-bag", "Some unlabeled rows were in every bag, so all bags scored them. Use more bags."
)
NEGATIVES_BY_CHANCE = Notice(
    "negatives-by-chance",
    "The reliable negatives look no better than chance: known positives that were hidden from the selector "
    "did not clearly escape being chosen. This happens when few positives are known, or when they form "
    "several clusters. Try the method auto.",
)
NO_NEGATIVES = Notice(
    "no-negatives", "No row qualified as a reliable negative, so all unlabeled rows stood in."
)
FEW_NEGATIVES = Notice("few-negatives", "Fewer rows qualified as reliable negatives than were wanted.")
NO_PROPENSITY_COLUMNS = Notice(
    "no-propensity-columns", "SAR-EM is unreliable until you name the columns that sway labelling."
)
STACKED_SCORES = Notice(
    "stacked-scores", "SAR-EM is made for a single sample. Here its scores describe both sets stacked."
)


def diverged(error: Exception) -> Notice:
    return Notice("diverged", f"{error} The model is the best one from before that.")


def out_of_time(done: int, stages: int) -> Notice:
    return Notice("out-of-time", f"The time budget ran out after {done} of {stages} stages.")


def not_captured(reason: Exception) -> Notice:
    return Notice("not-captured", f"Training went on without a CUDA graph: {reason}.")


# Held-out scores

NO_BETTER_THAN_CHANCE = Notice(
    "no-better-than-chance",
    "Held-out known positives do not score clearly above the other rows, so this model may be no better "
    "than chance. More known positives or more telling columns would help.",
)
TOO_GOOD = Notice(
    "too-good",
    "Known positives stand out more than this prior allows, so the estimated figures are too rosy. The "
    "prior may be too high, or a column may give the label away.",
)


def constant_decisions(flags_all: bool) -> Notice:
    return Notice(
        "constant-decisions",
        f"The model flags {'all' if flags_all else 'none'} of the held-out rows as positive. Its ranking may "
        "still be useful, but its yes-or-no answers are not. Try another method or prior.",
    )


def decisions_against_prior(flagged: float, prior: float) -> Notice:
    return Notice(
        "decisions-against-prior",
        f"The model flags {flagged:.1%} of held-out rows, while the prior says that {prior:.1%} are "
        "positive. Trust its ranking more than its yes-or-no answers.",
    )
