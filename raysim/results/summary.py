"""The summary of any result, as a dictionary or as text."""

import json
import math
import textwrap
from collections.abc import Container, Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.messages import printable
from raysim.core.parameters import MAX_COUNT
from raysim.core.tasks import PathLike, find_task
from raysim.results.netcdf import Result, case_name, cases_of, open_result
from raysim.results.output_files import as_path
from raysim.results.selections import needing_variables, readable
from raysim.results.summary_facts import Summary, number_text, table_text, with_error
from raysim.results.variables import Variable, variable
from raysim.version import __version__

SWEEP_COLUMNS = 4  # of facts, in the text; the file has them all


def as_result(given: Result | PathLike) -> Result:
    """A result or its file, checked, in the order it was saved in, and brought up to date."""
    result = given if isinstance(given, xr.Dataset | xr.DataTree) else open_result(as_path(given))
    if "task" not in result.attrs:
        raise InputError("this is not a raysim result: it has no attribute 'task'")
    if isinstance(result, xr.DataTree) and "cases" in result.attrs:
        return _current_sweep(result)
    if "cases" in result.attrs:
        raise InputError("this is only the root of a sweep; open it with xarray.open_datatree")
    return _current(result.to_dataset() if isinstance(result, xr.DataTree) else result)


def _current(ds: xr.Dataset) -> xr.Dataset:
    upgrade = getattr(find_task(ds.attrs["task"]).code, "upgrade", lambda ds: ds)
    with needing_variables():
        current: xr.Dataset = upgrade(readable(ds))
    return current


def _current_sweep(tree: xr.DataTree) -> xr.DataTree:
    """The root repeats the cases' summaries, so it is made again if another release wrote it."""
    if set(tree.to_dataset().dims) != {"case"}:
        raise InputError("this needs a sweep's root along `case` alone; pass the sweep or one case")
    with needing_variables():
        cases = [_current(case) for case in cases_of(tree)]
    root = tree.to_dataset()
    if root.attrs["raysim_version"] != __version__:
        root = root.assign(facts_by_case(cases, root.coords))
    children = {case_name(number): x for number, x in zip(root.case.values, cases, strict=True)}
    return xr.DataTree.from_dict({"/": root} | children)


def facts_by_case(cases: Sequence[xr.Dataset], taken: Container[Hashable]) -> dict[str, Variable]:
    """Each number in the cases' summaries, but for those whose names are taken."""
    found: dict[str, Variable] = {}
    for number, case in enumerate(cases):
        for fact in _summarise(case).facts:
            errors = [(f"{fact.name}_se", f"standard error of the {fact.label}", fact.se)]
            for name, label, value in [(fact.name, fact.label, fact.value), *errors]:
                if isinstance(value, int | float) and name not in taken:
                    if name not in found:
                        found[name] = variable("case", np.full(len(cases), np.nan), label)
                    found[name].values[number] = value
    return found


def _summarise(ds: xr.Dataset) -> Summary:
    with needing_variables():
        found: Summary = find_task(ds.attrs["task"]).code.summarise(ds)
    return found


def summary(result: Result | PathLike) -> dict[str, Any]:
    """The main figures of a result or a result file, as `raysim show --json` prints them.

    A standard error is under the figure's name plus `_se`, and is None where there is none.

    Examples
    --------
    >>> facts = raysim.summary(raysim.antivoter.sample("petersen", draws=1000, rng=1))
    >>> abs(facts["variance"] - 10 / 13) < 4 * facts["variance_se"]
    True
    """
    result = as_result(result)
    head = {key: result.attrs[key] for key in ("title", "task", "seed", "exactness")}
    if isinstance(result, xr.DataTree):
        return head | {"cases": [summary(case) for case in cases_of(result)]}
    found = _summarise(result)
    values = {"graph": result.graph, "nodes": int(result.nodes), "edges": int(result.edges)}
    values["parameters"] = json.loads(result.parameters)
    for fact in found.facts:
        values |= {fact.name: fact.value} | (
            {} if fact.se is None else {f"{fact.name}_se": fact.se}
        )
    finite = {
        k: None if isinstance(x, float) and not math.isfinite(x) else x for k, x in values.items()
    }
    return head | finite | {"remarks": found.remarks}


def _paragraphs(texts: list[str]) -> list[str]:
    return [textwrap.fill(printable(text), 100) for text in texts]


def summary_text(given: Result | PathLike) -> str:
    result = as_result(given)
    head = [printable(result.attrs["title"]), *_paragraphs([result.attrs["exactness"]])]
    if isinstance(result, xr.DataTree):
        seeds = f"seed {result.attrs['seed']}; each case's group records the seed that repeats it"
        return "\n".join([*head, seeds, "", *_sweep_text(result)])
    found = _summarise(result)
    settings = {"nodes": result.nodes, "edges": result.edges} | json.loads(result.parameters)
    if settings.get("max_steps") == MAX_COUNT:
        del settings["max_steps"]
    shown = {name: textwrap.shorten(number_text(value), 60) for name, value in settings.items()}
    line = ", ".join(f"{name} {text}" for name, text in shown.items())
    seed = [] if result.task.endswith(".exact") else [f"seed {result.seed}"]
    parts = ["\n".join([*head, *_paragraphs([line, *seed])])]
    parts.append(table_text([[x.label, with_error(x.value, x.se)] for x in found.facts]))
    parts += [table_text(found.table)] if found.table else []
    return "\n\n".join([*parts, *_paragraphs(found.remarks)])


def _sweep_text(tree: xr.DataTree) -> list[str]:
    summaries = [_summarise(case) for case in cases_of(tree)]
    swept = [str(key) for key in tree.coords]
    swept.sort(key=lambda key: key != "case")
    names = dict.fromkeys(x.name for found in summaries for x in found.facts if x.name in tree)
    shown = [name for name in names if name not in swept][:SWEEP_COLUMNS]
    rows = [[*swept, *shown]]
    for number, found in enumerate(summaries):
        cells = {fact.name: with_error(fact.value, fact.se) for fact in found.facts}
        labels = [number_text(tree.dataset[key].values[number]) for key in swept]
        rows.append([*labels, *(cells.get(name, "-") for name in shown)])
    cases_by_remark: dict[str, list[str]] = {}
    for number, found in zip(tree.dataset["case"].values, summaries, strict=True):
        for remark in found.remarks:
            cases_by_remark.setdefault(remark, []).append(str(number))
    remarks = [
        f"{'All cases' if len(cases) == len(summaries) else 'Case ' + ', '.join(cases)}: {remark}"
        for remark, cases in cases_by_remark.items()
    ]
    return [table_text(rows), *([""] if remarks else []), *_paragraphs(remarks)]
