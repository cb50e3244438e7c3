"""Experiment files and presets: TOML, in which a list is a sweep."""

import itertools
import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Unpack

from raysim.errors import InputError, unknown
from raysim.graphs.files import count_graphs
from raysim.graphs.loading import graph_file, load_graph
from raysim.results.netcdf import Result
from raysim.running.figures import find_study
from raysim.running.launch import launch
from raysim.running.output import as_path
from raysim.running.request import Case, Request, case_title
from raysim.running.settings import Settings
from raysim.seeds import case_seed, seed_from
from raysim.tasks import GraphOptions, Options, PathLike, RunOptions, Task, find_task

MAX_CASES = 10_000
MAX_FILE_BYTES = 2**20
GRAPH_KEYS = tuple(GraphOptions.__annotations__)
RUN_KEYS = tuple(RunOptions.__annotations__)
DESCRIPTIONS = ("title", "figures")


def presets() -> dict[str, str]:
    """The text of each preset, by name."""
    found = sorted(files("raysim_experiments").iterdir(), key=lambda file: file.name)
    return {x.name[:-5]: x.read_text("utf-8") for x in found if x.name.endswith(".toml")}


@dataclass(frozen=True)
class Experiment:
    name: str
    task: Task
    keys: dict[str, Any]  # all but `task`
    file: Path | None = field(default=None)

    @property
    def folder(self) -> Path:
        """Graph files are looked for beside the experiment file."""
        return self.file.parent if self.file else Path()

    @property
    def graph_files(self) -> dict[str, Path]:
        sources = self.values("graph")
        return {text: path for text in sources if (path := graph_file(text, self.folder))}

    @property
    def figures(self) -> list[str]:
        study = self.keys.get("figures")
        return [] if study is None else list(find_study(self.task, study))

    def settings(self) -> Settings:
        options = {key: self.keys[key] for key in RUN_KEYS if key in self.keys}
        if isinstance(options.get("plot"), bool):  # true puts a PNG beside the result
            beside = options["plot"] and options.get("output") is not None
            options["plot"] = as_path(options["output"]).with_suffix(".png") if beside else None
        settings = Settings.of(options)
        for source in self.file, *self.graph_files.values():
            settings.protect(source)
        return settings

    def is_swept(self, key: str) -> bool:
        value = self.keys.get(key)
        if key in self.task.kinds and self.task.kinds[key].is_list:
            return isinstance(value, list) and not any(isinstance(x, int | float) for x in value)
        return isinstance(value, list)

    def values(self, key: str) -> list[Any]:
        return list(self.keys[key]) if self.is_swept(key) else [self.keys[key]]

    def _combinations(self) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Each case's keys, and which of them are swept. A file of many graphs is a sweep too."""
        keys = [key for key in self.keys if key not in (*RUN_KEYS, *DESCRIPTIONS)]
        swept = [key for key in keys if self.is_swept(key)]
        for key in swept:
            if not self.keys[key]:
                raise InputError(f"{key} is an empty list, which leaves nothing to run")
        counts = {}
        if "index" not in keys:
            format = self.keys.get("format")
            counts = {text: count_graphs(path, format) for text, path in self.graph_files.items()}
        graphs = sum(counts.get(text, 1) for text in self.values("graph"))
        cases = graphs * math.prod(len(self.values(key)) for key in keys if key != "graph")
        if cases > MAX_CASES:
            raise InputError(f"the sweep has {cases:,} cases; the limit is {MAX_CASES:,}")
        if max(counts.values(), default=1) > 1 and "graph" not in swept:
            swept.insert(0, "graph")
        for values in itertools.product(*map(self.values, keys)):
            given = dict(zip(keys, values, strict=True))
            count = counts.get(given["graph"], 1)
            for index in range(count):
                yield given | ({"index": index} if count > 1 else {}), swept

    def request(self) -> Request:
        """Every case is loaded and checked before any is run."""

        @cache
        def graph_of(source: str, weight: str | None, *reading: tuple[str, Any]) -> Any:
            source_or_file = graph_file(source, self.folder) or source
            return load_graph(source_or_file, weight=weight, **dict(reading))

        seeds = [seed_from(x) for x in (self.values("seed") if "seed" in self.keys else [None])]
        if len(set(seeds)) < len(seeds):
            raise InputError("a seed is listed twice, which would give the same draws twice")
        cases = []
        for number, (given, swept) in enumerate(self._combinations()):
            try:
                parameters = self.task.check({k: given[k] for k in given if k in self.task.kinds})
                reading = [(key, given[key]) for key in GRAPH_KEYS if key in given]
                graph = graph_of(given["graph"], parameters.get("weight"), *reading)
            except InputError as error:
                where = f"{case_title(number, {key: given[key] for key in swept})}: " * bool(swept)
                raise InputError(f"{where}{error}") from None
            seed = seed_from(given["seed"]) if "seed" in swept else seeds[0]
            shown = given | parameters | {"graph": graph.name, "seed": str(seed)}
            labels = {key: _label(shown[key]) for key in swept}
            own_seed = case_seed(seed, number) if set(swept) - {"seed"} else seed
            cases.append(Case(graph, parameters, own_seed, labels))
        attributes = {key: self.keys[key] for key in DESCRIPTIONS if key in self.keys}
        return Request(self.task, cases, ",".join(map(str, seeds)), attributes)

    def check(self) -> None:
        """Refuse whatever would stop the run from starting, without running it."""
        self.settings()
        _ = self.figures, self.request().plans

    def run(self) -> Result:
        return launch(self.request, self.settings(), self.figures)


def _label(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, dict) else value


def _read_toml(source: PathLike) -> tuple[dict[str, Any], Path | None]:
    path = as_path(source)
    is_preset = not path.suffix and str(source) in presets()
    if not is_preset and not path.suffix and not path.exists():
        raise unknown("preset or file", str(source), presets())
    try:
        if is_preset:
            return tomllib.loads(presets()[str(source)]), None
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large to be an experiment file")
        return tomllib.loads(path.read_text("utf-8-sig")), path
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"cannot read {path}: save it as UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def read_experiment(source: PathLike, overrides: Mapping[str, Any]) -> Experiment:
    written, file = _read_toml(source)
    keys = {key.lower().replace("-", "_"): value for key, value in written.items()}
    if len(keys) < len(written):
        raise InputError(f"{source} gives one key twice, in different spellings")
    for key, value in overrides.items():
        if value is not None:
            keys["seed" if key == "rng" else key] = value
    if "task" not in keys:
        raise InputError(f'{source} names no task; add a line such as task = "antivoter.estimate"')
    task = find_task(keys.pop("task"))
    known = ["graph", "seed", *task.kinds, *GRAPH_KEYS, *RUN_KEYS, *DESCRIPTIONS]
    for key, value in keys.items():
        if key not in known:
            raise unknown(f"key in {source}:", key, known)
        listed = value if key == "graph" and isinstance(value, list) else [value]
        if key in ("graph", "format", *DESCRIPTIONS) and not all(
            isinstance(x, str) for x in listed
        ):
            raise InputError(f"{key} in {source} must be text in quotes, not {value!r}")
        if (
            key in GRAPH_KEYS
            and isinstance(value, list)
            and any(isinstance(x, list | dict) for x in value)
        ):
            raise InputError(f"{key} in {source} must be a value or a list of values")
        if isinstance(value, dict) and not (key in task.kinds and task.kinds[key].is_list):
            raise InputError(f"{key} in {source} must be a value or a list, not a table")
    if "graph" not in keys:
        raise InputError(f'{source} names no graph; add a line such as graph = "petersen"')
    return Experiment(Path(source).stem, task, keys, file)


def run(experiment: PathLike, **options: Unpack[Options]) -> Result:
    """Run a TOML experiment file or a preset. The options take the place of the file's own.

    A single case gives a Dataset. A sweep gives a DataTree, with a summary along `case` at its root
    and the children `case_0`, `case_1` and so on.

    Examples
    --------
    >>> sweep = raysim.run("multipartite-distance")
    >>> sweep["tv_to_complete"].dims
    ('case',)
    """
    return read_experiment(experiment, options).run()
