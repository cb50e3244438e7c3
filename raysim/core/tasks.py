"""Declaring a task. Its typed function is the declaration: the command and TOML keys follow."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar, get_args

from raysim.core.errors import InputError, unknown
from raysim.core.parameters import Kind, count

MODELS = ("antivoter", "voter", "trees", "colorings")

Function = TypeVar("Function", bound=Callable[..., Any])
GraphLike: TypeAlias = Any  # whatever `load_graph` takes
PathLike: TypeAlias = str | os.PathLike[str]
Draws = Annotated[int, count("Number of independent draws.", most=10**13, may_differ=True)]
MaxSteps = Annotated[int, count("Give up on a pair that has not met after this many steps.")]
Lag = Annotated[
    int | None,
    count("Couple with a copy from the same start, this many steps behind, not an exact draw."),
]


class GraphOptions(TypedDict, total=False):
    largest_component: bool
    undirected: bool
    repeats: str | None
    format: str | None
    index: int | None


class RunOptions(TypedDict, total=False):
    output: PathLike | None
    force: bool
    restart: bool
    plot: PathLike | None
    workers: int | None
    address: str | None
    quiet: bool


class Options(GraphOptions, RunOptions, total=False):
    """The keywords that every task takes."""

    rng: Any


OPTION_HELP = {
    "rng": "Seed: a whole number, or in Python a NumPy generator. Drawn and recorded if absent.",
    "largest_component": "Keep only the graph's largest connected component.",
    "undirected": "Treat the arcs of a directed graph as edges.",
    "repeats": "How to join different weights on a pair that is listed both ways: sum or mean.",
    "format": "Format of the graph file, if the guess is wrong.",
    "index": "Which graph of a file that holds several, counting from 0.",
    "output": "NetCDF file to write.",
    "force": "Overwrite a result or a figure that you have named.",
    "restart": "Discard the checkpoint of an unfinished run with this output.",
    "plot": "Also save a figure: PNG, SVG or PDF.",
    "workers": "Number of Ray actors; 0 runs in this process. By default, long jobs use all cores.",
    "address": "Run on this Ray cluster. The default is RAY_ADDRESS, if set.",
    "quiet": "Show no progress and no notes.",
}
FLAGS = frozenset(name for name, kind in Options.__annotations__.items() if kind is bool)
REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Task:
    name: str  # such as "antivoter.sample"
    help: str
    kinds: dict[str, Kind]
    defaults: dict[str, Any]
    module: str

    @property
    def code(self) -> Any:
        """The module that does the work, imported late. See docs/extending.md for its functions."""
        return import_module(self.module)

    def check(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the task's parameters, parsed, with defaults for those not given."""
        for name in given.keys() - self.kinds.keys():
            raise unknown(f"parameter of {self.name}", name, self.kinds)
        values = {}
        for name, kind in self.kinds.items():
            value = given.get(name, self.defaults[name])
            if value is REQUIRED:
                raise InputError(f"{self.name} needs {name} (--{name} {kind.metavar}). {kind.help}")
            is_unset = value is None and self.defaults[name] is None
            values[name] = None if is_unset else kind.parse(name, value)
        return values


_declared: dict[str, Task] = {}


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def task(module: str) -> Callable[[Function], Function]:
    """Declare a function in a model's package as a task, whose work is done by `module`."""

    def declare(function: Function) -> Function:
        signature = inspect.signature(function)
        graph, *own, _ = signature.parameters.values()
        kinds = {parameter.name: get_args(parameter.annotation)[1] for parameter in own}
        description, heading, examples = (inspect.getdoc(function) or "").partition("Examples\n")
        defaults = {parameter.name: parameter.default for parameter in own}
        name = name_of(function)
        _declared[name] = Task(name, description.strip(), kinds, defaults, module)

        # Spell the shared options out for help() and for notebooks.
        plain = [parameter.replace(annotation=parameter.annotation.__origin__) for parameter in own]
        keyword = inspect.Parameter.KEYWORD_ONLY
        shared = [
            inspect.Parameter(key, keyword, default=False if key in FLAGS else None)
            for key in OPTION_HELP
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[graph, *plain, *shared])
        helps = {"graph": "A family such as 'torus:33,33', a file, or a graph object."}
        helps |= {key: kind.help for key, kind in kinds.items()} | OPTION_HELP
        listing = "".join(f"{k}\n{textwrap.indent(text, '    ')}\n" for k, text in helps.items())
        function.__doc__ = f"{description}Parameters\n----------\n{listing}\n{heading}{examples}"
        return function

    return declare


def all_tasks() -> dict[str, Task]:
    for model in MODELS:
        import_module(f"raysim.{model}")
    return _declared


def find_task(name: object) -> Task:
    if (found := all_tasks().get(str(name).replace(" ", "."))) is None:
        raise unknown("task", name, _declared)
    return found
