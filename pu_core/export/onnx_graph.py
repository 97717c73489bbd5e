"""Each kind of scorer as an ONNX graph from prepared rows to scores."""

import json
from functools import reduce, singledispatch
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.errors import InputError, listing
from pu_core.files import Json
from pu_core.scorers import (
    Blend,
    Forest,
    Kernel,
    Layer,
    Layered,
    Linear,
    Network,
    Product,
    Rescaled,
    Scorer,
    Stack,
    Trees,
)
from pu_core.scorers.combined import TIE_BREAK
from pu_core.scorers.layered import with_arrays


class Graph:
    """Collects nodes. An input is a node's name, or an array or a number to store."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.doubles = self("Cast", "prepared", to=TensorProto.DOUBLE)

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def affine(self, values: str, weights: np.ndarray, bias: Any) -> str:
        matrix = weights.astype(float).reshape(len(weights), -1)
        return self("Add", self("MatMul", values, matrix), np.asarray(bias, dtype=float))

    def total(self, terms: list[str]) -> str:
        return reduce(lambda first, second: self("Add", first, second), terms)

    def sigmoid(self, logits: str) -> str:
        return self("Div", 1.0, self("Add", 1.0, self("Exp", self("Neg", logits))))


def onnx_bytes(scorer: Scorer, width: int) -> bytes:
    graph = Graph()
    scores = graph("Reshape", _scores(scorer, graph), [-1])
    nodes = [*graph.nodes, helper.make_node("Identity", [scores], ["score"])]
    inputs = [helper.make_tensor_value_info("prepared", TensorProto.FLOAT, ["rows", width])]
    outputs = [helper.make_tensor_value_info("score", TensorProto.DOUBLE, ["rows"])]
    versions = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    whole = helper.make_graph(nodes, "scorer", inputs, outputs, graph.constants)
    return helper.make_model(
        whole, opset_imports=versions, ir_version=8, producer_name="PU Studio"
    ).SerializeToString()


@singledispatch
def _scores(scorer: Scorer, graph: Graph) -> str:
    """A column of doubles."""
    raise InputError(f"A model of the kind {listing([scorer.kind])} has no ONNX form. Use its .pumodel file.")


@_scores.register
def _linear(scorer: Linear, graph: Graph) -> str:
    return graph.sigmoid(graph.affine(graph.doubles, scorer.coefficients, scorer.intercept))


@_scores.register
def _network(scorer: Network, graph: Graph) -> str:
    values = graph.doubles
    for layer in scorer.layers[:-1]:
        values = graph("Relu", graph.affine(values, *layer))
    return graph.sigmoid(graph.affine(values, *scorer.layers[-1]))


@_scores.register
def _kernel(scorer: Kernel, graph: Graph) -> str:
    centres = scorer.centres.astype(float)
    squared = graph(
        "Add",
        graph("ReduceSumSquare", graph.doubles, [1]),
        graph.affine(graph.doubles, -2 * centres.T, (centres**2).sum(axis=1)),
    )
    rbf_features = graph("Exp", graph("Mul", graph("Relu", squared), -scorer.gamma))
    return graph.sigmoid(graph.affine(rbf_features, scorer.coefficients, scorer.intercept))


@_scores.register
def _trees(scorer: Trees, graph: Graph) -> str:
    booster = scorer.booster[: scorer.rounds]
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    sums = graph("TreeEnsembleRegressor", "prepared", domain="ai.onnx.ml", **_ensemble_attributes(trees))
    # How XGBoost stores its intercept depends on the objective, so it is read off a prediction.
    zeros = np.zeros((1, booster.num_features()), dtype=np.float32)
    margin_at_zero = float(booster.inplace_predict(zeros, predict_type="margin")[0])
    intercept = margin_at_zero - sum(map(_leaf_at_zero, trees))
    margins = graph("Add", graph("Cast", sums, to=TensorProto.DOUBLE), intercept)
    if isinstance(scorer, Forest):
        return graph("Clip", margins, scorer.floor, 1 - scorer.floor)
    return graph.sigmoid(margins)


def _ensemble_attributes(trees: list[Json]) -> dict[str, Any]:
    """XGBoost's trees as ONNX lists them: the nodes of all trees in a row."""

    def of_all_nodes(key: str) -> np.ndarray:
        return np.concatenate([tree[key] for tree in trees])

    sizes = [len(tree["left_children"]) for tree in trees]
    tree_ids = np.repeat(np.arange(len(trees)), sizes)
    node_ids = np.concatenate([np.arange(size) for size in sizes])
    values = of_all_nodes("split_conditions").astype(float)  # a branch's threshold, or a leaf's weight
    leaves = of_all_nodes("left_children") < 0
    return {
        "n_targets": 1,
        "nodes_modes": np.where(leaves, "LEAF", "BRANCH_LT").tolist(),
        "nodes_treeids": tree_ids.tolist(),
        "nodes_nodeids": node_ids.tolist(),
        "nodes_featureids": of_all_nodes("split_indices").clip(min=0).tolist(),
        "nodes_values": values.tolist(),
        "nodes_truenodeids": of_all_nodes("left_children").clip(min=0).tolist(),
        "nodes_falsenodeids": of_all_nodes("right_children").clip(min=0).tolist(),
        "target_treeids": tree_ids[leaves].tolist(),
        "target_nodeids": node_ids[leaves].tolist(),
        "target_weights": values[leaves].tolist(),
        "target_ids": [0] * int(leaves.sum()),
    }


def _leaf_at_zero(tree: Json) -> float:
    """What a tree makes of a row of zeros."""
    left, right, values = tree["left_children"], tree["right_children"], tree["split_conditions"]
    node = 0
    while left[node] >= 0:
        node = left[node] if values[node] > 0 else right[node]
    return values[node]


@_scores.register
def _blend(scorer: Blend, graph: Graph) -> str:
    return graph(
        "Div", graph.total([_scores(member, graph) for member in scorer.members]), float(len(scorer.members))
    )


@_scores.register
def _product(scorer: Product, graph: Graph) -> str:
    wanted, unwanted = (_scores(member, graph) for member in scorer.members)
    return graph("Mul", wanted, graph("Sub", 1.0, unwanted))


@_scores.register
def _stack(scorer: Stack, graph: Graph) -> str:
    terms = []
    for member, weight in zip(scorer.members, scorer.weights, strict=True):
        scores = graph("Clip", _scores(member, graph), 1e-15, 1 - 1e-15)
        terms.append(
            graph("Mul", graph("Log", graph("Div", scores, graph("Sub", 1.0, scores))), float(weight))
        )
    return graph.sigmoid(graph("Add", graph.total(terms), float(scorer.offset)))


@_scores.register
def _rescaled(scorer: Rescaled, graph: Graph) -> str:
    chance = _scores(scorer.inner, graph)
    frequency = scorer.label_frequency
    ratio = graph("Div", chance, frequency)
    if scorer.sampling != SINGLE_SAMPLE:
        ratio = graph(
            "Div", graph("Mul", ratio, 1 - frequency), graph("Max", graph("Sub", 1.0, chance), 1e-12)
        )
    return graph(
        "Add", graph("Mul", graph("Min", ratio, 1.0), 1 - TIE_BREAK), graph("Mul", chance, TIE_BREAK)
    )


@_scores.register
def _layered(scorer: Layered, graph: Graph) -> str:
    return graph.sigmoid(graph("Cast", _layers(scorer.layers, graph, "prepared"), to=TensorProto.DOUBLE))


def _layers(layers: list[Layer], graph: Graph, values: str) -> str:
    """In single precision, which is all that ONNX Runtime convolves in. Images have their channels first."""
    for layer in with_arrays(layers, lambda array: array.astype(np.float32)):
        match layer.kind:
            case "image":
                values = graph("Transpose", graph("Reshape", values, [-1, *layer.shape]), perm=[0, 3, 1, 2])
            case "conv":
                placing = {"strides": [layer.stride] * 2, "pads": [len(layer.weight) // 2] * 4}
                values = graph("Conv", values, layer.weight.transpose(3, 2, 0, 1), layer.bias, **placing)
            case "dense":
                values = graph("Gemm", values, layer.weight, layer.bias)
            case "residual":
                values = graph("Add", *(_layers(branch, graph, values) for branch in layer.branches))
            case "relu":
                values = graph("Relu", values)
            case "flatten":
                values = graph("Flatten", graph("Transpose", values, perm=[0, 2, 3, 1]))
            case "mean":
                values = graph("Flatten", graph("GlobalAveragePool", values))
            case "unit":
                values = graph("LpNormalization", values, axis=1)
    return values
