"""What each table must hold, worked out from results.json.

A function is registered under its table's caption. It gives a dict for each row, from a column's printed head to
its value: a number, a text, or None for an empty cell. It may name more columns than a report prints.
"""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from tests.printed.published import Published
from tests.support import load

Row = dict[str, Any]
SHADED = "(shaded)"
"""The key of whether a row is highlighted. By default it is not."""
TABLES: dict[str, Callable[..., Iterable[Row]]] = {}
ASSUMPTIONS = {
    "linearity": "Linearity",
    "equal_variance": "Equal variance",
    "normality": "Normality",
    "independence": "Independence",
}
VERDICTS = {
    "ok": "OK",
    "problem": "Not met",
    "allowed_for": "Allowed for",
    "inconclusive": "No clear sign",
    "not_assessed": "Not assessed",
}
STATUSES = {"holds": "Yes", "doubtful": "Doubtful", "unchecked": "Not checked"}
COVERAGE = {"PI coverage": "pi_coverage", "If classical": "pi_coverage_classical"}
SUBSETS = {"Training": "train", "Test": "test"}
TAILS = {"lowest": "low", "highest": "high"}


def table(caption: str):
    """`caption` is a regular expression, whose groups are passed to the function."""
    return lambda rows: TABLES.setdefault(caption, rows)


def expected_rows(report: Published, caption: str) -> list[Row]:
    for pattern, rows in TABLES.items():
        if found := re.fullmatch(rf"Table \d+(?:, continued)?\. {pattern}\.", caption):
            return list(rows(report, *found.groups()))
    raise LookupError(f"tests/printed/tables.py does not say what this table holds: {caption}")


def cells(record: Row, keys: dict[str, str]) -> Row:
    return {head: record.get(key) for head, key in keys.items()}


def limits(over: str, record: Row, low: str = "ci_low", high: str = "ci_high") -> Row:
    return {f"{over} / Lower": record[low], f"{over} / Upper": record[high]}


def listed(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def state_of(assumption: Row) -> str:
    return "allowed_for" if assumption["verdict"] == "problem" and assumption["allowed_for"] else assumption["verdict"]


def in_percent(difference: float) -> float:
    return 100 * math.expm1(difference)


def geometric(item: Row) -> Row:
    means = {f"Geometric mean / {key.capitalize()}": math.exp(min(item[key], 700)) for key in ("fitted", "observed")}
    return means | {"Bias (%)": in_percent(min(item["bias"], 700))}


def is_split(report: Published) -> bool:
    return report.results["rows"]["test"] > 0


def under(report: Published, head: str) -> str:
    """A spanning head that only a report with test rows has."""
    return f"{head} / " if is_split(report) else ""


def coefficient_labels(report: Published) -> dict[str, str]:
    return {item["term"]: item["label"] for item in report.results["coefficients"]}


@table("Rows read, excluded and used")
def accounting(report):
    rows = report.results["rows"]
    counts = {"Read": rows["read"]}
    for item in rows["reasons"]:
        counts[f"Excluded: {report.label(item['column'])} is {item['reason']}"] = item["rows"]
    for name, count in (counts | cells(rows, SUBSETS if is_split(report) else {"Used": "train"})).items():
        yield {"Rows": name, "Count": count, "Share": count / rows["read"]}


@table("Summary of the numeric variables")
def numeric_variables(report):
    for item in report.results["description"]["numeric"]:
        row = {"Variable": report.heading(item["name"])}
        for name, key in SUBSETS.items():
            if own := item[key]:
                side = under(report, f"{name}, n = {own['n']:,}")
                row |= {side + head: own[head.lower()] for head in ("Mean", "SD", "Min", "Max")}
        yield row


@table("Summary of the categorical variables")
def categorical_variables(report):
    results, previous = report.results, None
    for item in results["description"]["levels"]:
        is_reference = results["model"]["references"][item["name"]] == item["level"]
        row = {
            "Variable": report.label(item["name"]) if item["name"] != previous else None,
            "Level": f"{item['level']} (reference)" if is_reference else item["level"],
        }
        for name, key in SUBSETS.items():
            if total := results["rows"][key]:
                row |= {under(report, name) + "Rows": item[key], under(report, name) + "Share": item[key] / total}
        previous = item["name"]
        yield row


@table("Pearson correlations(?: in the training rows)?")
def correlations(report):
    found = report.results["description"]
    labels = [report.label(item["name"]) for item in found["numeric"]]
    for label, values in zip(labels, found["correlations"], strict=True):
        yield {"Variable": label} | dict(zip(labels, values, strict=True))


@table("Parameter estimates")
def coefficients(report):
    keys = {"Term": "label", "Estimate": "estimate", "Std. error": "std_error", "t": "t", "p": "p_value"}
    keys |= {"Classical SE": "classical_std_error", "df": "df"}
    for item in report.results["coefficients"]:
        yield cells(item, keys | {"Std. estimate": "standardized"}) | limits(f"{report.level} confidence", item)


@table("Analysis of variance")
def anova(report):
    fit = report.results["fit"]
    model = {"df": "df_model", "Sum of squares": "ss_model", "Mean square": "ms_model", "F": "f", "p": "f_p_value"}
    error = {"df": "df_residual", "Sum of squares": "ss_residual", "Mean square": "ms_residual"}
    empty = dict.fromkeys(model)
    yield {"Source": "Model"} | cells(fit, model)
    yield {"Source": "Error"} | empty | cells(fit, error)
    yield {"Source": "Corrected total"} | empty | {"df": fit["n"] - 1, "Sum of squares": fit["ss_total"]}


@table("Measures of fit")
def measures_of_fit(report):
    keys = {"Root MSE": "root_mse", "Dependent mean": "response_mean", "Coeff. var. (%)": "coeff_var"}
    keys |= {"R²": "r_squared", "Adjusted R²": "adj_r_squared", "Prediction R²": "prediction_r_squared"}
    keys |= {"PRESS": "press", "Log-likelihood": "log_likelihood", "AIC": "aic", "BIC": "bic"}
    yield cells(report.results["fit"], keys)


@table("Tests of each term")
def terms(report):
    test = "F" if report.results["fit"]["standard_errors"] == "classical" else "Wald F"
    keys = {"Term": "label", "df": "df", test: "f", "p": "p_value", "VIF": "vif"}
    keys |= {"Sum of squares / Type I": "ss_type1", "Sum of squares / Type II": "ss_type2"}
    return [cells(item, keys) for item in report.results["terms"]]


@table("Tests of the stated hypotheses")
def hypotheses(report):
    alpha = 1 - report.results["model"]["confidence"]
    for item in report.results["hypotheses"]:
        row = cells(item, {"Hypothesis": "hypothesis", "df": "df", "F": "f", "p": "p_value"})
        row |= cells(item, {"Estimate": "estimate", "Std. error": "std_error"})
        row |= limits(f"{report.level} confidence", item)
        yield row | {f"At the {alpha:.0%} level": "Rejected" if item["p_value"] < alpha else "Not rejected"}


@table("The coefficients on a common scale, as differences in .+")
def coefficient_plot(report):
    spreads = {item["name"]: float(f"{item['train']['sd']:.2g}") for item in report.results["description"]["numeric"]}
    for item in report.results["coefficients"][1:]:
        numbers = [name for name in item["term"].split(":") if name in spreads]
        step = spreads[numbers[0]] if numbers else 1
        interval = tuple(step * item[key] for key in ("estimate", "ci_low", "ci_high"))
        interval = tuple(map(in_percent, interval)) if report.logged else interval
        unit = report.variables.get(numbers[0], {}).get("unit") if numbers else None
        per = f"{step:g} {unit or ''}".strip() if numbers else None
        yield {"Term": item["label"], "Increase": per} | dict.fromkeys(
            [f"Difference ({report.level} CI)", "Lower or higher"], interval
        )


@table("Differences in .+")
def effects(report):
    for item in report.results["effects"]:
        change = f"{item['end']} vs {item['start']}" if item["kind"] == "level" else f"an increase of {item['end']:g}"
        row = {"Predictor": report.label(item["name"]), "Comparison": change}
        yield row | cells(item, {"Difference": "estimate", "p": "p_value"}) | limits(f"{report.level} confidence", item)


@table("(?:Steps of the selection|The best subset of each size)")
def selection(report):
    found = report.results["selection"]
    keys = {"Coefficients": "coefficients", "R²": "r_squared", "Mallows' Cp": "cp"}
    for step in found["steps"]:
        names = listed(map(report.label, step["terms"]))
        row = cells(step, keys | {found["criterion"].upper(): "criterion"})
        if found["method"] == "best":
            yield row | {"Terms": names, SHADED: step["terms"] == found["kept"]}
        else:
            yield row | {"Step": f"{step['action'].capitalize()}: {names}"}


@table("Coefficients of each model")
def side_by_side(report):
    models = report.results["comparison"]["models"]
    blank = dict.fromkeys(item["name"] for item in models)
    yield blank | {"Model": f"Estimate, with {report.level} CI"}
    rows: dict[str, Row] = {}
    for item in models:
        for own in item["estimates"]:
            row = rows.setdefault(own["term"], blank | {"Model": own["label"]})
            row[item["name"]] = (own["estimate"], own["ci_low"], own["ci_high"])
    yield from rows.values()
    yield blank | {"Model": "Fit"}
    for head, key in {"Training rows": "n", "R²": "r_squared"}.items():
        yield {"Model": head} | {item["name"]: item[key] for item in models}
    kinds = {"classical": "classical", "ewc": "equal-weighted cosine", "hac": "Newey-West"}
    yield {"Model": "Standard errors"} | {item["name"]: kinds[item["standard_errors"]] for item in models}


@table(r"Fit of each model to the \d+ training rows common to all models")
def comparison(report):
    keys = {"Model": "name", "Coefficients": "coefficients", "Adj. R²": "adj_r_squared", "PRESS": "press"}
    keys |= {"AIC": "aic", "BIC": "bic", "CV RMSE": "cv_rmse", "Test RMSE": "test_rmse"}
    test = {"Partial F test / df": "df", "Partial F test / F": "f", "Partial F test / p": "p_value"}
    for item in report.results["comparison"]["models"]:
        yield cells(item, keys) | cells(item if item["nesting"] else {}, test)


@table("How far the data depart from each assumption")
def departures(report):
    measures = {
        "linearity": "Missed curve ÷ Root MSE",
        "equal_variance": "Ratio of residual SDs",
        "normality": "Tail distance, in SDs",
        "independence": "Inflation of a standard error",
    }
    for name, item in report.results["assumptions"].items():
        row = {"Assumption": ASSUMPTIONS[name], "Verdict": VERDICTS[state_of(item)], "Measure": measures[name]}
        row |= cells(item, {"Size": "size", "At most": "upper_bound", "Tolerance": "tolerance", "p": "p_value"})
        yield row | {SHADED: state_of(item) == "problem"}


@table("Formal tests of the assumptions")
def named_tests(report):
    for name, item in report.results["assumptions"].items():
        for test in item["tests"]:
            yield {
                "Assumption": ASSUMPTIONS[name],
                "Test": f"{test['name']}, {report.label(test['along'])}" if test["along"] else test["name"],
                "Statistic": test["statistic"],
                "df": "; ".join(f"{df:,}" for df in test["df"]),
                "p": test["p_value"],
            }


@table("Sensitivity of each conclusion to the standard errors and to unusual rows")
def sensitivity(report):
    keys = {"Term": "label", "Estimate": "estimate"}
    keys |= {"Classical / SE": "classical_std_error", "Classical / p": "classical_p_value"}
    keys |= {"HC3 / SE": "hc3_std_error", "HC3 / p": "hc3_p_value"}
    keys |= {"Without unusual rows / Estimate": "trimmed_estimate", "Without unusual rows / p": "trimmed_p_value"}
    names = {"cluster": "Clustered", "cr2": "Robust (CR2)", "ewc": "Equal-weighted cosine"}
    if name := names.get(report.results["fit"]["standard_errors"]):
        keys |= {f"{name} / SE": "std_error", f"{name} / p": "p_value"}
    for item in report.results["sensitivity"]:
        holds = item["survives_hc3"] and item["survives_trimming"]
        yield cells(item, keys) | {"Holds": "Yes" if holds else "No", SHADED: not holds}


def _identifier(report: Published, row: Row, mark: str = "") -> Row:
    column = report.results["model"]["id"]
    return {report.label(column): f"{row['id']}{mark}"} if column else {"Row": f"{row['row']}{mark}"}


@table(r"The (\d+) (?:training )?rows with the largest Cook's D")
def influential_rows(report, count):
    units = "_original" if report.logged else ""
    keys = {"Observed": f"observed{units}", "Fitted": f"fitted{units}", "Leverage": "leverage", SHADED: "flagged"}
    keys |= {"Studentised / Internal": "studentized", "Studentised / External": "rstudent"}
    keys |= {"Cook's D": "cooks_d", "DFFITS": "dffits", "Cov. ratio": "covratio"}
    for row in sorted(report.results["influence"]["rows"], key=lambda row: -row["cooks_d"])[: int(count)]:
        term, size = max(row["dfbetas"].items(), key=lambda pair: abs(pair[1]))
        largest = {"Largest DFBETAS / Size": size, "Largest DFBETAS / Term": coefficient_labels(report)[term]}
        yield _identifier(report, row) | cells(row, keys) | largest


@table("Prediction errors in .+")
def performance(report):
    results, folds = report.results, report.results["cross_validation"]
    keys = {"n": "n", "RMSE": "rmse", "MAE": "mae", "Bias": "bias", "PI coverage": "pi_coverage"}
    mean = "Training mean" if is_split(report) else "Overall mean"
    keys |= {f"R², relative to / {mean}": "r_squared", "R², relative to / Own mean": "r_squared_own_mean"}
    subsets = {
        "Training" if is_split(report) else "Rows fitted": results["training"],
        f"{folds['folds']}-fold cross-validation": folds,
        "Test": results["validation"],
    }
    for name, item in subsets.items():
        if item:
            row = {"Rows": name} | cells(item, keys)
            if report.logged:
                original = item.get("original") or {"rmse": item["original_rmse"]}
                row |= {"RMSE of log(Price)": item["rmse"]} | cells(
                    original, {"RMSE": "rmse", "MAE": "mae", "Bias": "bias"}
                )
            yield row


@table("Coverage of the .+ prediction intervals")
def interval_coverage(report):
    tried, test, tails = report.results["intervals"], report.results["validation"], report.results["deciles"]["test"]
    heads = {"Coverage / All": "all", "Coverage / Lowest tail": "low", "Coverage / Highest tail": "high"}

    def row(rows, kind, n, found):
        name = kind.capitalize() + (" (in use)" if kind == tried["kind"] else "")
        return {"Rows": rows, "Interval": name, "n": n} | cells(found, heads | {"Mean width": "width"})

    for kind in ("classical", "calibrated"):
        if tried[kind]:
            rows = "Training, cross-validated" if is_split(report) else "Cross-validated"
            yield row(rows, kind, tried["n"], tried[kind])
    for kind in dict.fromkeys(["classical", tried["kind"]]) if test else ():
        key = "pi_coverage" if kind == tried["kind"] else "pi_coverage_classical"
        yield row("Test", kind, test["n"], {"all": test[key], "low": tails["low"][key], "high": tails["high"][key]})


@table("Bias and coverage by fitted .+")
def calibration(report):
    keys = {"n": "n", "Fitted": "fitted", "Observed": "observed", "Bias": "bias"} | COVERAGE
    keys |= {"Expected by chance / From": "coverage_low", "Expected by chance / To": "coverage_high"}
    for place, item in enumerate(report.results["calibration"]["bins"], 1):
        yield (
            cells(item, keys)
            | (geometric(item) if report.logged else {})
            | {"Group": place, SHADED: item["pi_coverage"] < item["coverage_low"]}
        )


@table("Bias and coverage at the extremes of fitted .+")
def tails(report):
    keys = {"Rows": "n", "Mean fitted": "fitted", "Mean observed": "observed", "Bias": "bias"}
    for subset, key in SUBSETS.items():
        if own := report.results["deciles"][key]:
            for tail, end in TAILS.items():
                name = f"{subset}, {tail}" if is_split(report) else tail.capitalize()
                yield {"Tail": name} | cells(own[end], keys | COVERAGE) | (geometric(own[end]) if report.logged else {})


def _signs(row):
    signs = {"*": row["outside"], "†": row["extrapolation"], "‡": not row["pi_low"] <= row["fitted"] <= row["pi_high"]}
    return "".join(f" {sign}" for sign, due in signs.items() if due)


@table("(?:(Training|Test) rows: the 10%|The 10% of rows) with the (lowest|highest) fitted .+")
def tail_rows(report, subset, tail):
    units = "_original" if report.logged else ""
    for row in report.results["deciles"][SUBSETS[subset or "Training"]][TAILS[tail]]["rows"]:
        yield (
            _identifier(report, row, _signs(row))
            | {report.heading(name): value for name, value in row["predictors"].items()}
            | cells(row, {"Observed": f"observed{units}", "Fitted": f"fitted{units}", SHADED: "outside"})
            | limits(f"{report.level} CI, mean", row, f"ci_low{units}", f"ci_high{units}")
            | limits(f"{report.level} PI, one row", row, f"pi_low{units}", f"pi_high{units}")
        )


@table("The largest (over|under)estimates of .+")
def misses(report, side):
    units = "_original" if report.logged else ""
    for row in report.results["misses"][side]:
        observed, fitted = row[f"observed{units}"], row[f"fitted{units}"]
        yield (
            _identifier(report, row, _signs(row))
            | {report.heading(name): value for name, value in row["predictors"].items()}
            | {"Observed": observed, "Fitted": fitted, "Error": fitted - observed}
            | {"Error (%)": 100 * (fitted / observed - 1) if observed else None}
        )


@table("Condition indices and variance proportions")
def collinearity(report):
    labels = coefficient_labels(report)
    for item in report.results["collinearity"]["dimensions"]:
        shares = {f"Proportion of variance / {labels[term]}": share for term, share in item["shares"].items()}
        yield cells(item, {"Condition index": "condition_index", "Eigenvalue": "eigenvalue"}) | shares


@table("Results of the quality gates")
def gates(report):
    for item in report.results["gates"]:
        outcome = {"Outcome": "Passed" if item["passed"] else "Failed", SHADED: not item["passed"]}
        yield cells(item, {"Gate": "gate", "Value": "value"}) | outcome


@table("Rows and fit, before and now")
def changed_figures(report):
    names = {"rows.read": "Rows read", "rows.excluded": "Rows excluded", "rows.train": "Rows used"}
    names |= {"rows.test": "Test rows", "fit.r_squared": "R²", "fit.root_mse": "Root MSE"}
    names |= {"validation.rmse": "Test RMSE", "rows.train": "Training rows"} if is_split(report) else {}
    for item in report.results["changes"]["figures"]:
        if is_split(report) or item["name"] != "rows.test":
            yield {"Measure": names[item["name"]], "Before": item["before"], "Now": item["now"]}


@table("Coefficients, before and now. Those whose definition has changed are left out")
def changed_estimates(report):
    keys = {"Term": "name", "Before": "before", "Now": "now", "Change (SEs of the difference)": "shift"}
    for item in report.results["changes"]["coefficients"]:
        yield cells(item, keys) | {SHADED: abs(item["shift"]) > 2}


@table("Means of the (?:training rows|rows used), before and now")
def changed_means(report):
    keys = {"Variable": "name", "Before": "before", "Now": "now", "Change (SDs)": "shift"}
    for item in report.results["changes"]["means"]:
        yield cells(item, keys) | {SHADED: abs(item["shift"]) > 0.25}


def _fitted_groups(report: Published) -> list[Row]:
    return [group for group in report.results["groups"] if not group["error"]]


@table("The new rows farthest from their forecast. Shaded rows fall outside their prediction interval")
def new_rows(report):
    for row in report.results["monitor"]["latest"]:
        yield {
            "Row": row["place"],
            "id": row["id"],
            "New": "yes" if row["new"] else "no",
            "Actual": row["observed"],
            f"Forecast ({report.level} interval)": (row["forecast"], row["pi_low"], row["pi_high"]),
            "Difference": row["observed"] - row["forecast"],
            SHADED: row["outside"],
        }


@table("Fit of the model for y, by group")
def fit_by_group(report):
    for group in _fitted_groups(report):
        trust = load(report.folder / group["folder"] / "results.json")["trust"]
        answers = {key: trust[key] for key in ("predictions", "intervals", "effects")}
        yield {
            "Group": group["name"],
            "Training rows": group["rows"]["train"],
            "Test rows": group["validation"]["n"],
            "Test R²": group["validation"]["r_squared"],
            "Test RMSE": group["validation"]["rmse"],
            **{f"Can they be trusted? / {key.capitalize()}": STATUSES[own["status"]] for key, own in answers.items()},
        }


@table("Coefficients of the model for y, by group")
def estimates_by_group(report):
    groups = _fitted_groups(report)
    for place in range(len(groups[0]["coefficients"])):
        for group in groups:
            item = group["coefficients"][place]
            row = cells(item, {"Term": "label", "p": "p_value"}) | {"Group": group["name"]}
            yield row | {"Estimate (95% CI)": (item["estimate"], item["ci_low"], item["ci_high"])}
