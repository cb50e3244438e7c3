"""What Ray's workers gain, and how many the reducer can feed."""

import subprocess
import time

import raysim
from common import RAYSIM, amount, command, graph, heading, row, scratch, seconds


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
    from raysim.engine.backends.ray_actors import LONGEST_CHUNK_SECONDS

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
