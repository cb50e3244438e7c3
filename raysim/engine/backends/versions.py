"""Which versions of Ray and of the other libraries can work together.

Run as a program, on a launcher's `versions()` as JSON, it says if this machine can work for it.
"""

import contextlib
import json
import socket
import sys
from functools import cache
from importlib import metadata

OLDEST_RAY = 2, 58
# A private Ray of these versions was seen to stay on loopback. An older one would ask for no token.
VERIFIED_RAYS = (2, 59), (2, 60), (2, 61)
UNVERIFIED = "this version of Ray is not known to stay private, so none is started"
AGREED = "raysim: the versions agree"
# The leading numbers of each version that must agree. numba's decide the kernels' machine code.
LIBRARIES = {"numba": 2, "numpy": 1, "scipy": 0, "xarray": 0, "pandas": 0, "psutil": 0, "ray": 0}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2])


@cache
def versions() -> dict[str, str | None]:
    found: dict[str, str | None] = dict.fromkeys(LIBRARIES)
    for name in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def is_verified_local() -> bool:
    return numbers(versions()["ray"] or "0") in VERIFIED_RAYS


def mismatch(launcher: dict[str, str]) -> str | None:
    """Why this machine cannot work for a launcher with these versions."""
    faults = []
    for name, own in versions().items():
        places = LIBRARIES[name]
        if own is None or numbers(own)[:places] != numbers(launcher[name])[:places]:
            faults.append(
                f"{name} {own or 'not installed'}, where the launcher has {launcher[name]}"
            )
        elif name == "ray" and numbers(own) < OLDEST_RAY:
            faults.append(f"Ray {own}, where raysim needs {OLDEST_RAY[0]}.{OLDEST_RAY[1]} or later")
    return f"{socket.gethostname()} has {'; '.join(faults)}" if faults else None


if __name__ == "__main__":
    print(AGREED if not (fault := mismatch(json.loads(sys.argv[1]))) else fault, flush=True)
    sys.exit(bool(fault))
