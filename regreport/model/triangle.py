"""The triangular QR factor of rows: all that least squares needs to know of them."""

import ctypes
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from regreport.data.arrow import Array

_CACHED_CELLS = 40_000


@cache
def _dtpqrt() -> Any:
    """scipy's Python wrapper holds the GIL, so call the same LAPACK routine through its C interface."""
    from scipy.linalg import cython_lapack

    capsule, api = cython_lapack.__pyx_capi__["dtpqrt"], ctypes.pythonapi
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 12)(pointer(capsule, name(capsule)))


def absorb(upper: Array, rows: Array) -> Array:
    """The factor of `upper` stacked on `rows`. Overwrites arguments that are in Fortran order."""
    upper, rows = np.asfortranarray(upper, float), np.asfortranarray(rows, float)
    height, width = rows.shape
    if not width:
        return upper
    panel = min(width, 4 if width < 64 else 32)
    reflectors, work = np.empty((2, panel * width))
    step = max(_CACHED_CELLS // width, 1024)

    def number(value: int) -> Any:
        return ctypes.byref(ctypes.c_int(value))

    for start in range(0, height, step):
        _dtpqrt()(
            *(number(min(step, height - start)), number(width), number(0), number(panel)),
            *(upper.ctypes.data, number(width), rows.ctypes.data + 8 * start, number(height)),
            *(reflectors.ctypes.data, number(panel), work.ctypes.data, number(0)),
        )
    return upper


def upper_of(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


@dataclass
class Triangle:
    upper: Array
    n: int = 0
    log_weights: float = 0.0

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(np.zeros((width, width), order="F"))

    def __iadd__(self, other: Self) -> Self:
        if other.n:
            self.upper = absorb(self.upper, other.upper.copy("F")) if self.n else other.upper.copy("F")
        self.n += other.n
        self.log_weights += other.log_weights
        return self
