"""Rows that a user picked on a page, as a list that can be attached to the data set."""

import numpy as np
import pandas as pd

from pu_core.data.identity import FINGERPRINT, RowIdentity
from pu_core.io.tables.reader import Table


def list_of(identity: RowIdentity, positions: np.ndarray, name: str) -> Table:
    """As a downloaded list would name these rows, and as if that were read without a header."""
    columns = {str(identity.names.name): identity.names.iloc[positions].astype(str).tolist()}
    if identity.by_place:
        columns[identity.place_heading] = list(map(str, identity.places[positions]))
    if identity.content_column:
        columns[FINGERPRINT] = identity.fingerprints_at(positions)
    cells = {str(number): [heading, *own] for number, (heading, own) in enumerate(columns.items(), start=1)}
    return Table(name, pd.DataFrame(cells, dtype="str"))
