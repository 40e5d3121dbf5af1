"""Arrow's and pandas' rarer types, as the text, numbers, booleans and times that the cleaner knows."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data.cells import read_level
from regreport.data.readers.grid import column_of


def _periods(ordinals: pa.Array, details: bytes) -> pa.Array:
    """Each period's first moment."""
    import pandas as pd

    known = ordinals.fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(known, freq=json.loads(details)["freq"]).to_timestamp())


def is_period(field: pa.Field) -> bool:
    unregistered = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return "pandas.period" in (getattr(field.type, "extension_name", None), unregistered)


def _intervals(ends: pa.Array, details: bytes) -> pa.Array:
    """As pandas writes them to a text file or a workbook: `(0, 10]`."""
    import pandas as pd

    closed = json.loads(details)["closed"]

    def end(value: Any) -> Any:
        return pd.Index([value])[0] if isinstance(value, datetime | timedelta) else value

    return column_of([pair and pd.Interval(end(pair["left"]), end(pair["right"]), closed) for pair in ends.to_pylist()])


def _uuids(values: pa.Array, details: bytes) -> pa.Array:
    return column_of([value and UUID(bytes=value) for value in values.to_pylist()])


_EXTENSIONS: dict[str, Callable[[pa.Array, bytes], pa.Array]] = {
    "pandas.period": _periods,
    "pandas.interval": _intervals,
    "arrow.uuid": _uuids,
    "arrow.bool8": lambda values, _: values.cast(pa.bool_()),
}


def _calendar_spans(spans: pa.Array) -> pa.Array:
    """A month has no fixed length, so a span with months stays text."""

    def fixed(span: Any) -> Any:
        length = timedelta(span.days, microseconds=span.nanoseconds / 1000)
        return f"{span.months} months {length}" if span.months else length

    return column_of([None if span is None else fixed(span) for span in spans.to_pylist()])


def plain(array: pa.Array | pa.ChunkedArray, metadata: Mapping[bytes, bytes] | None = None) -> pa.Array:
    """`metadata` is the field's. It names an extension type that no imported library has registered."""
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    kind, metadata = array.type, metadata or {}
    if isinstance(kind, pa.BaseExtensionType):
        details = kind.__arrow_ext_serialize__() if isinstance(kind, pa.ExtensionType) else b""
        named = {b"ARROW:extension:name": kind.extension_name.encode(), b"ARROW:extension:metadata": details}
        return plain(array.storage, named)
    if pa.types.is_dictionary(kind):
        values = plain(array.dictionary, metadata)
        return pa.DictionaryArray.from_arrays(array.indices, values, ordered=kind.ordered, safe=False)
    if convert := _EXTENSIONS.get(metadata.get(b"ARROW:extension:name", b"").decode()):
        return convert(array, metadata[b"ARROW:extension:metadata"])
    if pa.types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(array))
    if kind == pa.binary(16):  # a Parquet UUID, where Arrow's type for it is not in use
        return _uuids(array, b"")
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        return column_of(array.to_pylist())
    if kind == pa.month_day_nano_interval():
        return _calendar_spans(array)
    if kind == pa.string_view():
        return array.cast(pa.large_string())
    return array.cast(pa.float32()) if kind == pa.float16() else array


def from_pandas(series: Any) -> pa.Array:
    first = series.dropna().head(1).tolist() if series.dtype == object else []
    # Arrow would move every moment to the first one's time zone.
    if not any(isinstance(cell, datetime) and cell.tzinfo for cell in first):
        try:
            return plain(pa.array(series, from_pandas=True))
        except (pa.ArrowException, OverflowError, TypeError):
            pass  # a mix of types, or one that Arrow lacks
    return column_of(series.astype(object).where(series.notna(), None).tolist())


def frame_columns(frame: Any, positions: Sequence[int]) -> list[pa.Array]:
    return [from_pandas(frame.iloc[:, position]) for position in positions]


def levels_of(categories: pa.Array) -> list[str]:
    values = categories.to_pylist()
    if categories.type == pa.float32():  # 0.1, and not 0.10000000149
        values = [value and float(str(np.float32(value))) for value in values]
    return list(map(read_level, values))
