"""`split.refit`: once the model is tested, the same terms are fitted to every row, and that fit is saved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.analysis.anova import Coefficient, coefficients, coefficients_of, summarise_fit
from regreport.analysis.cells import cell_sizes
from regreport.analysis.domain import domain_of
from regreport.analysis.estimation import Fitted
from regreport.analysis.imputable import with_imputable
from regreport.analysis.imputed_fits import pooled_fits
from regreport.analysis.lags import series_of
from regreport.analysis.questions import Context
from regreport.analysis.replicates import shared_error
from regreport.analysis.setting import fitted_model
from regreport.analysis.splines import Spline, splines_of
from regreport.config.schema import Config, Split
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Greatest, Part, Rows
from regreport.data.scan import Table
from regreport.data.split import HELD_OUT
from regreport.disclosure import FEWEST_ROWS, Public
from regreport.errors import DataError
from regreport.fields import unsaved
from regreport.model.design import Design, block_rows, term_name
from regreport.model.fit import factorise
from regreport.model.prediction import Model
from regreport.model.study import Study

_RANK_TOLERANCE, _EXACT_LEVERAGE = 1e-7, 1 - 1e-6


@dataclass(frozen=True)
class SavedCoefficient:
    term: Public[str]
    label: Public[str]
    estimate: Public[float]
    std_error: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    tested_estimate: Public[float]
    """Undefined for a level that only the test rows have."""
    tested_std_error: Public[float]


@dataclass(frozen=True, kw_only=True)
class Refit:
    n: Public[int]
    r_squared: Public[float]
    root_mse: Public[float]
    standard_errors: Public[str]
    intervals: Public[str]
    coefficients: list[SavedCoefficient]
    splines: list[Spline]
    redefined: Public[bool]
    """Whether a knot, a centre or a reference level is not the tested model's."""
    model: Model = unsaved()


def _without_marks(part: Part) -> Iterator[Batch]:
    for batch in part():
        yield replace(batch, numbers={name: own for name, own in batch.numbers.items() if name != HELD_OUT})


def _unmarked(rows: Rows) -> Rows:
    return replace(rows, parts=[partial(_without_marks, part) for part in rows.parts])


def unsplit(table: Table, config: Config) -> tuple[Table, Config]:
    """As they would be had nothing been held out."""
    rows, incomplete = _unmarked(table.rows), _unmarked(table.incomplete)
    data = config.data.model_copy(update={"test_path": []})
    split = Split(method="none", seed=(config.split or Split()).seed)
    return (
        replace(table, rows=rows, incomplete=incomplete, usage=replace(table.usage, time=None)),
        config.model_copy(update={"data": data, "split": split}),
    )


def _fitted(whole: Context, tested: Design) -> Fitted:
    """Selection is not run again, since other terms would make a model that was never tested."""
    whole.spec = replace(whole.spec, formula=tested.formula, selection=None, keeps_train=False)
    settings = whole.config.model.impute
    if settings and (wider := with_imputable(whole.table, whole.study, whole.config)):
        return pooled_fits(whole.all_fits, whole.spec, wider[1], whole.usage.auxiliary, settings)[whole.spec]
    return whole.fitted


def _leverage(model: Model, root: Array, batch: Batch) -> Greatest:
    basis = model.design.matrix(batch)[:, list(model.design.offered)] @ root
    return Greatest(np.max((basis**2).sum(axis=1) * model.weights_of(batch), initial=0))


def _greatest_leverage(model: Model, study: Study) -> float:
    """In a fit to these rows alone, which need not determine every coefficient."""
    (folds,) = factorise([model.design], study)
    upper = folds.merged().upper[:, list(model.design.offered)]
    lengths = np.linalg.norm(upper, axis=0)
    lengths[lengths == 0] = 1
    _, sizes, directions = np.linalg.svd(upper / lengths, full_matrices=False)
    kept = sizes > _RANK_TOLERANCE
    root = (directions[kept] / lengths).T / sizes[kept]
    return float(study.rows.reduce(partial(_leverage, model, root), block_rows(model.design)).value)


def _giveaways(saved: Fitted, whole: Study, tested: Study) -> Iterator[str]:
    """The two fits differ by the test rows' own sums, so those rows must be as safe as if they were fitted alone."""
    if 0 < abs(saved.model.fit.n - tested.n - tested.n_test) < FEWEST_ROWS:
        yield f"it would add or drop fewer than {FEWEST_ROWS} rows beside the test rows"
    rows = _unmarked(tested.rows.where(tested.splitter.trains, wanted=False))
    added = replace(whole, rows=rows, splitter=replace(whole.splitter, cuts=(np.inf,)))
    model = replace(saved.model, design=replace(saved.model.design, absorbed=None))
    for factors, size in cell_sizes(model.design, added):
        if size < FEWEST_ROWS:
            yield f"some value of {term_name(factors)} has fewer than {FEWEST_ROWS} test rows"
    if _greatest_leverage(model, added) > _EXACT_LEVERAGE:
        yield "the test rows are too few, or one is too unlike the others, for so many terms"


def _beside(saved: Coefficient, tested: Coefficient | None) -> SavedCoefficient:
    return SavedCoefficient(
        term=saved.term,
        label=saved.label,
        estimate=saved.estimate,
        std_error=saved.std_error,
        ci_low=saved.ci_low,
        ci_high=saved.ci_high,
        tested_estimate=tested.estimate if tested else np.nan,
        tested_std_error=tested.std_error if tested else np.nan,
    )


def refit(tested: Context, whole: Context) -> Refit:
    """`whole` has the same rows as `tested`, and no split."""
    before = tested.model.design
    saved = _fitted(whole, before)
    if tested.config.guards_rows and (reason := next(_giveaways(saved, whole.study, tested.study), None)):
        cause = f"Set beside the tested fit, the refit could give rows away: {reason}."
        raise DataError("split.refit", cause, "Hold out more rows, or remove `split.refit`.", public=cause)
    design, summary = saved.model.design, summarise_fit(saved)
    earlier = {own.term: own for own in tested[coefficients]}
    rebased = any(levels[0] != before.levels[name][0] for name, levels in design.levels.items())
    return Refit(
        n=summary.n,
        r_squared=summary.r_squared,
        root_mse=summary.root_mse,
        standard_errors=summary.standard_errors,
        intervals=saved.model.intervals.kind,
        coefficients=[_beside(own, earlier.get(own.term)) for own in coefficients_of(saved, tested.names)],
        splines=splines_of(design),
        redefined=rebased or design.learned != before.learned,
        model=replace(
            saved.model,
            series=series_of(whole.table, design.formula),
            domain=domain_of(saved, tested.usage),
            centile_levels=tested[fitted_model].centile_levels,
            shared_error=shared_error(saved.model, saved.study),
        ),
    )
