"""A process that outlives the launcher just long enough to clear its local Ray away.

It waits for its standard input to close, which happens however the launcher ends, SIGKILL
included. It then ends the processes that carry this Ray's mark, and removes Ray's folder.
"""

import contextlib
import shutil
import signal
import sys
import time

import psutil

MARK = "RAYSIM_LOCAL_RAY"


def end_marked(folder: str) -> bool:
    """Kill the marked processes, and say whether there were any."""
    found = False
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get(MARK) == folder:
                process.kill()
                found = True
    return found


def main(folder: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a batch system signals every process at once
    sys.stdin.read()
    for _ in range(100):
        if not end_marked(folder):
            break
        time.sleep(0.05)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
