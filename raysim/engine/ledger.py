"""All that is known of one job's progress. A checkpoint is a copy of this."""

from dataclasses import dataclass, field
from typing import Any

from raysim.engine.chunks import Outcome
from raysim.engine.job import Job, Span, State, Totals, add_sums
from raysim.engine.row_stores import Store


@dataclass
class Ledger:
    job: Job
    store: Store
    stage: int = 0
    opened: int = 0  # tracks below this number have been begun
    running: dict[int, State] = field(default_factory=dict)  # as of each one's last chunk
    waiting: dict[int, State] = field(default_factory=dict)  # for the next stage
    totals: Totals = field(default_factory=dict)
    work: int = 0
    is_torn: bool = False  # a chunk is only partly folded in

    @property
    def unopened(self) -> int:
        return self.job.tracks - self.opened

    @property
    def finished(self) -> bool:
        return not self.running and not self.unopened

    def open_track(self) -> int:
        self.running[self.opened] = {}
        self.opened += 1
        return self.opened - 1

    def fold(self, track: int, outcome: Outcome) -> list[int]:
        """Take in a chunk, and return the tracks that can now go on."""
        if outcome.rows:  # first, since a full disk must leave the rest as it was
            self.store.append(outcome.rows)
        self.is_torn = True
        tracks = self._advance(track, outcome)
        self.is_torn = False
        return tracks

    def _advance(self, track: int, outcome: Outcome) -> list[int]:
        add_sums(self.totals, outcome.sums)
        self.work += outcome.work
        if not outcome.ended:
            self.running[track] = outcome.state
            return [track]
        del self.running[track]
        if self.stage + 1 == self.job.stages:
            return []
        self.waiting[track] = outcome.state
        if not self.finished or self.job.enough(self.totals):
            return []
        self.stage, self.running, self.waiting = self.stage + 1, self.waiting, {}
        return sorted(self.running)

    def snapshot(self) -> dict[str, Any]:
        plain = {
            name: value
            for name, value in vars(self).items()
            if name not in ("job", "store", "is_torn")
        }
        return plain | {"totals": {k: [s.start, s.values] for k, s in self.totals.items()}}

    @classmethod
    def restore(cls, job: Job, store: Store, snapshot: dict[str, Any]) -> "Ledger":
        ledger = cls(job, store, **snapshot)
        ledger.totals = {key: Span(*span) for key, span in snapshot["totals"].items()}
        return ledger
