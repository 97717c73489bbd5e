"""From an edge list, as people save it, to a graph over a table's rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .errors import InputError, counted, listing
from .ids import places_of, words_of
from .pictures import holds_pictures

_END_WORDS = {"source", "target", "src", "dst", "from", "to"}
_TOP_EDGES = 5000
_FEW_WEIGHTS = 10


def undirected(first: np.ndarray, second: np.ndarray, n_nodes: int) -> sparse.csr_array:
    """A symmetric adjacency matrix of ones, without loops."""
    first, second = first[first != second], second[first != second]
    ends = (
        np.concatenate([first, second]).astype(np.int32),
        np.concatenate([second, first]).astype(np.int32),
    )
    graph = sparse.csr_array((np.ones(2 * len(first), dtype=np.float32), ends), shape=(n_nodes, n_nodes))
    graph.data[:] = 1
    return graph


def in_columns(edges: pd.DataFrame) -> pd.DataFrame:
    """A list is not split at spaces when it is read, since its IDs may hold them."""
    return edges.iloc[:, 0].astype("str").str.split(expand=True).fillna("") if edges.shape[1] == 1 else edges


def two_columns(edges: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """The columns that are named as an edge's ends, or else the first two, if no other could be meant."""
    if holds_pictures(edges):
        raise InputError("An edge list needs two columns of IDs, a row for each link. This holds images.")
    edges = in_columns(edges)
    if edges.shape[1] < 2:
        raise InputError("An edge list needs two columns of IDs, a row for each link. This has one.")
    if edges.shape[1] == 2 or edges.empty:
        return edges.iloc[:, :2]
    if edges.iloc[0, 0] == "" and edges.iloc[0, 1] != "":  # a saved index
        return two_columns(edges.iloc[:, 1:], ids)
    top = edges.iloc[:_TOP_EDGES, :50]
    places = places_of(pd.Series(top.to_numpy().ravel()), ids).reshape(top.shape).T
    nodes = [len(set(column) - {-1}) for column in places]
    for header in (top.iloc[0], top.columns):
        ends = [n for n, name in enumerate(header) if nodes[n] and _END_WORDS & set(words_of(str(name)))]
        if len(ends) == 2:
            return edges.iloc[:, ends]
    for number in range(2, len(nodes)):
        if (places[number] >= 0).mean() > 0.9 and nodes[number] > max(_FEW_WEIGHTS, min(nodes[:2]) / 2):
            raise InputError(
                f"Column {number + 1} of the edge list could hold IDs, as its first two could. Name the two "
                'ends "source" and "target", or remove the other columns.'
            )
    return edges.iloc[:, :2]


def _read_pairs(edges: pd.DataFrame, ids: pd.Series) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The edges below any header; the rows at their two ends, or -1; and the file's first two cells."""
    pairs = two_columns(edges, ids)
    starts = pairs.head(1).to_numpy().ravel()
    ends = places_of(pd.concat([pairs.iloc[:, 0], pairs.iloc[:, 1]]), ids).reshape(2, -1)
    comments = pairs.iloc[:_TOP_EDGES, 0].astype("str").str.startswith("#").cummin().sum()
    if len(pairs) > (above := max(1, comments)) and (ends[:, :above] < 0).all():
        pairs, ends = pairs.iloc[above:], ends[:, above:]
    if not (ends >= 0).all(axis=0).any():
        raise InputError(
            f"No edge joins two rows: the edges name {listing(pairs.iloc[:3, 0])}, and {listing([ids.name])} "
            f"holds {listing(ids.head(3))}. Put the two IDs of each edge in the first two columns."
        )
    return pairs, ends, starts


def merged_edges(lists: list[pd.DataFrame], ids: pd.Series) -> pd.DataFrame:
    """Several edge lists, each with its own header and columns, as one."""
    names = ["source", "target"]
    parts = [_read_pairs(edges, ids)[0].set_axis(names, axis=1) for edges in lists]
    return pd.concat([pd.DataFrame([names], columns=names, dtype="str"), *parts], ignore_index=True)


def graph_of(edges: pd.DataFrame, ids: pd.Series) -> tuple[sparse.csr_array, list[str]]:
    """The graph among the rows that `ids` names, and a report: its size first, and then any warnings."""
    places = places_of(ids, ids)
    if len(repeated := ids[(places >= 0) & (places != np.arange(len(ids)))]):
        raise InputError(
            f"Edges need one row for each ID, but {listing([ids.name])} repeats "
            f"{listing(repeated.unique(), 3)}. Remove the repeats, or choose another ID column."
        )
    edges = in_columns(edges)
    pairs, ends, starts = _read_pairs(edges, ids)
    known = (ends >= 0).all(axis=0)
    graph = undirected(ends[0, known], ends[1, known], len(ids))
    loops = int((ends[0] == ends[1])[known].sum())
    report = [f"The graph has {counted(graph.nnz // 2, 'edge')} among {counted(len(ids), 'node')}."]
    if not known.all():
        strangers = pd.unique(pairs.to_numpy().T[ends < 0])
        report.append(
            f"Skipped {counted(int((~known).sum()), 'edge')} to IDs that the table lacks "
            f"({listing(strangers, 3)})."
        )
    if repeats := int(known.sum()) - loops - graph.nnz // 2:
        report.append(f"Merged {counted(repeats, 'repeated edge')}; direction does not count.")
    if loops:
        report.append(f"Skipped {counted(loops, 'edge')} from a node to itself.")
    if starts.tolist() == ["0", "1"] and ids.isin(starts).sum() == 2:  # pandas writes such a header
        report.append('The first row, "0" and "1", was read as an edge. If it is a header, remove it.')
    if edges.shape[1] > 2:
        report.append(
            f"Of the edge list, only the columns that begin {listing(starts)} count; edges have no weights."
        )
    return graph, report + _gaps(graph)


def _gaps(graph: sparse.csr_array) -> list[str]:
    sizes = np.bincount(connected_components(graph, directed=False)[1])
    report = []
    if isolated := int((sizes == 1).sum()):
        report.append(
            f"Without any edge, and judged by their own columns alone: {counted(isolated, 'node')}."
        )
    if (sizes > 1).sum() > 1:
        report.append(
            f"It falls into {(sizes > 1).sum():,} separate parts, the largest of {sizes.max():,} nodes. All "
            "are scored, but methods that follow the edges take reliable negatives only from the large ones."
        )
    return report


def as_graph(edges: Any, rows: Any, id_column: str | None = None) -> tuple[sparse.csr_array, list[str]]:
    """An estimator's `edges`: an adjacency matrix, or pairs of IDs, of row numbers or of index labels."""
    n_nodes = rows.shape[0] if hasattr(rows, "shape") else len(rows)
    if sparse.issparse(edges) or (n_nodes > 3 and getattr(edges, "shape", None) == (n_nodes, n_nodes)):
        if edges.shape != (n_nodes, n_nodes):
            raise InputError(f"X has {n_nodes:,} rows, but the adjacency matrix has the shape {edges.shape}.")
        first, second = sparse.coo_array(edges).nonzero()
        return undirected(first, second, n_nodes), []
    pairs = pd.DataFrame(edges)
    pairs = pairs.T if len(pairs) == 2 and pairs.shape[1] > 3 else pairs
    if id_column is not None:
        return graph_of(pairs, rows[id_column])
    by_number = not isinstance(rows, pd.DataFrame) or all(kind.kind in "iuf" for kind in pairs.dtypes)
    graph, report = graph_of(pairs, pd.Series(range(n_nodes) if by_number else rows.index, name="X"))
    own_numbers = isinstance(rows, pd.DataFrame) and rows.index.dtype.kind in "iu"
    if own_numbers and not rows.index.equals(pd.RangeIndex(n_nodes)):
        report.append("The edges were read as row numbers from 0, not as the numbers in the index of X.")
    return graph, report
