"""For the sections on prediction and on the extreme deciles."""

from math import isfinite
from statistics import pstdev

from regreport.analysis.observations import Record
from regreport.config.formula import parse_formula
from regreport.disclosure import FEWEST_ROWS
from regreport.report import original, phrases
from regreport.report.digits import as_recorded
from regreport.report.facts.diagnostics import row_names
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import day, decimals_for, number
from regreport.wording import say

_PREDICTORS_OFFERED = 12
_ROUNDING = 1e-9  # of Root MSE: the bias of a tail that is one whole level


def _named(r: Results, subset: str) -> str:
    """Rows are training rows only beside test rows."""
    return "all" if subset == "train" and not r.rows.test else subset


def _folds_error(r: Results, rmse: float, original_rmse: float) -> str:
    if r.fitted.scale and not isfinite(original_rmse):
        return say("error_in_modelled", error=rmse, modelled=phrases.modelled(r))
    return phrases.difference(number(original_rmse if r.fitted.scale else rmse), phrases.response_unit(r))


def performance(r: Results) -> Json:
    folds, rows = r.cross_validation, []
    places = decimals_for(r.fit.response_mean if r.fit.perfect else r.training.rmse, 4)
    for subset, found in {"train": r.training, "folds": folds, "test": r.validation}.items():
        if found:
            name = say("subset", subset=_named(r, subset), folds=folds and folds.folds)
            row = plain(found) | {"subset": name, "places": places}
            rows.append(row | {f"original_{key}": value for key, value in (row.get("original") or {}).items()})
    nodes = (node for factor in parse_formula(r.model.requested).factors for node in factor.walk())
    return {
        "rows": rows,
        "training_error": phrases.typical_error(r, r.training),
        "test_error": r.validation and phrases.typical_error(r, r.validation),
        "folds_error": folds and _folds_error(r, folds.rmse, folds.original_rmse),
        "transformed": bool(r.fitted.scale),
        "logged": original.is_logged(r),
        "original_places": r.training.original and decimals_for(r.training.original.rmse, 4),
        "has_knots": any(node.op in ("ns", "bs") for node in nodes),
    }


def interval_coverage(r: Results) -> list[Json]:
    """Each kind on the rows that it was tried on. Test rows have the calibrated kind only where it is in force."""
    tried, test, tails, rows = r.intervals, r.validation, r.deciles.test, []
    for kind, found in {"classical": tried.classical, "calibrated": tried.calibrated}.items():
        if found:
            rows.append(plain(found) | {"subset": "train", "kind": kind, "n": tried.n})
    if test and tails:
        keys = {"classical": "pi_coverage_classical"} | {tried.kind: "pi_coverage"}
        for kind, key in keys.items():
            shares = {"all": getattr(test, key), "low": getattr(tails.low, key), "high": getattr(tails.high, key)}
            rows.append(shares | {"subset": "test", "kind": kind, "n": test.n})
    return [row | {"interval": say("interval_name", kind=row["kind"], used=row["kind"] == tried.kind)} for row in rows]


def calibration(r: Results) -> list[Json]:
    return [
        plain(item)
        | {"group": place, "places": decimals_for(r.fit.root_mse, 3)}
        | original.means(r, item.fitted, item.observed, item.bias)
        | {"biased": item.bias_low > 0 or item.bias_high < 0, "short": item.pi_coverage < item.coverage_low}
        for place, item in enumerate(r.calibration.bins, 1)
    ]


def _predictor(r: Results, name: str, rows: list[Record]) -> Json:
    values = [row["predictors"][name] for row in rows]
    if isinstance(values[0], str):
        texts = values
    elif r.columns[name].date:
        texts = list(map(day, values))
    else:
        spread = next((item.train.sd for item in r.description.numeric if item.name == name), 0) or pstdev(values)
        places = as_recorded(values, max(decimals_for(spread, 3), 0))
        texts = [r.names.cell(name, value, places) for value in values]
    return {"name": name, "numeric": not isinstance(values[0], str), "cells": values, "texts": texts}


def listed_rows(r: Results, rows: list[Record]) -> Json:
    """Rows in full, to the digits that tell the limits of its narrowest confidence interval apart."""
    suffix = "_original" if r.fitted.scale else ""
    widths = [row[f"ci_high{suffix}"] - row[f"ci_low{suffix}"] for row in rows]
    finest = min((width for width in widths if width > 0), default=abs(rows[0][f"fitted{suffix}"]) / 1000)
    error = finest if r.fit.perfect else (r.training.original or r.training).rmse
    predictors = r.ranked[:_PREDICTORS_OFFERED] if len(r.ranked) > 4 else r.fitted.design.formula.predictors
    names = row_names(r, rows)
    beside = [not r.fit.perfect and (row["fitted"] < row["pi_low"] or row["fitted"] > row["pi_high"]) for row in rows]
    return {
        "names": names,
        "starred": [
            say("row_with_signs", name=name, outside=row["outside"], extrapolation=row["extrapolation"], biased=biased)
            for name, row, biased in zip(names, rows, beside, strict=True)
        ],
        "leaves_out_fitted": any(beside),
        "suffix": suffix,
        "row_places": max(min(decimals_for(finest, 2), decimals_for(error, 4)), decimals_for(error, 3)),
        "predictors": [_predictor(r, name, rows) for name in predictors],
        "unlisted": len(r.ranked) - len(predictors),
    }


def deciles(r: Results) -> Json:
    tails = []
    for subset, both in {"train": r.deciles.train, "test": r.deciles.test}.items():
        for end, tail in {"low": both.low, "high": both.high}.items() if both else ():
            row = plain(tail) | {"subset": subset, "end": end, "tail": say("tail", subset=_named(r, subset), end=end)}
            row["places"] = decimals_for(r.fit.root_mse or r.fit.response_mean, 3)
            row |= original.means(r, tail.fitted, tail.observed, tail.bias)
            tails.append(row | listed_rows(r, tail.rows) if tail.rows else row)
    judged = r.deciles.test or r.deciles.train
    low, high = judged.low, judged.high
    biases = [
        0.0 if abs(tail.bias) < _ROUNDING * r.fit.root_mse else original.difference(r, tail.bias)
        for tail in (low, high)
    ]
    return {
        "tails": tails,
        "biases": biases,
        "biases_with_unit": [phrases.difference(number(bias, 2), phrases.response_unit(r)) for bias in biases],
        "transformed": bool(r.fitted.scale),
        "gives_bias": not r.fit.perfect and low.n > 2 and isfinite(low.bias),
        "withheld_below": FEWEST_ROWS if not r.row_level and any(row["n"] < FEWEST_ROWS for row in tails) else None,
        "geometric": original.is_logged(r),
    }
