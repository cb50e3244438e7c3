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
from raysim.spins.estimators import Tallies, jackknife_error
from raysim.spins.exact import power_text
from raysim.spins.laws import is_law_cheap, log_law
from raysim.spins.rule import Rule, level_coordinate
from raysim.spins.swarms import Swarms, is_well_mixed, state_words

EXACTNESS = "estimate: from independent particle systems, which give the standard errors"
SUMS = {
    "log_scale": "natural logarithm of the unit in which the chain's sums on this level are given",
    "time_sum": "weighted time that particles spent on this level, over n",
    "up_sum": "weight that stepped up from this level",
    "down_sum": "weight that stepped down from this level",
}
MAX_NODES = 20_000
PLAIN_STEPS = 10**7  # of the ordinary estimate that is made for comparison
MAX_RATIO_ERROR = 0.08  # in the log ratio of neighbouring levels
MAX_ERROR = 0.3  # in a level's log probability
MAX_EDGE_MASS = 1e-3  # on the last resolved levels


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
        ds["stein"] = Tallies(rule, n, graph.edges, *plain.stepper.tallies(totals, 1)).estimates()[
            "stein"
        ]
        if is_law_cheap(graph, rule, 100 * chains * particles * n * rounds):
            ds["log_exact"] = variable("w", log_law(graph, rule), "natural logarithm of P(W = w)")
        return ds

    work = chains * (burn_in + rounds)
    job = Job(_WithPlainChain(swarms, plain, chains), chains + 1, work, "rounds", {"sums": column})
    swarm_bytes = (n // 2 + 1) * particles * 8 * (state_words(graph) + 5)
    chosen = {"particles": particles, "rounds": rounds, "burn_in": burn_in}
    return Plan(finish, job, chosen, memory=(3 * min(chains, 16) + 2) * swarm_bytes)


def _log_ratios(sums: Array) -> Array:
    """log π(w + 1) / π(w) from the chains' (log scale, time, up, down) by level."""
    units = np.exp(sums[..., 0] - np.nan_to_num(sums[..., 0].max(0)))
    time, up, down = (units[..., None] * sums[..., 1:]).sum(0).T
    ratios: Array = np.log(up / time)[:-1] - np.log(down / time)[1:]
    return ratios


def _normalised(ratios: Array) -> Array:
    logs = np.pad(ratios, [(0, 0)] * (ratios.ndim - 1) + [(1, 0)]).cumsum(-1)
    logs -= logs.max(-1, keepdims=True)
    law: Array = logs - np.log(np.exp(logs).sum(-1, keepdims=True))
    return law


def _estimate(sums: Array, is_symmetric: bool) -> tuple[Array, Array]:
    """The log law and its jackknife error, on the levels around the mode that are resolved.

    Where rare states carry a level, most systems miss them and a few overshoot. The estimate is
    then too low by more than its error bar shows, and the large error bar is the sign of it.
    """

    def ratios_of(kept: Array) -> Array:
        if is_symmetric:  # swapping the colours, level n − w tells of level w too
            kept = np.concatenate([kept, kept[:, ::-1][..., [0, 1, 3, 2]]])
        return _log_ratios(kept)

    chains, levels = sums.shape[:2]
    scale = np.sqrt(1 - 1 / chains)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = ratios_of(sums)
        without = np.array([ratios_of(np.delete(sums, chain, 0)) for chain in range(chains)])
        is_sound = jackknife_error(scale * (without - ratios)) < MAX_RATIO_ERROR
    mode = int(np.nanargmax(np.logaddexp.reduce(sums[..., 0])))
    piece = np.r_[0, (~is_sound).cumsum()]
    first, last = np.flatnonzero(piece == piece[mode])[[0, -1]]
    logs, errors = np.full((2, levels), np.nan)
    law = _normalised(ratios[first:last])
    error = jackknife_error(scale * (_normalised(without[:, first:last]) - law))
    is_cut = np.array([first > 0, last < levels - 1])
    if np.exp(law[[0, -1]][is_cut]).sum() < MAX_EDGE_MASS:  # or else the total would be unknown
        piece = (error >= MAX_ERROR).cumsum()
        is_resolved = (error < MAX_ERROR) & (piece == piece[mode - first])
        logs[first : last + 1] = np.where(is_resolved, law, np.nan)
        errors[first : last + 1] = np.where(is_resolved, error, np.nan)
    return logs, errors


def _dataset(sums: Array, rule: Rule, support: range) -> xr.Dataset:
    chains, n = sums.shape[0], sums.shape[1] - 1
    logs, errors = np.full(n + 1, -np.inf), np.zeros(n + 1)
    inside = sums[:, support.start : support.stop]
    logs[support], errors[support] = _estimate(inside, is_symmetric=rule.mutation is None)
    found = {
        "log_probability": variable("w", logs, "estimate of the natural logarithm of P(W = w)"),
        "log_probability_se": variable("w", errors, "standard error of that logarithm"),
    }
    for place, (name, label) in enumerate(SUMS.items()):
        found[name] = variable(("chain", "w"), sums[..., place], label)
    systems = variable("chain", np.arange(chains), "independent particle system")
    return xr.Dataset(found, level_coordinate(n) | {"chain": systems}, {"exactness": EXACTNESS})


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    sums = np.concatenate([np.stack([run[name] for name in SUMS], axis=-1) for run in runs])
    possible = np.flatnonzero(runs[0].log_probability != -np.inf)
    ds = _dataset(sums, Rule.of(runs[0]), range(possible[0], possible[-1] + 1))
    extras = {name: runs[0][name].variable for name in ("stein", "log_exact") if name in runs[0]}
    return ds.assign(extras).assign_attrs(chains=len(sums))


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
    if unresolved:
        remedy = (
            "log_exact has them" if "log_exact" in ds else "more particles and rounds reach further"
        )
        found.remarks.append(
            f"Some levels hang on states too rare for the particles, and are NaN; {remedy}."
        )
    return found
