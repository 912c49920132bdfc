"""check_clients.py judges these lines, and wants a launch before each."""

import sys


def report_case(name: str, error: float, tolerance: float) -> None:
    print(f"case: {name}: off by {error:g} of {tolerance:g}", file=sys.stderr, flush=True)
