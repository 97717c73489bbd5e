"""Files that go with the table, such as positives, events and exclusions, and saved settings."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import asking, guarded, offer_answers, tell
from pages.components.common.forms import bound
from pages.components.common.keeping import empty, fresh, reading_progress
from pages.components.common.text import literal, message, plain_errors, without_flags
from pages.components.data import database_form
from pages.components.data.file_form import READING_QUESTIONS, UPLOAD, WAYS, ask_list, reread
from pages.components.train import drafts
from pu_core.data.definition import Attachment, Choices, DatasetDefinition, Purpose
from pu_core.preparing.pictures import PICTURE
from pu_core.workspace.datasets.assembly import Contribution
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.exclusions import Exclusions
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.saved_spec import on_new_data, read_spec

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


def show(dataset: StoredDataset, build: Build) -> None:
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
        *tabs, settings = st.tabs([*(words[0] for words in _WORDS.values()), "Saved settings"])
        for tab, purpose in zip(tabs, _WORDS, strict=True):
            with tab:
                st.caption(_WORDS[purpose][2])
                ask(dataset, purpose, way or usual)
        if build.definition.attachments or build.definition.choices.match_column:
            with tabs[0]:
                _ask_match_column(dataset, build)
        with settings, plain_errors():
            _ask_settings(dataset, build)
    show_attached(dataset, _contributions(build))


def ask(dataset: StoredDataset, purpose: Purpose, way: str = UPLOAD) -> None:
    key, (_, label, help) = f"{purpose}-{dataset.id}", _WORDS[purpose]
    with plain_errors(), asking(key, partial(reread, dataset), READING_QUESTIONS):
        if not (chosen := ask_list(way, label, key, help)):
            return
        with reading_progress() as progress:
            reading = dataset.definition().source.reading
            for source in session.sources(progress).load_for(purpose, chosen.given, reading, chosen.sheet):
                dataset.change(partial(DatasetDefinition.attaching, purpose=purpose, source=source))
        empty(key)
        st.rerun()


def show_attached(dataset: StoredDataset, contributions: Iterable[Contribution]) -> None:
    for contribution in contributions:
        attachment, report = contribution.attachment, contribution.report
        report = report if attachment.source.name in report else f"{attachment.source.name}: {report}"
        left, right = st.columns([8, 1], vertical_alignment="center")
        if contribution.failed:
            box = left.info if contribution.question else left.error
        else:
            box = left.success if contribution.is_clean else left.warning
        purpose = Purpose.POSITIVES if attachment.purpose == Purpose.TICKED else attachment.purpose
        answers, settle = contribution.answers, partial(_replace, dataset)
        if (question := contribution.question) and question.option in READING_QUESTIONS:
            answers, settle = question.answers, partial(reread, dataset, question.option)
        box(f"**{_WORDS[purpose][0]}.** {literal(without_flags(report)) if answers else message(report)}")
        if answers:
            offer_answers(answers, settle, f"{dataset.id}-{attachment.key}", contribution.failed)
        with right:
            remove = guarded(partial(_remove, dataset, attachment))
            st.button(
                "Remove",
                icon=":material/close:",
                on_click=remove,
                key=f"remove-{dataset.id}-{attachment.key}",
            )


def _replace(dataset: StoredDataset, attachment: Attachment) -> None:
    dataset.change(lambda definition: definition.with_attachment(attachment))


def _remove(dataset: StoredDataset, attachment: Attachment) -> None:
    dataset.change(lambda definition: definition.without(attachment))
    undo = partial(dataset.change, lambda definition: definition.with_attachment(attachment))
    tell(f"{attachment.source.name} was removed.", undo)


def _contributions(build: Build) -> list[Contribution]:
    files, identity = build.definition.attached(Purpose.EXCLUSIONS), build.identity
    inputs = (files, build.assembly.digest, identity.id_column, identity.version)
    return [
        *build.assembly.contributions,
        *map(build.links_from, build.definition.attached(Purpose.EDGES)),
        *session.memo(
            "exclusions", inputs, lambda: Exclusions.of(files, identity, build.content).contributions
        ),
    ]


def _ask_match_column(dataset: StoredDataset, build: Build) -> None:
    def save(column: str | None) -> None:
        dataset.choose(lambda choices: replace(choices, match_column=column))

    columns = [name for name in build.source_table.cells if name != PICTURE]
    chosen = build.definition.choices.match_column
    shown = build.column(chosen) or chosen
    options = list(dict.fromkeys([*columns, *filter(None, [shown])]))
    st.selectbox(
        "Match IDs in",
        options,
        None,
        placeholder="Work it out",
        width=320,
        **bound(f"match-{dataset.id}", shown, save),
    )


def _ask_settings(dataset: StoredDataset, build: Build) -> None:
    key = f"settings-{dataset.id}"
    saved = st.file_uploader("Settings that you downloaded on the Use page", "json", key=fresh(key))
    if not saved:
        return
    has_edges, earlier = bool(build.definition.attached(Purpose.EDGES)), build.definition.choices
    following = replace(earlier, recipes=read_spec(saved.getvalue(), saved.name).data.related)
    columns = replace(build, definition=replace(build.definition, choices=following)).profiles
    spec = on_new_data(saved.getvalue(), saved.name, columns, build.name, has_edges)
    wanted = Choices.of(spec.data, columns).with_events_of(following)
    dataset.choose(lambda choices: replace(wanted, match_column=choices.match_column))
    drafts.start_from(dataset, spec)
    tell(
        f"{saved.name} has set the columns here, and the method on Train.",
        partial(dataset.choose, lambda _: earlier),
    )
    empty(key)
    st.rerun()
