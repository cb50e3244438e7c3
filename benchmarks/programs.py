"""Whole programs: start-up, files, memory, Ray, and how each task grows with its graph."""

import os
import subprocess
import sys
import time

import numpy as np

import raysim
from common import HERE_ONLY, amount, graph, heading, rate, row, scratch, seconds
from raysim.limits import size_text

RAYSIM = [sys.executable, "-m", "raysim"]
PAPER = "antivoter estimate multipartite:3,100 --steps 1e5 --chains 1 --lanes 1"
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def command(words, output=True, **environment):
    """Seconds and peak bytes of one raysim command."""
    extra = ["-o", scratch("out.nc"), "--force", "-q", "--seed", "1"] if output else []
    began = time.perf_counter()
    line = [sys.executable, "-S", "-c", MEASURE, *RAYSIM, *words.split(), *extra]
    peak = int(subprocess.check_output(line, env=os.environ | environment))
    return time.perf_counter() - began, peak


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


def two_workers():
    """Ray against two processes that share nothing, both less their start-up."""
    words = "antivoter estimate multipartite:3,100 --no-exact --lanes 64 --starts 1 --steps"

    def apart(steps):
        lines = (
            [*RAYSIM, *f"{words} {steps} --workers 0 -q --force -o".split(), scratch(f"{k}.nc")]
            for k in (0, 1)
        )
        processes = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for line in lines]
        assert not any(process.wait() for process in processes)

    def on_ray(steps):
        command(f"{words} {2 * steps} --workers 2")

    on_ray(10**6)
    extra = [
        seconds(lambda: run(8 * 10**10)) - seconds(lambda: run(10**6)) for run in (apart, on_ray)
    ]
    heading("Two separate processes", "Two Ray workers", "Efficiency")
    row(f"{extra[0]:.1f} s", f"{extra[1]:.1f} s", f"{extra[0] / extra[1]:.0%}")


def reducer():
    """The launcher's own processor time for each chunk, with chunks made as short as can be."""
    from raysim.engine.actors import LONGEST_CHUNK_SECONDS

    def cost(task, name, **parameters):
        began = time.process_time()
        task(
            graph(name),
            **parameters,
            rng=1,
            workers=2,
            quiet=True,
            output=scratch("out.nc"),
            force=True,
        )
        return time.process_time() - began

    def chains(count):
        return cost(
            raysim.antivoter.estimate,
            "multipartite:3,100",
            steps=count * 10**6,
            chains=count,
            lanes=64,
            starts=1,
            exact=False,
        )

    chains(100)
    chunks = 3000 / (chains(4000) - chains(1000))
    cost(raysim.trees.sample, "complete:1000", draws=100)
    streamed = 4e3 * 500_000 / cost(raysim.trees.sample, "complete:1000", draws=500_000)
    heading(
        "Chunks of `estimate` per second", "Workers that this feeds", "Bytes of draws per second"
    )
    row(f"{chunks:,.0f}", f"{chunks * LONGEST_CHUNK_SECONDS:,.0f}", f"{amount(streamed)}B")
    raysim.shutdown()


MUTATION = "--mutation 0.01,0.02"
# Each task, with graphs whose nodes grow tenfold, and how its algorithm's work then grows.
GROWTH = {
    "antivoter sample --draws 2000": ("regular:4,1000", "regular:4,10000", "n ln n"),
    "antivoter estimate --steps 2e9": ("regular:4,10000", "regular:4,100000", "n ln n, in starts"),
    "antivoter exact": ("regular:4,200", "regular:4,2000", "n³"),
    "antivoter couple --coupling pair --draws 100": ("regular:4,60", "regular:4,600", "n² ln n"),
    "antivoter tails --chains 4": ("multipartite:3,10", "multipartite:3,100", "n²"),
    "antivoter mixing --draws 50": ("regular:4,60", "regular:4,600", "n² ln n"),
    f"voter sample {MUTATION} --draws 2000": ("regular:4,1000", "regular:4,10000", "n"),
    f"voter estimate {MUTATION} --steps 2e9": (
        "regular:4,10000",
        "regular:4,100000",
        "n, in starts",
    ),
    f"voter exact {MUTATION}": ("regular:4,200", "regular:4,2000", "n³"),
    f"voter tails {MUTATION} --chains 4": ("multipartite:3,10", "multipartite:3,100", "n²"),
    f"voter mixing {MUTATION} --draws 200": ("regular:4,100", "regular:4,1000", "n ln n"),
    "voter couple --draws 2000": ("regular:4,1000", "regular:4,10000", "n ln n"),
    "trees sample --draws 500": ("grid:100,100", "grid:316,316", "n ln n"),
    "trees estimate --draws 500": ("grid:100,100", "grid:316,316", "n ln n"),
    "trees exact": ("grid:100,100", "grid:316,316", "n^1.5"),
    "trees walk --steps 1e6": ("grid:100,100", "grid:316,316", "n, in output"),
    "trees couple --draws 500": ("grid:32,32", "grid:100,100", "n ln² n"),
    "trees cover --draws 500": ("grid:32,32", "grid:100,100", "n ln² n"),
    "trees mixing --draws 20": ("grid:32,32", "grid:100,100", "n ln² n"),
    "colorings sample --colors 13 --draws 20": ("regular:4,10000", "regular:4,100000", "n ln n"),
    "colorings walk --colors 13": ("regular:4,10000", "regular:4,100000", "n ln n"),
    "colorings couple --colors 13 --draws 200": ("regular:4,1000", "regular:4,10000", "n ln n"),
    "colorings exact --colors 4": ("grid:5,20", "grid:5,200", "n"),
    "colorings mixing --colors 13 --draws 100": ("regular:4,1000", "regular:4,10000", "n ln n"),
}


def growth():
    """Every task from the command line, with its figure; the larger graph also through Ray."""
    heading(
        "Command",
        "Graphs",
        "Work",
        "`petersen`",
        "Usual",
        "Ten times larger",
        "That, on two workers",
    )
    for words, (usual, larger, work) in GROWTH.items():
        for name in "petersen", usual:  # compile for both forms of graph
            command(f"{words} {name} --workers 0")
        cells = [command(f"{words} {name} --workers 0") for name in ("petersen", usual, larger)]
        on_ray = command(f"{words} {larger} --workers 2")[0]
        row(
            f"`{words}`",
            f"`{usual}`, `{larger}`",
            work,
            *(f"{t:.1f} s, {size_text(peak)}" for t, peak in cells),
            f"{on_ray:.1f} s",
        )
