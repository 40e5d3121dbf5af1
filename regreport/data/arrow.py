"""Arrow arrays to numpy and back, with what a null becomes; and hashes of values."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]


class _NoPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def do_without_pandas() -> None:
    """Arrow's first conversion imports pandas, a twentieth of a small run, to ask whether the values are pandas'.

    Arrow keeps the answer, so this is only for a process of our own that will hand it nothing from pandas.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


def floats(array: pa.Array) -> Array:
    """Nulls become NaN. The result may be read-only."""
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def mask(array: pa.Array) -> Array:
    """Nulls become False."""
    return np.asarray(array.fill_null(False).to_numpy(zero_copy_only=False))


def encode(array: pa.Array) -> tuple[Array, list[Any]]:
    """Codes, with -1 for null, and the distinct values that they index. The codes may be read-only."""
    encoded = array if pa.types.is_dictionary(array.type) else pc.dictionary_encode(array)
    return encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def from_numpy(values: Array) -> pa.Array:
    """NaN becomes null."""
    return pa.array(values, from_pandas=True)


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


def joined_hash(first: Array, second: Array) -> Array:
    """The factor is odd, so that the result depends on all of both hashes."""
    return np.asarray(first * np.uint64(0x9E3779B97F4A7C15) + second)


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
