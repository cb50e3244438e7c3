"""How each task's time and memory grow with its graph."""

import raysim
from common import HERE_ONLY, command, heading, row, scratch, seconds
from raysim.core.limits import size_text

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


def in_python(words, name):
    """Warm, in this process, with the graph built and the result kept in memory."""
    model, task, *options = words.split()
    given = {key[2:]: value for key, value in zip(options[::2], options[1::2], strict=True)}
    function = getattr(getattr(raysim, model), task)
    return seconds(lambda: function(name, **given, **HERE_ONLY))


def growth():
    heading(
        *("Task", "Graphs", "Work", "Python: usual, larger", "Command: `petersen`, usual, larger"),
        *("Peak memory: usual, larger", "Larger, on two workers", "Figure of the usual"),
    )
    for words, (usual, larger, work) in GROWTH.items():
        for name in "petersen", usual:  # compile for both forms of graph
            in_python(words, name)
        called = [in_python(words, name) for name in (usual, larger)]
        on_ray = command(f"{words} {larger} --workers 2")[0]
        big, tiny, medium = (
            command(f"{words} {x} --workers 0") for x in (larger, "petersen", usual)
        )
        figure = command(f"plot {scratch('out.nc')} --force", output=False)[0]
        row(
            *(f"`{words}`", f"`{usual}`, `{larger}`", work),
            ", ".join(f"{taken:.2f}" for taken in called),
            ", ".join(f"{taken:.1f}" for taken, _ in (tiny, medium, big)),
            ", ".join(size_text(peak) for _, peak in (medium, big)),
            *(f"{taken:.1f}" for taken in (on_ray, figure)),
        )
