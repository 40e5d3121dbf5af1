"""Each verdict in words: what was seen, and what it harms."""

from math import isfinite

from regreport.analysis.verdict import FIT, Assumption
from regreport.model.names import Names
from regreport.text import number, percent

TITLES = {
    "linearity": "Linearity",
    "equal_variance": "Equal variance",
    "normality": "Normality",
    "independence": "Independence",
}
VERDICTS = {"ok": "OK", "problem": "Problem", "inconclusive": "Inconclusive", "not_assessed": "Not assessed"}


def _where(found: Assumption, names: Names) -> str:
    return "the fitted value" if found.along == FIT else names.label(found.along)


def _problem(name: str, found: Assumption, names: Names) -> str:
    where, times = _where(found, names), number(found.size, 2)
    if found.shape == "pattern":
        return f"Rows with equal predictors miss the fit together, by {percent(found.size)} of its typical error."
    if found.shape in ("ends", "middle"):
        return f"The spread of the errors is {times} times as large at the {found.shape} of the range of {where}."
    if name == "linearity":
        return f"The model misses a curve in {where}, worth {percent(found.size)} of its typical error."
    if name == "equal_variance" and found.shape == "levels":
        return f"The spread of the errors differs {times}-fold between levels of {where}."
    if name == "equal_variance":
        return (
            f"The spread of the errors {'grows' if found.shape == 'rising' else 'shrinks'} {times}-fold as "
            f"{where} rises."
        )
    if name == "normality":
        length, side = found.shape.split()
        return f"The {side} tail of the errors is {length}er than a normal one, by {times} standard deviations."
    if found.shape == "negative":
        return f"Errors alternate in sign along {where}, which can distort a standard error {times}-fold."
    together = f"within each {where}" if found.shape == "cluster" else f"from one {where} to the next"
    return f"Errors move together {together}, which can hide a {times}-fold larger standard error."


def observation(name: str, found: Assumption, names: Names) -> str:
    if found.verdict == "not_assessed":
        return f"{found.reason[0].upper()}{found.reason[1:]}."
    if found.verdict == "problem":
        return _problem(name, found, names)
    bound = number(found.upper_bound, 2 + (found.upper_bound > 1))
    extent = {
        "linearity": f"a smooth curve of {percent(found.upper_bound)} of the typical error",
        "equal_variance": f"a {bound}-fold change in spread",
        "normality": f"a tail {bound} standard deviations from the normal one",
        "independence": f"standard errors {bound} times too small",
    }[name]
    if found.verdict == "ok":
        return (
            "The model has no straight line that could bend."
            if not found.upper_bound
            else f"Any departure is too small to matter: at worst {extent}."
        )
    if found.p_value < 0.05 and found.size > found.tolerance:
        return "There are signs of a departure, but they are too weak to be sure of."
    if not isfinite(found.upper_bound) or found.upper_bound > 20:
        return "No clear departure, but there are too few rows to rule one out."
    return f"No clear departure, but the data cannot rule out {extent}."


def harm(name: str, found: Assumption, n: int) -> str:
    allowed = "The standard errors used here allow for it"
    return {
        "linearity": "Fitted values are off in part of the range.",
        "equal_variance": f"{allowed}, but prediction intervals do not."
        if found.allowed_for
        else "Standard errors and prediction intervals may mislead.",
        "normality": "Prediction intervals may mislead"
        + (", and so may p-values." if n < 100 else "; go by their tested coverage."),
        "independence": f"{allowed}." if found.allowed_for else "Confidence intervals and p-values may mislead.",
    }[name]
