import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pu_core
from pu_core import InputError
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.evaluation.metrics import auc
from pu_core.features.graph import VectorPreprocessor
from pu_core.graphs import particles
from pu_core.graphs.distances import harmonic, katz
from pu_core.graphs.particles import mean_hops
from pu_core.io.tables.reader import read_table
from pu_core.methods.two_step.feature_selectors import MCLS, RCSVM, one_pass_clusters
from pu_core.methods.two_step.graph_selectors import LPPUL
from pu_core.methods.two_step.pc_pul import PCPUL, positive_territories
from pu_core.preparing.edges import as_graph, graph_of, undirected
from pu_core.runs.plots import run_charts
from pu_core.runs.results import Results
from pu_core.training.steps import Problem
from tests.problems import blobs, circles, finished_run, quick, texts

SELECTORS = ["pc-pul", "lp-pul", "pu-lp", "rcsvm", "ccrne", "mcls"]
pytestmark = pytest.mark.filterwarnings("ignore:(The reliable|Fewer rows|Merged):UserWarning")


def path(n):
    return undirected(np.arange(n - 1), np.arange(1, n), n)


def problem_of(labeled, graph=None, rows=None):
    labeled = np.array(labeled, dtype=bool)
    rows = np.zeros((len(labeled), 1)) if rows is None else np.array(rows, dtype=float)
    return Problem(
        preprocessor=VectorPreprocessor(rows.shape[1]),
        prepared=rows,
        labels=Labels.plain(labeled, "single-sample"),
        task=None,
        splitter=Splitter(),
        rows=np.arange(len(labeled)),
        seed=0,
        graph=graph,
    )


def test_energy_rises_at_home_and_falls_abroad():
    arena, rng, energies = particles.new_arena(path(3), np.array([0, 2]), 9), np.random.default_rng(0), []
    particles.visit(arena, 1, 2, rng)
    for node in (0, 0, 0, 2):
        particles.visit(arena, 0, node, rng)
        energies.append(arena.energies[0])
    assert energies == pytest.approx([0.05, 0.43, 0.658, 0.4148])


def test_the_ninth_attack_frees_a_node():
    arena, rng, owners = particles.new_arena(path(2), np.array([0, 1]), 9), np.random.default_rng(0), []
    arena.owners[:], arena.potentials[:], arena.energies[:] = [0, 1], 1, 1
    for _ in range(9):
        particles.visit(arena, 0, 1, rng)
        owners.append(arena.owners[1])
    assert owners == [1] * 8 + [particles.FREE]


def test_negatives_are_scored_by_their_distance_to_positive_territory():
    owners = {1: np.array([0, 0, 0, 1, 1, 1])}
    candidates = PCPUL()._far_from_positive(owners, problem_of([1, 0, 0, 0, 0, 0], path(6)))
    np.testing.assert_array_equal(candidates.remoteness, [np.nan] * 3 + [2, 3, 4])


def test_small_territories_do_not_count_and_one_territory_is_always_positive():
    owners, labeled = np.array([0, 0, 1, 1, 1, 2, 2, 2, -1]), np.array([1, 1, 1, 0, 0, 0, 0, 0, 1], bool)
    assert [np.flatnonzero(kind).tolist() for kind in positive_territories(owners, labeled, 0.1)] == [
        [1],
        [2],
    ]
    assert [np.flatnonzero(kind).tolist() for kind in positive_territories(owners, labeled, 0.9)] == [
        [0],
        [1, 2],
    ]


def test_lp_pul_and_harmonic_propagation_on_a_path():
    problem = problem_of([1, 0, 0, 0, 0], path(5))
    assert np.flatnonzero(LPPUL(negatives=1)._select(problem, LPPUL()._candidates).negatives).tolist() == [4]
    assert harmonic(path(5), [0], [4]) == pytest.approx([1, 0.75, 0.5, 0.25, 0], abs=1e-6)


def test_katz_similarity_is_exact_and_survives_a_hub():
    assert katz(path(2), 0.1)(np.array([0]))[1] == pytest.approx(0.10101, abs=1e-5)
    star = undirected(np.zeros(400, int), np.arange(1, 401), 401)
    assert (katz(star, 0.1)(np.array([1])) > 0).all()


def test_the_feature_selectors_by_hand():
    problem = problem_of([1, 0, 0], rows=[[1, 0], [1, 0], [0, 1]])
    assert RCSVM()._candidates(problem).chosen(problem.labeled, 0).tolist() == [False, False, True]
    centres, radius = one_pass_clusters(np.array([[0.0], [2.0]]))
    assert (centres.tolist(), radius) == ([[0], [2]], pytest.approx(2 / 3))
    X, s, truth = blobs(distance=12)
    assert not truth[~np.isnan(MCLS(clusters=2)._candidates(problem_of(s, rows=X)).remoteness)].any()


def test_unreachable_nodes_are_negatives_only_in_a_large_part():
    graph = sparse.block_diag([path(30), path(30), path(2), path(1)], format="csr")
    assert mean_hops(graph, np.array([0]), 0)[[29, 30]].tolist() == [29, np.inf]
    remoteness = LPPUL()._candidates(problem_of(np.arange(63) < 8, graph)).remoteness
    assert np.isinf(remoteness[30:60]).all()
    assert np.isnan(remoteness[60:]).all()


def numbered(nodes, edges):
    return nodes[["a", "b", "c"]], nodes["bought"], edges.map(lambda name: int(name[1:])).to_numpy()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in [*SELECTORS, "auto"]),
        ("spy", {"final": "logistic"}),
        ("pc-pul", {"final": "svm"}),
        ("lp-pul", {"final": "propagation"}),
    ],
)
def test_edges_find_what_the_columns_alone_cannot_also_in_a_new_graph(name, settings):
    (X, s, edges), (new, new_edges) = numbered(*circles(800)), circles(seed=1)
    classifier = pu_core.make_classifier(name, random_state=0, **settings).fit(X, s, edges=edges)
    rows, _, pairs = numbered(new, new_edges)
    assert auc(rows.sum(axis=1), new["truth"] == 1) < 0.85
    assert auc(classifier.predict_proba(rows, edges=pairs)[:, 1], new["truth"] == 1) > 0.95
    with pytest.raises(InputError, match="needs the edges"):
        classifier.predict(rows)


def test_negatives_are_pure_never_positives_and_fixed_by_the_seed(storage):
    nodes, edges = circles(800)
    first, second = (
        Results(storage, finished_run(storage, nodes, "pc-pul", {"rounds": 2000}, edges=edges))
        for _ in range(2)
    )
    assert first.rows.equals(second.rows)
    chosen = first.rows[first.rows["negative"]]
    assert not chosen["labeled"].any()
    assert chosen["truth"].mean() < 0.05
    assert "no better than chance" not in texts(first.outcome.notices)
    assert (np.diff((first.drawing["owners"] >= 0).mean(axis=1))[:5] > 0).all()
    assert "Coverage and potential" in [title for title, *_ in run_charts(first.run.events())]
    shuffled = nodes.sample(frac=1, random_state=0)
    scores = pu_core.load_model(first.run.model_path).predict_proba(shuffled, edges)[:, 1]
    np.testing.assert_allclose(scores, first.rows["score"][shuffled.index], atol=1e-5)


def test_negatives_that_are_no_better_than_chance_draw_a_warning():
    X, s, edges = numbered(*circles(800))
    with pytest.warns(UserWarning, match="no better than chance"):
        pu_core.make_classifier("pc-pul", random_state=0).fit(
            X, s.sample(frac=1, random_state=0), edges=edges
        )


def test_an_untidy_edge_list_is_handled_and_reported():
    content = b"from;to\nA;b\nb;a\na;a\nc;d\na;zz\n"
    graph, report = graph_of(
        read_table(content, "e.csv", header_row=0).cells, pd.Series(list("abcde"), name="id")
    )
    assert np.transpose(sparse.triu(graph).nonzero()).tolist() == [[0, 1], [2, 3]]
    for fact in (
        "2 edges among 5",
        'Skipped 1 edge to IDs that the table lacks ("zz")',
        "1 repeated",
        "to itself",
        "alone: 1 node",
        "2 separate",
    ):
        assert fact in " ".join(report)


@pytest.mark.parametrize("content", [b"1,2\n2,3\n", b"1 2\n2 3\n", b"source\ttarget\n1\t2\n2\t3\n"])
def test_the_first_edge_is_not_taken_for_a_header(content):
    assert graph_of(read_table(content, "e", header_row=0).cells, pd.Series(["1", "2", "3"]))[0].nnz == 4


@pytest.mark.parametrize(
    ("top", "doubt"), [(b"# A network\n# Nodes: 3\n# From\tTo\n", []), (b"0\t1\n", ["If it is a header"])]
)
def test_comments_are_no_edges_and_a_numbered_header_is_pointed_out(top, doubt):
    edges = read_table(top + b"1\t2\n2\t0\n", "e", header_row=0).cells
    _, *remarks = graph_of(edges, pd.Series(["0", "1", "2"]))[1]
    assert all(words in remark for words, remark in zip(doubt, remarks, strict=True))


@pytest.mark.parametrize(
    ("ids", "cause"), [(["a", "a"], "one row for each ID"), (["x", "y"], "No edge joins")]
)
def test_edges_that_cannot_be_placed_are_refused(ids, cause):
    with pytest.raises(InputError, match=cause):
        graph_of(pd.DataFrame([["a", "b"]]), pd.Series(ids, name="id"))


def saved_edges(layout, **options):
    X, _, edges = numbered(*circles())
    first, second = np.asarray(edges).T
    extra = {"amount": np.arange(len(first)) % 300, "weight": 1 + first % 3}
    columns = {"source": first, "target": second, "payer": first, "payee": second, **extra}
    content = pd.DataFrame(columns)[layout.split()].to_csv(**options).encode()
    graph, _ = graph_of(read_table(content, "e", header_row=0).cells, pd.Series(range(len(X))).astype("str"))
    return graph, undirected(first, second, len(X))


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("layout", ["payer payee", "payer payee weight", "amount source weight target"])
def test_other_columns_of_small_numbers_are_not_taken_for_an_edges_ends(layout, index):
    graph, true = saved_edges(layout, index=index)
    assert (graph != true).nnz == 0


@pytest.mark.parametrize("layout", ["payer amount payee", "weight payer payee"])
def test_ends_that_are_in_doubt_raise_a_question(layout):
    with pytest.raises(InputError, match='"source" and "target"'):
        saved_edges(layout, index=False)


def test_a_dense_adjacency_matrix_is_no_list_of_pairs():
    assert (as_graph(path(9).toarray(), np.zeros((9, 1)))[0] != path(9)).nnz == 0


def test_pairs_that_could_mean_the_index_draw_a_warning():
    X, s, edges = numbered(*circles())
    with pytest.warns(UserWarning, match="read as row numbers"):
        quick("biased").fit(X.set_axis(X.index[::-1]), s, edges=edges)


def test_a_graph_of_nothing_but_loops_is_refused():
    X, s, _ = numbered(*circles())
    with pytest.raises(InputError, match="two different rows"):
        quick("pc-pul").fit(X, s, edges=[(1, 1), (2, 2)])


def test_particles_can_start_on_and_move_towards_the_best_linked_nodes():
    graph = undirected(np.array([0, 0, 2, 2, 2]), np.array([1, 2, 3, 4, 5]), 6)
    arena, rng = particles.new_arena(graph, np.array([0]), 9), np.random.default_rng(0)
    assert np.mean([particles._by_degree(arena, 0, rng) == 2 for _ in range(2000)]) == pytest.approx(
        0.8, abs=0.03
    )
    assert PCPUL(start="degree")._homes(
        problem_of([1, 1, 0, 0, 0, 0], graph), np.arange(6), rng
    ).tolist() == [0, 2]


@pytest.mark.parametrize("name", ["pc-pul", "lp-pul", "pu-lp", "rcsvm", "ccrne", "mcls"])
def test_on_a_plain_table_a_graph_method_beats_flagging_nothing(name):
    rng = np.random.default_rng(0)
    truth = rng.random(800) < 0.2
    X = rng.normal(size=(800, 4)) + 0.9 * truth[:, None]
    flagged = quick(name, prior=0.2).fit(X, truth & (rng.random(800) < 0.5)).predict(X)
    assert flagged.mean() == pytest.approx(0.2, abs=0.01)
    assert (flagged == truth).mean() > (~truth).mean()
