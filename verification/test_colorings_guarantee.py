import numpy as np

import raysim
from colorings.test_colorings import C4
from oracles import errors_from
from raysim import colorings


def test_the_guarantee_holds_for_ten_thousand_seeds():
    graph = raysim.load_graph(C4)
    x = np.array(
        [colorings.sample(graph, colors=7, draws=1, rng=k).color.values[0] for k in range(10_000)]
    )
    assert (x != np.roll(x, 1, axis=1)).all()
    assert errors_from(x[:, 0] == x[:, 2], 7 * 6 * 6 / 1302) < 4
