"""`tails`: log P(W = w) on every level. The particles are in `raysim_kernels.particles`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.engine.job import Array, Column, Job, Slice, State, Totals
from raysim.errors import InputError
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.facts import Fact, Summary
from raysim.results.variables import variable
from raysim.seeds import case_seed
from raysim.spins.chains import Chains
from raysim.spins.estimators import Tallies
from raysim.spins.exact import power_text
from raysim.spins.laws import MAX_ENUMERATED_NODES, is_law_cheap, log_law
from raysim.spins.ratios import resolved_law
from raysim.spins.rule import Rule, level_coordinate
from raysim.spins.swarms import Swarms, is_well_mixed, state_words

EXACTNESS = (
    "estimate: from independent particle systems, which give the standard errors; "
    "exact on the levels that is_exact marks"
)
SUMS = {
    "log_scale": "natural logarithm of the unit in which the chain's sums on this level are given",
    "time_sum": "weighted time that particles spent on this level, over n",
    "up_sum": "weight that stepped up from this level",
    "down_sum": "weight that stepped down from this level",
}
MAX_NODES = 20_000
PLAIN_STEPS = 10**7  # of the ordinary estimate that is made for comparison
WANTED_ERROR = 0.02  # in a level's log; one that falls short is given exactly, if that can be done


@dataclass(frozen=True)
class _WithPlainChain:
    """The particle systems, and after them one ordinary chain."""

    swarms: Swarms
    plain: Chains
    systems: int

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        if track < self.systems:
            return self.swarms.advance(track, stage, state)
        return (Slice(sums=piece.sums) for piece in self.plain.advance(0, stage, state))


def plan(
    graph: Graph,
    seed: int,
    particles: int | None,
    rounds: int | None,
    burn_in: int | None,
    chains: int,
    mutation: tuple[float, float] | None = None,
) -> Plan:
    rule, n = Rule.on(graph, mutation), graph.nodes
    support = rule.support(graph)
    if len(support) == 1:
        raise InputError(f"with a mutation rate of 0, W is always {support[0]}: there are no tails")
    if n > MAX_NODES:
        raise InputError(
            f"{graph.name} has {n:,} nodes; tails, which costs n², takes {MAX_NODES:,}"
        )
    # Weight takes about n rounds to reach the tails and settle there.
    particles = particles or (64 if is_well_mixed(graph) else 256 if n < 100 else 192)
    burn_in = n + 100 if burn_in is None else burn_in
    rounds = rounds or max(n + 100, 8000 // n)
    swarms = Swarms.on(graph, rule, seed, particles, burn_in, rounds)
    one_chain = {"chains": 1, "lanes": 64, "starts": 1, "goals": (PLAIN_STEPS,)}
    plain = Chains.on(graph, rule, case_seed(seed, 0), **one_chain)
    column = Column(("chain", "w", "sum"), (chains, n + 1, len(SUMS)), float, "", streamed=False)

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        ds = _dataset(columns["sums"], rule, support).assign_attrs(plain_steps=PLAIN_STEPS)
        tallies = Tallies(rule, n, graph.edges, *plain.stepper.tallies(totals, 1))
        ds["stein"] = tallies.estimates()["stein"]
        is_needed = n <= MAX_ENUMERATED_NODES and _falls_short(ds).any()
        if is_needed or is_law_cheap(graph, rule, 100 * chains * particles * n * rounds):
            ds["log_exact"] = variable("w", log_law(graph, rule), "natural logarithm of P(W = w)")
        return _completed(ds)

    work = chains * (burn_in + rounds)
    job = Job(_WithPlainChain(swarms, plain, chains), chains + 1, work, "rounds", {"sums": column})
    swarm_bytes = (n // 2 + 1) * particles * 8 * (state_words(graph) + 5)
    chosen = {"particles": particles, "rounds": rounds, "burn_in": burn_in}
    return Plan(finish, job, chosen, memory=(3 * min(chains, 16) + 2) * swarm_bytes)


def _dataset(sums: Array, rule: Rule, support: range) -> xr.Dataset:
    chains, n = sums.shape[0], sums.shape[1] - 1
    logs, errors = np.full(n + 1, -np.inf), np.zeros(n + 1)
    inside = sums[:, support.start : support.stop]
    logs[support], errors[support] = resolved_law(inside, is_symmetric=rule.mutation is None)
    found = {
        "log_probability": variable("w", logs, "estimate of the natural logarithm of P(W = w)"),
        "log_probability_se": variable("w", errors, "standard error of that logarithm"),
    }
    for place, (name, label) in enumerate(SUMS.items()):
        found[name] = variable(("chain", "w"), sums[..., place], label)
    systems = variable("chain", np.arange(chains), "independent particle system")
    return xr.Dataset(found, level_coordinate(n) | {"chain": systems}, {"exactness": EXACTNESS})


def _falls_short(ds: xr.Dataset) -> Array:
    errors: Array = ds.log_probability_se.values
    return np.isnan(errors) | (errors > WANTED_ERROR)


def _completed(ds: xr.Dataset) -> xr.Dataset:
    """Put the exact law, if it is known, on the levels where the particles fell short."""
    is_exact = ds.log_probability.values == -np.inf
    if "log_exact" in ds:
        is_exact |= _falls_short(ds)
        ds.log_probability.values[is_exact] = ds.log_exact.values[is_exact]
        ds.log_probability_se.values[is_exact] = 0
    label = "whether log_probability is exact on this level, and not the particles' estimate"
    return ds.assign(is_exact=variable("w", is_exact, label))


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    sums = np.concatenate([np.stack([run[name] for name in SUMS], axis=-1) for run in runs])
    possible = np.flatnonzero(runs[0].log_probability != -np.inf)
    ds = _dataset(sums, Rule.of(runs[0]), range(possible[0], possible[-1] + 1))
    extras = ("stein", "log_exact")
    kept = {name: run[name].variable for run in runs[::-1] for name in extras if name in run}
    return _completed(ds.assign(kept)).assign_attrs(chains=len(sums))


def summarise(ds: xr.Dataset) -> Summary:
    logs, errors = ds.log_probability.values, ds.log_probability_se.values
    levels, unresolved = np.flatnonzero(np.isfinite(logs)), int(np.isnan(logs).sum())
    found = Summary(
        [
            Fact("resolved", "levels resolved", len(levels)),
            Fact("unresolved", "levels not resolved", unresolved),
        ]
    )
    if len(levels):
        rarest = levels[logs[levels].argmin()]
        label = "log of the smallest probability resolved"
        found.facts.append(Fact("smallest_log", label, float(logs[rarest]), float(errors[rarest])))
        found.table = [
            ["w", "P(W = w)", "standard error of its log", *["exact"] * ("log_exact" in ds)]
        ]
        for w in levels[np.unique(np.linspace(0, len(levels) - 1, 11).round().astype(int))]:
            exact = [power_text(ds.log_exact.values[w], 4)] if "log_exact" in ds else []
            found.table.append([str(w), power_text(logs[w], 4), f"{errors[w]:.2g}", *exact])
    if replaced := int(ds.is_exact.values[levels].sum()):
        found.remarks.append(
            f"On {replaced} of the levels the particles' standard error is above {WANTED_ERROR}, "
            "so the exact value is given; is_exact marks them."
        )
    if unresolved:
        found.remarks.append(
            "Some levels hang on states too rare for the particles, and are NaN; "
            "more particles and rounds reach further."
        )
    return found
