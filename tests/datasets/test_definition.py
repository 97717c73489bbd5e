"""A data set is what is attached and chosen now, however it came to be so."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from pu_core import InputError
from pu_core.cache import Cache
from pu_core.data import roles
from pu_core.data.definition import Choices, DatasetDefinition, Purpose
from pu_core.datasets.building import Build
from pu_core.datasets.exclusions import Exclusions
from pu_core.datasets.opening import open_source
from pu_core.datasets.sources import Sources
from pu_core.datasets.store import Opened
from pu_core.errors import OpenQuestion
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.options import ReadOptions
from pu_core.runs.ranking import Ranking
from pu_core.studio.workspace import Workspace
from tests.problems import (
    as_upload,
    attach,
    built,
    circles,
    customers,
    job,
    readers,
    stored_dataset,
    stored_source,
    trained,
)
from tests.shapes import bars, sorted_files, zipped

SHOP = customers(80).drop(columns="truth")
IDS = SHOP["customer_id"]
FILES = {
    "may": (Purpose.POSITIVES, IDS[:8].to_frame()),
    "june": (Purpose.POSITIVES, IDS[6:14].to_frame()),
    "bought elsewhere": (
        Purpose.POSITIVES,
        customers(6, seed=1).iloc[:, :4].assign(customer_id=list("abcdef")),
    ),
    "wrong": (Purpose.POSITIVES, "x1\nx2\n"),
    "cards": (Purpose.LOYAL, IDS[2:7].to_frame()),
    "calls": (Purpose.EDGES, pd.DataFrame({"a": IDS[:40].array, "b": IDS[40:].array})),
    "payments": (Purpose.EDGES, pd.DataFrame({"from": IDS[:20].array, "to": IDS[1:21].array, "sum": 2.5})),
    "no mail": (Purpose.EXCLUSIONS, IDS[30:40].to_frame()),
    "no calls": (Purpose.EXCLUSIONS, IDS[35:50].to_frame()),
}
OPTIONS = {
    "label": [None, "bought"],
    "roles": [{}, {"region": roles.IGNORE}, {"spend": roles.IGNORE, "customer_id": roles.ID}],
    "sampling": [None, "case-control"],
    "time": [None, "visits"],
    "drop_duplicates": [False, True],
}


def outcome_of(build):
    """All that a user would see of the data, or the message instead."""
    try:
        data, files = build.dataset, build.definition.attached(Purpose.EXCLUSIONS)
        excluded = Exclusions.of(files, build.identity, build.content).rows
        edges = None if data.graph is None else data.graph.toarray().tolist()
        return build.spec, data.inputs.to_csv(), data.labels.labeled.tolist(), edges, excluded.tolist()
    except InputError as error:
        return str(error)


class Operations(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.storage = Workspace(Path(self.folder.name)).storage
        self.sources = Sources(self.storage.content)
        self.files = {
            name: self.sources.load_second(as_upload(file, name)) for name, (_, file) in FILES.items()
        }
        self.dataset, self.cache = stored_dataset(self.storage, SHOP), Cache()
        self.attached, self.choices, self.reading = set(), Choices(), ReadOptions()

    def teardown(self):
        self.folder.cleanup()

    @rule(name=st.sampled_from(list(FILES)))
    def attach(self, name):
        self.dataset.change(lambda now: now.attaching(FILES[name][0], self.files[name]))
        self.attached.add(name)

    @rule(place=st.integers(0, 8))
    def remove(self, place):
        if attachments := self.dataset.definition().attachments:
            attachment = attachments[place % len(attachments)]
            self.dataset.change(lambda now: now.without(attachment))
            self.attached.remove(attachment.source.name)

    @rule(option=st.sampled_from([(name, value) for name in OPTIONS for value in OPTIONS[name]]))
    def choose(self, option):
        job(self.dataset).choose(lambda now: replace(now, **dict([option])))
        self.choices = replace(self.choices, **dict([option]))

    @rule(reading=st.sampled_from([ReadOptions(), ReadOptions(decimal="."), ReadOptions(separator=";")]))
    def read_again(self, reading):
        self.dataset.change(lambda now: replace(now, source=self.sources.reread(now.source, reading)))
        self.reading = reading

    @rule()
    def reopen(self):
        self.dataset, self.cache = Workspace(self.storage.root).storage.datasets.at(self.dataset.id), Cache()

    @invariant()
    def only_the_present_counts(self):
        direct = DatasetDefinition(self.sources.load(as_upload(SHOP), self.reading), choices=self.choices)
        for name in sorted(self.attached):
            direct = direct.attaching(FILES[name][0], self.files[name])
        content = self.storage.content
        reached = outcome_of(Build("shop", self.dataset.definition(), content, self.cache))
        assert reached == outcome_of(Build("shop", direct, content))
        if not isinstance(reached, str):
            spec, _, labeled, edges, excluded = reached
            assert all(labeled[:8]) or "may" not in self.attached
            assert (len(labeled) == 86) == ("bought elsewhere" in self.attached)
            assert bool(spec.loyal) == ("cards" in self.attached)
            assert bool(edges) == bool({"calls", "payments"} & self.attached)
            assert (excluded[30], excluded[49]) == ("no mail" in self.attached, "no calls" in self.attached)


TestOperations = Operations.TestCase
TestOperations.settings = settings(max_examples=6, stateful_step_count=12)


def test_a_file_attached_three_times_is_one_entry_and_several_files_add_up(storage):
    dataset = stored_dataset(storage, SHOP.drop(columns="bought"), roles={"region": roles.IGNORE})
    for name in ("may", "may", "may", "june"):
        attach(storage, dataset, *FILES[name], name)
    build = built(storage, dataset)
    assert sorted(each.report[:12] for each in build.assembly.contributions) == [
        "june: 8 IDs ",
        "may: 8 IDs m",
    ]
    assert (build.dataset.labels.n_labeled, list(build.spec.features)) == (14, ["spend", "visits"])
    assert open_source(
        storage.datasets, storage.content, stored_source(storage, SHOP.drop(columns="bought"))
    ) == (
        dataset,
        Opened.FOUND,
    )


def test_a_file_adds_to_the_positives_of_a_chosen_label(storage):
    dataset = stored_dataset(storage, SHOP, label="bought")
    attach(storage, dataset, *FILES["may"])
    build = built(storage, dataset)
    assert build.dataset.labels.labeled.tolist() == ((SHOP["bought"] == 1) | (SHOP.index < 8)).tolist()
    assert "bought" not in build.spec.features


def test_two_edge_lists_make_one_graph_and_a_wrong_one_can_be_removed(storage):
    dataset = stored_dataset(storage, SHOP, label="bought")
    for name in ("calls", "payments"):
        attach(storage, dataset, *FILES[name], name)
    assert built(storage, dataset).dataset.graph.nnz == 2 * 60
    attach(storage, dataset, "edges", "p,q\nr,s\n", "wrong")
    build = built(storage, dataset)
    (wrong,) = (each for each in build.definition.attachments if build.links_from(each).failed)
    assert "Nothing that wrong lists" in outcome_of(build)
    dataset.change(lambda now: now.without(wrong))
    assert built(storage, dataset).dataset.graph.nnz == 2 * 60


def test_more_examples_add_to_those_of_an_image_set(storage):
    sources, (images, s, _) = Sources(storage.content), bars(90, side=8)
    source = sources.load([("set.zip", zipped(sorted_files(images[:60], s[:60])))], ReadOptions())
    definition = DatasetDefinition(source)
    for start in (60, 75):
        more = [(f"{start}.zip", zipped(sorted_files(images[start : start + 15], np.ones(15, int))))]
        definition = definition.attaching(Purpose.POSITIVES, sources.load_second(more))
    labels = Build("set", definition, storage.content).dataset.labels
    assert (labels.n_labeled, labels.n_unlabeled) == (s[:60].sum() + 30, 60 - s[:60].sum())


@pytest.mark.parametrize("purpose", Purpose)
def test_images_as_a_tables_second_file_get_a_message(storage, purpose):
    images = Sources(storage.content).load_second([("a.zip", zipped(sorted_files(*bars(8)[:2])))])
    dataset = stored_dataset(storage, SHOP, label="bought")
    dataset.change(lambda now: now.attaching(purpose, images))
    assert "holds images" in outcome_of(built(storage, dataset))


def test_a_new_version_keeps_choices_and_exclusions_and_names_what_it_lacks(storage):
    dataset = stored_dataset(
        storage, customers(), label="bought", roles={"spend": roles.IGNORE}, group="region"
    )
    attach(storage, dataset, *FILES["no mail"])
    june = stored_source(storage, customers(seed=1)[::-1].drop(columns="region").rename(columns=str.upper))
    dataset.change(lambda now: replace(now, source=june))
    with pytest.raises(OpenQuestion, match='lacks "region"') as asked:
        built(storage, dataset).warnings()
    job(dataset).choose(asked.value.answers["Go on without"])
    results = trained(storage, dataset)
    assert list(results.spec.data.features) == ["VISITS"]
    assert not Ranking(results).ranking["CUSTOMER_ID"].isin(IDS[30:40]).any()


def test_a_label_that_only_its_shape_suggests_must_be_confirmed(storage):
    dataset = stored_dataset(storage, SHOP)
    assert 'confirm that "bought"' in outcome_of(built(storage, dataset))
    job(dataset).choose(lambda now: replace(now, label="bought"))
    assert built(storage, dataset).spec.label == "bought"


def test_interested_is_the_label_beside_loyal_and_loyalty_may_have_tiers(storage):
    table = readers().drop(columns="truth").rename(columns={"bought": "interested", "card": "loyal"})
    assert built(storage, stored_dataset(storage, table)).spec.label == "interested"
    tiers = table.assign(loyal=np.where(table["loyal"], np.where(table.index % 2, "Gold", "Silver"), ""))
    dataset = stored_dataset(storage, tiers, roles={"loyal": roles.LOYALTY}, loyal_values=("gold", "Silver"))
    assert built(storage, dataset).dataset.labels.loyal.tolist() == (table["loyal"] == 1).tolist()


def test_nodes_without_columns_train_on_their_links(storage):
    nodes, edges = circles()
    dataset = stored_dataset(storage, nodes[["id", "bought"]], label="bought")
    attach(storage, dataset, "edges", edges)
    results = trained(storage, dataset, "auto")
    ranking = Ranking(results).ranking
    assert auc(ranking["score"].to_numpy(), nodes["truth"][ranking.index].to_numpy() == 1) > 0.9
    shuffled = nodes[["id"]].sample(frac=1, random_state=0)
    np.testing.assert_allclose(
        results.model.predict_proba(shuffled, edges)[:, 1], results.rows["score"][shuffled.index], atol=1e-4
    )


def test_a_choice_about_a_column_that_is_there_draws_no_warning(storage):
    dataset = stored_dataset(storage, label="bought", roles={"region": "feature"})
    assert built(storage, dataset).warnings() == []
