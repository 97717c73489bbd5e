"""What the card in a browser and the server say to each other.

The card holds its next rows, so a key never waits. It sends each verdict with its row and an ID of its
own, again and again until it is answered; the ID keeps it from being stored twice.
"""

import time
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from pu_core.charts import data_address
from pu_core.errors import InputError
from pu_core.review.card import RowCard, card_html
from pu_core.review.live_queue import LiveQueue
from pu_core.review.queue import listable_rows
from pu_core.review.team import Loans, taking_turns
from pu_core.review.verdicts import Verdicts

Name = Annotated[str, Field(pattern=r"^[0-9a-z-]{1,60}$")]
Rows = Annotated[list[int], Field(max_length=1000)]
Source = Literal["queue", "audit", "sample"]
_MOST_HINTED = 10


class Event(BaseModel):
    event: Name
    row: int
    verdict: Literal["positive", "negative", "unsure", "cleared"]
    note: str = Field("", max_length=10_000)


class Message(BaseModel):
    run: Name
    tab: Name
    reviewer: str = ""
    source: Source = "queue"
    sample: Rows = []  # the rows of that source
    events: list[Event] = []
    held: Rows = []  # the rows whose cards it has, and has not judged
    wanted: int = Field(0, ge=0, le=100)  # how many it would like to hold
    hints: Rows = []  # instead of all else: the rows for which it wants the model's reasons


class Card(BaseModel):
    name: str
    html: str
    picture: str = ""  # for a grid
    note: str = ""  # the reviewer's own, from before
    is_final: bool = True  # or else hints can be had


class Reply(BaseModel):
    rows: list[int] = []  # that the tab now holds, the first to show first
    cards: dict[int, Card] = {}  # of those that are new to it
    left: int = 0  # with those that others hold


@dataclass(frozen=True)
class Exchange:
    live: LiveQueue
    reviewer: str

    def answer(self, message: Message) -> Reply:
        results = self.live.results
        named = [*message.sample, *message.held, *message.hints, *(each.row for each in message.events)]
        if not all(0 <= row < len(results.rows) for row in named):
            raise InputError("This run has no such row. Load the page again.")
        if message.hints:
            hinted = self.live.hinted_cards(message.hints[:_MOST_HINTED])
            return Reply(
                cards={row: Card(name=card.name, html=card_html(card)) for row, card in hinted.items()}
            )
        if message.events:  # first, since lining up a queue may take long or fail
            self._store(message)
        order = self.live.latest().queue.order if message.source == "queue" and message.wanted else None
        with taking_turns(results.dataset):
            now = Verdicts.now(results)
            due = self._due(now, message, order)
            rows = Loans(results).to_tab(message.tab, self.reviewer, due, message.held, message.wanted)
        new = [row for row in rows if row not in message.held]
        return Reply(rows=rows, cards=self._cards(now, new, message.source) if new else {}, left=len(due))

    def _store(self, message: Message) -> None:
        results = self.live.results
        events = pd.DataFrame(map(vars, message.events)).set_index("row").rename_axis(None)
        with taking_turns(results.dataset):
            loans, judged = Loans(results), events.index.difference(message.held)
            loans.release(judged.to_numpy(int), self.reviewer)
            if len(undone := events.index.intersection(message.held)):
                loans.release(undone.to_numpy(int))  # they are this tab's again, whoever has them now
                loans.to_tab(message.tab, self.reviewer, np.array(message.held), message.held, 0)
            Verdicts.now(results).add_events(events, self.reviewer, message.source == "sample")
        self.live.last_verdicts[message.tab] = time.monotonic()

    def _due(self, now: Verdicts, message: Message, order: np.ndarray | None) -> np.ndarray:
        if message.source == "audit":
            return now.pending_rows
        is_open = listable_rows(self.live.ranked, now.labels) & ~now.labels.reviews.answered
        if message.source == "sample":
            return np.array([row for row in message.sample if is_open[row]], int)
        is_open[now.pending_rows] = False
        # A row whose verdict was taken back is not in the order until the queue has learned that.
        order = np.empty(0, int) if order is None else order[is_open[order]]
        is_open[order] = False
        return np.concatenate([np.flatnonzero(is_open), now.for_second(self.reviewer), order])

    def _cards(self, now: Verdicts, rows: list[int], source: Source) -> dict[int, Card]:
        notes, is_drawn = now.notes_of(self.reviewer), now.labels.reviews.audited
        return {
            row: Card(
                name=card.name,
                html=card_html(card),
                picture=data_address(card.picture) if card.picture else "",
                note=notes.get(row, ""),
                is_final=source != "queue" or bool(is_drawn[row]),
            )
            for row, card in RowCard.blind(self.live.results, rows).items()
        }
