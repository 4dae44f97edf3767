"""Runs the array workloads in Cotan and in its peers, one process at a time, and prints ratios.

    compare.py BENCH_ARRAYS [WORKLOAD ...]

It exits with 1 if any loss or derivative disagrees, or if Cotan, JAX or PyTorch fails.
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
# torch.compile takes minutes to unroll some loops.
LONGEST_RUN_SECONDS = 120


@dataclass
class Run:
    seconds: float
    first_call: float
    memory: float
    results: NDArray[np.float64]


def run(command: list[str], folder: Path) -> Run | None:
    """Every cache of compiled code is in `folder`."""
    caches = {"COTAN_CACHE": folder / "cotan", "TORCHINDUCTOR_CACHE_DIR": folder / "torch"}
    environment = os.environ | {name: str(path) for name, path in caches.items()}
    results = folder / "results"
    limited = ["timeout", "--verbose", str(LONGEST_RUN_SECONDS), *command, str(results)]
    done = subprocess.run(limited, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        print(f"{' '.join(command[-2:])} failed: {cause[:150]}", file=sys.stderr)
        return None
    seconds, first_call, memory = map(float, done.stdout.split()[-3:])
    return Run(seconds, first_call, memory, np.fromfile(results))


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


@dataclass
class Outcome:
    workload: str
    runs: dict[str, Run]

    def peer_runs(self) -> list[Run]:
        return [self.runs[name] for name in peers.PEERS if name in self.runs]

    def is_complete(self) -> bool:
        return {"cold", "cotan", "lazy", "jax", "torch"} <= self.runs.keys()

    def ratio(self) -> float:
        return min(run.seconds for run in self.peer_runs()) / self.runs["cotan"].seconds

    def lazy_ratio(self) -> float:
        return self.runs["torch"].seconds / self.runs["lazy"].seconds

    def difference(self) -> float:
        """From JAX's and PyTorch's results."""
        return max(
            disagreement(self.runs[ours].results, self.runs[theirs].results)
            for ours in ("cotan", "lazy")
            for theirs in ("jax", "torch")
        )


def print_steady_state(title: str, outcomes: list[Outcome]) -> None:
    names = ["cotan", *peers.PEERS]
    rows = [
        [
            o.workload,
            *(duration(o.runs[name].seconds) if name in o.runs else "-" for name in names),
            f"{o.ratio():.2f}x",
            duration(o.runs["lazy"].seconds),
            f"{o.lazy_ratio():.2f}x",
            f"{o.difference():.0e}" + " DISAGREES" * (o.difference() > TOLERANCE),
        ]
        for o in outcomes
    ]
    compiled = statistics.geometric_mean(o.ratio() for o in outcomes)
    lazy = statistics.geometric_mean(o.lazy_ratio() for o in outcomes)
    rows.append(["geometric mean", *[""] * len(names), f"{compiled:.2f}x", "", f"{lazy:.2f}x", ""])
    print_table([title, *names, "best / cotan", "uncompiled", "torch / that", "difference"], rows)


def print_start_and_memory(outcomes: list[Outcome]) -> None:
    header = [
        "First call",
        "empty cache",
        "warm cache",
        "jax",
        "MB added: cotan",
        "least of a peer",
    ]
    rows = [
        [
            o.workload,
            *(duration(o.runs[name].first_call) for name in ("cold", "cotan", "jax")),
            f"{o.runs['cotan'].memory / 1e6:.1f}",
            f"{min(run.memory for run in o.peer_runs()) / 1e6:.1f}",
        ]
        for o in outcomes
    ]
    print_table(header, rows)


def print_chart(outcomes: list[Outcome]) -> None:
    """On a logarithmic scale, where one doubling is ten columns."""
    print("\nSpeed over the best peer")
    print(f"{'':17}" + "".join(f"{2**k}x".ljust(10) for k in range(5)))
    for o in outcomes:
        bar = "█" * max(round(10 * math.log2(o.ratio())), 0)
        print(f"{o.workload:17}{bar} {o.ratio():.1f}x")


def main(program: str, *chosen: str) -> int:
    attempts = []
    for workload in chosen or peers.WORKLOADS:
        print(f"Running {workload}", file=sys.stderr, flush=True)
        attempts.append(Outcome(workload, measure(program, workload)))
    outcomes = [o for o in attempts if o.is_complete()]
    for title, group in (("Workload", peers.TUNED), ("Other fields", peers.OTHER_FIELDS)):
        if members := [o for o in outcomes if peers.WORKLOADS[o.workload] in group]:
            print_steady_state(title, members)
    print_start_and_memory(outcomes)
    print_chart(outcomes)
    return int(len(outcomes) < len(attempts) or any(o.difference() > TOLERANCE for o in outcomes))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
