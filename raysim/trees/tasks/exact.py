"""`trees exact`: the matrix-tree theorem.

Strike one node's row and column out of the Laplacian. The determinant of the rest is the number of
trees, or their total weight; its inverse gives the effective resistances, and an edge's
probability is its weight times its resistance.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from raysim.core.errors import InputError
from raysim.core.tasks import Plan, Task
from raysim.engine.job import Outputs
from raysim.graphs.graph import Graph
from raysim.results.attributes import attribute
from raysim.results.selections import Variables
from raysim.results.summary_facts import Fact, Summary
from raysim.results.variables import edge_coordinates, scalar, variable
from raysim.trees.figures import edge_figures
from raysim.trees.parameters import Exact
from raysim.trees.tasks.estimate import edge_facts
from raysim_kernels import Array
from raysim_kernels.core.elimination import MAX_PRIME, determinant_modulo

EXACTNESS = "exact: the matrix-tree theorem, in floating point but for `count`"
MAX_COUNTED_NODES = 500  # as a whole number
MAX_DENSE_NODES = 5000
MAX_SPARSE_NODES = 10**6
MAX_WIDTH = 6000  # of the dense core that a sparse factorisation would leave
MAX_CANCELLATION = 1e9  # which leaves seven digits


def _primes() -> Iterator[int]:
    divisors = np.arange(3, math.isqrt(MAX_PRIME) + 1, 2)
    return (odd for odd in range(MAX_PRIME - 1, MAX_PRIME // 2, -2) if (odd % divisors).all())


def whole_determinant(matrix: Array, log_size: float) -> int:
    """A non-negative determinant, from its remainders by the Chinese remainder theorem."""
    value, modulus = 0, 1
    for prime in _primes():
        remainder = determinant_modulo(matrix.copy(), prime)
        value += modulus * ((remainder - value) * pow(modulus, -1, prime) % prime)
        modulus *= prime
        if math.log(modulus) > log_size + 5:
            break
    return value


def _require_digits(graph: Graph, cancellation: Any) -> None:
    if not np.all((cancellation > 0) & (cancellation < MAX_CANCELLATION)):
        raise InputError(
            f"the weights of {graph.name} span too many orders of magnitude for floating point to "
            "give an exact answer; drop or contract the most extreme edges"
        )


def _dense(graph: Graph, reduced: Any, kept: Array, weights: Array) -> tuple[float, Array]:
    """The log determinant and the edge probabilities."""
    inverse = np.zeros((graph.nodes, graph.nodes))
    if not len(kept):
        return 0.0, weights
    factor, failed = lapack.dpotrf(reduced.toarray(), lower=False, overwrite_a=True)
    pivots = factor.diagonal() ** 2
    _require_digits(graph, -1 if failed else reduced.diagonal() / pivots)
    inverse[np.ix_(kept, kept)] = lapack.dpotri(factor, overwrite_c=True)[0]
    u, v = graph.edge_ends()
    ends = weights * (inverse[u, u] + inverse[v, v])
    _require_digits(graph, ends + 1)
    return float(np.log(pivots).sum()), (ends - 2 * weights * inverse[u, v]).clip(0, 1)


def _sparse(graph: Graph, reduced: Any) -> float:
    try:
        factors = splu(
            reduced.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        pivots = factors.U.diagonal()[factors.perm_c]
    except RuntimeError:  # a pivot cancelled to zero
        pivots = -reduced.diagonal()
    _require_digits(graph, reduced.diagonal() / pivots)
    return float(np.log(pivots).sum())


def _core_width(graph: Graph, reduced: Any) -> int:
    """A bound on the dense core: the bandwidth, or the number of independent cycles."""
    place = np.argsort(csgraph.reverse_cuthill_mckee(reduced, symmetric_mode=True))
    rows, columns = reduced.nonzero()
    return min(int(np.abs(place[rows] - place[columns]).max()), graph.edges - graph.nodes + 1)


def plan(graph: Graph, seed: int, asked: Exact) -> Plan:
    graph.require_connected()
    n, instead = graph.nodes, "`trees estimate` gives edge frequencies on any graph"
    if n > MAX_SPARSE_NODES:
        raise InputError(
            f"{graph.name} has {n:,} nodes; the limit is {MAX_SPARSE_NODES:,}. {instead}"
        )
    matrix = graph.matrix()
    unit = float(matrix.data.max()) if graph.edges else 1.0
    matrix = sparse.csr_array((matrix.data / unit, matrix.indices, matrix.indptr), matrix.shape)
    strengths = matrix.sum(axis=1)
    kept = np.delete(np.arange(n), strengths.argmax())
    reduced = (sparse.diags_array(strengths) - matrix).tocsr()[kept][:, kept]
    width = n if n <= MAX_DENSE_NODES else _core_width(graph, reduced)
    if width > MAX_WIDTH:
        raise InputError(
            f"{graph.name} is too tangled to factorise: past {MAX_DENSE_NODES:,} nodes the count "
            f"needs a graph like a grid or a map. {instead}"
        )

    def result(outputs: Outputs, columns: dict[str, Array]) -> xr.Dataset:
        ds = xr.Dataset(attrs={"exactness": EXACTNESS})
        if n <= MAX_DENSE_NODES:
            is_upper = graph.adjacency.owners < graph.adjacency.neighbours
            log_size, chances = _dense(graph, reduced, kept, matrix.data[is_upper])
            ds = ds.assign_coords(edge_coordinates(graph))
            ds["edge_probability"] = variable("edge", chances, "chance that the tree has the edge")
        else:
            log_size = _sparse(graph, reduced)
        what = "total weight" if graph.weight else "number"
        log_count = log_size + (n - 1) * math.log(unit)
        ds["log_count"] = scalar(log_count, f"natural logarithm of the {what} of spanning trees")
        if n <= MAX_COUNTED_NODES and not graph.weight:
            ds.attrs["count"] = attribute(
                whole_determinant(reduced.toarray().astype(np.int64), log_size)
            )
        return ds

    return Plan(result, memory=32 * width**2 + 3000 * n)


def summarise(ds: xr.Dataset) -> Summary:
    facts = [Fact("log_count", ds.log_count.long_name, float(ds.log_count))]
    if "count" in ds.attrs:
        facts.append(Fact("count", "spanning trees", str(ds.attrs["count"])))
    if "edge_probability" in ds:
        return Summary(facts + edge_facts(ds.edge_probability, np.zeros(ds.sizes["edge"])))
    remark = f"Edge probabilities stop at {MAX_DENSE_NODES:,} nodes; `trees estimate` has no limit."
    return Summary(facts, [remark])


VARIABLES = Variables("log_count", "edge_probability(edge)")
TASK = Task(plan, VARIABLES, summarise, edge_figures, simulates=False)
