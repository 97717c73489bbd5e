"""The form for a new run. Its methods and settings come from the registry."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import submit
from pages.components.common.forms import Binding, Form, bound
from pages.components.common.text import literal, plain_errors, show_downloads, small_print
from pages.components.train import doctor_view, drafts, method_form, prior_form, reading_form
from pu_core.data.dataset import TypedData
from pu_core.devices import cpu_name
from pu_core.errors import counted
from pu_core.methods.registry import MethodInfo
from pu_core.methods.settings import Setting, Settings
from pu_core.runs.spec import RunSpec
from pu_core.studio.dataset import Dataset
from pu_core.studio.questions import DEVICES, MAX_SEED
from pu_core.studio.workspace import Workspace

_SETTINGS_IN_ROW = 3
_ASKED_ELSEWHERE = ("network", "text_encoder", "prior_estimator", "loyalty_complete")


def show(stored: Dataset) -> None:
    base, form = stored.next_run(), Form(stored, "train")
    data, dataset = base.data, stored.rows_of(base)
    draft, is_as_shown = drafts.start_of(form, data), drafts.was_shown(form, data)
    positives = dataset.labels.n_labeled
    unlabeled = counted(dataset.labels.n_unlabeled, f"unlabeled {data.noun}")
    features = "" if data.is_images else f", with {counted(len(data.columns), 'feature')}"
    st.markdown(
        f"**{literal(data.name)}**: {counted(positives, 'known positive')} and {unlabeled}{features}."
    )
    _ask_about_finds(stored, dataset)
    if drafts.differs(draft.data, data):
        st.caption(
            "These settings come from a run on other rows or choices. This one uses the data as it is now."
        )
    method = method_form.ask(form, dataset, data.traits)
    if (reviews := dataset.labels.reviews).decided.any() and not method.needs_truth:
        tally = f"{reviews.positive.sum():,} positive and {reviews.negative.sum():,} negative"
        use = method.build().verdict_use().value
        st.info(f"**{method.title}, with your {tally} verdicts:** {use}", icon=":material/fact_check:")
    left, right = st.columns([3, 2], border=True)
    with left:
        prior, estimator = prior_form.ask(form, base, draft)
        loyal_prior, complete = prior_form.ask_loyal(form, base, draft, prior)
    with right:
        st.subheader("Where should it train?", anchor=False)
        device = st.selectbox(
            "Device",
            DEVICES,
            format_func=DEVICES.__getitem__,
            label_visibility="collapsed",
            **form.bind("device", draft.device, DEVICES),
        )
        device_note = st.empty()
        doctor_view.show()
    start = draft.settings if draft.method == method.name else {}
    reading = reading_form.ask(form, method, start, data.traits)
    advanced = st.expander("Advanced settings")
    settings = _ask_settings(form, method, start, reading, data.traits, advanced)
    left, right = advanced.columns([1, 2])
    help = "The same data, settings and seed give the same scores on a CPU."
    seed = left.number_input("Seed", 0, MAX_SEED, help=help, **form.bind("seed", draft.seed))
    help = (
        "Trains five more times, so that no row of your list is scored by a model that saw it. Auto and "
        "Bagging always do."
    )
    cross_fit = advanced.toggle(
        "Rank with models that did not train on the rows",
        help=help,
        **form.bind("cross-fit", draft.cross_fit),
    )
    spec = replace(
        base,
        method=method.name,
        settings=settings | estimator | complete,
        prior=prior,
        seed=seed,
        device=device,
        loyal_prior=loyal_prior,
        cross_fit=cross_fit,
    )
    name = right.text_input("Run name", placeholder=spec.default_name(), **form.bind("name", ""))

    show_downloads([spec.download_notice()])

    def start_run() -> None:
        drafts.check_shown(is_as_shown)
        run = stored.start(spec, name)
        address.watch(run)
        form.set("name", "")

    submit(f"Train {method.title}", start_run, "train", type="primary", icon=":material/play_arrow:")
    # Last, because asking torch takes seconds and the form should not wait for it.
    with device_note.container(), plain_errors():
        _describe_device(stored.workspace, spec)


def _ask_about_finds(stored: Dataset, dataset: TypedData) -> None:
    are_known = stored.definition.choices.finds_are_known
    if dataset.n_known_later or are_known:
        st.toggle(
            f"Keep the {dataset.n_known_later:,} that your lists or reviews found apart from the known "
            "positives"
            if dataset.n_known_later
            else "Keep those that your lists or reviews found apart from the known positives",
            help="The model learns from them either way. But it picked them itself, so as known positives "
            "they would make it seem that hardly any are still hidden.",
            **bound(
                f"finds-{stored.id}",
                not are_known,
                lambda apart: stored.choose(lambda choices: replace(choices, finds_are_known=not apart)),
            ),
        )


def _ask_settings(
    form: Form, method: MethodInfo, start: Settings, reading: Settings, traits: set[str], area: Any
) -> Settings:
    """The settings that count and differ from their defaults, which depend on the choices among them."""
    # Choices come first, because they decide which of the numbers count.
    declared = sorted(method.settings.values(), key=lambda setting: not setting.choices)
    changed, places = dict(reading), itertools.cycle(range(_SETTINGS_IN_ROW))
    for setting in declared:
        so_far = method.build(**changed).for_traits(traits)
        if setting.name in _ASKED_ELSEWHERE or not setting.applies(so_far, traits):
            continue
        if (place := next(places)) == 0:
            row = area.columns(_SETTINGS_IN_ROW, vertical_alignment="bottom")
        default = getattr(so_far, setting.name)
        bind = partial(
            form.bind, "-".join([method.name, *map(str, reading.values() or [None]), setting.name])
        )
        with row[place]:
            value = _ask(setting, start.get(setting.name, default), bind)
        if value != default:
            changed[setting.name] = value
    return changed


def _ask(setting: Setting, start: Any, bind: Callable[..., Binding]) -> Any:
    label, help = setting.label, f"{setting.help} (`{setting.name}`)"
    if setting.choices:
        return st.selectbox(label, setting.choices, help=help, **bind(start, setting.choices))
    if isinstance(setting.default, bool):
        return st.toggle(label, help=help, **bind(start))
    if isinstance(setting.default, tuple | str):
        text = st.text_input(label, help=help, **bind(setting.show(start)))
        with plain_errors():
            return setting.parse(text)
        return text  # refused again if the run is submitted
    number = type(setting.default)
    low, high, binding = number(setting.low), number(setting.high), bind(number(start))
    if number is int:
        return st.number_input(label, low, high, help=help, **binding)
    return st.number_input(
        label, low, high, step=setting.default / 2 or 0.1, format="%g", help=help, **binding
    )


def _describe_device(workspace: Workspace, spec: RunSpec) -> None:
    if not spec.needs_device:
        small_print(
            f"On the CPU ({literal(cpu_name())})",
            "An NVIDIA card takes over networks, and Auto's boosted trees from 60,000 rows.",
        )
        return
    with st.spinner("Looking for a GPU…"):
        hardware = workspace.hardware()
    used = hardware.resolve(spec.device)
    st.caption(f"On the {'CPU' if used == 'cpu' else 'GPU'} ({literal(hardware.names[used])}).")
    if hardware.advice:
        st.warning(literal(hardware.advice))
