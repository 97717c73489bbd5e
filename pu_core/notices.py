"""What training and its results have to tell the user. Code decides when; the words are all here."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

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
        f"With only {known} known positives, the model and every figure about it are uncertain.",
    )


def favours_the_obvious(columns: tuple[str, ...]) -> Notice:
    named = f", in {listing(columns)} above all" if columns else ""
    return Notice(
        "biased-labelling",
        f"Since your known positives are not typical, the list favours those that resemble them{named}, and "
        "holds fewer of the hidden ones than its recall says.",
    )


def idle_settings(names: Iterable[str]) -> Notice:
    return Notice("idle-settings", f"With the other settings as they are, {listing(names)} had no effect.")


# Priors

UNSETTLED_PRIOR = Notice(
    "unsettled-prior",
    "The data does not settle the prior, so the figures that rest on it are rough until you give it or audit "
    "200 rows.",
)
INTEREST_ONLY = Notice(
    "interest-only",
    "This method makes no use of the loyal list, so it learns who is interested, loyal or not.",
)


def few_loyal(known: int, loyal_prior: float) -> Notice:
    return Notice(
        "few-loyal",
        f"The loyal prior cannot be estimated from {counted(known, 'known loyal row')}, so unless you give "
        f"it, it is the least that they allow, {loyal_prior:.2%}.",
    )


# Verdicts


class VerdictUse(Enum):
    """What a method can validly take from a review."""

    ALL = "It learns from positive and negative verdicts, and calibrates its scores on them."
    LABELS = "It counts the positives that review found as known, and trains against confirmed negatives."
    NEGATIVES = (
        "It learns from confirmed negatives, and takes them for a random sample of all negatives, which rows "
        "from the queue are not. Positive verdicts serve only to estimate the prior."
    )
    PRIOR = (
        "It needs known positives that are a random pick, so it trains on reviewed rows as unlabeled. "
        "Verdicts serve only to estimate the prior; Auto learns from them."
    )


def verdict_use(use: VerdictUse) -> Notice:
    return Notice("verdict-use", f"How this method uses your verdicts: {use.value[0].lower()}{use.value[1:]}")


NO_CONFIRMED_NEGATIVES = Notice(
    "no-confirmed-negatives", "No row is confirmed negative yet, so this method is plain PU learning."
)
FINDS_AS_KNOWN = Notice(
    "finds-as-known",
    "This run counted the positives that review found as known ones, so its own figures are too rosy. "
    "Train again to mend that.",
)


LOST_AUDIT = Notice(
    "lost-audit",
    "The workspace has lost the design of your audit, so its verdicts count, but only a new audit can "
    "measure.",
)


# Training

IN_EVERY_BAG = Notice(
    "in-every-bag", "There were so few bags that some rows were in all, and were scored by all."
)
NEGATIVES_BY_CHANCE = Notice(
    "negatives-by-chance",
    "The reliable negatives look no better than chance, so try the method auto.",
)
NO_NEGATIVES = Notice(
    "no-negatives", "No row qualified as a reliable negative, so all unlabeled rows stood in."
)
FEW_NEGATIVES = Notice("few-negatives", "Fewer rows qualified as reliable negatives than were wanted.")
NO_PROPENSITY_COLUMNS = Notice(
    "no-propensity-columns", "SAR-EM is unreliable until you name the columns that sway labelling."
)
STACKED_SCORES = Notice(
    "stacked-scores", "This method is made for a single sample, so its scores describe both sets stacked."
)


def diverged(error: Exception) -> Notice:
    return Notice("diverged", f"{error} The model is the best one from before that.")


def out_of_time(done: int, stages: int) -> Notice:
    return Notice("out-of-time", f"The time budget ran out after {done} of {stages} stages.")


TREES_ON_CPU = Notice("trees-on-cpu", "The GPU failed, so the trees grew on the CPU.")
RESUMED_ELSEWHERE = Notice(
    "resumed-elsewhere",
    "This run was resumed on another kind of device, so its seed will not repeat it exactly.",
)


def not_captured(reason: Exception) -> Notice:
    return Notice("not-captured", f"Training went on without a CUDA graph: {reason}.")


# Held-out scores

NO_BETTER_THAN_CHANCE = Notice(
    "no-better-than-chance",
    "Held-out known positives do not score clearly above the other rows, so this model may be no better "
    "than chance.",
)
TOO_GOOD = Notice(
    "too-good",
    "Known positives stand out more than this prior allows, so it may be too high, or the columns together "
    "may give the label away.",
)


def constant_decisions(flags_all: bool) -> Notice:
    return Notice(
        "constant-decisions",
        f"The model flags {'all' if flags_all else 'none'} of the rows as positive, so only its ranking is "
        "of use.",
    )


def decisions_against_prior(flagged: float, prior: float) -> Notice:
    return Notice(
        "decisions-against-prior",
        f"The model flags {flagged:.1%} of the rows, while the prior says that {prior:.1%} are "
        "positive, so trust its ranking more than its yes-or-no answers.",
    )


def prior_ruled_out(prior: float, highest: float) -> Notice:
    return Notice(
        "prior-ruled-out",
        f"A prior of {prior:.1%} does not fit unless the model misses a whole kind of positives, since at "
        f"most about {highest:.1%} of all rows can be like the known ones.",
    )
