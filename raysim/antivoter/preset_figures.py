"""The figures of the antivoter model's presets."""

import xarray as xr

from raysim.plotting.panels import Axes, Panel, Panels, dress
from raysim.plotting.sweeps import column, draw_series, family, series
from raysim.results.netcdf import cases_of
from raysim.spins.figures import draw_papers_estimates, quantile_panel


def _of_case(number: int, draw: Panel) -> Panel:
    return lambda tree, ax: draw(cases_of(tree)[min(number, tree.sizes["case"] - 1)], ax)


def _paper_figures() -> Panels:
    three = draw_papers_estimates, quantile_panel("stein"), quantile_panel("frequency")
    return {f"figure-{k + 1}": _of_case(k // 3, three[k % 3]) for k in range(6)}


def _gain_by_size(tree: xr.DataTree, ax: Axes) -> None:
    longest = int(column(tree, "steps_made").max())
    for name, cases, style in series(tree, lambda x: family(x) if x.steps == longest else None):
        draw_series(ax, tree, cases, "nodes", "stein_gain", name, **style)
    _dress_gain(ax, "nodes", f"{longest:,} steps")


def _gain_by_length(tree: xr.DataTree, ax: Axes) -> None:
    largest = {family(case): case.graph for case in sorted(cases_of(tree), key=lambda x: x.nodes)}
    for name, cases, style in series(
        tree, lambda x: x.graph if x.graph in largest.values() else None
    ):
        draw_series(ax, tree, cases, "steps_made", "stein_gain", name, **style)
    _dress_gain(ax, "steps", "the largest graph of each family")


def _dress_gain(ax: Axes, x: str, title: str) -> None:
    ax.axhline(1, color="grey", lw=0.8)
    ax.set(xscale="log", yscale="log")
    ax.set_ylim(top=ax.get_ylim()[1] * 12)
    dress(ax, x, "error of frequency / error of Stein", title, "upper left")


def _coupling_times(coupling: str, theorem: str) -> Panel:
    def draw(tree: xr.DataTree, ax: Axes) -> None:
        for name, cases, style in series(
            tree, lambda x: family(x) if x.coupling == coupling else None
        ):
            draw_series(ax, tree, cases, "nodes", "mean_coupling_time", name, **style)
            draw_series(
                ax, tree, cases, "nodes", "bound", "", color=style["color"], ls="--", alpha=0.7
            )
        ax.plot([], [], "--", color="grey", label=f"bounds of Theorem {theorem}")
        ax.set(xscale="log", yscale="log")
        dress(ax, "nodes", "mean coupling time (steps)", f"the {coupling} coupling", "upper left")

    return draw


def _distances(tree: xr.DataTree, ax: Axes) -> None:
    lines = {
        "tv_bound": ("--", "Theorem 5.5's bound"),
        "kolmogorov_distance": (":", "Kolmogorov distance to the normal"),
        "tv_to_complete": ("-", "total variation to the law on K_n"),
    }
    for name, cases, style in series(tree, lambda x: x.graph.partition(",")[0]):
        for variable, (dashes, _) in lines.items():
            text, looks = (f"{name},l", style) if dashes == "-" else ("", {"color": style["color"]})
            draw_series(ax, tree, cases, "nodes", variable, text, ls=dashes, **looks)
    for dashes, label in lines.values():
        ax.plot([], [], dashes, color="grey", label=label)
    ax.set(xscale="log", yscale="log")
    ax.set_ylim(bottom=ax.get_ylim()[0] / 100)
    dress(ax, "nodes", "distance", "how far the law of W is from its two approximations")
    ax.legend(loc="lower left", fontsize="x-small", ncols=2, edgecolor="none")


_GAINS: Panels = {"size": _gain_by_size, "length": _gain_by_length}
_TIMES = {"complete": _coupling_times("complete", "5.1"), "pair": _coupling_times("pair", "5.2")}
ESTIMATES = {"huber-reinert": _paper_figures(), "stein-gain": _GAINS}
COUPLING_TIMES = {"coupling-times": _TIMES}
DISTANCES: dict[str, Panels] = {"multipartite-distance": {"distance": _distances}}
