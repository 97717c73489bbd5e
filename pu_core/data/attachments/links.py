"""An edge list whose ends may be named by another column than the table's ID."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pu_core.data.attachments.matching import Matcher
from pu_core.errors import listing
from pu_core.preparing.edges import two_columns


class Links(NamedTuple):
    edges: pd.DataFrame  # by the table's IDs
    unmatched: pd.DataFrame
    remark: str = ""


def links_of(
    cells: pd.DataFrame,
    ids: pd.Series,
    edges: pd.DataFrame,
    name: str,
    match: tuple[str, ...] = (),
    may_name_others: bool = False,
) -> Links:
    pairs = two_columns(edges, ids)
    ends = pd.concat([pairs.iloc[:, 0], pairs.iloc[:, 1]]).astype("str")
    # Under the ID's own heading, the ends pass for IDs if half of them are.
    distinct = ends.drop_duplicates().to_frame(str(ids.name))
    chosen = tuple(part.partition("=")[0] for part in match[:1])
    found = Matcher(cells, str(ids.name), chosen, may_name_others).lines(distinct, name)
    unmatched = found.unmatched
    if not pairs.iloc[0].isin(found.ids[found.places >= 0]).any():  # a header
        unmatched = unmatched[~unmatched["ID"].isin(pairs.iloc[0])].assign(
            **{"data row": lambda own: own["data row"] - 1}
        )
    if found.key.ours == (ids.name,):
        return Links(edges, unmatched)
    places = found.places[pd.Index(distinct.iloc[:, 0]).get_indexer(ends)]
    named = np.where(places >= 0, ids.to_numpy()[places], ends.to_numpy()).reshape(2, -1).T
    remark = f"Its ends were matched in {listing(found.key.ours)}."
    return Links(pd.DataFrame(named, columns=["source", "target"], dtype="str"), unmatched, remark)
