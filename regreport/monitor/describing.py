"""Foretold rows as a reader meets them: in the response's own units, with dates as dates."""

from dataclasses import dataclass, replace

import numpy as np

from regreport.data.batch import Batch
from regreport.days import moment_of
from regreport.model.prediction import Model
from regreport.monitor.forecast import ByPlace, Foretold
from regreport.monitor.types import LatestRow, Stretch, Track
from regreport.text import brief

_PLACES_DRAWN, _PAST_DRAWN, _ROWS_LISTED = 400, 60, 7


def iso(days: float) -> str:
    return moment_of(days).isoformat().removesuffix("T00:00:00")


@dataclass(frozen=True)
class Describer:
    model: Model
    dates: bool

    def place(self, value: float) -> str:
        return iso(value) if self.dates else brief(value, 12).replace(",", "")

    def _original(self, rows: Foretold) -> Foretold:
        if not (scale := self.model.scale):
            return rows
        low, high = scale.interval(rows.low, rows.high)
        return replace(rows, observed=scale.back(rows.observed), fitted=scale.back(rows.fitted), low=low, high=high)

    def stretch(self, rows: Foretold) -> Stretch | None:
        if not len(rows.place):
            return None
        shown = self._original(rows)
        errors = shown.observed - shown.fitted
        return Stretch(
            n=len(errors),
            start=self.place(rows.place[0]),
            end=self.place(rows.place[-1]),
            daily=self.dates and bool((rows.place % 1 == 0).all() and np.isin(np.diff(rows.place), (1, 2, 3, 4)).all()),
            below=int((errors < 0).sum()),
            above=int((errors > 0).sum()),
            outside=int(rows.outside.sum()),
            bias=float(errors.mean()),
            relative=float(errors.sum() / shown.fitted.sum()) if (shown.fitted > 0).all() else np.nan,
            rmse=float(np.sqrt(np.mean(errors**2))),
            shift=float(rows.error.mean()),
        )

    def track(self, rows: Foretold, new_after: float, doubted_after: float) -> Track:
        places = np.unique(rows.place)
        first = max(int(np.searchsorted(places, doubted_after, "right")) - _PAST_DRAWN, len(places) - _PLACES_DRAWN, 0)
        shown = self._original(rows[rows.place >= places[first]])
        observed = ByPlace(shown.place, shown.observed)
        return Track(
            place=observed.places,
            n=np.bincount(observed.index),
            observed=observed.means,
            forecast=ByPlace(shown.place, shown.fitted).means,
            low=ByPlace(shown.place, shown.low).means,
            high=ByPlace(shown.place, shown.high).means,
            new=observed.places > new_after,
        )

    def latest(self, rows: Foretold, batch: Batch, new_after: float) -> list[LatestRow]:
        """The last few; or where more than that are new, those of them that are farthest off."""
        chosen = np.arange(len(rows.place))[-_ROWS_LISTED:]
        if len(new := np.flatnonzero(rows.place > new_after)) > _ROWS_LISTED:
            chosen = np.sort(new[np.argsort(-np.abs(rows.error[new]), kind="stable")[:_ROWS_LISTED]])
        shown, source = self._original(rows[chosen]), batch[rows.index[chosen]]
        return [
            LatestRow(
                row=int(source.row[i]),
                id=name,
                place=self.place(shown.place[i]),
                observed=float(shown.observed[i]),
                forecast=float(shown.fitted[i]),
                pi_low=float(shown.low[i]),
                pi_high=float(shown.high[i]),
                outside=bool(rows.outside[chosen[i]]),
                new=bool(shown.place[i] > new_after),
            )
            for i, name in enumerate(source.names())
        ]
