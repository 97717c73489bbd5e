"""Which rows make up each batch. Like `checkpoints`, this module loads no torch."""

from collections.abc import Iterator

import numpy as np

MIN_OF_EACH_IN_BATCH = 16


class StratifiedSampler:
    """Batches of known positives followed by unlabeled rows, with the same number of each every time.

    If some known positives are `marked`, every batch has some of those and some of the others.
    """

    def __init__(
        self, labeled: np.ndarray, marked: np.ndarray | None, batch_size: int, rng: np.random.Generator
    ) -> None:
        size = min(batch_size, len(labeled))
        fewest = min(MIN_OF_EACH_IN_BATCH, size // 2)
        n_labeled = int(np.clip(round(float(labeled.mean()) * size), fewest, size - fewest))
        if marked is not None and 0 < marked.sum() < labeled.sum():
            in_proportion = n_labeled * marked[labeled].mean()
            n_marked = int(np.clip(in_proportion, max(1, n_labeled // 4), 3 * n_labeled // 4))
            strata = [marked, labeled & ~marked, ~labeled]
            counts = [n_marked, n_labeled - n_marked, size - n_labeled]
        else:
            strata = [labeled, ~labeled]
            counts = [n_labeled, size - n_labeled]

        self.batch_size = size
        self.n_labeled = n_labeled
        # For each place in a batch. They sum to 1, and give each stratum its share of the whole table.
        self.weights = np.repeat(np.mean(strata, axis=1) / counts, counts)
        self._draws = [
            _endless_draws(np.flatnonzero(rows), count, rng)
            for rows, count in zip(strata, counts, strict=True)
        ]

    def batch(self) -> np.ndarray:
        """The row numbers of the next batch."""
        return np.concatenate([next(draws) for draws in self._draws])


def _endless_draws(rows: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """`count` rows at a time; no row comes again before all the others have."""
    queue = rows[:0]
    while True:
        while len(queue) < count:
            queue = np.concatenate([queue, rng.permutation(rows)])
        yield queue[:count]
        queue = queue[count:]
