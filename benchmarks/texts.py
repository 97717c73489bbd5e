"""Ways to read text: on sms with 20 known positives, and on messages in other languages.

python -m benchmarks.texts --data DIR
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.protocol import classifier_for
from pu_core.evaluation.metrics import auc
from pu_core.features.encoder import ENGLISH_ENCODER, MULTILINGUAL_ENCODER

N_KNOWN = 20
# Written and labelled by a language model; they are no sample of real messages.
FOREIGN = Path(__file__).with_name("foreign-messages.csv")
READINGS = {
    "words": "auto",
    "meaning": f"auto:text_encoder={ENGLISH_ENCODER}",
    "meaning alone": f"auto:text_encoder={ENGLISH_ENCODER},words_too=false",
    "many languages": f"auto:text_encoder={MULTILINGUAL_ENCODER}",
    "many languages alone": f"auto:text_encoder={MULTILINGUAL_ENCODER},words_too=false",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    table, foreign = pd.read_csv(arguments.data / "tables/sms_spam.csv.gz"), pd.read_csv(FOREIGN)
    truth, rows = (table.pop("label") == "spam").to_numpy(), []
    abroad, is_spam = (
        foreign[["text"]].set_axis(table.columns, axis=1),
        (foreign["label"] == "spam").to_numpy(),
    )
    for seed in arguments.seeds:
        train, test, train_truth, test_truth = train_test_split(
            table, truth, test_size=0.3, stratify=truth, random_state=seed
        )
        known = np.random.default_rng(seed).choice(np.flatnonzero(train_truth), N_KNOWN, replace=False)
        for reading, entry in READINGS.items():
            classifier = classifier_for(entry, seed).fit(train, np.isin(np.arange(len(train)), known))
            at_home, elsewhere = (classifier.predict_proba(each)[:, 1] for each in (test, abroad))
            rows.append(
                {
                    "reading": reading,
                    "sms": auc(at_home, test_truth),
                    "other languages": auc(elsewhere, is_spam),
                }
            )
    print(pd.DataFrame(rows).groupby("reading", sort=False).agg(["mean", "min"]).round(3).to_string())


if __name__ == "__main__":
    main()
