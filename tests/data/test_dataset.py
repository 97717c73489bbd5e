from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data import roles
from pu_core.data.dataset import build_dataset
from pu_core.data.findings import check_data
from pu_core.data.masking import LabelMasking
from pu_core.data.samples import SAMPLES
from pu_core.data.spec import make_spec
from pu_core.data.splitter import Splitter
from pu_core.datasets.opening import open_sample
from pu_core.datasets.sources import Sources
from tests.problems import built, customers


def dataset_of(table, label="bought", positive=None, chosen=(), **changes):
    cells = table.astype("str").fillna("")
    spec, warnings = make_spec("shop", roles.profile_columns(cells), label, positive, chosen)
    return build_dataset(cells, replace(spec, **changes)), spec, warnings


def test_roles_are_suggested_and_each_suggestion_is_announced():
    table = customers().assign(shop="A", joined="2024-01-31", note=[f"call no {n}" for n in range(500)])
    table.loc[0, "joined"] = "2024-02-01"
    _, spec, left_out = dataset_of(table)
    assert (spec.id, spec.truth) == ("customer_id", "truth")
    assert spec.features == {"joined": "date", "region": "category", "spend": "number", "visits": "number"}
    assert list(left_out) == ["customer_id", "truth", "shop", "note"]
    assert roles.suggest_label(roles.profile_columns(table)) == "bought"


def test_the_user_overrules_a_suggestion_but_cannot_give_two_roles():
    assert "customer_id" in dataset_of(customers(), chosen=[("Customer ID", roles.FEATURE)])[1].features
    with pytest.raises(InputError, match="two roles"):
        dataset_of(customers(), chosen=[("spend", roles.ID), ("spend", roles.IGNORE)])


def test_one_bad_cell_leaves_a_number_column_and_is_reported():
    table = customers().astype({"visits": object})
    table.loc[3, "visits"] = "tbd"
    dataset, spec, _ = dataset_of(table)
    assert spec.features["visits"] == "number"
    assert '"tbd"' in " ".join(dataset.warnings)


def test_a_named_value_settles_a_label_of_three_values():
    table = customers().assign(bought=np.resize([1, 0, -1], 500))
    with pytest.raises(InputError, match="Which value"):
        dataset_of(table)
    assert (
        dataset_of(table, positive="-1", truth=None)[0].labels.labeled.tolist()
        == (table["bought"] == -1).tolist()
    )


def test_twelve_known_positives_draw_a_warning():
    dataset, spec, _ = dataset_of(customers(600).assign(bought=np.arange(600) < 12))
    (finding,) = check_data(dataset, spec)
    assert "only 12 known positives" in finding.notice.text
    assert "uncertain" in finding.notice.text


def test_benchmark_mode_labels_only_true_positives_and_hides_the_class_column():
    dataset, *_ = dataset_of(customers(3000).drop(columns="bought"), "truth", hiding=LabelMasking(0.3))
    assert dataset.truth[dataset.labels.labeled].all()
    assert dataset.labels.n_labeled / dataset.truth.sum() == pytest.approx(0.3, abs=0.04)
    assert "truth" not in dataset.inputs


def test_benchmark_mode_draws_exact_counts_or_says_what_is_short():
    truth = np.arange(1000) < 400
    rows, labeled = LabelMasking(None, 100, 300, 0.7).apply(truth)
    assert (len(set(rows)), truth[rows][labeled].sum(), truth[rows][~labeled].sum()) == (400, 100, 210)
    with pytest.raises(InputError, match="need 930 positives"):
        LabelMasking(None, 300, 900, 0.7).apply(truth)


@given(st.integers(4, 60), st.integers(4, 60), st.integers(0, 99))
def test_every_part_of_a_split_has_rows_of_both_kinds(positives, unlabeled, seed):
    labeled = np.arange(positives + unlabeled) < positives
    kept, held = Splitter().holdout(labeled, seed)
    assert sorted([*kept, *held]) == list(range(len(labeled)))
    assert set(labeled[kept]) == set(labeled[held]) == {True, False}
    assert (pd.crosstab(Splitter().folds(labeled, 5, seed), labeled) > 0).all(axis=None)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_each_sample_is_ready_to_train_and_keeps_its_truth_apart(sample, storage):
    build = built(storage, open_sample(storage.datasets, Sources(storage.content), sample))
    spec, dataset = build.spec, build.dataset
    assert 0 < dataset.labels.n_labeled < dataset.truth.sum()
    assert not {spec.truth, spec.label, spec.id} & set(dataset.inputs)


def test_biased_hiding_favours_a_column_and_keeps_the_frequency():
    table = customers(6000).drop(columns="bought")
    dataset, *_ = dataset_of(table, "truth", hiding=LabelMasking(0.3, favoured="visits"))
    visits = table["visits"].to_numpy()
    assert visits[dataset.labels.labeled].mean() > visits[dataset.truth].mean() + 0.4
    assert dataset.labels.n_labeled / dataset.truth.sum() == pytest.approx(0.3, abs=0.03)


def test_a_split_by_time_says_how_late_its_rows_really_are():
    days = pd.date_range("2026-01-01", periods=500).strftime("%Y-%m-%d")
    table = customers().assign(day=days, account=np.arange(500) % 50, stamp=np.arange(500))
    assert 'from "2027-02-05" on by "day" are held out' in dataset_of(table, time="day")[0].warnings[-1]
    assert "say little about the future" in dataset_of(table, time="day", group="account")[0].warnings[-1]
    assert 'from "400" on by "stamp" are held out' in dataset_of(table, time="stamp")[0].warnings[-1]


def test_codes_with_leading_zeros_are_a_category_but_padded_amounts_are_not():
    table = customers().assign(
        trade=["0742", "5411"] * 250, cents=[f"{7 * (n % 450):05d}" for n in range(500)]
    )
    features = dataset_of(table)[1].features
    assert (features["trade"], features["cents"]) == ("category", "number")
