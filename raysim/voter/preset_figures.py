"""The figures of the voter model's preset."""

import xarray as xr

from raysim.plotting.panels import Axes, Panel, dress, plain
from raysim.plotting.sweeps import family, series
from raysim.results.netcdf import cases_of


def _laws_by_mutation(kind: str) -> Panel:
    def draw(tree: xr.DataTree, ax: Axes) -> None:
        cases, title = cases_of(tree), kind
        for rates, numbers, style in series(
            tree, lambda x: tuple(x.mutation) if family(x) == kind else None
        ):
            case = cases[numbers[0]]
            label, title = plain(f"α1, α2 = {rates[0]:g}, {rates[1]:g}"), case.graph
            density = case.probability * case.nodes
            ax.plot(case.w / case.nodes, density, color=style["color"], label=label)
        ax.set(yscale="log", ylim=(0.03, 300))
        dress(ax, "share of nodes coloured 1", "density", title, "upper center")

    return draw


KINDS = "complete", "regular", "torus", "barabasi-albert"
ESTIMATES = {"noisy-voter": {kind: _laws_by_mutation(kind) for kind in KINDS}}
