"""`trees walk`: the chains MC and MC_r of Vigoda's section 4.2.2."""

from dataclasses import dataclass
from typing import Any

from raysim.core.parameters import MAX_COUNT
from raysim.engine.draws import SLICE_MOVES, draw_job
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.plans import Plan, draws_plan
from raysim.trees.random_walks import TreeSampler, parent_column, start_tree, tree_dataset
from raysim.trees.tasks.sample import summarise
from raysim_kernels import Array
from raysim_kernels.trees.chain import walk

__all__ = ["plan", "summarise"]

EXACTNESS = (
    "estimate: independent runs of the chain from one start, which only approach uniform trees; "
    "`trees sample` is exact"
)


@dataclass(frozen=True)
class Walks(TreeSampler):
    """Gives the trees after `steps`, or the time that a second copy then needs to meet them."""

    starts: Array  # the tree to start from, and any partners
    steps: int
    rooted: bool
    max_steps: int = MAX_COUNT

    @classmethod
    def on(cls, graph: Graph, seed: int, start: Any, root: Any, *run: Any) -> "Walks":
        tree, position = start_tree(graph, start, root)
        return cls(*cls.parts(graph, seed, position, padded=False), tree[None], *run)

    def cost(self, graph: Graph) -> float:
        """A step of MC_r is a return to the root, which takes 2m / degree lazy steps."""
        moves = max(2 * graph.edges / max(graph.degrees[self.root], 1), 1) if self.rooted else 1
        return float(graph.nodes + self.steps * moves)

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        chain = self.topology, self.starts, self.root, self.steps, self.rooted, self.max_steps
        run = self.key, first, self.walker(state), SLICE_MOVES, count
        return walk(*chain, *run, rows.get("parent"), rows.get("coupling_time"))


def plan(
    graph: Graph, seed: int, steps: int, draws: int, rooted: bool, root: Any, start: Any
) -> Plan:
    walks = Walks.on(graph, seed, start, root, steps, rooted)
    job = draw_job(walks, parent_column(graph, draws), draws, walks.cost(graph))
    return draws_plan(job, tree_dataset(graph, EXACTNESS))
