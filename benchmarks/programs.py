"""Whole programs: start-up, files and memory."""

import numpy as np

import raysim
from common import HERE_ONLY, command, graph, heading, rate, row, scratch, seconds
from raysim.core.limits import size_text

PAPER = "antivoter estimate multipartite:3,100 --steps 1e5 --chains 1 --lanes 1"


def best(words, output=True):
    return min(command(words, output) for _ in range(3))


def whole_programs():
    heading("Whole program", "Measured")
    row("`raysim --help`", f"{best('--help', False)[0]:.2f} s")
    row("The paper's run, warm", f"{best(PAPER)[0]:.2f} s")
    row(
        "The paper's run, the first ever",
        f"{command(PAPER, NUMBA_CACHE_DIR=str(scratch('cold')))[0]:.1f} s",
    )

    def draw(draws, **options):
        raysim.antivoter.sample(graph("multipartite:3,100"), draws=draws, **options, **HERE_ONLY)

    written = rate(lambda draws: draw(draws, output=scratch("out.nc"), force=True), 1000, 3)
    row(
        "Drawing with states written, over without",
        f"{written / rate(lambda draws: draw(draws, states=False), 1000, 3):.2f}",
    )

    ends = np.random.default_rng(1).integers(10**6, size=(10**7, 2))
    for kind, pattern in ("numbers", "%d %d"), ("names", "n%d,n%d"):
        with scratch("edges.txt").open("w") as file:
            for block in np.split(ends, 100):
                file.write((pattern + "\n") * len(block) % tuple(block.ravel().tolist()))
        taken, peak = command(f"graph {scratch('edges.txt')}", False)
        row(f"Loading 10⁷ lines of {kind}", f"{taken:.1f} s, {size_text(peak)}")

    for what, words, sizes in (
        ("steps", "antivoter estimate torus:33,33 --workers 0 --steps", ("1e9", "1e10")),
        ("draws", "trees sample grid:32,32 --workers 0 --draws", ("4e4", "4e5")),
    ):
        peaks = (f"{size_text(command(f'{words} {size}')[1])} at {size}" for size in sizes)
        row(f"Memory, by {what}", ", ".join(peaks))

    def one(task, name, **parameters):
        return seconds(lambda: task(name, draws=1, **parameters, **HERE_ONLY), 3)

    row(
        "One tree of `grid:1000,1000`, graph included",
        f"{one(raysim.trees.sample, 'grid:1000,1000'):.2f} s",
    )
    row(
        "One exact colouring of `regular:4,100000`, k = 13",
        f"{one(raysim.colorings.sample, 'regular:4,100000', colors=13):.2f} s",
    )
    row(
        "`antivoter exact multipartite:3,100`",
        f"{command('antivoter exact multipartite:3,100')[0]:.1f} s",
    )
