"""Things in the data that were fitted as they stand, but that someone should look at."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtr

from regreport.analysis.describe import Description
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import MARKERS
from regreport.data.rows import LIGHT
from regreport.disclosure import Public, RowLevel
from regreport.model.learning import Study
from regreport.model.prediction import Model
from regreport.model.triangle import Triangle
from regreport.text import fold

_WEAKEST_CORRELATION = 0.1
_CODES = {float(sign * (10**digits - less)) for sign in (1, -1) for digits in range(2, 10) for less in (1, 2)}
_CODES |= {-9.0, 99.9, 999.9}


@dataclass(frozen=True)
class Reversal:
    term: Public[str]
    correlation: Public[float]


@dataclass(frozen=True)
class Oddities:
    marker_levels: Public[dict[str, str]]
    similar_levels: RowLevel[dict[str, list[str]]]
    suspect_codes: RowLevel[dict[str, float]]
    repeated_ids: Public[int]
    binary_response: Public[bool]
    reversals: list[Reversal]


def _suspect_codes(description: Description, study: Study) -> dict[str, float]:
    """A run of nines, far from every other value."""
    found = {}
    for item in description.numeric:
        sides = [side for side in (item.train, item.test) if side]
        for code in _CODES.intersection(
            float(f"{end:.7g}") if abs(end) < 1e4 else end for side in sides for end in (side.min, side.max)
        ):
            rest = study.sample.numbers[item.name]
            rest = rest[np.abs(rest - code) > 1.5]  # 998 and 999 often come together
            if len(rest) > 3 and (np.abs(rest - code).min() > np.ptp(rest) / 2 > 0 or code < 0 <= rest.min()):
                found[item.name] = code
    return found


def _ids(name: str, batch: Batch) -> list[Array]:
    return [batch.keys[name][batch.keys[name] != 0]]


def _repeated_ids(study: Study) -> int:
    if not study.splitter.id:
        return 0
    keys = np.concatenate(study.rows.reduce(partial(_ids, study.splitter.id), LIGHT))
    keys.sort()
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def _reversals(model: Model, triangle: Triangle, straight: set[str]) -> list[Reversal]:
    centered, n = triangle.upper[1:], triangle.n
    spreads = np.linalg.norm(centered, axis=0)
    r = np.clip(centered[:, -1] @ centered / spreads / spreads[-1], -1, 1)
    p = 2 * stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r**2)))
    spans = [span for span in model.design.spans if span.width == 1 and set(span.factors[0].names) <= straight]
    clear = (p * len(spans) < 0.05) & (np.abs(r) >= _WEAKEST_CORRELATION)
    found = [j for j in (span.start for span in spans) if clear[j] and r[j] * model.fit.slopes[j] < 0]
    found.sort(key=lambda j: -abs(model.fit.slopes[j]) / np.linalg.norm(model.fit.inverse[j]))
    return [Reversal(model.design.names[j], r[j]) for j in found]


def oddities(
    model: Model, study: Study, triangle: Triangle, description: Description, related: dict[str, list[str]]
) -> Oddities:
    spellings = defaultdict(list)
    for item in description.levels:
        spellings[item.name, fold(item.level).rstrip(".,;")].append(item.level)
    uses = [name for term in model.design.formula.terms for node in term for name in node.names]
    alone = {term[0].names[0] for term in model.design.formula.terms if len(term) == len(term[0].names) == 1}
    straight = {name for name in alone if uses.count(name) == 1 and name not in related}
    return Oddities(
        marker_levels={item.name: item.level for item in description.levels if item.level in MARKERS},
        similar_levels={name: levels for (name, _), levels in spellings.items() if len(levels) > 1},
        suspect_codes=_suspect_codes(description, study),
        repeated_ids=_repeated_ids(study),
        binary_response=study.n > 4
        and len(np.unique(model.design.values(model.design.formula.response, study.sample))) == 2,
        reversals=_reversals(model, triangle, straight) if model.design.formula.intercept and model.fit.sse else [],
    )
