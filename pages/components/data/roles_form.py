"""What each column is for, how it is read, and how the rows are split."""

from dataclasses import replace

import streamlit as st

from pages.components.common import session
from pages.components.common.session import OpenTable, key
from pages.components.common.text import literal
from pu_core.data import roles
from pu_core.data.columns import DATE, KINDS, NUMBER
from pu_core.data.label_columns import Positive
from pu_core.data.spec import DROPPED, DataSpec, make_spec


def ask(table: OpenTable, label: str, positive: Positive) -> DataSpec:
    st.subheader("What is each column for?", anchor=False)
    profiles, start = session.profiles(table.digest), table.spec
    if start is None or start.label != label:
        matched = [(joined.id_column, roles.ID) for joined in table.joins[:1] if joined.id_column]
        start, _ = make_spec(table.name, profiles, label, positive, matched)
    others = [name for name in profiles if name != label]

    def one(title: str, value: str | None, help: str, options: list[str] = others) -> str | None:
        place = options.index(value) + 1 if value in options else 0
        return st.selectbox(
            title,
            [None, *options],
            place,
            lambda name: "(none)" if name is None else name,
            key(f"{title}-{label}"),
            help,
        )

    with st.container(horizontal=True):
        single = {
            roles.ID: one("ID", start.id, "Names the rows in your ranked list. It is never a feature."),
            roles.TRUTH: one(
                "True class",
                start.truth,
                "If you have them, estimates are shown beside the truth. PU methods never train on them.",
            ),
            roles.LOYALTY: one(
                "Already loyal",
                start.loyal,
                "Double PU: marks the known positives whom you need not win. The targets are then the "
                "interested who are not loyal.",
            ),
        }
    ignored = st.multiselect(
        "Ignore",
        others,
        [name for name in others if start.role_of(name) == roles.IGNORE],
        placeholder="Nothing",
        help="The model does not learn from these, but your list can carry them along.",
        key=key(f"ignore-{label}"),
    )
    suggested = [profiles[name] for name in others if profiles[name].reason]
    lines = [f"**{literal(p.name)}**: suggested role “{p.role}”, as {p.reason}." for p in suggested[:8]]
    question = (
        "Every other column is a feature. **Was each recorded before its row became a known positive?** If "
        "not, ignore it."
    )
    st.caption("  \n".join([*lines, question]))

    with st.expander("How columns are read, and how rows are held out", type="compact"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            group = one(
                "Keep together by",
                start.group,
                "Rows of one account or patient then stay on one side of each split.",
            )
            ordered = [name for name in others if profiles[name].kind in (DATE, NUMBER)]
            time = one(
                "Hold out the latest by",
                start.time,
                "The model is then judged on rows later than those it learned from.",
                ordered,
            )
        drop = st.checkbox("Keep one of each duplicate", start.copies == DROPPED, key=key("drop"))
        kinds = _ask_kinds([profiles[name] for name in others], start)
    chosen = [(name, role) for role, name in single.items() if name is not None]
    chosen += [
        (name, roles.IGNORE if name in (*ignored, group) else roles.FEATURE)
        for name in others
        if name not in single.values()
    ]
    spec, _ = make_spec(table.name, profiles, label, positive, chosen, kinds, group, time)
    return replace(spec, copies=DROPPED) if drop else spec


def _ask_kinds(profiles: list[roles.ColumnProfile], start: DataSpec) -> list[tuple[str, str]]:
    rows = [
        {
            "Column": p.name,
            "Read as": start.features.get(p.name, p.kind),
            "Distinct values": p.distinct,
            "Missing": p.missing,
        }
        for p in profiles
    ]
    choice = st.column_config.SelectboxColumn(options=KINDS, required=True, help="Click a cell to change it.")
    edited = st.data_editor(
        rows,
        hide_index=True,
        disabled=["Column", "Distinct values", "Missing"],
        column_config={"Read as": choice},
        key=key(f"kinds-{start.label}"),
    )
    return [(str(row["Column"]), str(row["Read as"])) for row in edited]
