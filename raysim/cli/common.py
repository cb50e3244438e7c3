"""What the commands share: their options, their output, and how they fail."""

import json
import sys
from collections.abc import Iterable
from typing import Any

import click

from raysim.core.errors import InputError, Interrupted, RunError
from raysim.core.messages import printable
from raysim.core.tasks import FLAGS, OPTION_HELP

SPELLINGS = {"rng": ["--seed"], "output": ["-o", "--output"], "quiet": ["-q", "--quiet"]}
METAVARS = {
    "output": "FILE",
    "plot": "FILE",
    "address": "HOST:PORT",
    "format": "NAME",
    "repeats": "sum|mean",
}
AS_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print the summary as JSON.")


def dashed(name: str) -> str:
    return name.replace("_", "-")


def shared_options(names: Iterable[str] = OPTION_HELP) -> list[click.Parameter]:
    """Each is None unless it is given."""
    return [
        click.Option(
            [*SPELLINGS.get(name, [f"--{dashed(name)}"]), name],
            is_flag=name in FLAGS,
            default=None,
            metavar=METAVARS.get(name, "N"),
            help=OPTION_HELP[name].replace(", or in Python a NumPy generator", ""),
        )
        for name in names
    ]


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def report(result: Any, path: object, as_json: bool) -> None:
    from raysim.results.summary import summary, summary_text

    if as_json:
        click.echo(json.dumps(summary(result) | {"output": str(path)}, indent=2))
    else:
        click.echo(f"{summary_text(result)}\n\nresult: {printable(path)}")


class Program(click.Group):
    """Turns raysim's errors into a line or two and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            self._leave(error, 2)
        except Interrupted as error:
            self._leave(error, 128 + error.number)
        except KeyboardInterrupt:
            self._leave(Interrupted(2), 130)
        except MemoryError as error:
            self._leave(error, 1, "out of memory")
        except BrokenPipeError:
            raise
        except (RunError, OSError) as error:
            self._leave(error, 1)

    @staticmethod
    def _leave(error: BaseException, status: int, text: str = "") -> None:
        for line in f"raysim: {text or error}", *getattr(error, "__notes__", []):
            click.echo(printable(line), err=True)
        sys.exit(status)
