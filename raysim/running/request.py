"""A request: one task, and the cases to run it on. This is what a checkpoint remembers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from raysim.core.errors import InputError
from raysim.core.parameters import Parameters
from raysim.core.tasks import Declaration, Plan, declaration_of
from raysim.engine.checkpoint import Record
from raysim.engine.job import Job
from raysim.graphs.graph import Graph


@dataclass(frozen=True)
class Case:
    graph: Graph
    parameters: Parameters
    seed: int
    swept: dict[str, Any] = field(default_factory=dict)  # what sets it apart in a sweep


def case_title(number: int, swept: dict[str, Any]) -> str:
    return f"case {number} ({', '.join(f'{key} = {value}' for key, value in swept.items())})"


@dataclass(frozen=True)
class Request:
    declared: Declaration
    cases: list[Case]
    seed: str
    attributes: dict[str, str] = field(default_factory=dict)  # `title` and `figures`, if given

    @property
    def is_sweep(self) -> bool:
        return bool(self.cases[0].swept)

    @cached_property
    def plans(self) -> list[Plan]:
        plans = []
        for number, case in enumerate(self.cases):
            try:
                plans.append(self.declared.task.plan(case.graph, case.seed, case.parameters))
            except InputError as error:
                if self.is_sweep:
                    raise InputError(f"{case_title(number, case.swept)}: {error}") from None
                raise
        return plans

    @property
    def jobs(self) -> list[Job]:
        return [plan.job for plan in self.plans if plan.job]

    def parameters(self, case: int) -> dict[str, Any]:
        """With the defaults filled in, so that a later release resumes with the same values."""
        return vars(self.cases[case].parameters) | self.plans[case].chosen

    def upgrade_state(self, job: int, record: Record) -> None:
        case = self.cases[job]  # a task that has a state has a job in every case
        for step in self.declared.task.state_upgrades[record["state_version"] - 1 :]:
            step(record, case.graph, case.parameters)

    def to_record(self) -> dict[str, Any]:
        graphs = {graph: k for k, graph in enumerate(dict.fromkeys(x.graph for x in self.cases))}
        cases = [
            [graphs[case.graph], self.parameters(number), str(case.seed), case.swept]
            for number, case in enumerate(self.cases)
        ]
        return {
            "task": self.declared.name,
            "graphs": [graph.to_record() for graph in graphs],
            "cases": cases,
            "seed": self.seed,
            "attributes": self.attributes,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], adjusted: dict[str, Any]) -> "Request":
        declared = declaration_of(record["task"])
        for name in adjusted:
            if name not in declared.kinds or not declared.kinds[name].adjustable:
                raise InputError(f"a run of {declared.name} cannot be resumed with another {name}")
        graphs = [Graph.from_record(graph) for graph in record["graphs"]]
        cases = [
            Case(graphs[graph], declared.parameters.parse(parameters | adjusted), int(seed), swept)
            for graph, parameters, seed, swept in record["cases"]
        ]
        return cls(declared, cases, record["seed"], record["attributes"])
