"""What the benchmarks share."""

import os
import re
import resource
from pathlib import Path


def one_thread() -> None:
    """Give child processes one thread each, and the BLAS kernels that suit the processor."""
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


def peak_megabytes() -> float:
    """This process's peak resident memory. On Linux, `ru_maxrss` would include its parent's."""
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
