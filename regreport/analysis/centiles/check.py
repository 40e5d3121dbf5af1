"""Whether the centiles hold: the share of unseen rows below each, band by band."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtri

from regreport.analysis.effects import Value
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.functions.quantiles import blurred
from regreport.model.binomial import chance_of_at_most, usual_shares

_MOST_BANDS, _ROWS_FOR_BAND = 8, 80
_FALSE_ALARM, _MATTERS = 0.05, 0.15
"""Over all the shares together; and in z, the least miss that counts, such as 6.7% for 5%."""


@dataclass(frozen=True)
class Share:
    centile: Public[float]
    below: Public[float]
    above: Public[float]
    low: Public[float]
    high: Public[float]
    """Where chance alone would leave `below`, at least 95 times in 100."""
    off: Public[bool] = False
    """Clearly, allowing for the number of shares, and by enough to matter."""


@dataclass(frozen=True)
class Band:
    kind: Public[Literal["band", "group", "all", "test"]]
    n: Public[int]
    shares: list[Share]
    start: Public[float] = np.nan
    end: Public[float] = np.nan
    """A band runs from `start` to just under `end`. The first has no start, and the last no end."""
    given: Public[dict[str, Value] | None] = None


def _share(z: Array, centile: float) -> Share:
    low, high = usual_shares(len(z), centile / 100)
    limit = ndtri(centile / 100)
    return Share(centile, below=float(np.mean(z < limit)), above=float(np.mean(z > limit)), low=low, high=high)


def shares_of(z: Array, levels: list[float]) -> list[Share]:
    return [_share(z, centile) for centile in levels]


def _edges(x: Array, fewest_rows: int) -> list[float]:
    """Round values that leave about as many rows in each band. Ties are never split."""
    count, values = min(_MOST_BANDS, len(x) // _ROWS_FOR_BAND), blurred(x, fewest_rows)
    cuts = np.quantile(values, np.linspace(0, 1, max(count, 1) + 1), method="nearest")
    edges: list[float] = []
    for before, cut, after in zip(cuts, cuts[1:], cuts[2:], strict=False):
        if not (gap := min(cut - before, after - cut) or after - before):
            continue
        edge = round(float(cut), -int(np.floor(np.log10(gap / 2))))
        inside = (x < edge) & (x >= (edges[-1] if edges else -np.inf))
        if min(inside.sum(), (x >= edge).sum()) >= _ROWS_FOR_BAND / 2:
            edges.append(edge)
    return edges


def bands_of(x: Array, z: Array, levels: list[float], fewest_rows: int) -> list[Band]:
    """Empty where the rows fill only one."""
    if not (edges := _edges(x, fewest_rows)):
        return []
    band, ends = np.searchsorted(edges, x, "right"), [np.nan, *edges, np.nan]
    parts = (z[band == index] for index in range(len(edges) + 1))
    return [
        Band("band", len(own), shares_of(own, levels), start=ends[index], end=ends[index + 1])
        for index, own in enumerate(parts)
    ]


def _is_off(share: Share, n: int, chance: float) -> bool:
    count, expected = round(share.below * n), share.centile / 100
    rarity = min(chance_of_at_most(count, n, expected), chance_of_at_most(n - count, n, 1 - expected))
    return bool(2 * rarity < chance and abs(ndtri(share.below) - ndtri(expected)) > _MATTERS)


def judged(bands: list[Band]) -> list[Band]:
    """By exact binomial tests, with Bonferroni's allowance."""
    chance = _FALSE_ALARM / max(sum(len(band.shares) for band in bands), 1)
    return [
        replace(band, shares=[replace(own, off=_is_off(own, band.n, chance)) for own in band.shares]) for band in bands
    ]
