"""Runs of `estimate` that are likely to break an error bar, and how their results are judged."""

from dataclasses import dataclass, field
from functools import cache

import networkx as nx
import numpy as np

import raysim
from oracles import law_of_w_by_twins, twin_classes

HERE = {"workers": 0, "quiet": True}
ESTIMATES = ("probability", "stein", "frequency")
REFERENCE_STEPS = 6 * 10**9
ROUNDING = 1e-9


def plus_edge(graph, u, v):
    return nx.Graph([*graph.edges, (u, v)])


def with_lone_edges(graph, count):
    return nx.disjoint_union_all([graph, *[nx.path_graph(2)] * count])


def joined_stars(leaves):
    stars = nx.disjoint_union(*(nx.star_graph(count) for count in leaves))
    return plus_edge(stars, 0, leaves[0] + 1)


def bipartite_plus_edge(leaves, u, v):
    return plus_edge(nx.complete_bipartite_graph(2, leaves), u, v)


GRAPHS = {
    **{f"star {n}": nx.star_graph(n - 1) for n in (30, 50, 80, 150, 200, 300)},
    **{f"star {n} + edge": plus_edge(nx.star_graph(n), 1, 2) for n in (40, 55, 150, 200)},
    **{f"K(2,{m}) + leaf edge": bipartite_plus_edge(m, 2, 3) for m in (40, 100)},
    **{f"K(2,{m}) + hub edge": bipartite_plus_edge(m, 0, 1) for m in (120,)},
    **{f"barbell {k},{bar}": nx.barbell_graph(k, bar) for k, bar in [(8, 4), (10, 3), (15, 2), (18, 1), (22, 0), (30, 0)]},
    "star 60 + 2 lone edges": with_lone_edges(nx.star_graph(59), 2),
    "K40 + 3 lone edges": with_lone_edges(nx.complete_graph(40), 3),
    "joined stars 30,30": joined_stars((30, 30)),
    "two K12": nx.disjoint_union(nx.complete_graph(12), nx.complete_graph(12)),
    "K6 and K20": nx.disjoint_union(nx.complete_graph(6), nx.complete_graph(20)),
    "lollipop 15,5": nx.lollipop_graph(15, 5),
    "cycle 12": nx.cycle_graph(12),
    "prism 5": nx.circular_ladder_graph(5),
    "K50": nx.complete_graph(50),
    "K(20,20)": nx.complete_bipartite_graph(20, 20),
    "M(3,10)": nx.complete_multipartite_graph(10, 10, 10),
    "Petersen": nx.petersen_graph(),
    "scale-free 300,2": nx.barabasi_albert_graph(300, 2, seed=1),
    "scale-free 80,1": nx.barabasi_albert_graph(80, 1, seed=7),
    "scale-free 160,3": nx.barabasi_albert_graph(160, 3, seed=8),
    "Les Misérables": nx.les_miserables_graph(),
    "karate club": nx.karate_club_graph(),
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    graph: str
    mutation: tuple[float, float] | None  # None for the antivoter model
    runs: list[dict] = field(default_factory=lambda: [{}])  # more than one are merged

    def __str__(self):
        model = "antivoter" if self.mutation is None else "{:g},{:g}".format(*self.mutation)
        runs = (", ".join(f"{k} {x:g}" for k, x in run.items()) or "default" for run in self.runs)
        return f"{self.graph} | {model} | {' + '.join(runs)}"

    def estimate(self, seed):
        runs = [
            call("estimate", self.graph, self.mutation, **run, exact=False, rng=seed + 1000 * k)
            for k, run in enumerate(self.runs)
        ]
        return raysim.merge(runs) if len(runs) > 1 else runs[0]


@cache
def loaded(name):
    return raysim.load_graph(GRAPHS[name])


def call(task, graph, mutation, **options):
    if mutation is None:
        return getattr(raysim.antivoter, task)(loaded(graph), **options, **HERE)
    return getattr(raysim.voter, task)(loaded(graph), mutation=mutation, **options, **HERE)


@cache
def truth(name, mutation):
    """The law of W and its variance. With no small chain to solve, the law is a long run's frequency."""
    graph = GRAPHS[name]
    if np.prod([len(group) + 1.0 for group in twin_classes(graph)]) < 40_000:
        law, w = law_of_w_by_twins(graph, mutation), np.arange(len(graph) + 1)
        return law, law @ (w - law @ w) ** 2
    long_run = call("estimate", name, mutation, steps=REFERENCE_STEPS, exact=False, rng=10**6)
    return long_run.frequency.values, float(call("exact", name, mutation).variance)


def judge(ds, law, variance):
    """The share of each kind of 95% claim that holds, and each estimate's total-variation error.

    The bulk is the levels with a tenth of the likeliest one's probability or more. A missing error
    bar counts as a miss.
    """
    facts, bulk = raysim.summary(ds), law >= law.max() / 10
    errors = {name: np.abs(ds[name].values - law).sum() / 2 for name in ESTIMATES}
    held = {f"{x} bound": errors[x] <= float(ds[f"{x}_tv_bound"]) + ROUNDING for x in ESTIMATES[:2]}
    for name, value in ("mean", law @ np.arange(len(law))), ("variance", variance):
        held[name] = abs(facts[name] - value) <= 1.96 * facts[f"{name}_se"] + ROUNDING * (1 + value)
    for name in ESTIMATES:
        is_inside = np.abs(ds[name].values - law) <= 1.96 * ds[f"{name}_se"].values + ROUNDING
        held[name] = is_inside[bulk].mean()
    return held, errors


def steps(amount, **more):
    return [{"steps": amount} | more]


def until(tolerance):
    return [{"tolerance": tolerance}]


# The method was worked out on these. Several broke an earlier form of it.
DEVELOPMENT = [
    Case("star 200", (1e-4, 1e-4)),
    Case("star 200", (1e-4, 1e-4), steps(1e8, lanes=64, starts=9)),
    Case("star 200", (1e-3, 0.2), until(0.01)),
    Case("star 200", (1e-4, 0.2), steps(1e6)),
    Case("star 80", (1e-4, 3e-4), steps(1e5) + steps(1e7, chains=2)),
    Case("star 30", (1e-5, 1e-2), steps(1e7, lanes=64, starts=7)),
    Case("star 60 + 2 lone edges", (1e-5, 1e-2), steps(1e6)),
    Case("star 200 + edge", None),
    Case("star 200 + edge", None, until(0.01)),
    Case("star 40 + edge", None, steps(1e5)),
    Case("K(2,100) + leaf edge", None, steps(1e7)),
    Case("barbell 22,0", (1e-5, 1e-5), steps(1e7)),
    Case("barbell 15,2", (1e-4, 1e-4), steps(1e6, chains=8)),
    Case("barbell 30,0", (1e-3, 1e-2), until(0.02)),
    Case("barbell 8,4", (1e-2, 1e-4), steps(1e6)),
    Case("K50", (1e-6, 1e-3), until(0.01)),
    Case("K(20,20)", (1e-6, 1e-5), steps(1e7)),
    Case("K40 + 3 lone edges", (1e-3, 1e-5), steps(1e6)),
    Case("two K12", (1e-4, 1e-4), steps(1e6)),
    Case("cycle 12", (1e-5, 1e-4), steps(1e6)),
    Case("M(3,10)", None, steps(1e6)),
    Case("Petersen", None, steps(1e4) + steps(1e6, chains=1)),
    Case("scale-free 300,2", (1e-3, 1e-3), steps(1e7)),
    Case("Les Misérables", (1e-5, 1e-3), steps(1e7)),
]

# These were chosen once it was fixed.
HELD_OUT = [
    Case("star 300", (1e-5, 3e-5)),
    Case("star 300", (1e-3, 0.1), steps(1e6)),
    Case("star 150", (1e-6, 1e-6), steps(1e6)),
    Case("star 150", (0, 1e-4), steps(1e5)),
    Case("star 50", (1e-2, 1e-2), until(0.02)),
    Case("star 50", (1e-4, 1e-5), steps(1e6) + steps(1e7, chains=4)),
    Case("star 55 + edge", None, steps(2e4)),
    Case("star 150 + edge", None, steps(1e7, chains=16)),
    Case("star 55 + edge", (0.05, 1e-6), steps(1e7)),
    Case("K(2,40) + leaf edge", None, until(0.02)),
    Case("K(2,40) + leaf edge", (3e-4, 1e-4), steps(1e6)),
    Case("K(2,120) + hub edge", None),
    Case("K(2,120) + hub edge", None, steps(1e7, lanes=16, starts=2) + steps(1e5)),
    Case("barbell 18,1", (3e-5, 1e-5), steps(1e7)),
    Case("barbell 18,1", (1e-3, 1e-3), until(0.03)),
    Case("barbell 10,3", (0.1, 0.1), steps(1e5)),
    Case("joined stars 30,30", (1e-4, 1e-4), steps(1e7)),
    Case("K6 and K20", (3e-4, 1e-4), steps(1e6)),
    Case("lollipop 15,5", (1e-5, 1e-3), steps(3e6)),
    Case("prism 5", (1e-5, 1e-5), steps(3e6)),
    Case("scale-free 80,1", (1e-3, 1e-4), steps(3e6)),
    Case("scale-free 160,3", None, steps(1e6)),
    Case("karate club", (1e-5, 1e-4), until(0.02)),
    Case("Les Misérables", (1e-2, 1e-2), steps(1e5) + steps(1e6, chains=6)),
]
