"""The Data page's questions: which rows are positive, and how they were found."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.common.actions import button
from pages.components.common.forms import Answers, Binding
from pages.components.common.text import literal
from pages.components.data import roles_form
from pu_core.data.columns import NUMBER
from pu_core.data.definition import Choices, Purpose
from pu_core.data.masking import LabelMasking
from pu_core.data.sampling import BIASED, CASE_CONTROL, SINGLE_SAMPLE, TYPICAL, UNSURE
from pu_core.errors import OpenQuestion, listing

_SAMPLINGS = {
    SINGLE_SAMPLE: (
        "They turned up among the others",
        "One list of customers or cases, in which some became known as positive.",
    ),
    CASE_CONTROL: (
        "They were collected separately",
        "Positives from elsewhere, added to a sample of everyone.",
    ),
}
_LABELLINGS = {
    UNSURE: ("Not sure", "Every range then allows for many more that are unlike them."),
    TYPICAL: ("By chance: they are typical", "Any positive was as likely to become known."),
    BIASED: ("The obvious ones came first", "Such as the biggest, or those that a rule caught."),
}
_MOST_SWAYING = 6
_BY_FREQUENCY, _BY_COUNTS = "Keep a share of the labels", "Draw set numbers of rows"
_MASKINGS = {_BY_FREQUENCY: LabelMasking(0.3), _BY_COUNTS: LabelMasking(None, 100, 300, 0.3)}


def ask(answers: Answers) -> bool:
    """Whether the label is settled. If it is not, the form has said what it needs."""
    build, masking = answers.build, answers.choices.masking
    # The questions about the known positives wait until there are some.
    left, right = (
        st.columns(2, border=True) if masking or not build.lacks_label else (st.container(border=True), None)
    )
    with left:
        st.subheader(f"Which {'images' if build.is_images else 'rows'} are known positives?", anchor=False)
        has_values = _ask_label(answers)
        if build.is_label_guessed and has_values:
            _ask_to_confirm(answers)
        if right and not masking:
            _ask_sampling(answers)
        st.toggle(
            "Benchmark mode: every class is known",
            help="Hides most labels to make a test problem. The true classes only judge the result.",
            **answers.bind(
                "benchmark",
                bool(masking),
                lambda choices, on: replace(choices, masking=_MASKINGS[_BY_FREQUENCY] if on else None),
            ),
        )
    if right:
        with right:
            if masking:
                _ask_masking(answers, masking)
            else:
                _ask_labelling(answers)
                _ask_background(answers)
    if build.label is not None and not has_values and not build.is_one_folder:
        if answers.questions.is_label_a_folder:
            raise OpenQuestion(
                "Choose the folders that hold your known positives. If none does, search for some, "
                "or add them as a second folder."
            )
        raise OpenQuestion("Choose the column that marks your known positives, and the value that does.")
    if build.is_label_guessed:
        return False
    if build.label is not None and build.is_images:
        _ask_group(answers)
    elif build.label is not None:
        with st.container(border=True):
            roles_form.ask(answers)
    return True


def _ask_label(answers: Answers) -> bool:
    """Whether anything marks the positives."""
    build, choices, questions = answers.build, answers.choices, answers.questions
    by_files, columns, label = questions.is_marked_by_files, questions.label_columns, questions.label
    if by_files:
        by = "files" if build.definition.attached(Purpose.POSITIVES) else "search"
        by = "events" if choices.positive_event else by
        st.markdown(f"Those of the {by} above.")
        if build.is_images:
            return True
    area: Any = st
    if not build.is_images or len(columns) > 1:
        left, area = st.columns(2)
        left.selectbox(
            "And those marked in" if by_files else "Label column",
            columns,
            None if by_files or label is None else 0,
            placeholder="No column" if by_files else "Choose one",
            **answers.bind(
                f"label-{by_files}",
                label,
                lambda choices, name: replace(choices, label=name, positive=None, unlabeled=()),
            ),
        )
    if label is None:
        return by_files
    counts, chosen = questions.label_values(label)
    is_inverse = bool(choices.unlabeled)

    def choose(choices: Choices, values: Sequence[str], inverse: bool) -> Choices:
        positive, unlabeled = ((), tuple(values)) if inverse else (tuple(values), ())
        return replace(choices, label=label, positive=positive, unlabeled=unlabeled)

    title = (
        "Folders of positives"
        if build.is_images and questions.is_label_a_folder
        else "Values that mean positive"
    )
    values = area.multiselect(
        "Values that mean unlabeled" if is_inverse else title,
        counts,
        format_func=counts.__getitem__,
        help="Blanks, and all that is not positive, count as unlabeled: they may be positive or not.",
        **answers.bind(
            f"positive-{label}-{is_inverse}",
            chosen,
            lambda choices, values: choose(choices, values, is_inverse),
            counts,
        ),
    )
    if len(counts) > 2:
        commonest = list(counts)[:1]
        area.checkbox(
            "Name the unlabeled instead",
            help="Every other value then marks a known positive.",
            **answers.bind("inverse", is_inverse, lambda choices, on: choose(choices, commonest * on, on)),
        )
    return by_files or bool(values)


def _ask_to_confirm(answers: Answers) -> None:
    label = answers.build.label
    st.warning(
        literal(
            f"{listing([label])} is only a guess, because it has two values. Does it mark your known "
            "positives? If not, choose another column, or add them as a second file above."
        ),
        icon=":material/help:",
    )
    confirm = partial(answers.dataset.choose, lambda choices: replace(choices, label=label))
    button("Yes, it does", confirm, answers.key(f"confirm-{label}"), type="primary")


def _ask_group(answers: Answers) -> None:
    options, group = answers.questions.image_groups, answers.build.column(answers.choices.group)
    with st.expander("How images are held out", type="compact"):
        st.selectbox(
            "Keep together by",
            options,
            None,
            options.__getitem__,
            help="Images of one specimen, patient or plate then stay on one side of each split.",
            placeholder="(none)",
            width=320,
            **answers.field("group", group if group in options else None),
        )


def _ask_sampling(answers: Answers) -> None:
    st.radio(
        "Where did they come from?",
        _SAMPLINGS,
        format_func=lambda sampling: _SAMPLINGS[sampling][0],
        captions=[example for _, example in _SAMPLINGS.values()],
        help="The manual calls these single-sample and case-control.",
        **answers.field("sampling", answers.build.sampling),
    )


def _ask_labelling(answers: Answers) -> None:
    build, choices = answers.build, answers.choices
    st.subheader("How did they become known?", anchor=False)
    st.radio(
        "How the positives became known",
        _LABELLINGS,
        format_func=lambda labelling: _LABELLINGS[labelling][0],
        captions=[example for _, example in _LABELLINGS.values()],
        label_visibility="collapsed",
        **answers.field("labelling", choices.labelling),
    )
    if choices.labelling == BIASED and not build.is_images:
        columns = [name for name in build.profiles if name not in (build.label, build.id_column)]
        st.multiselect(
            "Which columns made a positive likelier to become known?",
            columns,
            placeholder="Name them, if you can",
            help="A run then shows its recall by these columns. They need not be features.",
            max_selections=_MOST_SWAYING,
            **answers.bind(
                "labelling-columns",
                [name for name in map(build.column, choices.labelling_columns) if name in columns],
                lambda choices, names: replace(choices, labelling_columns=tuple(names)),
            ),
        )


def _ask_background(answers: Answers) -> None:
    build = answers.build
    chosen = build.column(answers.choices.background)
    has_file = build.definition.attached(Purpose.BACKGROUND)
    st.selectbox(
        "**Who had a chance to become known?**",
        list(dict.fromkeys([*answers.questions.background_columns, *filter(None, [chosen])])),
        None,
        lambda name: f"Those marked in “{name}”",
        placeholder="Those of the file above" if has_file else "Everyone",
        help="If only some customers were contacted, or only some sites searched, name them, here or as a "
        "second file. Otherwise the model learns where you looked.",
        **answers.bind("background", chosen, lambda choices, name: replace(choices, background=name)),
    )


def _ask_masking(answers: Answers, masking: LabelMasking) -> None:
    def part(name: str, shown: object, percent: bool = False) -> Binding:
        def edit(choices: Choices, value: Any) -> Choices:
            return replace(
                choices,
                masking=replace(choices.masking or masking, **{name: value / 100 if percent else value}),
            )

        return answers.bind(f"masking-{name}", shown, edit)

    st.subheader("Which labels should stay?", anchor=False)
    st.radio(
        "How to hide labels",
        _MASKINGS,
        horizontal=True,
        label_visibility="collapsed",
        **answers.bind(
            "masking",
            _BY_FREQUENCY if masking.label_frequency else _BY_COUNTS,
            lambda choices, way: replace(choices, masking=_MASKINGS[way]),
        ),
    )
    if masking.label_frequency:
        label, help = "Positives that keep their label", "The label frequency, in a single-sample problem."
        st.slider(
            label,
            1,
            100,
            format="%d%%",
            help=help,
            **part("label_frequency", round(100 * masking.label_frequency), True),
        )
        build = answers.build
        numbers = [
            name for name, each in build.profiles.items() if each.kind == NUMBER and name != build.label
        ]
        if numbers and not build.is_images:
            st.selectbox(
                "Favour positives that are high in",
                numbers,
                None,
                placeholder="(nothing: keep labels at random)",
                help="Makes the known positives untypical, to try PUSB and SAR-EM on.",
                **part("favoured", masking.favoured if masking.favoured in numbers else None),
            )
        return
    first, second, third = st.columns(3)
    help = "The result is a case-control problem, as in the policyPU paper."
    first.number_input("Known positives", 1, step=50, **part("n_labeled", masking.n_labeled))
    second.number_input("Unlabeled rows", 1, step=50, **part("n_unlabeled", masking.n_unlabeled))
    third.number_input(
        "Of those positive, %",
        1,
        99,
        step=5,
        help=help,
        **part("unlabeled_prior", round(100 * masking.unlabeled_prior), True),
    )
