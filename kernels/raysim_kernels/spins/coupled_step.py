"""One coupled step of two copies of the antivoter or the voter model."""

from raysim_kernels import Array, int64
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.random import Generator
from raysim_kernels.graphs.coupled_pairs import pair_timer
from raysim_kernels.graphs.topology import Topology, random_move
from raysim_kernels.spins.rule import KernelRule, adopted, draw_mutation


@inline
def step_spins(
    graph: Topology, rule: KernelRule, x: Array, y: Array, differing: int, rng: Generator
) -> tuple[int, Generator]:
    """Both copies make the same move. Returns how many nodes differ.

    But opposite antivoter copies, which would stay opposite for ever, move independently (Huber and
    Reinert, Theorem 5.2).
    """
    node, other, rng = random_move(graph, x.size, rng)
    if rule.flips and differing == x.size:
        y_node, y_other, rng = random_move(graph, x.size, rng)
        x[node], y[y_node] = adopted(rule, x[other]), adopted(rule, y[y_other])
        return differing - (x[node] == y[node]) - (y_node != node and x[y_node] == y[y_node]), rng
    mutates, colour, rng = draw_mutation(rule, rng)
    new_x, new_y = int64(adopted(rule, x[other])), int64(adopted(rule, y[other]))
    if mutates:
        new_x = new_y = int64(colour)
    differing += (new_x ^ new_y) - int64(x[node] ^ y[node])
    x[node], y[node] = new_x, new_y
    return differing, rng


time_spin_pairs = pair_timer(step_spins)
