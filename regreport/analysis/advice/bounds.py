"""What advice must leave alone, so that its formula runs with the rest of the config and on every row."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from regreport.analysis.anova import fit_summary
from regreport.analysis.questions import Context
from regreport.config.formula import Formula, names_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.disclosure import FEWEST_ROWS
from regreport.model.study import Study
from regreport.text import spelling_pattern

_IN_UNITS = re.compile(r"(?i)(estimate|std_error|ci_low|ci_high|mse|mae|bias|press|aic|bic)\b")


def named_elsewhere(context: Context) -> set[str]:
    """Predictors that the config tests or keeps. Their terms must keep their names and their meaning."""
    settings = context.config.model
    paths = re.findall(r"(?m)[.\[].*[.\[]", "\n".join(context.config.gates))  # less the section and the figure
    text = "\n".join([*settings.hypotheses, *(settings.selection.keep if settings.selection else []), *paths])

    def is_named(name: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\w)({spelling_pattern(name)})(?!\w)", text))

    return set(filter(is_named, context.usage.formula.predictors))


def needs_written_scale(context: Context) -> bool:
    """Whether the config states a number in the units of the modelled response, as a fit through the origin does."""
    config = context.config
    return (
        bool(config.model.hypotheses) or any(map(_IN_UNITS.search, config.gates)) or not context[fit_summary].centered
    )


def with_named_terms(formula: Formula, context: Context) -> Formula:
    """Selection may have dropped terms that the config names, and must be offered them again."""
    named, present = named_elsewhere(context), set(map(frozenset, formula.terms))
    dropped = (term for term in context.usage.formula.terms if frozenset(term) not in present)
    return replace(formula, terms=(*formula.terms, *(term for term in dropped if named & set(names_in(term)))))


def _strangers(values: Mapping[str, Array], batch: Batch) -> Array:
    return np.array([np.isin(batch.numbers[name], known, invert=True).sum() for name, known in values.items()])


def fit_for_levels(names: list[str], study: Study, sample: Batch, fold: Array | None) -> set[str]:
    """Numbers whose every value, in any row, is common in the sample and not confined to one of its folds."""
    values = {}
    for name in names:
        known, index, counts = np.unique(sample.numbers[name], return_inverse=True, return_counts=True)
        spread = fold is None or np.bincount(np.unique([index, fold], axis=1)[0]).min() > 1
        if counts.min() >= FEWEST_ROWS and spread:
            values[name] = known
    if not values:
        return set()
    strangers = study.rows.reduce(partial(_strangers, values), LIGHT)
    return {name for name, rows in zip(values, strangers, strict=True) if not rows}


def shows_every_level(name: str, study: Study, sample: Batch) -> bool:
    """A level that the sample lacks might leave a cell of an interaction empty."""
    levels = {level for column, level in study.census.train if column == name}
    return not levels or levels <= sample.factors[name].counts().keys()
