"""`tails`: log P(W = w) on every level.

Particles run forwards first (`swarms`). Where they fall short, a small graph is enumerated, and on
a larger one particles run backwards (`ancestries`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.engine.job import Array, Job, Slice, State, Totals, span_floats
from raysim.errors import InputError
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.facts import Fact, Summary
from raysim.results.variables import variable
from raysim.seeds import case_seed
from raysim.spins import ancestries
from raysim.spins.ancestries import Ancestries
from raysim.spins.chains import Chains
from raysim.spins.estimators import Tallies
from raysim.spins.exact import power_text
from raysim.spins.laws import MAX_ENUMERATED_NODES, is_law_cheap, log_law
from raysim.spins.rule import Rule, level_coordinate
from raysim.spins.swarms import Swarms, is_well_mixed, state_words
from raysim.spins.tail_estimators import backward_law, resolved_law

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
BACKWARD_PARTICLES = 96  # on all levels together, for each forward particle on one level
BACKWARD_WORK = 4  # forward rounds that take as long as a backward one
# Standard errors of a level's log, above which the forward particles have fallen short.
ERROR_TO_ENUMERATE, ERROR_TO_GO_BACK = 0.02, 0.1


@dataclass(frozen=True)
class _Systems:
    """Stage 0 has the forward systems, and after them one ordinary chain; stage 1 the backward."""

    swarms: Swarms
    plain: Chains
    ancestries: Ancestries | None
    chains: int

    @property
    def backward_systems(self) -> int:
        return max(self.chains // 2, 4) if self.ancestries else 0

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        """The ordinary chain's sums have key 0. Then come the forward systems, and the backward."""
        if stage == 0 and track == self.chains:
            yield from (Slice(sums=piece.sums) for piece in self.plain.advance(0, stage, state))
        elif stage == 0:
            yield from _rekeyed(self.swarms.advance(track, stage, state), 1, 1)
        elif self.ancestries and track < self.backward_systems:
            pieces = self.ancestries.advance(track, stage, state)
            yield from _rekeyed(pieces, 1 + self.chains, BACKWARD_WORK)
        state.clear()

    def results(self, totals: Totals) -> tuple[Array, list[Array]]:
        """The forward systems' sums, and the backward ones' logs."""
        found = [span_floats(totals[key]) for key in sorted(totals) if key]
        return np.array(found[: self.chains]), found[self.chains :]


def _rekeyed(pieces: Iterator[Slice], first_key: int, weight: int) -> Iterator[Slice]:
    for piece in pieces:
        yield Slice(piece.work * weight, sums={first_key + k: x for k, x in piece.sums.items()})


def _can_go_back(graph: Graph, rule: Rule) -> bool:
    """Other chains have no states so rare that the forward particles lose them."""
    is_middling = MAX_ENUMERATED_NODES < graph.nodes <= ancestries.MAX_NODES
    return is_middling and rule.mutation is None and graph.classes is None and graph.max_degree > 2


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
    particles = particles or (64 if is_well_mixed(graph) else 256 if n < 100 else 128)
    burn_in = n + 100 if burn_in is None else burn_in
    rounds = rounds or max(n + 100, 8000 // n)
    swarms = Swarms.on(graph, rule, seed, particles, burn_in, rounds)
    one_chain = {"chains": 1, "lanes": 64, "starts": 1, "goals": (PLAIN_STEPS,)}
    plain = Chains.on(graph, rule, case_seed(seed, 0), **one_chain)
    backward = None
    if _can_go_back(graph, rule):
        backward = Ancestries.on(graph, seed, BACKWARD_PARTICLES * particles)
    systems = _Systems(swarms, plain, backward, chains)

    def enough(totals: Totals) -> bool:
        ds = _dataset(*systems.results(totals), rule, support)
        return not _falls_short(ds, ERROR_TO_GO_BACK).any()

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        ds = _dataset(*systems.results(totals), rule, support).assign_attrs(plain_steps=PLAIN_STEPS)
        tallies = Tallies(rule, n, graph.edges, *plain.stepper.tallies({0: totals[0]}, 1))
        ds["stein"] = tallies.estimates()["stein"]
        is_needed = n <= MAX_ENUMERATED_NODES and _falls_short(ds, ERROR_TO_ENUMERATE).any()
        if is_needed or is_law_cheap(graph, rule, 100 * chains * particles * n * rounds):
            ds["log_exact"] = variable("w", log_law(graph, rule), "natural logarithm of P(W = w)")
        return _with_exact_levels(ds)

    work = chains * (burn_in + rounds)
    system_bytes = (n // 2 + 1) * particles * 8 * (state_words(graph) + 5)
    if backward:
        work += systems.backward_systems * backward.guided_rounds * BACKWARD_WORK
        system_bytes = max(system_bytes, backward.bytes)
    job = Job(systems, chains + 1, work, "rounds", stages=1 + bool(backward), enough=enough)
    chosen = {"particles": particles, "rounds": rounds, "burn_in": burn_in}
    return Plan(finish, job, chosen, memory=(3 * min(chains, 16) + 2) * system_bytes)


def _dataset(sums: Array, backward: Sequence[Array], rule: Rule, support: range) -> xr.Dataset:
    """Each level has the forward or the backward estimate, whichever has the smaller error."""
    chains, n = sums.shape[0], sums.shape[1] - 1
    logs, errors, is_backward = np.full(n + 1, -np.inf), np.zeros(n + 1), np.zeros(n + 1, bool)
    inside = sums[:, support.start : support.stop]
    logs[support], errors[support] = resolved_law(inside, is_symmetric=rule.mutation is None)
    found = {
        name: variable(("chain", "w"), sums[..., place], label)
        for place, (name, label) in enumerate(SUMS.items())
    }
    if len(backward):
        label = "log of each backward system's unbiased estimate of P(W = level)"
        found["backward_log"] = variable(("backward_chain", "level"), np.array(backward), label)
        other_logs, other_errors = backward_law(np.array(backward))
        better = np.flatnonzero(other_errors < np.nan_to_num(errors[: len(other_logs)], nan=np.inf))
        for w in better, n - better:
            logs[w], errors[w], is_backward[w] = other_logs[better], other_errors[better], True
    estimates = {
        "log_probability": variable("w", logs, "estimate of the natural logarithm of P(W = w)"),
        "log_probability_se": variable("w", errors, "standard error of that logarithm"),
        "is_backward": variable("w", is_backward, "whether it is from the backward particles"),
    }
    systems = variable("chain", np.arange(chains), "independent particle system")
    coordinates = level_coordinate(n) | {"chain": systems}
    return xr.Dataset(estimates | found, coordinates, {"exactness": EXACTNESS})


def _falls_short(ds: xr.Dataset, wanted: float) -> Array:
    errors: Array = ds.log_probability_se.values
    return np.isnan(errors) | (errors > wanted)


def _with_exact_levels(ds: xr.Dataset) -> xr.Dataset:
    """Put the exact law, if it is known, on the levels where the particles fell short."""
    is_exact = ds.log_probability.values == -np.inf
    if "log_exact" in ds:
        is_exact |= _falls_short(ds, ERROR_TO_ENUMERATE)
        ds.log_probability.values[is_exact] = ds.log_exact.values[is_exact]
        ds.log_probability_se.values[is_exact] = 0
    label = "whether log_probability is exact on this level, and not the particles' estimate"
    return ds.assign(is_exact=variable("w", is_exact, label))


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    sums = np.concatenate([np.stack([run[name] for name in SUMS], axis=-1) for run in runs])
    possible = np.flatnonzero(runs[0].log_probability != -np.inf)
    backward = [logs for run in runs if "backward_log" in run for logs in run.backward_log.values]
    ds = _dataset(sums, backward, Rule.of(runs[0]), range(possible[0], possible[-1] + 1))
    extras = ("stein", "log_exact")
    kept = {name: run[name].variable for run in runs[::-1] for name in extras if name in run}
    return _with_exact_levels(ds.assign(kept)).assign_attrs(chains=len(sums))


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
            f"On {replaced} of the levels the particles' standard error is above "
            f"{ERROR_TO_ENUMERATE}, so the exact value is given; is_exact marks them."
        )
    if unresolved:
        found.remarks.append(
            "Some levels hang on states too rare for the particles, and are NaN; "
            "more particles reach further."
        )
    return found
