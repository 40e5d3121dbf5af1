"""Prediction on rows that the fit did not see."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np

from regreport.report import phrases
from regreport.report.blocks import Block, Figure, Paragraph, Section, Table
from regreport.report.columns import counts, decimals, formatted, guided, percents, significant, words
from regreport.report.panels import HALF, Axis, Mark, Panel, level
from regreport.results.types import Results
from regreport.text import count, decimals_for, number, percent


def _lead(r: Results) -> str:
    trained = phrases.typical_error(r, r.training)
    if test := r.validation:
        return (
            f"On {count(test.n, 'test row')} the typical error is {phrases.typical_error(r, test)}, against {trained} "
            f"in training. The {phrases.level(r)} prediction intervals hold {percent(test.pi_coverage, 1)} of them."
        )
    start = "No test row could be scored" if r.rows.test else "No rows were held out"
    if folds := r.cross_validation:
        return (
            f"{start}. Cross-validation gives a typical error of "
            f"{number(folds.original_rmse if isfinite(folds.original_rmse) else folds.rmse)}, "
            f"against {trained} in training."
        )
    return f"{start}, and there are too few rows to cross-validate."


def _performance(r: Results) -> Table:
    folds = r.cross_validation
    rows: dict[str, Any] = {
        "Training": r.training,
        f"{folds.folds if folds else 0}-fold cross-validation": folds,
    }
    rows = {name: found for name, found in (rows | {"Test": r.validation}).items() if found}
    places = [decimals_for(r.training.rmse if not r.fit.perfect else r.fit.response_mean, 4)] * len(rows)

    def each(key: str) -> list[Any]:
        return [getattr(found, key, None) for found in rows.values()]

    columns = [
        words("subset", "Rows", rows),
        counts("n", "n", each("n")),
        guided("rmse", "RMSE", each("rmse"), places),
        guided("mae", "MAE", each("mae"), places),
        guided("bias", "Bias", each("bias"), places),
        decimals("r_squared", "Training mean", each("r_squared"), 3, over="R², against the"),
        decimals("r_squared_own_mean", "Own mean", each("r_squared_own_mean"), 3, over="R², against the"),
        percents("pi_coverage", "PI coverage", each("pi_coverage")),
    ]
    if r.fitted.scale:
        original = (
            own.rmse if own else rmse for own, rmse in zip(each("original"), each("original_rmse"), strict=True)
        )
        columns.append(significant("original_rmse", "RMSE, original units", original))
    note = "RMSE divides by n. Bias is the mean of observed minus fitted."
    if folds:
        note += {
            "rows": "",
            "groups": " Folds keep groups whole.",
            "time": " Each fold is predicted from earlier ones.",
        }[folds.scheme]
        note += (
            f" {count(folds.unscored, 'row')} lay where the other folds say nothing, as with a new level, "
            "and went unscored."
            if folds.unscored
            else ""
        )
        note += (
            " Spline knots stay as learned on all training rows."
            if any(f in r.model.requested for f in ("ns(", "bs("))
            else ""
        )
    return Table("performance", f"Errors in {phrases.modelled_heading(r)}.", columns, note)


def _groups(how_many: int) -> str:
    return count(how_many, "group has", "groups have") if how_many else "No group has"


def _calibration(r: Results) -> Iterator[Block]:
    bins, nominal = r.calibration.bins, r.model.confidence
    rows = "test rows" if r.calibration.basis == "test" else "training rows, each predicted from the others"
    found = {key: np.array([getattr(item, key) for item in bins]) for key in vars(bins[0])}
    x, axis = found["fitted"], Axis(f"Fitted {phrases.modelled_heading(r)}")
    bias = [level(), Mark("bars", x, [found["bias_low"], found["bias_high"]]), Mark("dots", x, found["bias"])]
    band = Mark("band", x, [100 * found["coverage_low"], 100 * found["coverage_high"]], "guide")
    coverage = [band, level(100 * nominal), Mark("dots", x, 100 * found["pi_coverage"])]
    size = (HALF[0], 145)
    panels = [
        Panel("Bias", axis, Axis("Observed − fitted"), bias, size),
        Panel("Coverage", axis, Axis("Rows inside their interval", suffix="%"), coverage, size),
    ]
    off = int(((found["bias_low"] > 0) | (found["bias_high"] < 0)).sum())
    short = found["pi_coverage"] < found["coverage_low"]
    caption = (
        f"The {rows}, in {len(bins)} groups by fitted value. {_groups(off)} a clear bias (bars are 95% intervals). "
        f"{_groups(int(short.sum()))} less coverage than the band in which a right model stays 19 times in 20."
    )
    yield Figure(panels, caption)
    places = [decimals_for(r.fit.root_mse, 3)] * len(bins)
    columns = [
        words("group", "Group", range(1, len(bins) + 1)),
        counts("n", "n", found["n"].tolist()),
        *(guided(key, key.capitalize(), found[key], places) for key in ("fitted", "observed", "bias")),
        percents("pi_coverage", "PI coverage", found["pi_coverage"]),
        formatted("coverage_low", "From", found["coverage_low"], lambda v: percent(v, 1), over="Binomial limits"),
        formatted("coverage_high", "To", found["coverage_high"], lambda v: percent(v, 1), over="Binomial limits"),
    ]
    yield Table("calibration", "Mean fit, bias and coverage by fitted value.", columns, marked=short.tolist())


def section(r: Results) -> Section:
    blocks: list[Block] = [_performance(r)]
    if r.validation and (beyond := r.validation.extrapolations):
        text = (
            f"{count(beyond, 'test row lies', 'test rows lie')} farther from the centre of the predictors than "
            "any training row."
        )
        blocks.append(Paragraph(f"{text} The model is untried there.", "Extrapolation."))
    blocks += _calibration(r) if len(r.calibration.bins) > 1 else []
    return Section("Prediction", _lead(r), blocks)
