"""What a new run is told of its data set's verdicts, audits and lists."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import find_positives
from pu_core.data.roles import VERDICT
from pu_core.data.spec import DataSpec
from pu_core.data.verdicts import LISTED, POSITIVE
from pu_core.datasets.content import ContentStore
from pu_core.datasets.store import DatasetFolder
from pu_core.lists.stored import StoredLists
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
    """Whoever was acted on and is a known positive by now is a find, also if no outcome was recorded."""
    lists = StoredLists.of(dataset)
    if data.hiding or not (lists.all() or len(verdicts)):
        return verdicts
    known = find_positives(identity.cells[data.label], data.positive, data.unlabeled)
    is_find = (verdicts["verdict"] == POSITIVE).to_numpy()
    if dataset.definition().choices.finds_are_known:
        return verdicts[~(is_find & known[verdicts.index])]
    acted_on = lists.positions_in(identity, control=False)
    converted = np.setdiff1d(acted_on[known[acted_on]], verdicts.index[is_find])
    if not len(converted):
        return verdicts
    finds = pd.DataFrame({"verdict": POSITIVE, "picked": LISTED}, converted, dtype="str")
    return pd.concat([verdicts.drop(converted, errors="ignore"), finds]).sort_index()
