from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.definition import DatasetDefinition
from pu_core.datasets.search import by_example, by_words, exclusion_of, searchable, tick, ticked
from pu_core.datasets.sources import Sources
from pu_core.io.tables.options import ReadOptions
from pu_core.runs.ranking import Ranking
from tests.problems import built, customers, stored_dataset, stored_source, trained
from tests.shapes import bars, saved, zipped


def test_rarer_words_count_more_in_any_column_and_case():
    cells = pd.DataFrame(
        {"note": ["a late box", "Late REFUNDS", "late", "fine (really)"], "town": ["Köln", "", "", ""]}
    )
    texts = searchable(cells)
    assert by_words(texts, "refund, LATE").tolist() == [1, 0, 2]
    assert [by_words(texts, query).tolist() for query in ("KÖLN", "(", "nothing", " ")] == [[0], [3], [], []]


def test_an_example_finds_what_sets_it_apart_from_the_rest():
    class Given:
        def vectors(self, items, report):
            return np.array([[10.0, 1, 0], [10, 0, 1], [30, 1.1, 0], [9, 1, 0.1], [10, 0, -1]])

    assert by_example(Given(), [b""] * 4, b"example")[0] == 2


def known_ids(storage, dataset):
    build = built(storage, dataset)
    return sorted(build.identity.names.iloc[build.dataset.rows[build.dataset.labels.labeled]])


def test_ticks_become_known_positives_and_follow_their_ids_into_a_new_version(storage):
    table = customers().drop(columns=["bought", "truth"])
    dataset = stored_dataset(storage, table)
    stale = built(storage, dataset)  # as in a tab that has not seen the other ticks
    for position, is_positive in [(3, True), (7, True), (9, True), (20, True), (41, True), (9, False)]:
        tick(dataset, stale, position, is_positive)
    assert known_ids(storage, dataset) == ["00003", "00007", "00020", "00041"]
    spec = built(storage, dataset).spec
    assert (spec.sampling, spec.labelling, list(spec.features)) == (
        "single-sample",
        "biased",
        ["region", "spend", "visits"],
    )
    source = stored_source(storage, table[::-1])
    dataset.change(lambda definition: replace(definition, source=source))
    assert known_ids(storage, dataset) == ["00003", "00007", "00020", "00041"]
    with pytest.raises(InputError, match="new version"):
        tick(dataset, stale, 1, True)


def test_without_ids_ticks_hold_for_their_own_version_only(storage):
    table = customers()[["spend", "visits"]]
    dataset = stored_dataset(storage, table)
    for position in (0, 5, 6, 8):
        tick(dataset, built(storage, dataset), position, True)
    assert known_ids(storage, dataset) == [1, 6, 7, 9]
    source = stored_source(storage, table[::-1])
    dataset.change(lambda definition: replace(definition, source=source))
    assert not ticked(built(storage, dataset), dataset.definition()).any()
    with pytest.raises(InputError, match="none of the rows that you ticked"):
        built(storage, dataset).check_attachments()
    assert built(storage, dataset).identity.ids is None  # the page can still offer to remove the ticks


def test_images_in_one_folder_can_be_ticked(storage):
    files = {f"{number:02d}.png": saved(image) for number, image in enumerate(bars(20)[0])}
    source = Sources(storage.content).load([("set.zip", zipped(files))], ReadOptions())
    dataset = storage.datasets.create("set", DatasetDefinition(source))
    for position in range(4):
        tick(dataset, built(storage, dataset), position, True)
    assert known_ids(storage, dataset) == ["00.png", "01.png", "02.png", "03.png"]
    assert built(storage, dataset).spec.sampling == "single-sample"


@pytest.mark.parametrize("ids", ["unique", "repeated", "none"])
def test_a_loop_excludes_its_rows_and_no_others(storage, ids):
    table = customers()
    table = {
        "unique": table,
        "repeated": table.assign(customer_id=table.index // 3 * 2 + table.index % 3 // 2),
    }.get(ids, table.drop(columns="customer_id"))
    dataset = stored_dataset(storage, table, label="bought")
    results = trained(storage, dataset)
    rows = Ranking(results).ranking.index[:7]
    attachment = exclusion_of(results.identity, results.positions[rows], Sources(storage.content), "A loop")
    dataset.change(lambda definition: definition.with_attachment(attachment))
    assert np.flatnonzero(Ranking(results).excluded).tolist() == sorted(rows)
