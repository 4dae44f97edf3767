"""Times each family of ops, and its gradient, beside the faster of JAX and PyTorch.

    ops.py BENCH_OPS [FAMILY ...]

Each cell differs in one way from the plain case: f32, contiguous, along the last axis. The gradient
is a vjp in the first operand. With a peer's name for BENCH_OPS, it times the cells on its input.
"""

import functools
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from compare import print_table
from peers import Array, Function, fill, measure

SIZES = {"100": (10, 10), "10,000": (100, 100), "10,000,000": (2500, 4000)}
BINARY = ["add", "div", "where"]
ALONG_AN_AXIS = ["sum", "max", "softmax", "cumsum", "sort", "take", "concatenate"]
FAMILIES = [*BINARY, "exp", "tanh", "sin", *ALONG_AN_AXIS, "layer_norm", "matmul"]
ONLY_REAL = ["max", "softmax", "sort", "layer_norm"]
COLUMNS = ["plain", "transposed", "broadcast", "axis0", "f64", "bf16", "c64"]
PERIOD = 100003


class Cell(NamedTuple):
    family: str
    dtype: str
    rows: int
    columns: int
    variant: str
    what: str


def cell_at(family: str, size: str, column: str, what: str) -> Cell | None:
    applies = {
        "broadcast": family in BINARY,
        "axis0": family in ALONG_AN_AXIS,
        "c64": family not in ONLY_REAL,
    }
    dtype, variant = (column, "plain") if column in ("f64", "bf16", "c64") else ("f32", column)
    return Cell(family, dtype, *SIZES[size], variant, what) if applies.get(column, True) else None


def shared_ops(m: Any) -> dict[str, Function]:
    return {
        "add": lambda x, y, i, w, axis: x + y,
        "div": lambda x, y, i, w, axis: x / y,
        "where": lambda x, y, i, w, axis: m.where(x.real > 0, x, y),
        "exp": lambda x, y, i, w, axis: m.exp(x),
        "tanh": lambda x, y, i, w, axis: m.tanh(x),
        "sin": lambda x, y, i, w, axis: m.sin(x),
        "sum": lambda x, y, i, w, axis: x.sum(axis),
        "max": lambda x, y, i, w, axis: m.amax(x, axis),
        "cumsum": lambda x, y, i, w, axis: m.cumsum(x, axis),
        "concatenate": lambda x, y, i, w, axis: m.concatenate([x, y], axis),
        "matmul": lambda x, y, i, w, axis: x @ w,
    }


class Backend(NamedTuple):
    ops: dict[str, Function]
    array: Callable[[Any, str], Array]
    prepare: Callable[[Function, bool], Function]  # gives a function of (x, cotangent, *data)
    magnitude: Callable[[Array], float]


def jax_backend() -> Backend:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    dtypes = {"f32": "float32", "f64": "float64", "bf16": "bfloat16", "c64": "complex64", "": int}

    def prepare(f: Function, gradient: bool) -> Function:
        def whole(x: Array, seed: Array, *data: Array) -> Array:
            return jax.vjp(lambda x: f(x, *data), x)[1](seed)[0] if gradient else f(x, *data)

        compiled = jax.jit(whole)
        return lambda *arguments: compiled(*arguments).block_until_ready()

    ops: dict[str, Function] = {
        "softmax": lambda x, y, i, w, axis: jax.nn.softmax(x, axis),
        "layer_norm": lambda x, y, i, w, axis: jax.nn.standardize(x, epsilon=1e-5),
        "sort": lambda x, y, i, w, axis: jnp.sort(x, axis),
        "take": lambda x, y, i, w, axis: jnp.take(x, i, axis),
    }
    return Backend(
        shared_ops(jnp) | ops,
        lambda a, dtype: jnp.asarray(a, dtypes[dtype]),
        prepare,
        lambda x: float(jnp.abs(x).sum(dtype="float64")),
    )


def torch_backend() -> Backend:
    import torch

    dtypes = {"f32": torch.float32, "f64": torch.float64, "bf16": torch.bfloat16}
    dtypes |= {"c64": torch.complex64, "": torch.int64}

    def prepare(f: Function, gradient: bool) -> Function:
        def whole(x: Array, seed: Array, *data: Array) -> Array:
            y = f(x.requires_grad_(gradient), *data)
            return torch.autograd.grad(y, x, seed)[0] if gradient else y

        return whole

    ops: dict[str, Function] = {
        "softmax": lambda x, y, i, w, axis: x.softmax(axis),
        "layer_norm": lambda x, y, i, w, axis: torch.layer_norm(x, x.shape[-1:]),
        "sort": lambda x, y, i, w, axis: x.sort(axis)[0],
        "take": lambda x, y, i, w, axis: x.index_select(axis, i),
    }
    return Backend(
        shared_ops(torch) | ops,
        lambda a, dtype: torch.as_tensor(a).to(dtypes[dtype]),
        prepare,
        lambda x: float(x.abs().sum(dtype=torch.float64)),
    )


BACKENDS = {"jax": jax_backend, "torch": torch_backend}


@functools.lru_cache(maxsize=12)
def pattern(shape: tuple[int, ...], seed: int, is_complex: bool) -> Any:
    real = np.resize(fill((PERIOD,), seed), shape)
    return real + 1j * real**2 if is_complex else real


def time_cell(backend: Backend, cell: Cell) -> str:
    transposed, axis = cell.variant == "transposed", int(cell.variant != "axis0")
    shape = (cell.rows, cell.columns)
    stored, length, is_complex = (
        shape[::-1] if transposed else shape,
        shape[axis],
        cell.dtype == "c64",
    )
    second = shape[1:] if cell.variant == "broadcast" else stored
    x = backend.array(pattern(stored, 1, is_complex), cell.dtype)
    data = [
        backend.array(pattern(second, 2, is_complex), cell.dtype) + 2,
        backend.array(np.arange(length) ** 2 * 7 % length, ""),
        backend.array(pattern((cell.columns, min(cell.columns, 100)), 3, is_complex), cell.dtype),
    ]

    def f(x: Array, y: Array, *rest: Array) -> Array:
        return backend.ops[cell.family](*((x.T, y.T) if transposed else (x, y)), *rest, axis)

    result_shapes = {
        "sum": (shape[1 - axis],),
        "max": (shape[1 - axis],),
        "matmul": (cell.rows, min(cell.columns, 100)),
        "concatenate": tuple(n * (1 + (k == axis)) for k, n in enumerate(shape)),
    }
    seed = backend.array(pattern(result_shapes.get(cell.family, shape), 4, False), cell.dtype)
    call = functools.partial(backend.prepare(f, cell.what == "gradient"), x, seed, *data)
    return f"{measure(call, 0.02)[0]} {backend.magnitude(call())}"


def run(command: list[str], cells: list[Cell]) -> Iterator[tuple[float, ...]]:
    text = "".join(" ".join(map(str, cell)) + "\n" for cell in cells)
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    yield from (tuple(map(float, line.split())) for line in done.stdout.splitlines())


def compare_family(program: str, family: str, ratios: list[float]) -> list[list[str]]:
    """Adds each cell's ratio, NaN where the results disagree, and gives the table's rows."""
    rows = [(what, size) for what in ("value", "gradient") for size in SIZES]
    grid = [[cell_at(family, size, column, what) for column in COLUMNS] for what, size in rows]
    cells = [cell for row in grid for cell in row if cell]
    commands = [[program, "compiled"], *([sys.executable, __file__, name] for name in BACKENDS)]
    found = {}
    for cell, ours, *others in zip(cells, *(list(run(c, cells)) for c in commands), strict=True):
        tolerance = 0.03 if cell.dtype == "bf16" else 1e-4
        agrees = any(math.isclose(ours[1], other[1], rel_tol=tolerance) for other in others)
        found[cell] = min(other[0] for other in others) / ours[0] if agrees else math.nan
    ratios += found.values()
    return [
        [family, what, size, *(f"{found[cell]:.2f}" if cell else "" for cell in row)]
        for (what, size), row in zip(rows, grid, strict=True)
    ]


def main(program: str, *chosen: str) -> int:
    if program in BACKENDS:
        backend = BACKENDS[program]()
        for family, dtype, rows, columns, variant, what in map(str.split, sys.stdin):
            print(time_cell(backend, Cell(family, dtype, int(rows), int(columns), variant, what)))
        return 0
    ratios: list[float] = []
    table = [
        row for family in chosen or FAMILIES for row in compare_family(program, family, ratios)
    ]
    print_table(["Best peer / Cotan", "", "Elements", *COLUMNS], table)
    slow, wrong = sum(ratio < 0.8 for ratio in ratios), sum(map(math.isnan, ratios))
    median = np.nanmedian(ratios)
    print(f"\n{len(ratios)} cells: median {median:.2f}x, {slow} below 0.8x, {wrong} disagree")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
