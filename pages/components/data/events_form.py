"""Related tables: their columns, the cut-off, and any positives that their events define."""

from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common.forms import Answers, ask_date, bound
from pages.components.common.text import literal, small_print
from pu_core.data.columns import DATE
from pu_core.data.definition import Attachment, Choices, Purpose
from pu_core.data.related.recipe import NO_TIME, PositiveEvent


def ask(answers: Answers) -> None:
    attachments = answers.build.definition.attached(Purpose.EVENTS)
    if not attachments:
        return
    samples = {each: answers.questions.first_events(each) for each in attachments}
    with st.container(border=True):
        st.subheader("Which events count?", anchor=False)
        small_print(
            "Choose a cut-off before your positives became known. Only earlier events become features. "
            "Each row gets recency, counts, sums and shares over 30 days, 90 days and all time."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _ask_cutoff(answers)
        _ask_positives(answers, samples)
        is_unclear = any("--events" in each.report for each in answers.build.assembly.contributions)
        with st.expander("Their columns of IDs and times", is_unclear, type="compact"):
            for attachment, rows in samples.items():
                _ask_columns(answers, attachment, rows)


def _ask_cutoff(answers: Answers) -> None:
    build, cutoff = answers.build, answers.questions.cutoff
    dated = [
        name
        for name in build.source_table.cells
        if name in build.profiles and build.profiles[name].kind == DATE
    ]

    def save_date(choices: Choices, chosen: date | None) -> Choices:
        return replace(choices, cutoff=chosen.isoformat() if chosen else None)

    shown = cutoff if isinstance(cutoff, date) else None
    ask_date("Cut-off", **answers.bind("cutoff-date", shown, save_date))
    if dated:
        st.selectbox(
            "Or each row's own date",
            dated,
            None,
            placeholder="(none)",
            width=260,
            **answers.field("cutoff", cutoff if cutoff in dated else None),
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
    columns = {name: attachment for attachment, rows in samples.items() for name in rows}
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
        offered = answers.questions.event_values(columns[name], name)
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
        answers.dataset.amend(attachment, **{field: column})

    with st.container(horizontal=True):
        for field, noun in (("id_column", "IDs"), ("time_column", "Times")):
            options = list(dict.fromkeys([*rows.columns, *[NO_TIME] * (field == "time_column")]))
            chosen = answers.questions.among(getattr(attachment, field), options)
            st.selectbox(
                f"{noun} in {literal(attachment.source.name)}",
                options,
                None,
                placeholder="Work it out",
                **bound(
                    answers.key(f"{attachment.key}-{field}"),
                    chosen,
                    partial(save, field),
                ),
            )
    st.dataframe(rows, hide_index=True)
