"""An experiment: a task and its keys, in which a list is a sweep."""

import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from raysim.core.errors import InputError
from raysim.core.file_names import as_path
from raysim.core.options import RunOptions, SweepOptions
from raysim.core.parameters import Parameters
from raysim.core.seeds import case_seed, seed_from
from raysim.core.tasks import Declaration
from raysim.graphs.files import count_graphs, parsing_files_once
from raysim.graphs.graph import Graph
from raysim.graphs.loading import graph_file, load_graph
from raysim.plotting.plot import preset_figures
from raysim.results.netcdf import Result
from raysim.running.launch import graph_keywords, launch, with_weights_of
from raysim.running.request import Case, Request, case_title

MAX_CASES = 10_000
DESCRIPTIONS = ("title", "figures")
OF_THE_WHOLE = (*RunOptions.kinds, *SweepOptions.kinds, *DESCRIPTIONS)  # keys of no single case


@dataclass(frozen=True)
class Experiment:
    name: str
    declared: Declaration
    keys: dict[str, Any]  # all but `task`
    file: Path | None = field(default=None)

    @property
    def folder(self) -> Path:
        """Graph files are looked for beside the experiment file."""
        return self.file.parent if self.file else Path()

    @cached_property
    def graph_files(self) -> dict[Any, Path]:
        return {x: path for x in self.values("graph") if (path := graph_file(x, self.folder))}

    @property
    def figures(self) -> list[str]:
        name = self.keys.get("figures")
        return [] if name is None else list(preset_figures(self.declared, name))

    def settings(self) -> RunOptions:
        options = dict(self.keys)
        if isinstance(options.get("plot"), bool):  # true puts a PNG beside the result
            beside = options["plot"] and options.get("output") is not None
            options["plot"] = as_path(options["output"]).with_suffix(".png") if beside else None
        settings = RunOptions.parse(options)
        for source in self.file, *self.graph_files.values():
            settings.protect(source)
        return settings

    def is_swept(self, key: str) -> bool:
        value = self.keys.get(key)
        if key in self.declared.kinds and self.declared.kinds[key].is_list:
            return isinstance(value, list) and not any(isinstance(x, int | float) for x in value)
        if key == "graph" and isinstance(value, list):  # a list of pairs is one graph
            return not any(map(_is_edge, value[:1]))
        return isinstance(value, list)

    def values(self, key: str) -> list[Any]:
        return list(self.keys[key]) if self.is_swept(key) else [self.keys[key]]

    def _combinations(self) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Each case's keys, and which of them are swept. A file of many graphs is a sweep too."""
        keys = [key for key in self.keys if key not in OF_THE_WHOLE]
        swept = [key for key in keys if self.is_swept(key)]
        for key in swept:
            if not self.keys[key]:
                raise InputError(f"{key} is an empty list, which leaves nothing to run")
        counts = {}
        if "index" not in keys:
            format = self.keys.get("format")
            counts = {text: count_graphs(path, format) for text, path in self.graph_files.items()}
        graphs = sum(counts.get(_identity(x), 1) for x in self.values("graph"))
        cases = graphs * math.prod(len(self.values(key)) for key in keys if key != "graph")
        if cases > MAX_CASES:
            raise InputError(f"the sweep has {cases:,} cases; the limit is {MAX_CASES:,}")
        if max(counts.values(), default=1) > 1 and "graph" not in swept:
            swept.insert(0, "graph")
        for values in itertools.product(*map(self.values, keys)):
            given = dict(zip(keys, values, strict=True))
            count = counts.get(_identity(given["graph"]), 1)
            for index in range(count):
                yield given | ({"index": index} if count > 1 else {}), swept

    @parsing_files_once()
    def request(self) -> Request:
        """Every case is loaded and checked before any is run."""
        loaded: dict[Any, Graph] = {}

        def graph_of(source: Any, asked: Parameters, given: dict[str, Any]) -> Graph:
            keywords = graph_keywords(asked, given)
            if (key := (_identity(source), *keywords.values())) not in loaded:
                loaded[key] = load_graph(self.graph_files.get(key[0], source), **keywords)
            return loaded[key]

        seeds = [seed_from(x) for x in (self.values("seed") if "seed" in self.keys else [None])]
        if len(set(seeds)) < len(seeds):
            raise InputError("a seed is listed twice, which would give the same draws twice")
        cases = []
        for number, (given, swept) in enumerate(self._combinations()):
            try:
                asked = self.declared.parameters.parse(given, self.declared.name)
                graph = graph_of(given["graph"], asked, given)
                asked = with_weights_of(graph, self.declared, asked)
            except InputError as error:
                where = f"{case_title(number, {key: given[key] for key in swept})}: " * bool(swept)
                raise InputError(f"{where}{error}") from None
            seed = seed_from(given["seed"]) if "seed" in swept else seeds[0]
            shown = given | vars(asked) | {"graph": graph.name, "seed": str(seed)}
            labels = {key: _label(shown[key]) for key in swept}
            own_seed = case_seed(seed, number) if set(swept) - {"seed"} else seed
            cases.append(Case(graph, asked, own_seed, labels, number))
        attributes = {key: self.keys[key] for key in DESCRIPTIONS if key in self.keys}
        skips = SweepOptions.parse(self.keys).skip_unsuitable
        return Request(self.declared, ",".join(map(str, seeds)), attributes, skips).planned(cases)

    def check(self) -> None:
        """Refuse whatever would stop the run from starting, without running it."""
        self.settings()
        _ = self.figures, self.request()

    def run(self) -> Result:
        return launch(self.request, self.settings(), self.figures)


def _is_edge(item: Any) -> bool:
    is_flat = isinstance(item, list) and not any(isinstance(x, list | tuple) for x in item)
    return is_flat or isinstance(item, tuple)


def _identity(graph: Any) -> Any:
    return graph if isinstance(graph, str | os.PathLike) else id(graph)


def _label(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, dict) else value
