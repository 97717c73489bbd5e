"""Related tables: their columns, the cut-off, and any positives that their events define."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.forms import ask_date, bound
from pages.components.common.text import literal
from pages.components.data.answers import Answers
from pu_core.data.columns import DATE
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.related.cutoffs import cutoff_column
from pu_core.data.related.recipe import NO_TIME, PositiveEvent
from pu_core.preparing.dates import as_dates
from pu_core.preparing.names import match_columns


def ask(answers: Answers) -> None:
    attachments = answers.build.definition.attached(Purpose.EVENTS)
    if not attachments:
        return
    samples = {each: _first_rows(answers, each) for each in attachments}
    with st.container(border=True):
        st.subheader("Which events count?", anchor=False)
        st.caption(
            "Only events before the cut-off become features, so choose a moment before your positives became "
            "known. Each row gets recency, counts, sums and shares over 30 days, 90 days and all time."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _ask_cutoff(answers)
        _ask_positives(answers, samples)
        is_unclear = any("--events" in each.report for each in answers.build.assembly.contributions)
        with st.expander("Their columns of IDs and times", is_unclear, type="compact"):
            for attachment, rows in samples.items():
                _ask_columns(answers, attachment, rows)


def _first_rows(answers: Answers, attachment: Attachment) -> pd.DataFrame:
    digest = attachment.source.table
    return session.memo(
        "first rows", digest, lambda: next(answers.build.content.batches(digest)).head(20_000)
    )


def _ask_cutoff(answers: Answers) -> None:
    build, cutoff = answers.build, answers.choices.cutoff
    dated = [
        name
        for name in build.source_table.cells
        if name in build.profiles and build.profiles[name].kind == DATE
    ]
    column = cutoff_column(build.source_table.cells, cutoff)
    day = (
        as_dates(pd.Series([cutoff]), build.definition.source.reading.dates)[0]
        if cutoff and not column
        else None
    )

    def save_date(choices: Choices, chosen: date | None) -> Choices:
        return replace(choices, cutoff=chosen.isoformat() if chosen else None)

    shown = None if day is None or pd.isna(day) else pd.Timestamp(day).date()
    ask_date("Cut-off", **answers.bind("cutoff-date", shown, save_date))
    if dated:
        st.selectbox(
            "Or each row's own date",
            dated,
            None,
            placeholder="(none)",
            width=260,
            **answers.field("cutoff", column if column in dated else None),
        )


def _ask_positives(answers: Answers, samples: dict[Attachment, pd.DataFrame]) -> None:
    def save(choices: Choices, event: PositiveEvent | None) -> Choices:
        return replace(choices, positive_event=event)

    event = answers.choices.positive_event
    st.toggle(
        "The known positives are those with an event from the cut-off on",
        **answers.bind(
            "by-event", bool(event), lambda choices, on: save(choices, PositiveEvent() if on else None)
        ),
    )
    if event is None:
        return
    columns = {name: attachment.source.table for attachment, rows in samples.items() for name in rows}
    name = event.column if event.column in columns else None
    left, right = st.columns(2)
    left.selectbox(
        "Only events in which",
        columns,
        None,
        placeholder="Any event counts",
        **answers.bind("event-column", name, lambda choices, chosen: save(choices, PositiveEvent(chosen))),
    )
    if name:
        # From all rows: the event that makes a positive is often a new kind, at the table's end.
        offered = session.values_in(
            columns[name], name, partial(answers.build.content.column, columns[name], name)
        )
        right.multiselect(
            "Is one of",
            dict.fromkeys([*event.values, *offered]),
            placeholder="Anything but blank",
            accept_new_options=True,
            **answers.bind(
                f"event-values-{name}",
                list(event.values),
                lambda choices, values: save(choices, PositiveEvent(name, tuple(values))),
            ),
        )


def _ask_columns(answers: Answers, attachment: Attachment, rows: pd.DataFrame) -> None:
    def save(field: str, column: str | None) -> None:
        def edit(definition: DatasetDefinition) -> DatasetDefinition:
            now = [each for each in definition.attachments if each.key == attachment.key]
            changes: dict[str, Any] = {field: column}
            return definition.with_attachment(replace(now[0], **changes)) if now else definition

        answers.dataset.change(edit)

    with st.container(horizontal=True):
        for field, noun in (("id_column", "IDs"), ("time_column", "Times")):
            options = list(dict.fromkeys([*rows.columns, *[NO_TIME] * (field == "time_column")]))
            chosen = match_columns([getattr(attachment, field) or ""], options)
            st.selectbox(
                f"{noun} in {literal(attachment.source.name)}",
                options,
                None,
                placeholder="Work it out",
                **bound(
                    answers.key(f"{attachment.key}-{field}"),
                    next(iter(chosen.values()), None),
                    partial(save, field),
                ),
            )
    st.dataframe(rows.head(4), hide_index=True)
