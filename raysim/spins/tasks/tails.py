"""`tails`: log P(W = w) on every level.

Particles run forwards first (`swarms`). Where they fall short, a small graph is enumerated, and on
a larger one particles run backwards (`ancestries`).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.seeds import case_seed
from raysim.engine.job import Job, Slice, State, Totals, span_floats
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.variables import variable
from raysim.spins.estimation.chains import Chains
from raysim.spins.estimation.estimators import Tallies
from raysim.spins.estimation.run_shape import Shape
from raysim.spins.exact_laws.law_of_w import MAX_ENUMERATED_NODES, is_law_cheap, log_law
from raysim.spins.rule import Rule
from raysim.spins.tails.backward import MAX_BACKWARD_NODES, Ancestries
from raysim.spins.tails.forward import Swarms, is_well_mixed, state_words
from raysim.spins.tails.result import (
    ERROR_TO_ENUMERATE,
    falls_short,
    pool,
    summarise,
    tails_dataset,
    upgrade,
    with_exact_levels,
)
from raysim_kernels import Array

__all__ = ["plan", "pool", "summarise", "upgrade"]

MAX_NODES = 20_000
PLAIN_STEPS = 10**7  # of the ordinary estimate that is made for comparison
BACKWARD_PARTICLES = 96  # on all levels together, for each forward particle on one level
BACKWARD_WORK = 4  # forward rounds that take as long as a backward one
ERROR_TO_GO_BACK = 0.1  # in any level's log, after the forward stage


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
    """The backward particles are for the antivoter model, on graphs with no exact law."""
    is_middling = MAX_ENUMERATED_NODES < graph.nodes <= MAX_BACKWARD_NODES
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
    plain = Chains.on(graph, rule, case_seed(seed, 0), Shape(1, 64, 1), (PLAIN_STEPS,))
    backward = None
    if _can_go_back(graph, rule):
        backward = Ancestries.on(graph, seed, BACKWARD_PARTICLES * particles)
    systems = _Systems(swarms, plain, backward, chains)

    def enough(totals: Totals) -> bool:
        ds = tails_dataset(*systems.results(totals), rule, support)
        return not falls_short(ds, ERROR_TO_GO_BACK).any()

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        ds = tails_dataset(*systems.results(totals), rule, support).assign_attrs(
            plain_steps=PLAIN_STEPS
        )
        tallies = Tallies(rule, n, graph.edges, *plain.stepper.tallies({0: totals[0]}, 1))
        label = "plain Stein estimate from one chain, for comparison only: it has no error bar"
        ds["stein"] = variable("w", tallies.padded(tallies.stein.law), label)
        is_needed = n <= MAX_ENUMERATED_NODES and falls_short(ds, ERROR_TO_ENUMERATE).any()
        if is_needed or is_law_cheap(graph, rule, 100 * chains * particles * n * rounds):
            ds["log_exact"] = variable("w", log_law(graph, rule), "natural logarithm of P(W = w)")
        return with_exact_levels(ds)

    work = chains * (burn_in + rounds)
    memory = (3 * min(chains, 16) + 2) * (n // 2 + 1) * particles * 8 * (state_words(graph) + 5)
    if backward:
        work += systems.backward_systems * backward.guided_rounds * BACKWARD_WORK
        memory += (3 * systems.backward_systems + 2) * backward.bytes  # all are under way at once
    job = Job(systems, chains + 1, work, "rounds", stages=1 + bool(backward), enough=enough)
    chosen = {"particles": particles, "rounds": rounds, "burn_in": burn_in}
    return Plan(finish, job, chosen, memory)
