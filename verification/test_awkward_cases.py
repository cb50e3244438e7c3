import numpy as np

from awkward import DEVELOPMENT, HELD_OUT
from spins.test_error_bars import measure


def test_all_awkward_cases():
    """Prints the table of docs/errors.md."""
    found = []
    for case in [*DEVELOPMENT, *HELD_OUT]:
        found.append(measure(case, 100))
        shares = " | ".join(f"{100 * share:.0f}" for share in found[-1][0].values())
        print(f"| {case} | {shares} | {found[-1][1]:.2f} |", flush=True)
    shares = np.array([list(coverage.values()) for coverage, _ in found])
    print("overall", dict(zip(found[0][0], shares.mean(0).round(3).tolist(), strict=True)))
    assert shares.min() >= 0.86 and shares.mean(0).min() >= 0.93
    assert max(ratio for _, ratio in found) <= 1.25
