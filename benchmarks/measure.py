"""What the benchmarks share."""

import os
from pathlib import Path


def one_thread() -> None:
    """Give child processes one thread each, and the BLAS kernels that suit the processor."""
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


def peak_megabytes(pid: int | str = "self") -> float:
    """The most resident memory that a process has had. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
