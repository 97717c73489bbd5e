"""A run's records as RIS, for a reference manager."""

from collections.abc import Collection

import numpy as np

from pu_core.data.verdicts import NEGATIVE, VERDICTS
from pu_core.errors import InputError
from pu_core.io.tables.references import OUR_NOTE, RIS_RECORD
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking


def check_records(columns: Collection[str]) -> None:
    if RIS_RECORD not in columns:
        raise InputError(
            "Only records that came as RIS or from PubMed can leave as RIS. End the name in .csv."
        )


def ris_bytes(ranked: Ranking) -> bytes:
    """One of each record that is not excluded: the known positives first, and then the others by rank.

    Its standing is a keyword, by which a reference manager can filter. A note has that and the rank.
    """
    results = ranked.results
    check_records(results.table.columns)
    now = Verdicts.now(results)
    said = now.latest.astype(object).reindex(results.rows.index).fillna("")
    standings = said["verdict"].where(said["verdict"].isin(VERDICTS), "not reviewed")
    standings = standings.mask(now.labels.reviews.negative, NEGATIVE).mask(
        now.labels.labeled, "known positive"
    )
    candidates = ranked.candidates.index[~ranked.excluded[ranked.candidates.index]]
    ranks = dict(zip(candidates, range(1, len(candidates) + 1), strict=True))
    others = np.flatnonzero(~ranked.excluded & ~results.rows.index.isin(candidates))
    records = results.table[RIS_RECORD].iloc[results.positions].tolist()
    lines = []
    for row in (*others, *candidates):
        kind, *fields = records[row].split("\n") if records[row] else ["TY  - GEN"]
        facts = [f"verdict {standings[row]}", *([f"rank {ranks[row]}"] if row in ranks else [])]
        facts += filter(None, [" ".join(said["note"][row].split())])
        lines += [kind, f"N1  - {OUR_NOTE}: {'; '.join(facts)}", *fields]
        lines += [f"KW  - {OUR_NOTE}: {standings[row]}", "ER  - ", ""]
    return "\r\n".join(lines).encode()
