"""One coupled step of two copies of the antivoter or the voter model."""

from raysim_kernels import Array
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.random import Generator, Word, int64, next_word
from raysim_kernels.graphs.topology import Topology, random_move


@inline
def step_spins(
    graph: Topology,
    mutation: tuple[Word, Word] | None,
    x: Array,
    y: Array,
    differing: int,
    rng: Generator,
) -> tuple[int, Generator]:
    """One step of both copies: antivoter, or voter with `mutation`. Returns how many nodes differ.

    They make the same move, except that opposite antivoter copies, which would stay opposite for
    ever, move independently (Huber and Reinert, Theorem 5.2).
    """
    node, other, rng = random_move(graph, x.size, rng)
    if mutation is None:
        if differing == x.size:
            y_node, y_other, rng = random_move(graph, x.size, rng)
            x[node], y[y_node] = x[other] ^ 1, y[y_other] ^ 1
            return differing - (x[node] == y[node]) - (
                y_node != node and x[y_node] == y[y_node]
            ), rng
        new_x, new_y = int64(x[other] ^ 1), int64(y[other] ^ 1)
    else:
        chance, rng = next_word(rng)
        new_x, new_y = int64(x[other]), int64(y[other])
        if chance < mutation[1]:
            new_x = new_y = int64(chance < mutation[0])
    differing += (new_x ^ new_y) - int64(x[node] ^ y[node])
    x[node], y[node] = new_x, new_y
    return differing, rng
