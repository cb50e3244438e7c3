"""Running one task from Python. Nothing heavy is imported until a task is called."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from raysim.core.tasks import OPTION_HELP, GraphLike, Options, find_task, name_of

if TYPE_CHECKING:
    import xarray as xr


def call_task(
    function: Callable[..., Any], graph: GraphLike, options: Options, **parameters: Any
) -> "xr.Dataset":
    for name in options.keys() - OPTION_HELP.keys():
        hint = "; the seed is called rng" if name == "seed" else ""
        raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}{hint}")
    task = find_task(name_of(function))
    parameters = task.check(parameters)

    from raysim.running.launch import launch_task

    return cast("xr.Dataset", launch_task(task, graph, parameters, options))
