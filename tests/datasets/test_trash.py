import os

import pytest

from pu_core import InputError
from pu_core.runs.folder import State
from pu_core.runs.storage import Trash
from tests.problems import customers, finished_run, spec_for


def test_deleting_twice_takes_one_run_and_can_be_undone(storage):
    trash, (older, newer) = Trash(storage), [finished_run(storage) for _ in range(2)]
    trash.put(older)
    for action in (lambda: trash.put(older), lambda: older.rename("x"), lambda: storage.run(older.id)):
        with pytest.raises(InputError, match="was deleted"):
            action()
    assert (storage.runs(), trash.items()) == ([newer], [older])
    trash.restore(older)
    assert (storage.runs(), trash.items(), older.state()) == ([newer, older], [], State.FINISHED)


def test_a_data_set_brings_back_only_the_runs_that_it_took_along(storage):
    trash, (first, second) = Trash(storage), [finished_run(storage) for _ in range(2)]
    dataset = storage.dataset_of(first)
    trash.put(first)
    trash.put(dataset)
    assert (storage.runs(), storage.datasets.all(), trash.items()) == ([], [], [dataset, first])
    trash.restore(dataset)
    assert (storage.runs(), trash.items()) == ([second], [first])


def test_a_queued_run_in_the_trash_never_starts_and_can_be_resumed_after_undo(storage):
    trash, run = Trash(storage), storage.create_run(spec_for(storage))
    trash.put(run)
    assert storage.waiting() == []
    trash.restore(run)
    assert (run.state(), run.resume(), storage.waiting()) == (State.INTERRUPTED, True, [run])


def test_emptying_removes_what_was_shown_and_the_tables_that_nothing_else_uses(storage):
    trash = Trash(storage)
    kept, gone, later = (finished_run(storage, customers(seed=seed)) for seed in range(3))
    fresh, stale = (storage.content.add_file(content) for content in (b"being loaded", b"left over"))
    os.utime(storage.root / "files" / stale, (0, 0))
    trash.put(storage.dataset_of(gone))
    shown = trash.items()
    trash.put(later)
    trash.empty(shown)
    assert (gone.folder.exists(), trash.items()) == (False, [later])
    tables = {run.record().spec["data"]["table"] for run in (kept, later)}
    assert {path.stem for path in storage.content.paths()} == {*tables, fresh}
    with pytest.raises(InputError, match="was emptied"):
        trash.restore(gone)


@pytest.mark.parametrize("name", ["../runs", "..", "a/b", "\0", "x" * 300, ""])
def test_an_id_from_an_address_names_nothing_else(storage, name):
    finished_run(storage)
    for item in (storage.run_at(name), storage.datasets.at(name)):
        assert item.folder.parent.parent == storage.root
        assert not item.is_present()
