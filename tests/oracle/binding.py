"""Just enough of a ctypes binding of libcotan to compare it with JAX."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_RANK = 16
F64, C128, I64 = 12, 14, 4


class Value(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_uint64), ("bits", ctypes.c_uint64)]


class Shape(ctypes.Structure):
    _fields_ = [("rank", ctypes.c_int), ("dims", ctypes.c_int64 * MAX_RANK)]


class Axes(ctypes.Structure):
    _fields_ = [("count", ctypes.c_int), ("keep", ctypes.c_bool), ("axes", ctypes.c_int * MAX_RANK)]


class WindowOptions(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_int * 2) for name in ("stride", "padding", "dilation")],
        ("groups", ctypes.c_int),
    ]


class AttentionOptions(ctypes.Structure):
    _fields_ = [
        ("scale", ctypes.c_double),
        ("mask", Value),
        ("causal", ctypes.c_bool),
        ("window", ctypes.c_int64),
        ("sinks", Value),
    ]


Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, Value, Value, ctypes.POINTER(Value))
NONE = Value()
RESULTS = {"shape_of": Shape, "error": ctypes.c_char_p, "last_error": ctypes.c_char_p} | {
    name: ctypes.c_int for name in ("read", "leave")
}


def shape(*dims: int) -> Shape:
    return Shape(len(dims), (ctypes.c_int64 * MAX_RANK)(*dims))


def axes(*given: int, keep: bool = False) -> Axes:
    return Axes(len(given), keep, (ctypes.c_int * MAX_RANK)(*given))


class Cotan:
    """`cotan.add(a, b)` calls ct_add. Lists and NumPy arrays become values, and text bytes."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.callbacks: list[Any] = []

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(self.library, f"ct_{name}")
        function.restype = RESULTS.get(name, Value)
        return lambda *arguments: function(*map(self.convert, arguments))

    def convert(self, argument: Any) -> Any:
        if isinstance(argument, list):
            return self.list(len(argument), (Value * len(argument))(*map(self.convert, argument)))
        if isinstance(argument, np.ndarray):
            dtype = {"f": F64, "c": C128, "i": I64}[argument.dtype.kind]
            return self.array(argument.tobytes(), shape(*argument.shape), dtype)
        if isinstance(argument, WindowOptions | AttentionOptions):
            return ctypes.byref(argument)
        if isinstance(argument, float):
            return ctypes.c_double(argument)
        if isinstance(argument, int):
            return ctypes.c_int64(argument)
        return argument.encode() if isinstance(argument, str) else argument

    def wrap(self, body: Callable[..., Any], count: int) -> Any:
        """A ct_fn whose `x` is the list of the body's arguments."""

        def call(_environment: Any, x: Value, _data: Value, result: Any) -> None:
            result[0] = self.convert(body(*self.items(x, count)))

        self.callbacks.append(Callback(call))
        return self.closure(self.callbacks[-1], None)

    def items(self, tree: Value, count: int) -> Sequence[Value]:
        return [self.nth(tree, i) for i in range(count)]

    def to_numpy(self, value: Value) -> NDArray[np.complex128]:
        if message := self.error(value):
            raise RuntimeError(message.decode())
        found = self.shape_of(value)
        result = np.empty(found.dims[: found.rank], np.complex128)
        if self.read(value, ctypes.c_void_p(result.ctypes.data), result.size, C128):
            raise RuntimeError(self.last_error().decode())
        return result
