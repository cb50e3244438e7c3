"""`trees walk`: the chains MC and MC_r of Vigoda's section 4.2.2."""

from dataclasses import dataclass, replace
from typing import Any, Self

from raysim.core.parameters import MAX_COUNT
from raysim.core.tasks import Plan, Task
from raysim.graphs.graph import Graph
from raysim.trees.parameters import Walk
from raysim.trees.random_walks import TreeSampler, plan_trees, start_tree, walker_in
from raysim.trees.tasks import sample
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.trees.chain import walk

EXACTNESS = (
    "estimate: independent runs of the chain from one start, which only approach uniform trees; "
    "`trees sample` is exact"
)


@dataclass(frozen=True)
class TreeChains(TreeSampler):
    """Gives the trees after `steps`, or the time that a second copy then needs to meet them."""

    starts: Array  # the tree to start from, and any partners
    steps: int
    rooted: bool
    max_steps: int = MAX_COUNT

    @classmethod
    def started(cls, graph: Graph, seed: int, start: Any, root: Any, **run: Any) -> Self:
        tree, first = start_tree(graph, start, root)
        return replace(
            cls.on(graph, seed, None, padded=False, starts=tree[None], **run), root=first
        )

    def cost(self, graph: Graph) -> float:
        """A step of MC_r is a return to the root, which takes 2m / degree lazy steps."""
        moves = max(2 * graph.edges / max(graph.degrees[self.root], 1), 1) if self.rooted else 1
        return float(graph.nodes + self.steps * moves)

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        return walk(
            self.key,
            quota,
            self.topology,
            walker_in(quota),
            self.starts,
            self.root,
            self.steps,
            self.rooted,
            self.max_steps,
            trees=rows.get("parent"),
            meeting_times=rows.get("coupling_time"),
        )


def plan(graph: Graph, seed: int, asked: Walk) -> Plan:
    run = {"steps": asked.steps, "rooted": asked.rooted}
    chains = TreeChains.started(graph, seed, asked.start, asked.root, **run)
    return plan_trees(graph, chains, asked.draws, chains.cost(graph), EXACTNESS)


TASK: Task[Walk] = Task(plan, sample.TREES, sample.summarise, sample.TASK.figures)
