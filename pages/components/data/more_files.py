"""Files that go with the table, such as positives, events and exclusions, and saved settings."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from pages.components.common import uploads
from pages.components.common.actions import asking, button, offer_answers, tell
from pages.components.common.forms import bound
from pages.components.common.tables import offer
from pages.components.common.text import literal, message, plain_errors, without_flags
from pages.components.common.waiting import reading_progress
from pages.components.data import database_form, file_form
from pages.components.data.file_form import READING_QUESTIONS, UPLOAD, WAYS, ask_list
from pages.components.train import drafts
from pu_core.data.definition import Attachment, Purpose
from pu_core.datasets.assembly import Contribution
from pu_core.datasets.building import Build
from pu_core.files import file_stem
from pu_core.studio.dataset import Dataset
from pu_core.studio.questions import DataQuestions

_LISTS = "A list of IDs, or a table of rows with the same columns; for images or texts, a folder or ZIP."
# Each purpose's title, its uploader's label, and what it is for.
_WORDS = {
    Purpose.POSITIVES: ("Known positives", "The known positives", _LISTS),
    Purpose.EVENTS: (
        "Events",
        "A related table",
        "Transactions, visits or the like, with an ID and a date in each row. They are summarised as "
        "features. A table with one row for each ID is simply joined.",
    ),
    Purpose.NEGATIVES: (
        "Negatives",
        "The confirmed negatives",
        f"If you know some rows to be negative, Auto and PNU learn from them. {_LISTS}",
    ),
    Purpose.BACKGROUND: (
        "Who had a chance",
        "Those who had a chance to become known",
        f"Everyone you contacted, every claim that was investigated, every site that was searched. {_LISTS}",
    ),
    Purpose.LOYAL: (
        "Loyal customers",
        "The interested and loyal",
        "To find those who are interested but not loyal yet, add the interested who are loyal.",
    ),
    Purpose.EDGES: (
        "Links",
        "An edge list",
        "Two columns of IDs, a row for each link, such as a payment. Neighbours then help to judge a row.",
    ),
    Purpose.EXCLUSIONS: (
        "Exclusions",
        "Leave out these IDs",
        "Such as a do-not-contact list. Its rows stay off every list of this data set, also of later runs.",
    ),
}
TITLES = {purpose: title for purpose, (title, _, _) in _WORDS.items()}


def show(dataset: Dataset, build: Build) -> None:
    title = "Add a second file: known positives, events, negatives, links, exclusions and more"
    database_form.start_at(build.definition.source.query)
    with st.expander(title, build.lacks_label):
        usual = st.session_state.get("usual_way", UPLOAD)
        way = st.segmented_control(
            "From",
            WAYS,
            required=True,
            label_visibility="collapsed",
            **bound("second-way", usual, lambda way: st.session_state.update(usual_way=way)),
        )
        *tabs, settings = st.tabs([*TITLES.values(), "Saved settings"])
        for tab, purpose in zip(tabs, _WORDS, strict=True):
            with tab:
                st.caption(_WORDS[purpose][2])
                ask(dataset, purpose, way or usual)
        with settings, plain_errors():
            _ask_settings(dataset)
    show_attached(dataset, dataset.contributions())


def ask(dataset: Dataset, purpose: Purpose, way: str = UPLOAD) -> None:
    key, (_, label, help) = f"{purpose}-{dataset.id}", _WORDS[purpose]
    with plain_errors(), asking(key, dataset.reread, READING_QUESTIONS):
        if not (chosen := ask_list(way, label, key, help)):
            return
        with reading_progress() as progress:
            dataset.attach(purpose, chosen.given, chosen.sheet, progress)
        file_form.clear(key)
        st.rerun()


def show_attached(dataset: Dataset, contributions: Iterable[Contribution]) -> None:
    for contribution in contributions:
        attachment, report = contribution.attachment, contribution.report
        report = report if attachment.source.name in report else f"{attachment.source.name}: {report}"
        left, right = st.columns([2, 1], vertical_alignment="center")
        if contribution.failed:
            box = left.info if contribution.question else left.error
        else:
            box = left.success if contribution.is_clean else left.warning
        purpose = Purpose.POSITIVES if attachment.purpose == Purpose.TICKED else attachment.purpose
        answers = contribution.answers
        settle: Callable[[Any], object] = dataset.put
        if (question := contribution.question) and question.option in READING_QUESTIONS:
            answers, settle = question.answers, partial(dataset.reread, question.option)
        box(f"**{TITLES[purpose]}.** {literal(without_flags(report)) if answers else message(report)}")
        if answers:
            offer_answers(answers, settle, f"{dataset.id}-{attachment.key}", contribution.failed)
        with right.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
            if (unmatched := contribution.unmatched) is not None and len(unmatched):
                name = f"{file_stem(attachment.source.name)}-unmatched.csv"
                offer("Unmatched", unmatched.copy, name, of=attachment.key)
            _offer_matching(dataset, contribution)
            key = f"remove-{dataset.id}-{attachment.key}"
            button("Remove", partial(_remove, dataset, attachment), key, icon=":material/close:")


def _offer_matching(dataset: Dataset, contribution: Contribution) -> None:
    attachment = contribution.attachment
    if attachment.purpose == Purpose.TICKED or not (columns := DataQuestions(dataset.build).match_columns):
        return
    chosen = [part.partition("=")[0] for part in attachment.match]

    def save(names: list[str]) -> None:
        dataset.amend(attachment, match=tuple(names))

    with st.popover("Match by"):
        st.multiselect(
            "The column that this file names rows by, or several that do so together",
            list(dict.fromkeys([*columns, *chosen])),
            placeholder="Work it out",
            width=320,
            **bound(f"match-{dataset.id}-{attachment.key}", chosen, save),
        )


def _remove(dataset: Dataset, attachment: Attachment) -> None:
    tell(f"{attachment.source.name} was removed.", dataset.detach(attachment))


def _ask_settings(dataset: Dataset) -> None:
    key = f"settings-{dataset.id}"
    if not (saved := uploads.ask("Settings that you downloaded on the Use page", key, type="json")):
        return
    name, content = saved.files[-1]
    spec, undo = dataset.follow_settings(content, name)
    drafts.start_from(dataset, spec)
    tell(f"{name} has set the columns here, and the method on Train.", undo)
    uploads.clear(key)
    st.rerun()
