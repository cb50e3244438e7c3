"""One command for each task, derived from its declaration."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from raysim.cli.common import AS_JSON, dashed, given, report, shared_options
from raysim.core.messages import quietly
from raysim.core.parameters import parse_flag
from raysim.core.tasks import REQUIRED, Task, all_tasks

GRAPH_HELP = "GRAPH is a family such as torus:33,33 (see `raysim graph --help`), or a file."


def _option(task: Task, name: str) -> click.Option:
    kind, default = task.kinds[name], task.defaults[name]
    if kind.parse is parse_flag:
        spelling = f"--{dashed(name)}" + f"/--no-{dashed(name)}" * (default is not False)
        return click.Option([spelling], is_flag=True, default=None, help=kind.help)
    shown = f"{default:,}" if isinstance(default, int) else default
    suffix = {None: "", REQUIRED: "  [required]"}.get(default, f"  [default: {shown}]")
    return click.Option([f"--{dashed(name)}"], metavar=kind.metavar, help=kind.help + suffix)


def _command(task: Task) -> click.Command:
    def run(graph: str, as_json: bool, **values: Any) -> None:
        options = given(values)
        parameters = task.check({name: options.pop(name) for name in task.kinds if name in options})

        from raysim.results.output_files import free_name
        from raysim.running.launch import launch_task

        with quietly(options.get("quiet", False)):
            options["output"] = options.get("output") or free_name(task.name, Path(graph).stem)
        report(launch_task(task, graph, parameters, options), options["output"], as_json)

    own = [_option(task, name) for name in task.kinds]
    return click.Command(
        task.name.partition(".")[2],
        callback=run,
        params=[click.Argument(["graph"]), *own, *shared_options(), AS_JSON],
        help=f"{task.help}\n\n{GRAPH_HELP}",
        short_help=task.help.partition("\n")[0],
    )


def model_group(model: str) -> click.Group:
    tasks = [task for task in all_tasks().values() if task.name.startswith(f"{model}.")]
    about = inspect.getdoc(import_module(f"raysim.{model}")) or ""
    commands = [_command(task) for task in tasks]
    return click.Group(model, commands, help=about, short_help=about.partition("\n")[0])
