"""The ranked list: how long it is, what to expect of it, and its downloads."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common.actions import guarded, tell
from pages.components.common.cards import chart_cards, figure_cards
from pages.components.common.forms import Form
from pages.components.common.tables import offer
from pages.components.data import more_files
from pages.components.use import sample_view, top_view
from pu_core.data.definition import Purpose
from pu_core.export.score_file import EXCEL_ROWS
from pu_core.files import file_stem
from pu_core.lists.making import Draft, ListRequest
from pu_core.lists.shortlist import MOST_WITH_REASONS, Shortlist
from pu_core.studio.lists import Lists

_BY_NUMBER, _BY_SCORE, _BY_COSTS = "A number", "A lowest score", "Costs"


def show(lists: Lists) -> None:
    ranked, dataset = lists.ranked, lists.run.dataset
    form = Form(dataset, "list")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander(
        "More options: a name, reasons, extra columns, exclusions, a control group", type="compact"
    ):
        request = _ask_options(form, lists)
    with st.container():
        more_files.show_attached(dataset, ranked.exclusions.contributions)
    if not len(ranked.ranking):
        st.warning("Your exclusions leave nobody. Remove them, or check that they are the right files.")
        return
    with controls:
        if dataset.lists():
            help = "Whoever an earlier list had you act on within so many days stays off this one."
            rest = st.number_input(
                "Days of rest", 0, 10_000, step=30, width=150, help=help, **form.bind("rest", 0)
            )
            request = replace(request, rest=rest)
        cut, costs = _ask_size(form, lists, lists.draft(request).shortlist)
    draft = lists.draft(
        replace(request, size=cut.size, length=cut.length, with_interested=cut.with_interested)
    )
    shortlist = draft.shortlist
    if costs is not None:
        chart_cards(lists.cost_chart(costs), across=1)
    if shortlist.size == 0:
        st.info("No row is worth acting on by this rule. Ease it, or choose a number.")
        return
    finds, share, *remarks = shortlist.in_words()
    with st.container():
        figure_cards(shortlist.figures(), "list", details=f"{finds} {share}")
        if remarks:
            st.markdown(" ".join(remarks))
    sample_view.show(lists, shortlist)
    stem = file_stem(lists.run.name)
    name = f"{file_stem(request.name) if request.name else stem}-top-{len(shortlist.rows)}"
    with st.container(horizontal=True):
        _offer_list(lists, draft, name)
        help = "One page for a manager, then the evidence."
        offer("The report", partial(lists.report_bytes, shortlist), f"{name}-report.html", help=help)
        everyone = partial(lists.with_verdicts, ranked.every_unlabeled)
        offer(
            f"All {len(ranked.every_unlabeled):,} unlabeled, best first",
            everyone,
            f"{stem}-ranking.csv",
            "tertiary",
        )
        if lists.has_records:
            help = "Every record with its verdict and rank, for a reference manager."
            offer("All as RIS", lists.ris_bytes, f"{stem}.ris", "tertiary", help=help)
        offer("Every row, in the table's order", lambda: ranked.every_row, f"{stem}-scores.csv", "tertiary")
    top_view.show(lists, shortlist, request.n_reasons, list(request.carried))


def _offer_list(lists: Lists, draft: Draft, stem: str) -> None:
    """The first download stores it. Each further one is of that same list."""

    def keep() -> None:
        if (sent := lists.make(draft)).is_new:
            tell(f"“{sent.name}” is kept under Your lists, where its outcomes go.")

    def table(only_contacts: bool) -> pd.DataFrame:
        return lists.make(draft).table(only_contacts)

    size, n_control = len(draft.shortlist.rows), int(draft.shortlist.is_control.sum())
    download = partial(offer, on_click=guarded(keep))
    if n_control:
        download(
            f"The {size - n_control:,} to contact", partial(table, True), f"{stem}-contacts.csv", "primary"
        )
    download(
        f"Top {size:,} as CSV", partial(table, False), f"{stem}.csv", "secondary" if n_control else "primary"
    )
    download("As Excel", partial(table, False), f"{stem}.xlsx", disabled=size > EXCEL_ROWS)


def _ask_options(form: Form, lists: Lists) -> ListRequest:
    left, right = st.columns(2, gap="large")
    with left:
        help = f"For the first {MOST_WITH_REASONS:,} rows. They describe resemblance, not cause."
        n_reasons = st.number_input(
            "Reasons for each row", 0, lists.most_reasons, help=help, **form.bind("reasons", 3)
        )
        columns, usual = lists.columns_to_carry()
        carried = st.multiselect(
            "Carry along", columns, placeholder="No other column", **form.bind("carried", usual, columns)
        )
        help = (
            "A random part of the list, to leave alone. Comparing the two later shows what acting achieved. "
            "A list that is cut by a number grows to make room for it."
        )
        control = st.slider(
            "Control group", 0, 50, step=5, format="%d%%", help=help, **form.bind("control", 0)
        )
    with right:
        name = st.text_input("Name of the list", placeholder="Such as March", key=f"list-name-{lists.run.id}")
        more_files.ask(form.dataset, Purpose.EXCLUSIONS)
    return ListRequest(0, control / 100, name.strip(), carried=tuple(carried), n_reasons=n_reasons)


def _ask_size(form: Form, lists: Lists, everyone: Shortlist) -> tuple[Shortlist, pd.Series | None]:
    control, ways = st.container(horizontal=True, width="content"), [_BY_NUMBER, _BY_SCORE, _BY_COSTS]
    way = st.segmented_control(
        "Cut the list by", ways, required=True, **form.bind("cut-by", _BY_NUMBER, ways)
    )
    if not lists.results.task.has_known_examples:
        label = f"Add the {len(lists.ranked.interested):,} known interested who are not loyal"
        everyone = replace(everyone, with_interested=st.toggle(label, **form.bind("interested", False)))
    if way == _BY_NUMBER:
        size = control.number_input(
            "How many can you act on?", 1, step=50, width=210, **form.bind("size", 100)
        )
        return replace(everyone, size=min(size, everyone.available)), None
    if way == _BY_SCORE:
        score = control.number_input(
            "Lowest score", 0.0, 1.0, step=0.05, format="%g", width=210, **form.bind("score", 0.5)
        )
        return everyone.within(everyone.reaching(score)), None
    labels = "Cost of a missed positive", "Cost of a wasted contact"
    missed, wasted = (
        control.number_input(label, 0.001, step=1.0, format="%g", width=210, **form.bind(label, start))
        for label, start in zip(labels, lists.usual_costs, strict=True)
    )
    costs = lists.costs(missed, wasted)
    return everyone.within(everyone.among_best(int(costs.idxmin()))), costs
