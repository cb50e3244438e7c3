"""Two copies that make the same moves."""

from dataclasses import dataclass

from raysim.methods.coupled_pairs import CoupledPairs
from raysim.spins.rule import Rule
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.spins.coupled_step import time_spin_pairs


@dataclass(frozen=True)
class SpinPairs(CoupledPairs):
    rule: Rule

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        return self.time(time_spin_pairs, self.rule.for_kernels, quota, rows["coupling_time"])
