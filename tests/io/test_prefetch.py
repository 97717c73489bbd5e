import multiprocessing
import os
from functools import partial

import pandas as pd
import pytest

from pu_core import InputError
from pu_core.io.sources import prefetch
from pu_core.io.tables.reader import read_batches


def test_another_process_reads_the_same_rows_notes_and_faults(tmp_path):
    path, notes, expected = tmp_path / "a.csv", [], []
    path.write_text("a;b\n" + "1,5;x\n" * 300_000)
    batches = list(prefetch(partial(read_batches, path), notes))
    pd.testing.assert_frame_equal(pd.concat(batches), pd.concat(read_batches(path, expected)))
    assert (len(batches), len(notes), notes) == (2, 2, expected)

    path.write_text("a;b\n")
    with pytest.raises(InputError, match="a header but no rows"):
        list(prefetch(partial(read_batches, path), []))


def dies_midway(notes):
    yield pd.DataFrame({"a": [1]})
    os._exit(1)


def test_a_reader_that_dies_is_not_taken_for_the_end_of_the_file():
    with pytest.raises(InputError, match="stopped midway"):
        list(prefetch(dies_midway, []))
    assert not [child for child in multiprocessing.active_children() if "Loky" not in child.name]
