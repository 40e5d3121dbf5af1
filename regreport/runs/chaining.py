"""Forecasts further ahead than a lag of the response: each forecast stands in for the lag of a later row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from regreport import limits
from regreport.config.lags import Lag, lags_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate
from regreport.data.columns import Column
from regreport.data.series import History, gathered
from regreport.model.prediction import Model
from regreport.model.scale import scale_of

WIDENING = "\0widening"
"""In a batch's numbers: a row's forecast error over that of a row whose lags are known. NaN for such a row."""


def carried_lags(model: Model) -> dict[Lag, float]:
    """The response's own lags with their coefficients, or none unless errors pass through all of them linearly."""
    response, found = model.design.formula.response, {}
    scale = scale_of(response)
    for span in model.design.spans if scale else ():
        names = [name for node in span.factors for name in node.names]
        for lag in (own for own in lags_in(names) if own.source == response.names[0]):
            if len(span.factors) > 1 or scale_of(span.factors[0]) != scale or model.design.levels_of(span.factors[0]):
                return {}
            found[lag] = float(model.coefficients[span.columns[0]])
    return found


def _widenings(lags: dict[Lag, float], steps: int) -> Array:
    """For 1 to `steps` steps ahead, the root of the summed squares of the ψ weights (Box and Jenkins 1970)."""
    psi = np.eye(1, steps)[0]
    for step in range(1, steps):
        psi[step] = sum(slope * psi[step - lag.steps] for lag, slope in lags.items() if lag.steps <= step)
    return np.asarray(np.sqrt(np.cumsum(psi**2)))


@dataclass(frozen=True)
class ForecastLags:
    """The lags of the rows that rest on a forecast, and their widening."""

    rows: Array
    """Their positions in the data, ascending."""
    numbers: dict[str, Array]

    def __call__(self, batch: Batch) -> Batch:
        _, here, there = np.intersect1d(batch.row, self.rows, assume_unique=True, return_indices=True)
        numbers = {name: batch.numbers.get(name, np.full(len(batch), np.nan)).copy() for name in self.numbers}
        for name, values in numbers.items():
            values[here] = self.numbers[name][there]
        return replace(batch, numbers=batch.numbers | numbers)


def awaiting(model: Model, batch: Batch) -> Batch:
    """The rows without a response."""
    response = model.design.formula.response.names[0]
    batch = replace(batch, numbers={response: np.full(len(batch), np.nan)} | batch.numbers, ids=None)
    return batch[np.isnan(batch.numbers[response])]


@np.errstate(all="ignore")
def forecast_lags(model: Model, columns: Mapping[str, Column], batches: Iterable[Batch]) -> ForecastLags:
    """`batches` have such lags as are known. Only rows without a response give or take a forecast."""
    assert model.series
    series, lags, response = model.series, carried_lags(model), model.design.formula.response.names[0]
    open_rows = gathered((awaiting(model, batch) for batch in batches), limits.SORT_BYTES)
    if not any(np.isnan(batch.numbers[lag]).any() for batch in open_rows for lag in lags):
        return ForecastLags(np.empty(0, int), {})
    rows = concatenate(open_rows)
    rows = rows[series.layout.is_placed(rows)]
    # Where the response is a row's own index, its lags are the indices of the earlier rows.
    order = columns[series.layout.order]
    times = rows.numbers[order.name]
    indexed = replace(rows, numbers={order.name: times, response: np.arange(len(rows), dtype=float)})
    earlier = History.of(series, indexed, order).with_lags(list(lags), indexed).numbers
    forecast, ahead = np.full(len(rows), np.nan), np.ones(len(rows), int)
    positions = series.step.positions(times)
    ranked = np.argsort(positions, kind="stable")
    for now in np.split(ranked, np.flatnonzero(np.diff(positions[ranked])) + 1):
        for lag in lags:
            lacking = now[np.isnan(rows.numbers[lag][now]) & np.isfinite(earlier[lag][now])]
            source = earlier[lag][lacking].astype(int)
            rows.numbers[lag][lacking] = forecast[source]
            ahead[lacking] = np.maximum(ahead[lacking], ahead[source] + lag.steps)
        values = model.predict(model.design.repairs.apply(rows[now]))
        forecast[now] = values.get("fitted_original", values["fitted"])
    chained = (ahead > 1) & np.isfinite(forecast)
    widening = _widenings(lags, ahead.max(initial=1))[ahead[chained] - 1]
    return ForecastLags(rows.row[chained], {WIDENING: widening} | {lag: rows.numbers[lag][chained] for lag in lags})
