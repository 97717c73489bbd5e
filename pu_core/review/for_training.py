"""What a new run takes from a data set's verdicts, audits and outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import find_positives
from pu_core.data.roles import VERDICT
from pu_core.data.spec import DataSpec
from pu_core.data.verdicts import POSITIVE, with_converts
from pu_core.datasets.content import ContentStore
from pu_core.datasets.lists import StoredLists
from pu_core.datasets.store import DatasetFolder
from pu_core.review.audit import Audits, measuring_design
from pu_core.review.log import VerdictLog


def with_verdicts(
    dataset: DatasetFolder, data: DataSpec, identity: RowIdentity, content: ContentStore
) -> DataSpec:
    """The spec with a copy of the data set's verdicts as they are now, and its audit."""
    log = VerdictLog.of(dataset)
    verdicts = log.current(identity)[["verdict", "picked"]].sort_index().astype("str")
    verdicts = _with_finds_of_lists(dataset, data, identity, verdicts)
    if not len(verdicts) and (VERDICT not in identity.cells or log.is_empty):
        return data.unreviewed()
    audits = Audits.of(dataset).of_version(identity.version)
    audit = measuring_design(audits, identity.cells.index[verdicts.index])
    return replace(data, verdicts=content.add_table(verdicts), audit=audit)


def _with_finds_of_lists(
    dataset: DatasetFolder, data: DataSpec, identity: RowIdentity, verdicts: pd.DataFrame
) -> pd.DataFrame:
    """A convert is a find, and so is whoever was acted on and is a known positive by now.

    Who did not convert stays unlabeled: another campaign may still win them.
    """
    lists = StoredLists.of(dataset)
    if not (lists.all() or len(verdicts)):
        return verdicts
    converted = lists.responses(identity)[0]
    if not data.hiding:
        known = find_positives(identity.cells[data.label], data.positive, data.unlabeled)
        if dataset.definition().choices.finds_are_known:
            verdicts = verdicts[~((verdicts["verdict"] == POSITIVE).to_numpy() & known[verdicts.index])]
            converted &= ~known
        else:
            converted |= known & lists.listed(identity, control=False)
    return with_converts(verdicts, np.flatnonzero(converted)).sort_index().astype("str")
