from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread

import raysim
from launching import run


def test_a_figure_shows_the_results_numbers_in_every_format():
    ds = raysim.antivoter.exact("wheel:6", output="x.nc")
    line = raysim.plot("x.nc", "law", Figure().add_subplot()).lines[0]
    np.testing.assert_array_equal(line.get_ydata(), ds["exact"][line.get_xdata()])
    for suffix in "png", "svg", "pdf":
        run(f"plot x.nc --kind law -o x.{suffix}")
    assert imread("x.png").shape == (800, 1120, 4) and imread("x.png").std() > 0.05
    assert "P(W = w)" in Path("x.svg").read_text() and b"/Count 1" in Path("x.pdf").read_bytes()


def test_users_text_stays_text():
    Path("$\\bad{$.csv").write_text("source,target\n$x^$,\x1b[2Jb\n\x1b[2Jb,c\nc,$x^$\n")
    result = run(["trees", "exact", "$\\bad{$.csv", "-o", "x.nc", "--plot", "x.svg"])
    assert "\x1b" not in result.stdout
    ax = Figure().add_subplot()
    assert raysim.plot("x.nc", ax=ax) is ax and "bad{" in ax.get_title()
