"""The triangular QR factor of rows: all that least squares needs to know of them."""

import ctypes
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from regreport.data.arrow import Array

_CACHED_CELLS = 40_000
_SIGNATURE = "void (int *, int *, int *, int *, double *, int *, double *, int *, double *, int *, double *, int *)"
"""Of dtpqrt(m, n, l, nb, a, lda, b, ldb, t, ldt, work, info)."""


@cache
def _dtpqrt() -> Callable[..., None] | None:
    """scipy's Python wrapper holds the GIL, so call the same LAPACK routine through its Cython interface.

    Cython names each capsule by its function's C signature. A call that did not match it would corrupt memory.
    """
    from scipy.linalg import cython_lapack

    api, signature = ctypes.pythonapi, "missing"
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    if capsule := getattr(cython_lapack, "__pyx_capi__", {}).get("dtpqrt"):
        signature = re.sub(r"\w+cython_lapack_d\b", "double", name(capsule).decode())
    if signature != _SIGNATURE:
        message = f"scipy's dtpqrt has an unknown signature ({signature}), so large fits will use one core."
        warnings.warn(message, RuntimeWarning, stacklevel=1)
        return None
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 12)(pointer(capsule, name(capsule)))


def _integer(value: int) -> Any:
    return ctypes.byref(ctypes.c_int(value))


def absorb(upper: Array, rows: Array, *, triangular: bool = False) -> Array:
    """The factor of `upper` stacked on `rows`, which may be such a factor too. Overwrites what is in Fortran order."""
    upper, rows = np.asfortranarray(upper, float), np.asfortranarray(rows, float)
    height, width = rows.shape
    if upper.shape != (width, width):
        raise ValueError(f"A triangle of shape {upper.shape} cannot take rows of width {width}.")
    if not width:
        return upper
    panel = min(width, 4 if width < 64 else 32)
    reflectors, work = np.empty((2, panel * width))
    step, tapering = (height, height) if triangular else (max(_CACHED_CELLS // width, 1024), 0)
    for start in range(0, height, step):
        block = rows[start : start + step]
        if dtpqrt := _dtpqrt():
            info = ctypes.c_int()
            dtpqrt(
                _integer(len(block)),  # m
                _integer(width),  # n
                _integer(tapering),  # l
                _integer(panel),  # nb
                upper.ctypes.data,
                _integer(width),
                block.ctypes.data,
                _integer(height),  # the block's columns are as far apart as those of `rows`
                reflectors.ctypes.data,
                _integer(panel),
                work.ctypes.data,
                ctypes.byref(info),
            )
            status = info.value
        else:
            from scipy.linalg import lapack

            upper, _, _, status = lapack.dtpqrt(tapering, panel, upper, block, overwrite_a=True)
        if status:
            raise ValueError(f"LAPACK's dtpqrt refused argument {-status}.")
    return upper


def upper_of(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


@dataclass
class Triangle:
    upper: Array
    n: int = 0
    log_weights: float = 0.0
    absorbed: int = 0
    """The degrees of freedom that absorbed effects took."""
    norms: Array | None = None
    """Where effects were absorbed, the length that each column had before, about its mean."""

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(np.zeros((width, width), order="F"))

    def __add__(self, other: Self) -> Self:
        total = replace(self, upper=self.upper.copy("F"))
        total += other
        return total

    def __iadd__(self, other: Self) -> Self:
        if other.n:
            theirs = other.upper.copy("F")
            self.upper = absorb(self.upper, theirs, triangular=True) if self.n else theirs
        self.n += other.n
        self.absorbed, self.norms = other.absorbed, other.norms
        self.log_weights += other.log_weights
        return self
