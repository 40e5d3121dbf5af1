"""How much the model explains, and what each coefficient and term contributes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.estimation import Fitted
from regreport.analysis.finding import Finding
from regreport.analysis.questions import Answers, Context, question
from regreport.config.formula import Term, names_in, variables_in
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.covariance.clustered import FEW_CLUSTERS
from regreport.model.covariance.unseen import untested
from regreport.model.design import Design, Span
from regreport.model.fit import solve
from regreport.model.likelihood import aic, bic, log_likelihood
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.model.rubin import PooledCovariance, fmi_of
from regreport.model.triangle import Triangle, upper_of
from regreport.wording import say


@dataclass(frozen=True)
class FitSummary:
    n: Public[int]
    df_model: Public[int]
    df_residual: Public[int]
    ss_model: Public[float]
    ss_residual: Public[float]
    ss_total: Public[float]
    ms_model: Public[float]
    ms_residual: Public[float]
    f: Public[float]
    f_p_value: Public[float]
    root_mse: Public[float]
    response_mean: Public[float]
    coeff_var: Public[float]
    r_squared: Public[float]
    adj_r_squared: Public[float]
    within_r_squared: Public[float | None]
    """Where effects are absorbed, the share of what they leave that the predictors explain."""
    df_absorbed: Public[int]
    ss_absorbed: Public[float]
    """Taken before the predictors, whose `ss_model` and F test are of what is left."""
    press: Public[float]
    prediction_r_squared: Public[float]
    log_likelihood: Public[float]
    aic: Public[float]
    bic: Public[float]
    centered: Public[bool]
    """False through the origin, where sums of squares are taken about zero."""
    perfect: Public[bool]
    press_omitted: Public[int]
    """Rows with leverage 1, which cannot be predicted from the others."""
    standard_errors: Public[str]
    df_inference: Public[int]
    robust_f: Public[float]
    robust_f_p_value: Public[float]
    clusters: Public[list[int]]
    """How many there are, in each way that the errors are clustered."""
    lopsided_clusters: Public[bool]
    """Whether `cluster` errors were used although some coefficient draws on few of many clusters."""
    clipped_covariance: Public[bool]
    """Whether a two-way covariance had negative eigenvalues, which were set to zero."""
    untested: Public[int]
    """Coefficients without an error, because they rest on one row or cluster."""

    @property
    def too_few_clusters(self) -> int | None:
        """Their number, where the errors in use need more."""
        few = self.standard_errors == "cluster" and self.clusters and min(self.clusters) < FEW_CLUSTERS
        return min(self.clusters) if few else None


@dataclass(frozen=True)
class Coefficient:
    term: Public[str]
    label: Public[str]
    estimate: Public[float]
    std_error: Public[float]
    t: Public[float]
    p_value: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    standardized: Public[float]
    df: Public[float]
    classical_std_error: Public[float]
    fmi: Public[float | None]
    """The fraction of missing information, where values are imputed."""


@dataclass(frozen=True)
class TermTest:
    term: Public[str]
    label: Public[str]
    df: Public[int]
    ss_type1: Public[float]
    ss_type2: Public[float]
    f: Public[float]
    p_value: Public[float]
    vif: Public[float]


def spans_constant(model: Model, triangle: Triangle) -> bool:
    return model.design.formula.intercept or 0 in solve(triangle, [*model.fit.columns, 0]).aliased


def summarise_fit(fitted: Fitted) -> FitSummary:
    model, triangle = fitted.model, fitted.triangle
    press = fitted.press.squares if model.fit.sse else 0.0
    fit, upper = model.fit, triangle.upper
    centered, p = spans_constant(model, triangle), len(model.fit.columns)
    within = np.float64(solve(triangle, [0] if centered else [], model.design.shift).sse)
    total = within if triangle.norms is None else triangle.norms[-1] ** 2
    df_model = p - centered
    explained = max(within - fit.sse, 0) if df_model else 0.0
    ms_model = np.float64(explained) / df_model if df_model else np.nan
    f = ms_model / (fit.variance or np.nan)
    mean = upper[0, -1] / upper[0, 0] + model.shift[-1]
    # The directions of the fit that remain once the constant is taken out.
    constant = (upper[0, 0] * upper[0, :-1] @ fit.inverse)[:, None]
    slopes = np.linalg.qr(constant, mode="complete")[0].T[int(centered) :]
    robust = model.inference.test_along(slopes, slopes @ fit.effects)
    pooled = isinstance(model.covariance, PooledCovariance)  # mean squares then make no valid test
    return FitSummary(
        n=fit.n,
        df_model=df_model,
        df_residual=fit.df,
        ss_model=explained,
        ss_residual=fit.sse,
        ss_total=total,
        ms_model=ms_model,
        ms_residual=fit.variance,
        f=robust.f if pooled else f,
        f_p_value=robust.p_value if pooled else fdtrc(df_model, fit.df, f),
        root_mse=np.sqrt(fit.variance),
        response_mean=mean,
        coeff_var=100 * np.sqrt(fit.variance) / (mean if abs(mean) > 1e-12 * np.sqrt(total / fit.n) else np.nan),
        r_squared=(explained + total - within) / total,
        within_r_squared=explained / within if model.design.absorbed else None,
        df_absorbed=fit.absorbed,
        ss_absorbed=total - within,
        adj_r_squared=1 - fit.variance / (total / (fit.n - centered)) if df_model + fit.absorbed else explained / total,
        press=press,
        prediction_r_squared=1 - press / total,
        log_likelihood=log_likelihood(fit.sse, triangle),
        aic=aic(fit.sse, fit.rank, triangle),
        bic=bic(fit.sse, fit.rank, triangle),
        centered=centered,
        perfect=not fit.sse,
        press_omitted=fitted.press.omitted,
        standard_errors=model.covariance.kind,
        df_inference=model.covariance.df,
        robust_f=robust.f,
        robust_f_p_value=robust.p_value,
        clusters=model.covariance.clusters,
        lopsided_clusters=model.covariance.lopsided,
        clipped_covariance=model.covariance.clipped,
        untested=len(untested(model)),
    )


def _findings(answers: Answers) -> Iterator[Finding]:
    fit = answers[fit_summary]
    if fit.perfect:
        yield Finding("perfect_fit", "serious", say("finding_perfect_fit", varies=bool(fit.ss_total)))
    elif fit.n < 10 * fit.df_model or fit.df_residual < 10:
        message = say("finding_few_rows", rows=fit.n, coefficients=fit.n - fit.df_residual)
        yield Finding("few_rows", "caution" if fit.n < 5 * fit.df_model or fit.df_residual < 10 else "note", message)
    remedy = "standard_errors: cr2" if len(fit.clusters) == 1 else ""
    if clusters := fit.too_few_clusters:
        yield Finding("few_clusters", "caution", say("finding_few_clusters", clusters=clusters), remedy)
    elif fit.lopsided_clusters:
        yield Finding("lopsided_clusters", "caution", say("trust_lopsided_clusters"), remedy)


@question(findings=_findings)
def fit_summary(context: Context) -> FitSummary:
    return summarise_fit(context.fitted)


def coefficients_of(fitted: Fitted, names: Names) -> list[Coefficient]:
    design, found = fitted.model.design, fitted.model.inference.each_coefficient()
    spreads = np.linalg.norm(fitted.triangle.upper[1:], axis=0)
    standardized = found.estimate * spreads[:-1] / spreads[-1]
    standardized[0] = np.nan
    classical = fitted.model.inference.classical().each_coefficient()
    labels, t, p_values = names.coefficients(design), found.t, found.p_value
    return [
        Coefficient(
            term=design.names[j],
            label=labels[j],
            estimate=float(found.estimate[j]),
            std_error=float(found.std_error[j]),
            t=float(t[j]),
            p_value=float(p_values[j]),
            ci_low=float(found.ci_low[j]),
            ci_high=float(found.ci_high[j]),
            standardized=float(standardized[j]),
            df=float(found.df[j]),
            classical_std_error=float(classical.std_error[j]),
            fmi=fmi_of(found, j),
        )
        for j in design.reported
    ]


@question()
def coefficients(context: Context) -> list[Coefficient]:
    return coefficients_of(context.fitted, context.names)


def inflation(upper: Array, inverse: Array, columns: list[int], centered: bool) -> float:
    """GVIF^(1/df) (Fox and Monette 1992), from a term's cross-products and their part of the inverse."""
    sizes = [np.abs(np.diag(upper_of(m))) for m in (upper[int(centered) :, columns], inverse[columns].T)]
    if not columns or sizes[0].min() <= 1e-9 * np.abs(upper[:, columns]).max():
        return np.nan
    return max(1.0, float(np.exp(2 * np.log(sizes[0] * sizes[1]).mean())))


@question()
def term_tests(context: Context) -> list[TermTest]:
    """Type II: each term against all others, except those that contain it."""
    fit, spans, inference = context.model.fit, context.model.design.spans, context.model.inference
    place = {column: index for index, column in enumerate(fit.columns)}
    own = {span: [column for column in span.columns if column in place] for span in spans}
    higher = [span for span in spans if len(span.factors) > 1]

    def test(span: Span) -> TermTest:
        columns = own[span]
        relatives = [c for other in higher if set(span.factors) < set(other.factors) for c in own[other]]
        joint = inference.test(columns, given=relatives)
        return TermTest(
            term=span.name,
            label=context.names.term(span.factors),
            df=joint.df,
            ss_type1=float((fit.effects[[place[column] for column in columns]] ** 2).sum()),
            ss_type2=max(inference.sum_of_squares(relatives + columns) - inference.sum_of_squares(relatives), 0.0),
            f=joint.f,
            p_value=joint.p_value,
            vif=inflation(context.fitted.triangle.upper, fit.inverse, columns, context[fit_summary].centered),
        )

    return list(map(test, spans))


def ranked(design: Design, tests: list[TermTest], names_of: Callable[[Term], tuple[str, ...]]) -> list[str]:
    """The one that adds most comes first."""
    added = dict.fromkeys(names_of(design.formula.factors), 0.0)
    for span, test in zip(design.spans, tests, strict=True):
        for name in names_of(span.factors):
            added[name] += test.ss_type2
    return sorted(added, key=lambda name: -added[name])


@question()
def ranked_predictors(context: Context) -> list[str]:
    return ranked(context.model.design, context[term_tests], names_in)


@question()
def ranked_variables(context: Context) -> list[str]:
    return ranked(context.model.design, context[term_tests], variables_in)
