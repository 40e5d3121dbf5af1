"""Raw columns to a batch of numbers, levels and keys."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport import limits
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.cells import EXACT, MARKERS, BadCell, Unsettled, read_level
from regreport.data.columns import Column
from regreport.data.levels import Spellings, matched
from regreport.data.numeric import NumberReader
from regreport.data.survey import Spelling
from regreport.errors import DataError


@dataclass(frozen=True)
class Cleaner:
    columns: Mapping[str, Column]
    spelling: Spelling
    percent: str | None
    id: str | None
    modelled: frozenset[str] = frozenset()
    """Factors that become dummies, and so have a limit on their levels."""
    ask: bool = True
    """Whether a cluster whose name may mean missing stops the run."""
    awaited: frozenset[str] = frozenset()
    """Numbers that may not be known yet, so that `pending` and `<0.1` are missing values."""

    def batch(self, raw: Sequence[pa.Array]) -> tuple[Batch, Spellings]:
        numbers, factors, keys, ids, spellings = {}, {}, {}, None, Spellings()
        for (name, column), cells in zip(self.columns.items(), raw, strict=True):
            if column.number:
                numbers[name] = self._numbers(cells, column)
            if column.factor:
                factors[name] = self._factor(cells, column)
                spellings.add_levels(name, factors[name])
            if column.key and name == self.id:
                ids = self._texts(cells, column)
                keys[name] = arrow.hash_text(ids)
            elif column.key:
                places, texts = self._distinct(cells, column)
                keys[name] = arrow.hash_text(texts).take(places)
                if not column.factor and self.spelling.styles[name].kind == "text":
                    spellings.add_texts(name, texts.take(places))
        return Batch(np.arange(1, len(raw[0]) + 1), numbers, factors, keys, ids), spellings

    def reader(self, column: Column) -> NumberReader:
        return NumberReader(column, self.spelling.styles[column.name], self.spelling.complete, self.percent)

    def _numbers(self, cells: pa.Array, column: Column) -> Array:
        try:
            return self.reader(column).read(cells)
        except BadCell:
            if not (column.name in self.awaited and arrow.is_text(cells)):
                raise
        texts, reader = cells.cast(pa.string()), self.reader(column)
        readable = [text for text in texts.unique().drop_null().to_pylist() if len(reader.values_of([text]))]
        return reader.read(pc.if_else(pc.is_in(texts, pa.array(readable, pa.string())), texts, ""))

    def _factor(self, cells: pa.Array, column: Column) -> Factor:
        if pa.types.is_nested(cells.type):
            raise BadCell(0, column.name, f"It holds {cells.type}, not levels.", "Convert the column.")
        indices, values = arrow.encode(cells)
        if column.name in self.modelled and len(values) > 2 * limits.LEVELS:
            check_levels(column.name, len(np.unique(indices)) - 1)
        codes = list(map(read_level, values))
        absent = self._absent(codes, column) - (column.labels.keys() - set(column.missing)) - column.own_labels.keys()
        names = matched(["" if code in absent else column.level(code) for code in codes], column)
        if column.date and column.known:
            names = self._known_dates(names, column)
        levels = tuple(dict.fromkeys(filter(None, names)))
        places = {level: place for place, level in enumerate(levels)}
        table = np.array([places.get(name, -1) for name in (*names, "")], np.int16 if len(levels) < 2**15 else np.int32)
        return Factor(table.take(indices), levels)

    def _days(self, cells: pa.Array, column: Column) -> Array:
        """A date that only names a level need not be readable, and is then NaN."""
        reader = self.reader(column)
        try:
            return reader.read(cells)
        except BadCell:
            return replace(reader, lenient=True).read(cells)

    def _known_dates(self, names: list[str], column: Column) -> list[str]:
        """New rows' dates, spelled as the training rows spelled them."""
        reader = self.reader(column)
        as_trained = replace(reader, style=replace(reader.style, day_first=column.day_first), lenient=True)
        known = dict(zip(as_trained.read(pa.array(column.known, pa.string())), column.known, strict=True))
        days = self._days(pa.array(names, pa.string()), column)
        return [known.get(own, name) for own, name in zip(days, names, strict=True)]

    def _absent(self, codes: Sequence[str], column: Column) -> set[str]:
        """Those of the codes that stand for a missing value."""
        style = self.spelling.styles[column.name]
        absent = {code for code in codes if not code or code in column.missing}
        markers = MARKERS.intersection(codes) - absent - {*column.real, *column.known}
        if style.kind in ("number", "date"):
            absent |= markers
            if column.missing and column.name != self.id:  # -99,90 is the code -99.9
                reader = self.reader(column)
                declared = set(reader.values_of(column.missing))
                absent |= {code for code in codes if declared.intersection(reader.values_of([code]))}
            return absent
        if markers - self.spelling.markers and not self.spelling.complete:
            raise Unsettled
        return absent | (markers & self.spelling.markers)

    def _distinct(self, cells: pa.Array, column: Column) -> tuple[Array, pa.Array]:
        """Clusters and units repeat, so each is cleaned once. Gives each row's place among them."""
        encoded = cells if _is_tightly_encoded(cells) else pc.dictionary_encode(_decoded(cells), null_encoding="encode")
        places = encoded.indices.to_numpy()
        try:
            texts = self._texts(encoded.dictionary, column)
        except BadCell:
            self._texts(cells, column)  # fails too, and names the row
            raise
        return places, texts if column.exact else self._by_value(encoded.dictionary, texts, column)

    def _by_value(self, cells: pa.Array, texts: pa.Array, column: Column) -> pa.Array:
        """One spelling for a date, a boolean or an accent, so that it names the same unit in any file."""
        if pa.types.is_boolean(cells.type):
            return pc.utf8_capitalize(texts)
        if not (column.date and len(cells)):
            return pc.utf8_normalize(texts, "NFC")
        milliseconds = arrow.from_numpy(np.rint(self._days(cells, column) * 86_400_000))
        moments = milliseconds.cast(pa.int64()).cast(pa.timestamp("ms")).cast(pa.string())
        return pc.coalesce(pc.replace_substring(moments, " 00:00:00.000", ""), texts)

    def _texts(self, cells: pa.Array, column: Column) -> pa.Array:
        """As `_factor`, but for a column in which every value may differ."""
        cells = _decoded(cells)
        if pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):
                cells = arrow.from_numpy(arrow.floats(cells)).cast(pa.int64())
        texts = cells.cast(pa.string())
        if arrow.is_text(cells):
            texts = pc.utf8_trim(texts, f" \t\xa0{EXACT}")
            if arrow.mask(pc.ends_with(texts, ".0")).any():
                texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)\.0$", r"\1")
        suspects = pa.array(sorted({*MARKERS, *column.missing}), pa.string())
        found = texts.filter(pc.is_in(texts, suspects)).unique().to_pylist()
        absent = self._absent(found, column)
        if self.ask and column.name != self.id:
            _refuse_pooling(texts, set(found) - absent - set(column.real), column)
        if absent:
            texts = pc.if_else(
                pc.is_in(texts, pa.array(sorted(absent), pa.string())), pa.nulls(len(texts), pa.string()), texts
            )
        return _respelled(texts, column) if column.aliases else texts


def as_written(cells: pa.Array, name: str) -> pa.Array:
    if pa.types.is_nested(cells.type):
        raise BadCell(0, name, f"It holds {cells.type}, which no cell of a table can.", "Convert the column.")
    cells = _decoded(cells)
    if arrow.is_text(cells) or pa.types.is_null(cells.type):
        return pc.utf8_ltrim(cells.cast(pa.string()), EXACT)
    return cells


def _is_tightly_encoded(cells: pa.Array) -> bool:
    """A file's own dictionary may hold values that no row has, which must raise no error."""
    if not pa.types.is_dictionary(cells.type) or cells.null_count:
        return False
    return bool(np.bincount(cells.indices.to_numpy().astype(np.intp), minlength=len(cells.dictionary)).all())


def _decoded(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _refuse_pooling(texts: pa.Array, markers: set[str], column: Column) -> None:
    """As a level `NA` does little harm. As a cluster it would tie together rows that have nothing in common."""
    for marker in sorted(markers):
        index = int(arrow.mask(pc.is_in(texts, pa.array([marker], pa.string()))).argmax())
        missing, real = column.line_adding("missing", repr(marker)), column.line_adding("real", repr(marker))
        remedy = f"Set {missing}, or for a name {real}."
        raise BadCell(index, column.name, f"{marker!r} may be a missing value, or the name of a cluster.", remedy)


def _respelled(texts: pa.Array, column: Column) -> pa.Array:
    indices, values = arrow.encode(texts)
    spelled = [column.aliases.get(value, column.aliases.get(read_level(value), value)) for value in values]
    return pa.array([*spelled, ""], pa.string()).take(indices % (len(values) + 1))


def check_levels(name: str, levels: int) -> None:
    if levels > limits.LEVELS:
        cause = f"{name} has more than the limit of {limits.LEVELS:,} levels."
        remedy = f"For an intercept at each level, move it to `model.absorb: [{name}]`. For an id, use `data.id`."
        raise DataError("model", cause, remedy)
