"""Things in the data that someone should look at."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import stdtr

from regreport.analysis.advice.drafts import main_effects
from regreport.analysis.anova import coefficients
from regreport.analysis.collinearity import collinearity
from regreport.analysis.describe import description
from regreport.analysis.finding import Finding, config_line
from regreport.analysis.focus.answer import focus
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.setting import fitted_model, specification
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import MARKERS, read_number
from regreport.data.columns import Column
from regreport.data.conditions import Unmatched
from regreport.data.rows import LIGHT
from regreport.disclosure import Public, RowLevel
from regreport.model.prediction import Model
from regreport.model.study import Study
from regreport.model.triangle import Triangle
from regreport.wording import say

_WEAKEST_CORRELATION = 0.1


@dataclass(frozen=True)
class Reversal:
    term: Public[str]
    correlation: Public[float]


@dataclass(frozen=True)
class Oddities:
    marker_levels: Public[dict[str, str]]
    similar_levels: RowLevel[dict[str, list[str]]]
    """Levels, each before the other spellings that were taken for it."""
    suspect_codes: RowLevel[dict[str, float]]
    """Values that look like missing-value codes, and that the config calls real."""
    unmatched_levels: list[Unmatched]
    repeated_ids: Public[int]
    binary_response: Public[bool]
    reversals: list[Reversal]


def _families(aliases: dict[str, str]) -> list[str]:
    pairs = sorted((level, spelling) for spelling, level in aliases.items())
    return list(dict.fromkeys(text for pair in pairs for text in pair if text))


def _real_codes(column: Column) -> list[float]:
    return [number.with_dot for text in column.real if (number := read_number(text)) and number.with_dot is not None]


def _ids(name: str, batch: Batch) -> list[Array]:
    return [batch.keys[name][batch.keys[name] != 0]]


def _repeated_ids(study: Study) -> int:
    if not study.splitter.id:
        return 0
    keys = np.concatenate(study.rows.reduce(partial(_ids, study.splitter.id), LIGHT))
    keys.sort()
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def _with_effects_in(model: Model, sample: Batch) -> Array:
    """The centred and weighted columns with the absorbed effects left in, as anyone who plots them sees them."""
    matrix, weight = replace(model.design, absorbed=None).matrix(sample), model.weights_of(sample)
    return np.asarray((matrix - np.average(matrix, axis=0, weights=weight)) * np.sqrt(weight)[:, None])


def _reversals(model: Model, triangle: Triangle, sample: Batch, straight: set[str]) -> list[Reversal]:
    centered, n = (
        (_with_effects_in(model, sample), len(sample)) if model.design.absorbed else (triangle.upper[1:], triangle.n)
    )
    spreads = np.linalg.norm(centered, axis=0)
    r = np.clip(centered[:, -1] @ centered / spreads / spreads[-1], -1, 1)
    p = 2 * stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r**2)))
    spans = [span for span in model.design.spans if span.width == 1 and set(span.factors[0].names) <= straight]
    clear = (p * len(spans) < 0.05) & (np.abs(r) >= _WEAKEST_CORRELATION)
    found = [j for j in (span.start for span in spans) if clear[j] and r[j] * model.fit.slopes[j] < 0]
    found.sort(key=lambda j: -abs(model.fit.slopes[j]) / np.linalg.norm(model.fit.inverse[j]))
    return [Reversal(model.design.names[j], r[j]) for j in found]


def _findings(answers: Answers) -> Iterator[Finding]:
    odd, model, label = answers[oddities], answers[specification], answers.names.label
    for item in odd.unmatched_levels:
        message = say("finding_unmatched_level", level=item.level, column=label(item.column), nearest=item.nearest)
        yield Finding("unmatched_level", "caution", message)
    if odd.marker_levels:
        levels = [say("level_in_column", level=level, column=label(name)) for name, level in odd.marker_levels.items()]
        remedy = f"missing: [{', '.join(map(repr, dict.fromkeys(odd.marker_levels.values())))}]"
        yield Finding("marker_level", "note", say("finding_marker_level", levels=levels), remedy)
    for name, spellings in odd.similar_levels.items():
        yield Finding("similar_levels", "note", say("finding_similar_levels", column=label(name), spellings=spellings))
    if odd.repeated_ids and model.id and not model.cluster:
        message = say("finding_repeated_ids", rows=odd.repeated_ids, column=label(model.id))
        fixed = (effect := answers[focus]) and effect.randomised
        yield Finding("repeated_ids", "caution", message, "" if fixed else config_line("cluster", model.id))
    if odd.binary_response and answers[focus]:
        yield Finding("binary_response", "note", say("finding_binary_effect"))
    elif odd.binary_response:
        yield Finding("binary_response", "serious", say("finding_binary_response"))
    if odd.reversals:
        by_term, (first, *others) = {item.term: item for item in answers[coefficients]}, odd.reversals
        message = say(
            "finding_within_reversal" if model.absorb else "finding_sign_reversal",
            factors=list(map(label, model.absorb)),
            term=by_term[first.term].label,
            response=answers.names.factor(answers[fitted_model].design.formula.response),
            correlation=first.correlation,
            clear=by_term[first.term].p_value < 1 - model.confidence,
            others=[by_term[other.term].label for other in others],
        )
        yield Finding("sign_reversal", "note", message)


@question(columns=lambda config: {config.data.id: "data.id"} if config.data.id else {}, findings=_findings)
def oddities(context: Context) -> Oddities:
    model, study, table, triangle = context.model, context.study, context.table, context.fitted.triangle
    related = context[collinearity].related
    uses = [name for term in model.design.formula.terms for node in term for name in node.variables]
    alone = main_effects(model.design.formula)
    straight = {name for name in alone if uses.count(name) == 1 and name not in related}
    if context.usage.focus:  # a covariate's sign is no finding
        straight &= {context.usage.focus}
    response = model.design.values(model.design.formula.response, study.sample)
    has_slopes_to_judge = model.design.formula.intercept and model.fit.sse
    fills = {name: fill.level for name, fill in context.study.repairs.fills.items()}
    return Oddities(
        marker_levels={
            item.name: item.level
            for item in context[description].levels
            if item.level in MARKERS and item.level not in (*table.columns[item.name].real, fills.get(item.name))
        },
        similar_levels={name: _families(aliases) for name, aliases in table.merged.items()},
        suspect_codes={name: value for name, column in table.columns.items() for value in _real_codes(column)},
        unmatched_levels=table.unmatched,
        repeated_ids=_repeated_ids(study),
        binary_response=study.n > 4 and len(np.unique(response)) == 2,
        reversals=_reversals(model, triangle, study.sample, straight) if has_slopes_to_judge else [],
    )
