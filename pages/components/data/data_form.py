"""The Data page's questions: which rows are positive, and how they were found."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.components.common import session
from pages.components.common.session import OpenTable, key
from pages.components.data import roles_form
from pu_core.data import roles
from pu_core.data.columns import NUMBER
from pu_core.data.label_columns import Positive, positive_values
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import KNOWN
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE
from pu_core.data.spec import DataSpec, make_spec, usual_sampling
from pu_core.errors import InputError
from pu_core.io.images.image_sets import FILE, FOLDER
from pu_core.io.images.pictures import PICTURE
from pu_core.io.tables.cells import as_key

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
_BY_FREQUENCY, _BY_COUNTS = "Keep a share of the labels", "Draw set numbers of rows"


def ask(table: OpenTable) -> DataSpec:
    """Widgets start from the table's earlier answers, or else from suggestions."""
    earlier, profiles = table.spec, session.profiles(table.digest)
    images = roles.is_image_set(profiles)
    left, right = st.columns(2, border=True)
    with left:
        st.subheader(f"Which {'images' if images else 'rows'} are known positives?", anchor=False)
        label, positive = _ask_label(table, images)
        benchmark = st.toggle(
            "Benchmark mode: every class is known",
            bool(earlier and earlier.hiding),
            help="Hides most labels to make a test problem. The true classes only judge the result.",
            key=key("benchmark"),
        )
    with right:
        numbers = [
            name
            for name, profile in profiles.items()
            if profile.kind == NUMBER and name != label and not images
        ]
        usual = next(
            (j.sampling for j in table.joins if j.column == KNOWN), usual_sampling(profiles, label or "")
        )
        hiding = _ask_hiding(earlier.hiding if earlier else None, numbers) if benchmark else None
        sampling = hiding.sampling if hiding else _ask_sampling(earlier, usual)
    if images and len(profiles) == 3 and label == FOLDER and profiles[FOLDER].distinct == 1:
        raise InputError(
            "These images are all in one folder. Add your known positives above, as a separate folder."
        )
    if label is None or not positive:
        raise InputError(
            "Choose the column that marks your known positives, and the value that does. Or add them as a "
            "second file."
        )
    if images:
        spec, _ = make_spec(table.name, profiles, label, positive, group=_ask_group(table, label))
        spec = replace(spec, copies=earlier.copies) if earlier else spec
    else:
        with st.container(border=True):
            spec = roles_form.ask(table, label, positive)
    return replace(spec, table=table.digest, sampling=sampling, hiding=hiding, edges=table.edges)


def _ask_label(table: OpenTable, images: bool) -> tuple[str | None, Positive]:
    profiles, earlier = session.profiles(table.digest), table.spec
    columns = [name for name in profiles if not (images and name in (FILE, PICTURE))]
    label = earlier.label if earlier else roles.suggest_label(profiles)
    area: Any = st
    if not images or len(columns) > 1:
        left, area = st.columns(2)
        label = left.selectbox("Label column", columns, _place(label, columns), key=key("label"))
    if label is None:
        return None, None
    counts = session.values_of(table.digest, label)
    start = earlier.positive if earlier and earlier.label == label else None
    started = {as_key(value) for value in positive_values(start or profiles[label].obvious_positive)}
    positive = area.multiselect(
        "Folders of positives" if images and label == FOLDER else "Values that mean positive",
        counts,
        [value for value in counts if as_key(value) in started],
        format_func=lambda value: f"{value} ({counts[value]:,})",
        help="Everything else, blanks included, counts as unlabeled: it may be positive or not.",
        key=key(f"positive-{label}"),
    )
    return label, positive


def _ask_group(table: OpenTable, label: str) -> str | None:
    options = [None, *(name for name in session.profiles(table.digest) if name not in (label, PICTURE))]
    with st.expander("How images are held out", type="compact"):
        return st.selectbox(
            "Keep together by",
            options,
            _place(table.spec.group if table.spec else None, options) or 0,
            format_func=lambda name: {None: "(none)", FILE: "The folder that each file is in"}.get(
                name, name
            ),
            help="Images of one specimen, patient or plate then stay on one side of each split.",
            key=key(f"image-group-{label}"),
            width=320,
        )


def _ask_sampling(earlier: DataSpec | None, usual: str) -> str:
    st.subheader("How did you get them?", anchor=False)
    return st.radio(
        "How the known positives were collected",
        _SAMPLINGS,
        list(_SAMPLINGS).index(earlier.sampling if earlier and not earlier.hiding else usual),
        format_func=lambda sampling: _SAMPLINGS[sampling][0],
        captions=[f"{example} ({sampling.capitalize()})" for sampling, (_, example) in _SAMPLINGS.items()],
        key=key("sampling"),
        label_visibility="collapsed",
    )


def _ask_hiding(earlier: LabelMasking | None, numbers: list[str]) -> LabelMasking:
    st.subheader("Which labels should stay?", anchor=False)
    by_counts = earlier is not None and earlier.label_frequency is None
    way = st.radio(
        "How to hide labels",
        [_BY_FREQUENCY, _BY_COUNTS],
        int(by_counts),
        horizontal=True,
        key=key("hiding"),
        label_visibility="collapsed",
    )
    if way == _BY_FREQUENCY:
        start = round(100 * ((earlier and earlier.label_frequency) or 0.3))
        label, help = "Positives that keep their label", "The label frequency, in a single-sample problem."
        frequency = st.slider(label, 1, 100, start, format="%d%%", help=help, key=key("kept")) / 100
        if not numbers:
            return LabelMasking(frequency)
        favoured = st.selectbox(
            "Favour positives that are high in",
            [None, *numbers],
            _place(earlier.favoured if earlier else None, [None, *numbers]) or 0,
            format_func=lambda name: name or "(nothing: keep labels at random)",
            help="Makes the known positives untypical, to try PUSB and SAR-EM on.",
            key=key("favoured"),
        )
        return LabelMasking(frequency, favoured=favoured)
    drawn = earlier if earlier and by_counts else LabelMasking(None, 100, 300, 0.3)
    first, second, third = st.columns(3)
    help = "The result is a case-control problem, as in the policyPU paper."
    return LabelMasking(
        None,
        first.number_input("Known positives", 1, None, drawn.n_labeled, 50, key=key("n-labeled")),
        second.number_input("Unlabeled rows", 1, None, drawn.n_unlabeled, 50, key=key("n-unlabeled")),
        third.number_input(
            "Of those positive, %", 1, 99, round(100 * drawn.unlabeled_prior), 5, help=help, key=key("share")
        )
        / 100,
    )


def _place(value: str | None, options: list[Any]) -> int | None:
    return options.index(value) if value in options else None
