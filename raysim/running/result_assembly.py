"""Building a request's result from its finished jobs, in memory or in a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from raysim.engine.job import Column
from raysim.engine.ledger import Ledger
from raysim.engine.row_stores import MemoryStore, Store
from raysim.results.attributes import case_attributes, provenance
from raysim.results.checking import facts_by_case
from raysim.results.netcdf import Result, case_name, open_file, write_group
from raysim.results.variables import column_variables, variable
from raysim.running.request import Request


class _Part(NamedTuple):
    dataset: xr.Dataset
    streamed: dict[str, Column]  # still in the store
    store: Store


def _parts(request: Request, ledgers: Sequence[Ledger]) -> Iterator[_Part]:
    unused = iter(ledgers)
    for number, (case, plan) in enumerate(zip(request.cases, request.plans, strict=True)):
        ledger = next(unused) if plan.job else None
        columns = plan.job.columns if plan.job else {}
        store = ledger.store if ledger else MemoryStore({})
        kept = MemoryStore({name: c for name, c in columns.items() if not c.streamed})
        for rows in store.blocks() if kept.arrays else ():
            kept.append(rows)
        dataset = plan.dataset(ledger.outputs if ledger else {}, kept.arrays)
        name = request.declared.name
        about = case_attributes(name, case.graph, case.seed, request.parameters(number))
        dataset.attrs = about | dataset.attrs | ({} if request.is_sweep else request.attributes)
        yield _Part(dataset, {name: c for name, c in columns.items() if c.streamed}, store)


def _sweep_root(request: Request, cases: Sequence[xr.Dataset]) -> xr.Dataset:
    """What was swept, and each number in the cases' summaries, along `case`."""
    root = xr.Dataset(coords={"case": variable("case", np.arange(len(cases)), "case number")})
    for key in request.cases[0].swept:
        values = [case.swept[key] for case in request.cases]
        root.coords[key] = variable("case", values, f"{key} of the case")
    for key in "nodes", "edges":
        root[key] = variable("case", [case.attrs[key] for case in cases], f"number of {key}")
    root.update(facts_by_case(cases, root.coords))
    name = request.declared.name
    root.attrs = provenance(name, f"{name.replace('.', ' ')}, {len(cases)} cases", request.seed)
    kinds = dict.fromkeys(case.exactness for case in cases)
    root.attrs |= {"cases": len(cases), "exactness": " / ".join(kinds)} | request.attributes
    return root


def result_in_memory(request: Request, ledgers: Sequence[Ledger]) -> Result:
    cases = []
    for dataset, streamed, store in _parts(request, ledgers):
        assert isinstance(store, MemoryStore)
        cases.append(dataset.assign(column_variables(streamed, store.arrays)))
    if not request.is_sweep:
        return cases[0]
    children: dict[str, Any] = {case_name(number): case for number, case in enumerate(cases)}
    return xr.DataTree.from_dict({"/": _sweep_root(request, cases)} | children)


def write_result(request: Request, ledgers: Sequence[Ledger], path: Path, run_id: str) -> None:
    for number, (dataset, streamed, store) in enumerate(_parts(request, ledgers)):
        group = case_name(number) if request.is_sweep else None
        write_group(path, group, dataset.assign_attrs(run_id=run_id), streamed, store.blocks())
    if request.is_sweep:
        with open_file(path) as tree:
            names = map(case_name, range(len(request.cases)))
            root = _sweep_root(request, [tree[name].to_dataset() for name in names])
        write_group(path, None, root.assign_attrs(run_id=run_id))
