"""What the benchmarks share: the data, a timer and one way to print a result."""

import os
import statistics
import time
from pathlib import Path

import numpy  # noqa: F401  It loads the BLAS that threadpoolctl reports.
from threadpoolctl import threadpool_info

DATA = Path(os.environ.get("SARSTREAM_TEST_DATA", "../shared/data")).resolve()


def vector_extensions():
    """Name those of the CPU, which numba compiles for, and the code that BLAS has chosen."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    found = [flag for flag in ("avx2", "fma", "avx512f", "asimd", "sve") if flag in flags]
    return f"{', '.join(found)}; BLAS: {threadpool_info()[0].get('architecture')}"


def seconds(work, repeats=5):
    """Return the median wall time of `work()`, after one call that warms it up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(work, value, unit=""):
    print(f"{work:<72}{value:>12,.{0 if value >= 100 else 3}f} {unit}", flush=True)


def timed(name, work):
    """Show the wall time of one call of `work()`, and return its result."""
    start = time.perf_counter()
    result = work()
    show(f"  {name}", time.perf_counter() - start, "s")
    return result


def ratio(work, value, *, at_least=None, at_most=None):
    """Print a ratio beside its target."""
    if at_least is not None:
        verdict = f"target >= {at_least}: {'met' if value >= at_least else 'MISSED'}"
    elif at_most is not None:
        verdict = f"target <= {at_most}: {'met' if value <= at_most else 'MISSED'}"
    else:
        verdict = ""
    print(f"{work:<72}{value:>12,.2f} x  {verdict}", flush=True)
