"""Which incomplete rows can be imputed: training rows that lack nothing but predictors, or on request the response."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.config.lags import lags_in
from regreport.config.schema import Config, Split
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.scan import Table
from regreport.data.screening import USED, Tally, by_first_gap
from regreport.data.split import HELD_OUT, Splitter
from regreport.data.usage import Usage
from regreport.errors import ConfigError
from regreport.model.study import Study, is_complete, open_study


def _imputes_response(config: Config) -> bool:
    return bool(config.model.impute and config.model.impute.response)


def obstacle(config: Config, usage: Usage) -> ConfigError | None:
    """Why these settings cannot be pooled, if they cannot."""
    if config.model.selection:
        cause = "Each completed set would select its own terms, and their fits could not be pooled."
        return ConfigError("model.impute", cause, "Remove `selection` and write the terms out, or remove `impute`.")
    if usage.absorbed:
        cause = "The imputed values would know nothing of the absorbed effects, which would bias the estimates."
        return ConfigError("model.impute", cause, "Put those factors in the formula, or remove `impute`.")
    if usage.filled:
        cause = f"{usage.filled[0]} has a `fill`, and the pooled errors would take its filled values for data."
        return ConfigError("model.impute", cause, "Keep `impute` to estimate effects, or `fill` to predict.")
    if _imputes_response(config) and len(usage.formula.response.names) > 1:
        cause = f"The response {usage.formula.response} is made of several columns."
        remedy = "Make the later value the response. With the earlier one as a predictor, the effects are the same."
        return ConfigError("model.impute.response", cause, remedy)
    if _imputes_response(config) and usage.weights:
        cause = "An imputed response would not have the variance that its row's weight states."
        return ConfigError("model.impute.response", cause, "Remove it, or remove `weights`.")
    return None


def _widened(splitter: Splitter, config: Config) -> Splitter:
    """The last cut is at the last complete row, but where no share was asked for, training goes on past it."""
    if config.split_method in ("random", "time"):
        return splitter
    end = (config.split or Split()).train if config.split_method == "stable" else np.inf
    return replace(splitter, cuts=(*splitter.cuts[:-1], float(np.nextafter(end, 0))))


@dataclass(frozen=True)
class Imputable:
    splitter: Splitter
    needed: tuple[str, ...]
    """Columns that are never imputed. An arm that was assigned at random is one: nothing else could predict it."""
    weights: str | None

    @classmethod
    def of(cls, usage: Usage, config: Config, splitter: Splitter) -> "Imputable":
        assigned = usage.focus if config.focus and config.focus.randomised else None
        roles = (usage.weights, usage.cluster, usage.order, usage.time, usage.side, usage.group, assigned)
        response = usage.formula.response.names
        kept = () if _imputes_response(config) else response
        others = (name for name in usage.required if name not in (*usage.formula.predictors, *response))
        lags = (name for lag in lags_in(usage.required) for name in (lag, *lag.by))
        needed = tuple(dict.fromkeys((*kept, *others, *lags, *filter(None, roles))))
        return cls(_widened(splitter, config), needed, usage.weights)

    def __call__(self, batch: Batch) -> Array:
        chosen = is_complete(batch, self.needed) & self.splitter.trains(batch)
        if HELD_OUT in batch.numbers:
            chosen &= batch.numbers[HELD_OUT] == 0
        return chosen & (batch.numbers[self.weights] > 0) if self.weights else chosen

    def counts(self, table: Table) -> Counter[str]:
        """By the first column that they lack, as the tally has them."""
        return sum(table.incomplete.map(partial(_first_lacking, self, table.usage.required), LIGHT), Counter())


def _first_lacking(imputable: Imputable, required: Sequence[str], batch: Batch) -> Counter[str]:
    return Counter({name: int(rows.sum()) for name, rows in by_first_gap(batch, required, imputable(batch))})


def with_imputable(table: Table, study: Study, config: Config) -> tuple[Table, Study] | None:
    """The table and the study once the imputable rows count as usable, gaps and all. None where there are none."""
    imputable = Imputable.of(table.usage, config, study.splitter)
    if not (counts := imputable.counts(table)):
        return None
    rows = replace(study.rows, parts=[*study.rows.parts, *table.incomplete.where(imputable).parts])
    tally = table.tally.counts - Counter({(table.group, ("missing", name)): n for name, n in counts.items()})
    tally[table.group, USED] += counts.total()
    whole = open_study(
        rows,
        imputable.splitter,
        study.columns,
        table.usage.formulas,
        study.weights,
        n=study.n + counts.total(),
        n_test=study.n_test,
        fewest_rows=study.fewest_rows,
        repairs=study.repairs,
    )
    lost = table.incomplete.where(imputable, wanted=False)
    return replace(table, rows=rows, incomplete=lost, tally=Tally(tally)), whole
