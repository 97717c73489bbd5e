"""What each column is for, how it is read, and how the rows are split."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common.actions import button, guarded
from pages.components.common.forms import Answers
from pages.components.common.text import literal, small_print
from pu_core.data import roles
from pu_core.data.columns import DATE, KINDS, NUMBER
from pu_core.data.definition import Choices, Purpose
from pu_core.data.spec import DataSpec

_SINGLE_ROLES = {
    roles.ID: ("ID", "Names the rows in your ranked list. It is never a feature."),
    roles.TRUTH: (
        "True class",
        "If you have them, estimates are shown beside the truth. PU methods never train on them.",
    ),
    roles.LOYALTY: (
        "Already loyal",
        "Double PU: marks the known positives whom you need not win. The targets are then the interested who "
        "are not loyal.",
    ),
}


def ask(answers: Answers) -> None:
    st.subheader("What is each column for?", anchor=False)
    spec = answers.build.assigned.spec
    others = [profile for name, profile in answers.build.profiles.items() if name != spec.label]
    with st.container(horizontal=True):
        for role in _SINGLE_ROLES:
            _ask_holder(answers, spec, role, others)
        if (loyal := spec.loyal_column or spec.loyal) not in (None, roles.LOYAL):
            _ask_loyal_values(answers, str(loyal))
    if column := answers.questions.may_mark_loyal:
        button(
            f"Does “{literal(column)}” mark those who are loyal already? Then seek the others",
            partial(answers.dataset.choose, lambda choices: choices.with_holder(roles.LOYALTY, column, [])),
            answers.key(f"loyal-suggested-{column}"),
            type="tertiary",
            icon=":material/lightbulb:",
        )
    _ask_ignored(answers, spec, [profile.name for profile in others])
    suggested = [profile for profile in others if profile.reason]
    why = [f"- **{literal(p.name)}**: suggested role “{p.role}”, as {p.reason}." for p in suggested[:8]]
    small_print("Ignore whatever was recorded only after a row became a known positive.", "\n".join(why))
    with st.expander("How columns are read, and how rows are held out", type="compact"):
        _ask_split(answers, spec, others)
        st.checkbox(
            "Keep one of each duplicate", **answers.field("drop_duplicates", answers.choices.drop_duplicates)
        )
        _ask_kinds(answers, spec, others)


def _ask_holder(answers: Answers, spec: DataSpec, role: str, others: list[roles.ColumnProfile]) -> None:
    by_file = (
        role == roles.LOYALTY
        and spec.loyal == roles.LOYAL
        and answers.build.definition.attached(Purpose.LOYAL)
    )
    names = [profile.name for profile in others if not (by_file and profile.name == roles.LOYAL)]
    holder = next((name for name in names if spec.role_of(name) == role), None)
    # Otherwise a column that is suggested for the role would step in.
    rivals = [
        p.name
        for p in others
        if p.name == holder or (p.role == role and spec.role_of(p.name) == roles.IGNORE)
    ]
    st.selectbox(
        _SINGLE_ROLES[role][0],
        names,
        None,
        help=_SINGLE_ROLES[role][1],
        placeholder="Only those of the file" if by_file else "(none)",
        **answers.bind(
            role,
            holder,
            lambda choices, name: replace(
                choices.with_holder(role, name, rivals),
                loyal_values=() if role == roles.LOYALTY else choices.loyal_values,
            ),
        ),
    )


def _ask_loyal_values(answers: Answers, column: str) -> None:
    counts, chosen = answers.questions.loyal_values(column)
    st.multiselect(
        "Values that mean loyal",
        counts,
        format_func=counts.__getitem__,
        **answers.bind(
            f"loyal-{column}",
            chosen,
            lambda choices, values: replace(choices, loyal_values=tuple(values)),
            counts,
        ),
    )


def _ask_ignored(answers: Answers, spec: DataSpec, names: list[str]) -> None:
    shown = [name for name in names if spec.role_of(name) == roles.IGNORE]

    def edit(choices: Choices, ignored: list[str]) -> Choices:
        added = {name: roles.IGNORE for name in ignored if name not in shown}
        return choices.with_roles(added | {name: roles.FEATURE for name in shown if name not in ignored})

    st.multiselect(
        "Ignore",
        names,
        placeholder="Nothing",
        help="The model does not learn from these, but your list can carry them along.",
        **answers.bind("ignore", shown, edit),
    )


def _ask_split(answers: Answers, spec: DataSpec, others: list[roles.ColumnProfile]) -> None:
    def group_by(choices: Choices, name: str | None) -> Choices:
        role = name and spec.role_of(name)
        held = {name: roles.IGNORE if role == roles.FEATURE else str(role)} if name else {}
        return replace(choices.with_roles(held), group=name)

    names, time = [profile.name for profile in others], answers.build.column(answers.choices.time)
    ordered = [profile.name for profile in others if profile.kind in (DATE, NUMBER) or profile.name == time]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Keep together by",
            names,
            None,
            help="Rows of one account or patient then stay on one side of each split.",
            placeholder="(none)",
            **answers.bind("group", spec.group if spec.group in names else None, group_by),
        )
        st.selectbox(
            "Hold out the latest by",
            ordered,
            None,
            help="The model is then judged on rows later than those it learned from.",
            placeholder="(none)",
            **answers.field("time", time if time in ordered else None),
        )


def _ask_kinds(answers: Answers, spec: DataSpec, profiles: list[roles.ColumnProfile]) -> None:
    kinds = {p.name: spec.columns.get(p.name) or answers.choices.kinds.get(p.name, p.kind) for p in profiles}
    rows = [
        {"Column": p.name, "Read as": kinds[p.name], "Distinct values": p.distinct, "Missing": p.missing}
        for p in profiles
    ]
    key = answers.key(f"kinds-{hash(tuple(kinds.items()))}")

    def save() -> None:
        edits = st.session_state[key]["edited_rows"]
        chosen = {profiles[int(place)].name: edit["Read as"] for place, edit in edits.items()}
        answers.dataset.choose(lambda choices: replace(choices, kinds=choices.kinds | chosen))

    choice = st.column_config.SelectboxColumn(options=KINDS, required=True, help="Click a cell to change it.")
    st.data_editor(
        rows,
        hide_index=True,
        disabled=["Column", "Distinct values", "Missing"],
        column_config={"Read as": choice},
        key=key,
        on_change=guarded(save),
    )
