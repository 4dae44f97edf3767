"""Compares values, jvps and vjps with JAX's: of each op, then of random programs of them.

against_jax.py LIBCOTAN
"""

import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import linalg, special

from binding import NONE, AttentionOptions, Cotan, WindowOptions, axes, shape

jax.config.update("jax_enable_x64", True)
ct = Cotan(sys.argv[1])
Function = Callable[..., Any]
REVERSE, UPPER = 1, 8
PROGRAM_COUNT = 150


@dataclass
class Case:
    name: str
    ours: Function
    theirs: Function
    shapes: list[tuple[int, ...]]
    low: float = -2
    high: float = 2
    takes_complex: bool = False


def elementwise() -> Iterator[Case]:
    renamed: dict[str, Function] = {
        "sub": jnp.subtract,
        "mul": jnp.multiply,
        "div": jnp.divide,
        "neg": jnp.negative,
        "rsqrt": lax.rsqrt,
        "lgamma": special.gammaln,
        "tgamma": special.gamma,
        "gelu_exact": partial(jax.nn.gelu, approximate=False),
    }
    groups = [
        (1, -2.0, 2.0, True, "neg abs square exp expm1 sin cos sinh cosh tanh real imag"),
        (1, -2.0, 2.0, True, "conjugate sigmoid arctan arcsinh angle"),
        (1, -2.0, 2.0, False, "floor ceil rint trunc cbrt erf erfc softplus relu silu gelu"),
        (1, -2.0, 2.0, False, "gelu_exact sign exp2"),
        (1, 0.1, 3.0, True, "sqrt rsqrt reciprocal log log2 log10 log1p"),
        (1, -3.9, 9.0, False, "lgamma tgamma digamma"),
        (1, -0.95, 0.95, True, "tan arcsin arccos arctanh"),
        (1, -0.999, 0.999, False, "erfinv"),
        (1, 1.1, 3.0, True, "arccosh"),
        (2, 0.2, 2.0, True, "add sub mul div pow"),
        (2, -2.0, 2.0, False, "maximum minimum fmax fmin arctan2 hypot copysign logaddexp"),
        (2, -2.0, 2.0, False, "remainder fmod floor_divide less equal"),
    ]
    for arity, low, high, takes_complex, names in groups:
        for name in names.split():
            homes = (m for m in (jnp, jax.nn, special) if hasattr(m, name))
            theirs = renamed.get(name) or getattr(next(homes), name)
            shapes: list[tuple[int, ...]] = [(5, 37), (37,)]
            yield Case(name, getattr(ct, name), theirs, shapes[:arity], low, high, takes_complex)


def along_an_axis() -> Iterator[Case]:
    for name in ["sum", "mean", "prod", "var", "norm", "max", "min", "logsumexp", "argmax"]:
        homes = (m for m in (jnp, jnp.linalg, special) if hasattr(m, name))
        theirs = partial(getattr(next(homes), name), axis=1)
        ours = partial(lambda op, x: op(x, axes(1)), getattr(ct, name))
        yield Case(name, ours, theirs, [(3, 9, 4)], takes_complex=name in ("sum", "prod", "var"))
    for name in ["cumsum", "cumprod", "cummax", "cummin"]:
        ours = partial(lambda op, x: op(x, 1, REVERSE), getattr(ct, name))
        theirs = partial(getattr(lax, name), axis=1, reverse=True)
        yield Case(name, ours, theirs, [(3, 9, 4)], takes_complex=name in ("cumsum", "cumprod"))


def correlate(x: Any, kernel: Any) -> Any:
    layout = ("NHWC", "OHWI", "NHWC")
    return lax.conv_general_dilated(x, kernel, (2, 1), [(1, 1), (2, 2)], None, (1, 2), layout, 2)


def attend(*operands: Any) -> Any:
    """By its definition: jax.nn's own takes the softmax in f32."""
    q, k, v = operands[0], *(jnp.repeat(x, 2, axis=1) for x in operands[1:])
    behind = jnp.arange(300)[:, None] - jnp.arange(300)
    scores = jnp.where((behind >= 0) & (behind < 50), q @ k.mT / 2, -jnp.inf)
    return jax.nn.softmax(scores) @ v


def structured() -> list[Case]:
    rows, columns, eye = np.array([3, 0, 3]), np.array([1, -1, 1]), 9 * np.eye(4)
    window = WindowOptions((2, 1), (1, 2), (1, 2), 2)
    matrix: list[tuple[int, ...]] = [(4, 4)]
    pair = matrix * 2
    return [
        Case("matmul", ct.matmul, jnp.matmul, pair, takes_complex=True),
        Case("batched matmul", ct.matmul, jnp.matmul, [(2, 1, 9, 17), (3, 17, 8)]),
        Case("softmax", lambda x: ct.softmax(x, axes(0)), lambda x: jax.nn.softmax(x, 0), matrix),
        Case("log_softmax", lambda x: ct.log_softmax(x, axes(1)), jax.nn.log_softmax, matrix),
        Case(
            "layer_norm",
            lambda x, s: ct.layer_norm(x, s, NONE, 0.1),
            lambda x, s: jax.nn.standardize(x, epsilon=0.1) * s,
            pair,
        ),
        Case("sort", lambda x: ct.sort(x, 0), lambda x: jnp.sort(x, 0), matrix),
        Case(
            "top_k", lambda x: ct.nth(ct.top_k(x, 3, 1), 0), lambda x: lax.top_k(x, 3)[0], [(2, 99)]
        ),
        Case("transpose", lambda x: ct.swapaxes(x, 0, 1), jnp.transpose, matrix),
        Case("tril", lambda x: ct.tril(x, 1), lambda x: jnp.tril(x, 1), matrix),
        Case(
            "set",
            lambda x, y: ct.set_text(x, ct.at_text(y, "1:3, ::-1"), "::2"),
            lambda x, y: jnp.asarray(x).at[::2].set(y[1:3, ::-1]),
            pair,
        ),
        Case(
            "pad",
            lambda x: ct.pad(ct.at_text(x, "1:, :2"), shape(0, 1), shape(1, 1), np.array(0.5)),
            lambda x: jnp.pad(x[1:, :2], [(0, 1), (1, 1)], constant_values=0.5),
            matrix,
        ),
        Case(
            "gather",
            lambda x: ct.gather(x, [rows, NONE, columns]),
            lambda x: x[rows, :, columns],
            [(4, 2, 3)],
        ),
        Case(
            "scatter_add",
            lambda x, y: ct.scatter_add(x, ct.at_text(y, ":, 1:"), [NONE, rows]),
            lambda x, y: jnp.asarray(x).at[:, rows].add(y[:, 1:]),
            pair,
        ),
        Case(
            "einsum",
            lambda *x: ct.einsum("b...i,ijj,kb->k...", list(x)),
            partial(jnp.einsum, "b...i,ijj,kb->k..."),
            [(2, 3, 5, 4), (4, 3, 3), (6, 2)],
            takes_complex=True,
        ),
        Case(
            "solve",
            lambda a, b: ct.solve(ct.add(a, eye[::-1]), b),
            lambda a, b: jnp.linalg.solve(a + eye[::-1], b),
            pair,
            takes_complex=True,
        ),
        Case(
            "solve_triangular",
            lambda a, b: ct.solve_triangular(ct.add(a, eye), b, UPPER),
            lambda a, b: linalg.solve_triangular(a + eye, b),
            pair,
            takes_complex=True,
        ),
        Case(
            "cholesky",
            lambda a: ct.cholesky(ct.add(ct.tanh(a), eye)),
            lambda a: jnp.linalg.cholesky(jnp.tanh(a) + eye),
            matrix,
        ),
        Case(
            "logdet", ct.logdet, lambda a: jnp.linalg.slogdet(a)[1], [(3, 5, 5)], takes_complex=True
        ),
        Case(
            "sign of det",
            lambda a: ct.nth(ct.slogdet(a), 0),
            lambda a: jnp.linalg.slogdet(a)[0],
            [(9, 5, 5)],
        ),
        Case(
            "conv2d", lambda x, k: ct.conv2d(x, k, window), correlate, [(2, 7, 6, 4), (6, 3, 2, 2)]
        ),
        Case(
            "max_pool",
            lambda x: ct.max_pool(x, shape(3, 2), WindowOptions((2, 1))),
            lambda x: lax.reduce_window(x, -np.inf, lax.max, (1, 3, 2, 1), (1, 2, 1, 1), "VALID"),
            [(2, 7, 6, 3)],
        ),
        Case(
            "attention",
            lambda *qkv: ct.attention(*qkv, AttentionOptions(causal=True, window=50)),
            attend,
            [(1, 4, 300, 4), (1, 2, 300, 4), (1, 2, 300, 4)],
        ),
    ]


def random_program(seed: int, cases: list[Case]) -> Case:
    """Ops on 4 by 4 matrices, some in a loop, with a sine after each to keep values in range."""
    chooser = random.Random(seed)
    steps = [
        (chooser.choice(cases), chooser.randrange(i + 2)) for i in range(chooser.randint(3, 8))
    ]

    def run(side: str, sine: Function, *values: Any) -> Any:
        for case, other in steps:
            values += (sine(getattr(case, side)(*[values[-1], values[other]][: len(case.shapes)])),)
        return values[-1]

    ours, theirs = partial(run, "ours", ct.sin), partial(run, "theirs", jnp.sin)
    if seed % 3:
        return Case(f"program {seed}", ours, theirs, [(4, 4)] * 2)
    return Case(
        f"scanned program {seed}",
        lambda x, items: ct.nth(
            ct.scan(ct.wrap(lambda *both: [ours(*both)] * 2, 2), x, items, NONE, 0), 1
        ),
        lambda x, items: lax.scan(lambda *both: (theirs(*both),) * 2, x, items)[1],
        [(4, 4), (3, 4, 4)],
    )


def agrees(case: Case, is_complex: bool, compiled: bool) -> bool:
    generator = np.random.default_rng(sum(case.name.encode()))

    def draw(size: tuple[int, ...], imaginary: bool) -> Any:
        real = generator.uniform(case.low, case.high, size)
        return np.asarray(real + 1j * generator.uniform(-0.9, 0.9, size) if imaginary else real)

    def theirs(*x: Any) -> Any:
        return case.theirs(*x) * np.float64(1)

    inputs, tangents = ([draw(size, is_complex) for size in case.shapes] for _ in range(2))
    value, pushed = jax.jvp(theirs, inputs, tangents)
    cotangent = draw(value.shape, jnp.iscomplexobj(value))
    # JAX's cotangents are the conjugates of Cotan's.
    pulled = [x.conj() for x in jax.vjp(theirs, *inputs)[1](np.asarray(cotangent.conj()))]

    scope = ct.enter()
    f = ct.wrap(case.ours, len(inputs))
    f = ct.compile(f) if compiled else f
    gradients = ct.nth(ct.vjp(f, inputs, NONE, cotangent), 1)
    ours = [*ct.items(ct.jvp(f, inputs, NONE, tangents), 2), *ct.items(gradients, len(inputs))]
    pairs = list(zip(map(ct.to_numpy, ours), [value, pushed, *pulled], strict=True))
    same = all(a.shape == b.shape and np.allclose(a, b, 1e-9, 1e-10) for a, b in pairs)
    if not same:
        print(f"{case.name} disagrees{' for complex inputs' * is_complex}")
    return ct.leave(scope) == 0 and same


def main() -> int:
    cases = [*elementwise(), *along_an_axis(), *structured()]
    results = [agrees(case, False, False) for case in cases]
    results += [agrees(case, True, False) for case in cases if case.takes_complex]
    smooth = ("add", "mul", "tanh", "exp", "gelu", "softplus", "logaddexp", "erf")
    on_matrices = [
        c for c in cases if c.name in smooth or (set(c.shapes) == {(4, 4)} and c.name != "sort")
    ]
    results += [
        agrees(random_program(seed, on_matrices), False, seed % 5 == 0)
        for seed in range(PROGRAM_COUNT)
    ]
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
