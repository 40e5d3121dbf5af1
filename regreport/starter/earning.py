"""Of many columns, those that earn their place: forward selection by the errors out of fold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from regreport.analysis.advice.answer import SAMPLE_ROWS, WIDEST
from regreport.analysis.advice.gains import gain_of, units_of
from regreport.analysis.advice.trials import Bench, Trial, bench_for
from regreport.analysis.characteristics import skewness
from regreport.config.expressions import Node
from regreport.config.formula import Formula, Term
from regreport.model.study import Study

MOST_PREDICTORS = 25
_SHORTLIST, _ROWS_PER_COLUMN = 4, 8
_LEAST_GAIN = 0.002


def _evened(response: Node, study: Study) -> Node:
    """On its own scale, a few large values of a skewed response would make the choice."""
    values = study.sample.numbers[response.names[0]]
    is_evener = values.min() > 0 and abs(skewness(np.log(values))) < abs(skewness(values))
    return Node("log", (response,)) if is_evener else response


def _forward(bench: Bench, start: Formula, terms: Sequence[Term], overlapping: Collection[str]) -> Trial:
    rows, units, found = len(bench.batch), units_of(bench.batch, bench.study.splitter), bench.trial(start)
    widest = max(min(rows / _ROWS_PER_COLUMN, 0.6 * WIDEST), 2)  # advice needs room too

    def width(term: Term) -> int:
        return int(bench.columns(term).shape[1])

    def worth(trial: Trial) -> float:
        """The best of many columns of noise gains about 2/n, and each column has to be read."""
        gain = gain_of(bench.weight * found.errors**2, bench.weight * trial.errors**2, units)
        return gain.share - max(_LEAST_GAIN, 2 / rows) - width(trial.formula.terms[-1]) / rows

    while len(found.formula.terms) < MOST_PREDICTORS and found.residual.any():
        room = widest - found.basis.shape[1]
        offered = [term for term in terms if term not in found.formula.terms and width(term) <= room]
        offered.sort(key=lambda term: 3 * width(term) / rows - bench.promise(found, [term]))
        trials = (bench.trial(replace(start, terms=(*found.formula.terms, term))) for term in offered[:_SHORTLIST])
        sound = [own for own in trials if own.aliased <= found.aliased or own.formula.predictors[-1] in overlapping]
        if not sound or worth(best := max(sound, key=worth)) <= 0:
            break
        found = best
    return found


def earning(formula: Formula, study: Study, start: Collection[str], overlapping: Collection[str]) -> set[str]:
    """Those in `start` stay. Only those in `overlapping` may repeat a column that the model already has."""
    terms = tuple(term for term in formula.terms if term[0].names[0] in start)
    bench = bench_for(replace(formula, terms=terms), study, SAMPLE_ROWS)
    first = replace(formula, response=_evened(formula.response, study), terms=terms)
    found = _forward(bench, first, formula.terms, overlapping)
    if calm := bench.without_wild_rows(found):  # a few odd rows can hide a good column
        found = _forward(calm, first, formula.terms, overlapping)
    return set(found.formula.predictors)
