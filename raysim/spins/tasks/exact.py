"""`exact`: the law of W, its variance and the pair correlations, computed without simulation."""

import numpy as np
import xarray as xr

from raysim.antivoter.stein import (
    complete_law,
    kolmogorov_distance,
    multipartite_bound,
    total_variation,
)
from raysim.core.errors import InputError
from raysim.engine.job import Totals
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.summary_facts import Fact, Summary
from raysim.results.variables import Variable, node_coordinate, scalar, variable
from raysim.spins.exact_laws.law_of_w import LAW_LIMITS, law_method, log_binomials, log_law
from raysim.spins.linear.correlations import MAX_CORRELATION_NODES, correlations
from raysim.spins.rule import REFERENCE, Rule, level_coordinate
from raysim_kernels import Array

INSTEAD = (
    "`estimate` gives the law with error bars, `tails` its far tails, and `sample` exact draws"
)


def plan(graph: Graph, seed: int, mutation: tuple[float, float] | None = None) -> Plan:
    rule, n = Rule.on(graph, mutation), graph.nodes
    method = law_method(graph, rule)
    if method is None and n > MAX_CORRELATION_NODES:
        raise InputError(
            f"{graph.name} has {n:,} nodes. {LAW_LIMITS}; the variance, on up to "
            f"{MAX_CORRELATION_NODES:,} nodes. Instead, {INSTEAD}"
        )

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        exactness = f"exact: {method or 'pair correlations'}, computed in floating point"
        ds = xr.Dataset(attrs={"exactness": exactness, "references": REFERENCE})
        variance = 0.0
        if n <= MAX_CORRELATION_NODES and 0 < rule.density < 1:
            matrix, nodes = correlations(graph, rule), node_coordinate(graph)
            ds.coords.update(
                nodes | {"other_node": variable("other_node", graph.labels, "node label")}
            )
            label = "correlation of the two nodes' colours"
            ds["correlation"] = variable(("node", "other_node"), matrix, label)
            variance = rule.density * (1 - rule.density) * float(matrix.sum())
        if (logs := log_law(graph, rule)) is not None:
            ds = ds.assign_coords(level_coordinate(n)).assign(_law_variables(graph, logs))
            variance = float(ds.exact @ (ds.w - n * rule.density) ** 2)
        ds["variance"] = scalar(variance, "variance of W")
        return ds.assign(_multipartite_variables(graph, logs) if mutation is None else {})

    return Plan(finish, memory=120 * n + 60 * min(n, MAX_CORRELATION_NODES) ** 2)


def _law_variables(graph: Graph, logs: Array) -> dict[str, Variable]:
    law = np.exp(logs)
    found = {
        "exact": variable("w", law, "exact P(W = w)"),
        "log_exact": variable("w", logs, "natural logarithm of P(W = w)"),
    }
    if np.count_nonzero(law) > 1:
        label = "Kolmogorov distance to the normal law"
        found["kolmogorov_distance"] = scalar(kolmogorov_distance(law), label)
    if graph.is_complete:
        per_state, label = logs - log_binomials(graph.nodes), "probability of each state with W = w"
        found["state_probability"] = variable("w", np.exp(per_state), label)
        found["log_state_probability"] = variable(
            "w", per_state, f"natural logarithm of the {label}"
        )
    return found


def _multipartite_variables(graph: Graph, logs: Array | None) -> dict[str, Variable]:
    """Theorem 5.5, on M(k, l)."""
    if graph.classes is None or not graph.is_regular:
        return {}
    n, size = graph.nodes, graph.nodes - graph.max_degree
    found = {}
    if logs is not None:
        distance = total_variation(np.exp(logs), complete_law(n))
        found["tv_to_complete"] = scalar(distance, "total-variation distance to the law on K_n")
    if n >= 6:
        found["tv_bound"] = scalar(multipartite_bound(n // size, size), "Theorem 5.5's bound on it")
    return found


def summarise(ds: xr.Dataset) -> Summary:
    names = "variance", "tv_to_complete", "tv_bound", "kolmogorov_distance"
    facts = [Fact(name, ds[name].long_name, float(ds[name])) for name in names if name in ds]
    remarks = [] if "exact" in ds else [f"{LAW_LIMITS}. Here {INSTEAD}."]
    if "tv_bound" in ds and ds.tv_bound >= 1:
        remarks.append("Theorem 5.5's bound is above 1 here, so it says nothing.")
    table = []
    if "exact" in ds:
        levels = np.flatnonzero(np.isfinite(ds.log_exact.values))
        shown = levels[np.unique(np.linspace(0, len(levels) - 1, 9).round().astype(int))]
        table = [["w", "P(W = w)"], *([str(w), power_text(ds.log_exact.values[w])] for w in shown)]
    return Summary(facts, remarks, table)


def power_text(log: float, digits: int = 8) -> str:
    """A probability given by its logarithm, however small."""
    if not -np.inf < log < -700:
        return f"{np.exp(log):.{digits}g}"
    exponent, fraction = divmod(log / np.log(10), 1)
    return f"{10**fraction:.{min(digits, 6)}g}e{exponent:.0f}"
