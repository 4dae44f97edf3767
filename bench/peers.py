"""Times one array workload in JAX, PyTorch or MLX.

    peers.py (jax | torch | torch-compile | mlx) WORKLOAD [RESULTS]

Prints the median seconds a call, the seconds of the first, and the bytes that a call adds.
Each call computes the loss and all its derivatives, and waits for them. RESULTS gets those, as
native f64. Inputs come from `fill`, which workloads.c reproduces.
"""

import ctypes
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = Any
Function = Callable[..., Any]


def fill(
    shape: tuple[int, ...], seed: int, scale: float = 1.0, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """Element i, in row-major order, is scale * (2 * frac(sin(i + seed) * 43758.5453) - 1)."""
    noise = np.sin(np.arange(math.prod(shape), dtype=np.float64) + seed) * 43758.5453
    return np.asarray(scale * (2 * (noise - np.floor(noise)) - 1), dtype).reshape(shape)


class Peer:
    """What the workloads need of a library. Attention is causal, on [batch, time, head, depth]."""

    np: Any
    array: Function
    grad: Function
    vmap: Function
    hessian: Function
    compile: Function
    wait: Function
    sigmoid: Function
    softplus: Function
    gelu: Function
    logsumexp: Function
    norm: Function
    attention: Function
    erf: Function
    conv2d: Function  # channels last, then a tanh and 2 by 2 max pooling
    solve_lower: Function
    scatter_add: Function

    def value_and_grad(self, loss: Function, parameters: list[Array]) -> Function:
        raise NotImplementedError

    def fold(self, step: Function, state: Any, items: Array) -> Any:
        for item in items:
            state = step(state, item)
        return state

    def set_interior(self, field: Array, values: Array) -> Array:
        field = field + 0
        field[1:-1, 1:-1] = values
        return field


class Jax(Peer):
    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.np, self.array = jax, jax.numpy, jax.numpy.asarray
        self.grad, self.vmap, self.hessian = jax.grad, jax.vmap, jax.hessian
        self.compile, self.wait = jax.jit, jax.block_until_ready
        self.sigmoid, self.softplus, self.gelu = jax.nn.sigmoid, jax.nn.softplus, jax.nn.gelu
        self.logsumexp = lambda x: jax.nn.logsumexp(x, -1)
        self.norm = lambda x: jax.nn.standardize(x, epsilon=1e-5)
        self.attention = lambda *qkv: jax.nn.dot_product_attention(*qkv, is_causal=True)
        self.erf = jax.scipy.special.erf
        self.solve_lower = lambda a, b: jax.scipy.linalg.solve_triangular(a, b, lower=True)
        self.scatter_add = lambda base, rows, values: base.at[rows].add(values)
        layout, window = ("NHWC", "OHWI", "NHWC"), (1, 2, 2, 1)
        self.conv2d = lambda x, w: jax.lax.reduce_window(
            jax.numpy.tanh(jax.lax.conv_general_dilated(x, w, (1, 1), "VALID", None, None, layout)),
            -np.inf,
            jax.lax.max,
            window,
            window,
            "VALID",
        )

    def value_and_grad(self, loss: Function, parameters: list[Array]) -> Any:
        return self.compile(self.jax.value_and_grad(loss))

    def fold(self, step: Function, state: Any, items: Array) -> Any:
        return self.jax.lax.scan(lambda carry, item: (step(carry, item), None), state, items)[0]

    def set_interior(self, field: Array, values: Array) -> Array:
        return field.at[1:-1, 1:-1].set(values)


class Torch(Peer):
    def __init__(self, compiled: bool) -> None:
        import torch

        functional = torch.nn.functional
        self.np, self.array = torch, torch.tensor
        self.grad, self.vmap, self.hessian = torch.func.grad, torch.func.vmap, torch.func.hessian
        self.compile = torch.compile if compiled else lambda function: function
        self.wait = lambda result: result
        self.sigmoid, self.softplus = torch.sigmoid, functional.softplus
        self.gelu = lambda x: functional.gelu(x, approximate="tanh")
        self.logsumexp = lambda x: torch.logsumexp(x, -1)
        self.norm = lambda x: functional.layer_norm(x, x.shape[-1:], eps=1e-5)
        self.attention = lambda *qkv: functional.scaled_dot_product_attention(
            *(x.transpose(1, 2) for x in qkv), is_causal=True
        ).transpose(1, 2)
        self.erf = torch.erf
        self.solve_lower = lambda a, b: torch.linalg.solve_triangular(a, b, upper=False)
        self.scatter_add = lambda base, rows, values: base.index_add(0, rows, values)
        self.conv2d = lambda *both: functional.max_pool2d(
            functional.conv2d(*(x.permute(0, 3, 1, 2) for x in both)).tanh(), 2
        ).permute(0, 2, 3, 1)

    def value_and_grad(self, loss: Function, parameters: list[Array]) -> Function:
        compiled = self.compile(loss)
        for parameter in parameters:
            parameter.requires_grad_()

        def call(w: list[Array]) -> Any:
            value = compiled(w)
            return value.detach(), self.np.autograd.grad(value, w)

        return call

    def set_interior(self, field: Array, values: Array) -> Array:
        field = field.clone()
        field[1:-1, 1:-1] = values
        return field


class Mlx(Peer):
    def __init__(self) -> None:
        import mlx.core as mx
        import mlx.nn as nn

        self.np, self.grad, self.vmap, self.compile = mx, mx.grad, mx.vmap, mx.compile
        self.array = lambda a: mx.array(a, mx.float64 if a.dtype == np.float64 else None)
        self.wait = lambda result: (mx.eval(result), result)[1]
        self.sigmoid, self.softplus, self.gelu = mx.sigmoid, nn.softplus, nn.gelu_approx
        self.logsumexp = lambda x: mx.logsumexp(x, -1)
        self.norm = lambda x: mx.fast.layer_norm(x, None, None, 1e-5)
        self.hessian = lambda f: (
            lambda x: mx.vmap(lambda t: mx.jvp(mx.grad(f), [x], [t])[1][0])(
                self.array(np.eye(x.size))
            )
        )
        self.attention = lambda *qkv: mx.fast.scaled_dot_product_attention(
            *(x.swapaxes(1, 2) for x in qkv), scale=qkv[0].shape[-1] ** -0.5, mask="causal"
        ).swapaxes(1, 2)
        self.erf, self.solve_lower = mx.erf, mx.linalg.solve_triangular
        self.scatter_add = lambda base, rows, values: base.at[rows].add(values)
        self.conv2d = lambda x, w: nn.MaxPool2d(2)(mx.tanh(mx.conv2d(x, w)))

    def value_and_grad(self, loss: Function, parameters: list[Array]) -> Any:
        return self.compile(self.np.value_and_grad(loss))


@dataclass
class Problem:
    function: Function
    parameters: list[NDArray[Any]]
    is_loss: bool = True  # otherwise it gives (loss, derivatives) itself


def filled(shapes: list[tuple[int, ...]], seed: int, scale: float) -> list[NDArray[Any]]:
    return [fill(shape, seed + i, scale) for i, shape in enumerate(shapes)]


def rosenbrock(p: Peer) -> Problem:
    def loss(w: list[Array]) -> Array:
        return (100 * (w[0][1:] - w[0][:-1] ** 2) ** 2 + (1 - w[0][:-1]) ** 2).sum()

    return Problem(loss, [fill((100,), 1, dtype=np.float64)])


def logistic(p: Peer) -> Problem:
    x, y = p.array(fill((20_000, 64), 1)), p.array((fill((20_000,), 2) > 0).astype(np.float32))

    def loss(w: list[Array]) -> Array:
        z = x @ w[0]
        return (p.softplus(z) - y * z).mean()

    return Problem(loss, [fill((64,), 3, 0.1)])


def rowwise(p: Peer) -> Problem:
    def loss(w: list[Array]) -> Array:
        return p.logsumexp(p.gelu(p.norm(w[0]) * w[1] + w[2])).mean()

    return Problem(loss, filled([(2048, 1024), (1024,), (1024,)], 1, 1))


def mlp(p: Peer) -> Problem:
    x, y = p.array(fill((128, 784), 1)), p.array(np.eye(10, dtype=np.float32)[np.arange(128) % 10])

    def loss(w: list[Array]) -> Array:
        z = p.np.tanh(p.np.tanh(x @ w[0] + w[1]) @ w[2] + w[3]) @ w[4] + w[5]
        return (p.logsumexp(z) - (z * y).sum(-1)).mean()

    return Problem(
        loss, filled([(784, 256), (256,), (256, 256), (256,), (256, 10), (10,)], 2, 0.05)
    )


def lstm(p: Peer) -> Problem:
    n = 64
    inputs, zero = p.array(fill((32, 16, n), 1)), p.array(np.zeros((16, n), np.float32))

    def loss(w: list[Array]) -> Array:
        def step(state: tuple[Array, Array], x: Array) -> tuple[Array, Array]:
            z = x @ w[0] + state[0] @ w[1] + w[2]
            i, f, g, o = (z[:, k * n : (k + 1) * n] for k in range(4))
            cell = p.sigmoid(f) * state[1] + p.sigmoid(i) * p.np.tanh(g)
            return p.sigmoid(o) * p.np.tanh(cell), cell

        return (p.fold(step, (zero, zero), inputs)[0] ** 2).sum()

    return Problem(loss, filled([(n, 4 * n), (n, 4 * n), (4 * n,)], 2, 0.1))


def attention(p: Peer) -> Problem:
    return Problem(lambda w: (p.attention(*w) ** 2).mean(), filled([(2, 512, 8, 64)] * 3, 1, 1))


def transformer(p: Peer) -> Problem:
    layers, b, t, d, heads = 4, 8, 128, 128, 4
    tokens = p.array(fill((b, t, d), 1))

    def loss(w: list[Array]) -> Array:
        x = tokens
        for k in range(0, 4 * layers, 4):
            qkv = (p.norm(x) @ w[k]).reshape(b, t, 3, heads, d // heads)
            mixed = p.attention(qkv[:, :, 0], qkv[:, :, 1], qkv[:, :, 2])
            x = x + mixed.reshape(b, t, d) @ w[k + 1]
            x = x + p.gelu(p.norm(x) @ w[k + 2]) @ w[k + 3]
        return (x * x).mean()

    shapes: list[tuple[int, ...]] = [(d, 3 * d), (d, d), (d, 4 * d), (4 * d, d)]
    return Problem(loss, filled(shapes * layers, 2, 0.03))


def per_example(p: Peer) -> Problem:
    """The mean of per-example gradients, each clipped to norm 1."""
    examples = p.array(fill((256, 64), 1))

    def loss(w: list[Array], x: Array) -> Array:
        return (p.np.tanh(x @ w[0]) @ w[1] - 1) ** 2

    def whole(w: list[Array]) -> Any:
        g = p.vmap(lambda x: p.grad(loss)(w, x))(examples)
        norm = p.np.sqrt((g[0] ** 2).sum((1, 2)) + (g[1] ** 2).sum(1))
        s = 1 / p.np.clip(norm, 1.0, None)
        return norm.mean(), [(g[0] * s[:, None, None]).mean(0), (g[1] * s[:, None]).mean(0)]

    return Problem(whole, filled([(64, 64), (64,)], 2, 0.1), is_loss=False)


def hessian(p: Peer) -> Problem:
    """The dense Hessian of a pair energy."""

    def energy(x: Array) -> Array:
        r = x.reshape(32, 3)
        return (1 / p.np.sqrt(((r[:, None] - r[None]) ** 2).sum(-1) + 0.5)).sum()

    def whole(w: list[Array]) -> Any:
        h = p.hessian(energy)(w[0])
        return (h * h).mean(), [h]

    return Problem(whole, [fill((96,), 1, dtype=np.float64)], is_loss=False)


def heat(p: Peer) -> Problem:
    rates = p.array(np.full((32,), 0.1, np.float32))

    def step(u: Array, rate: Array) -> Array:
        c = u[1:-1, 1:-1]
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return p.set_interior(u, c + rate * (around - 4 * c + c * (1 - c * c)))

    return Problem(lambda w: (p.fold(step, w[0], rates) ** 2).mean(), [fill((256, 256), 1)])


def options(p: Peer) -> Problem:
    """A book of European calls, by Black and Scholes; the gradient is their deltas and vegas."""

    def around(centre: float, seed: int) -> NDArray[Any]:
        return np.asarray(centre + fill((100_000,), seed, centre / 2, np.float64))

    def normal_cdf(x: Array) -> Array:
        return 0.5 * (1 + p.erf(x * math.sqrt(0.5)))

    strike, years = p.array(around(100, 3)), p.array(around(1, 4))

    def loss(w: list[Array]) -> Array:
        spread = w[1] * p.np.sqrt(years)
        d = (p.np.log(w[0] / strike) + 0.03 * years) / spread + 0.5 * spread
        paid = strike * p.np.exp(-0.03 * years) * normal_cdf(d - spread)
        return (w[0] * normal_cdf(d) - paid).sum()

    return Problem(loss, [around(100, 1), around(0.3, 2)])


def kalman(p: Peer) -> Problem:
    observations = p.array(fill((50, 3), 3, dtype=np.float64))
    start = p.array(np.zeros(6)), p.array(np.eye(6)), p.array(np.zeros(()))
    noise, linalg = p.array(np.eye(3)), p.np.linalg

    def loss(w: list[Array]) -> Array:
        a, h = w

        def step(state: tuple[Array, ...], observation: Array) -> tuple[Array, ...]:
            mean, spread = a @ state[0], a @ state[1] @ a.T + start[1]
            miss, seen, s = observation - h @ mean, h @ spread, h @ spread @ h.T + noise
            gain = linalg.solve(s, seen).T
            cost = miss @ linalg.solve(s, miss) + linalg.slogdet(s)[1]
            return mean + gain @ miss, spread - gain @ seen, state[2] + cost

        return p.fold(step, start, observations)[2]

    return Problem(loss, [fill((6, 6), 1, 0.3, np.float64), fill((3, 6), 2, 1, np.float64)])


def convnet(p: Peer) -> Problem:
    images = p.array(fill((32, 30, 30, 3), 1))

    def loss(w: list[Array]) -> Array:
        return p.logsumexp(p.conv2d(p.conv2d(images, w[0]), w[1]).reshape(32, -1) @ w[2]).mean()

    return Problem(loss, filled([(32, 3, 3, 3), (64, 3, 3, 32), (2304, 10)], 2, 0.1))


def gaussian_process(p: Peer) -> Problem:
    """The negative log marginal likelihood, in the inputs' scales."""
    points, y = (p.array(fill((500, n), seed, dtype=np.float64)) for n, seed in ((5, 2), (1, 3)))
    noise = p.array(0.1 * np.eye(500))

    def loss(w: list[Array]) -> Array:
        x = points * p.np.exp(w[0])
        factor = p.np.linalg.cholesky(p.np.exp(-((x[:, None] - x) ** 2).sum(-1)) + noise)
        return 0.5 * (p.solve_lower(factor, y) ** 2).sum() + p.np.log(p.np.diagonal(factor)).sum()

    return Problem(loss, [fill((5,), 1, 0.5, np.float64)])


def message_passing(p: Peer) -> Problem:
    edges, features = np.arange(50_000), p.array(fill((5000, 32), 1))
    sources, targets = p.array(edges * 7919 % 5000), p.array(edges**2 // 7 % 5000)

    def loss(w: list[Array]) -> Array:
        h = features
        for weights in w:
            h = p.scatter_add(h, targets, 0.1 * p.np.tanh((h @ weights)[sources] - h[targets]))
        return (h**2).mean()

    return Problem(loss, list(fill((2, 32, 32), 2, 0.2)))


TUNED = [
    rosenbrock,
    logistic,
    rowwise,
    mlp,
    lstm,
    attention,
    transformer,
    per_example,
    hessian,
    heat,
]
OTHER_FIELDS = [options, kalman, convnet, gaussian_process, message_passing]
WORKLOADS = {make.__name__: make for make in TUNED + OTHER_FIELDS}
PEERS: dict[str, Callable[[], Peer]] = {
    "jax": Jax,
    "torch": lambda: Torch(compiled=False),
    "torch-compile": lambda: Torch(compiled=True),
    "mlx": Mlx,
}


def as_doubles(x: Array) -> NDArray[np.float64]:
    return np.asarray(x.tolist(), np.float64).ravel()


def measure(call: Callable[[], Any], seconds: float) -> tuple[float, float]:
    """The median seconds a call, and the seconds of the first."""

    def timed() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    first, total = timed(), 0.0
    times: list[float] = []
    while len(times) < 3 or (total < seconds and len(times) < 2000):
        times.append(timed())
        total += times[-1]
    return statistics.median(times), first


def resident_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])


def start_counting_memory() -> int:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return resident_bytes("VmRSS:")


def prepare(peer: Peer, problem: Problem) -> Callable[[], Any]:
    w = [peer.array(parameter) for parameter in problem.parameters]
    function = problem.function
    whole = peer.value_and_grad(function, w) if problem.is_loss else peer.compile(function)
    return lambda: peer.wait(whole(w))


def main(name: str, workload: str, results: str = "") -> None:
    peer = PEERS[name]()
    # The runtime's own start counts toward neither the first call nor the memory.
    prepare(peer, Problem(lambda w: (w[0] @ w[0]).sum(), [fill((256, 256), 0)]))()
    call = prepare(peer, WORKLOADS[workload](peer))
    before = start_counting_memory()
    print(*measure(call, 1), resident_bytes("VmHWM:") - before)
    if results:
        loss, derivatives = call()
        np.concatenate([as_doubles(x) for x in (loss, *derivatives)]).tofile(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
