"""Arrow arrays to numpy and back through their buffers.

pyarrow's own conversions import pandas, which costs a fifth of a small run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]


def _bits(buffer: pa.Buffer, array: pa.Array) -> Array:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def _values(array: pa.Array, dtype: type, missing: float) -> Array:
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()
    values: Array = np.frombuffer(data, dtype, array.offset + len(array))[array.offset :]
    return np.where(_bits(validity, array), values, dtype(missing)) if array.null_count else values


def floats(array: pa.Array) -> Array:
    """Nulls become NaN."""
    return _values(array.cast(pa.float64(), safe=False), np.float64, np.nan)


def mask(array: pa.Array) -> Array:
    """Nulls become False."""
    return _values(array.cast(pa.int8()), np.int8, 0).view(bool)


def encode(array: pa.Array) -> tuple[Array, list[Any]]:
    """Codes, with -1 for null, and the distinct values that they index."""
    encoded = array if pa.types.is_dictionary(array.type) else pc.dictionary_encode(array)
    return _values(encoded.indices.cast(pa.int32()), np.int32, -1), encoded.dictionary.to_pylist()


def from_numpy(values: Array) -> pa.Array:
    """NaN becomes null."""
    if values.dtype == bool:
        return from_numpy(values.view(np.int8)).cast(pa.bool_())
    known = ~np.isnan(values)
    validity = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(texts)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def take(array: pa.Array, index: Array) -> pa.Array:
    return array.take(from_numpy(index))


def is_text(array: pa.Array) -> bool:
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return bool(kind in (pa.string(), pa.large_string(), pa.string_view()))


def mix(values: Array) -> Array:
    """The splitmix64 finaliser (Steele, Lea and Flood 2014): the same bits on every platform."""
    bits: Array = np.add(values, np.uint64(0x9E3779B97F4A7C15), dtype=np.uint64, casting="unsafe")
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(multiplier)
    bits ^= bits >> np.uint64(31)
    return bits


def hash_text(array: pa.Array) -> Array:
    """64 bits per string: the sum of a hash of each byte with its position. Empty text gives 0."""
    if not len(array):
        return np.empty(0, np.uint64)
    _, offset_buffer, data = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[array.offset : array.offset + len(array) + 1]
    content = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]
    position = np.arange(len(content)) - np.repeat(offsets[:-1], np.diff(offsets))
    running = np.zeros(len(content) + 1, np.uint64)
    np.cumsum(mix(position << 8 | content), out=running[1:])
    return np.where(mask(array.is_valid()), np.diff(running[offsets]), np.uint64(0))
