"""Reading a large table in another process, while this one works on the last batch.

A thread would gain nothing: parsing text holds the interpreter's lock.
"""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pandas as pd

from pu_core.errors import InputError

WORTH_A_PROCESS = 32 * 1024**2  # bytes

Read = Callable[[list[str]], Iterable[pd.DataFrame]]  # it adds its notes to the list


def prefetch(read: Read, notes: list[str]) -> Iterator[pd.DataFrame]:
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    reader = context.Process(target=_send_batches, args=(read, outbox), daemon=True)
    reader.start()
    outbox.close()
    try:
        while isinstance(message := inbox.recv(), pd.DataFrame):
            yield message
    except (EOFError, OSError) as error:
        raise InputError("Reading stopped midway, perhaps for lack of memory. Try again.") from error
    finally:
        reader.kill()
        reader.join()
        inbox.close()
    if isinstance(message, InputError):
        raise message
    notes += message


def _send_batches(read: Read, outbox: Any) -> None:
    notes: list[str] = []
    with suppress(BrokenPipeError, KeyboardInterrupt):  # nobody waits any more
        try:
            for cells in read(notes):
                outbox.send(cells)
            outbox.send(notes)
        except InputError as error:
            outbox.send(InputError(str(error)))
