"""Runs the array workloads in Cotan and in its peers, one process at a time, and prints ratios.

    compare.py BENCH_ARRAYS [WORKLOAD ...]

It exits with 1 if any loss or derivative disagrees, or if no peer could run a workload.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import peers

# Of the largest derivative, or of the loss: f32 sums in another order differ by about this much.
TOLERANCE = 2e-4


@dataclass
class Run:
    seconds: float
    first_call: float
    results: NDArray[np.float64]


def run(command: list[str], folder: Path) -> Run | None:
    """Every cache of compiled code is in `folder`."""
    caches = {"COTAN_CACHE": folder / "cotan", "TORCHINDUCTOR_CACHE_DIR": folder / "torch"}
    environment = os.environ | {name: str(path) for name, path in caches.items()}
    results = folder / "results"
    done = subprocess.run([*command, str(results)], env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        print(f"{' '.join(command[-2:])} failed: {cause[:150]}", file=sys.stderr)
        return None
    seconds, first_call = map(float, done.stdout.split()[-2:])
    return Run(seconds, first_call, np.fromfile(results))


def disagreement(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> float:
    if ours.shape != theirs.shape:
        return math.inf
    parts = (slice(0, 1), slice(1, None))
    errors = [np.abs(ours[p] - theirs[p]).max() / np.abs(theirs[p]).max() for p in parts]
    return float(np.nan_to_num(errors, nan=math.inf).max())


def duration(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(row[i]) for row in [header, *rows]) for i in range(len(header))]
    print()
    for row in [header, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)), "|")


def measure(program: str, workload: str) -> dict[str, Run]:
    commands = {
        "cold": [program, "compiled", workload],
        "cotan": [program, "compiled", workload],
        "lazy": [program, "lazy", workload],
    } | {name: [sys.executable, peers.__file__, name, workload] for name in peers.PEERS}
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: run(command, Path(folder)) for name, command in commands.items()}
    return {name: found for name, found in runs.items() if found}


def main(program: str, *chosen: str) -> int:
    steady, lazy, first = [], [], []
    steady_ratios, lazy_ratios = [], []
    agreed = True
    for workload in chosen or peers.WORKLOADS:
        print(f"Running {workload}", file=sys.stderr, flush=True)
        runs = measure(program, workload)
        others = {name: runs[name] for name in peers.PEERS if name in runs}
        if not others or not {"cold", "cotan", "lazy"} <= runs.keys():
            agreed = False
            continue
        error = max(
            disagreement(runs[ours].results, other.results)
            for ours in ("cotan", "lazy")
            for other in others.values()
        )
        agreed &= error <= TOLERANCE
        steady_ratios.append(min(r.seconds for r in others.values()) / runs["cotan"].seconds)
        times = [duration(runs[n].seconds) if n in runs else "-" for n in ("cotan", *peers.PEERS)]
        verdict = f"{error:.0e}" + ("" if error <= TOLERANCE else " DISAGREES")
        steady.append([workload, *times, f"{steady_ratios[-1]:.2f}x", verdict])
        if "torch" in runs:
            lazy_ratios.append(runs["torch"].seconds / runs["lazy"].seconds)
            lazy.append([workload, duration(runs["lazy"].seconds), f"{lazy_ratios[-1]:.2f}x"])
        calls = [
            duration(runs[n].first_call) if n in runs else "-" for n in ("cold", "cotan", "jax")
        ]
        first.append([workload, *calls])

    if steady:
        mean = f"{statistics.geometric_mean(steady_ratios):.2f}x"
        steady.append(["geometric mean", *[""] * (len(peers.PEERS) + 1), mean, ""])
        print_table(["Workload", "Cotan", *peers.PEERS, "Best peer / Cotan", "Difference"], steady)
        print_table(["First call", "Cotan, empty cache", "Cotan, warm cache", "jax"], first)
    if lazy:
        lazy.append(["geometric mean", "", f"{statistics.geometric_mean(lazy_ratios):.2f}x"])
        print_table(["Without ct_compile", "Cotan", "torch / Cotan"], lazy)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
