"""How and where a request is run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raysim.core.errors import InputError
from raysim.core.parameters import parse_count, parse_flag
from raysim.results.output_files import as_path, result_path

MAX_WORKERS = 100_000


@dataclass(frozen=True)
class Settings:
    """None of it can alter the data."""

    output: Path | None
    plot: Path | None
    force: bool
    restart: bool
    quiet: bool
    workers: int | None
    address: str | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        paths = {
            key: None if options.get(key) is None else parse(options[key])
            for key, parse in (("output", result_path), ("plot", as_path))
        }
        flags = {k: parse_flag(k, options.get(k, False)) for k in ("force", "restart", "quiet")}
        workers, address = options.get("workers"), options.get("address")
        workers = None if workers is None else parse_count("workers", workers, 0, MAX_WORKERS)
        if workers == 0 and address:
            raise InputError("workers = 0 runs in this process, so it cannot go with an address")
        given: dict[str, Any] = paths | flags
        return cls(**given, workers=workers, address=str(address) if address else None)

    def protect(self, source: Path | None) -> None:
        """Not even `force` may overwrite the run's own input."""
        for target in self.output, self.plot:
            if source and target and os.path.realpath(source) == os.path.realpath(target):
                raise InputError(f"{target} is an input of this run; write somewhere else")
