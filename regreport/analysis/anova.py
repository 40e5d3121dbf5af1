"""How much the model explains, and what each coefficient and term contributes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from regreport.analysis.scoring import Block
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.covariance import Covariance, wald
from regreport.model.design import Span
from regreport.model.fit import solve
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.model.triangle import Triangle, upper_of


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


def collect_press(block: Block) -> Array:
    deleted = block.pearson / block.free
    return np.array([np.nansum(deleted**2), np.isnan(deleted).sum()])


def spans_constant(model: Model, triangle: Triangle) -> bool:
    return model.design.formula.intercept or 0 in solve(triangle, [*model.fit.columns, 0]).aliased


def log_likelihood(sse: float, triangle: Triangle) -> float:
    n = triangle.n
    return float(triangle.log_weights - n * (np.log(2 * np.pi * sse / n) + 1)) / 2 if sse else np.nan


def summarise_fit(model: Model, triangle: Triangle, press: Array) -> FitSummary:
    fit, upper = model.fit, triangle.upper
    centered, p = spans_constant(model, triangle), len(model.fit.columns)
    total = np.float64(solve(triangle, [0] * centered, model.design.shift).sse)
    df_model = p - centered
    explained = max(total - fit.sse, 0) if df_model else 0.0
    ms_model = np.float64(explained) / df_model if df_model else np.nan
    f = ms_model / (fit.variance or np.nan)
    mean, likelihood = upper[0, -1] / upper[0, 0] + model.shift[-1], log_likelihood(fit.sse, triangle)
    # The directions of the fit that remain once the constant is taken out.
    constant = (upper[0, 0] * upper[0, :-1] @ fit.inverse)[:, None]
    slopes = np.linalg.qr(constant, mode="complete")[0].T[centered:]
    robust = np.float64(wald(slopes, slopes @ fit.effects, model.covariance.meat)) / df_model
    return FitSummary(
        n=fit.n,
        df_model=df_model,
        df_residual=fit.df,
        ss_model=explained,
        ss_residual=fit.sse,
        ss_total=total,
        ms_model=ms_model,
        ms_residual=fit.variance,
        f=f,
        f_p_value=fdtrc(df_model, fit.df, f),
        root_mse=np.sqrt(fit.variance),
        response_mean=mean,
        coeff_var=100 * np.sqrt(fit.variance) / (mean if abs(mean) > 1e-12 * np.sqrt(total / fit.n) else np.nan),
        r_squared=explained / total,
        adj_r_squared=1 - fit.variance / (total / (fit.n - centered)) if df_model else 0 / total,
        press=press[0] if fit.sse else 0.0,
        prediction_r_squared=1 - press[0] * bool(fit.sse) / total,
        log_likelihood=likelihood,
        aic=2 * (p + 1) - 2 * likelihood,
        bic=np.log(fit.n) * (p + 1) - 2 * likelihood,
        centered=centered,
        perfect=not fit.sse,
        press_omitted=int(press[1]),
        standard_errors=model.covariance.kind,
        df_inference=model.covariance.df,
        robust_f=robust,
        robust_f_p_value=fdtrc(df_model, model.covariance.df, robust),
    )


def t_tests(model: Model, covariance: Covariance) -> tuple[Array, Array, Array, Array]:
    """Estimates, standard errors, t and p for every column; NaN where it is not estimable."""
    estimable = np.isin(np.arange(model.design.width), model.fit.columns)
    estimates = np.where(estimable, model.coefficients, np.nan)
    errors = np.where(estimable, model.errors(model.root, covariance), np.nan)
    t = estimates / np.where(errors > 0, errors, np.nan)
    return estimates, errors, t, 2 * stdtr(covariance.df, -np.abs(t))


def coefficients(model: Model, triangle: Triangle, names: Names) -> list[Coefficient]:
    design = model.design
    estimates, errors, t, p = t_tests(model, model.covariance)
    spreads = np.linalg.norm(triangle.upper[1:], axis=0)
    standardized = estimates * spreads[:-1] / spreads[-1]
    standardized[0] = np.nan
    reach = model.critical * errors
    table = np.array([estimates, errors, t, p, estimates - reach, estimates + reach, standardized]).T.tolist()
    labels = names.coefficients(design)
    return [Coefficient(design.names[j], labels[j], *table[j]) for j in design.offered]


def inflation(upper: Array, inverse: Array, columns: list[int], centered: bool) -> float:
    """GVIF^(1/df) (Fox and Monette 1992), from a term's cross-products and their part of the inverse."""
    sizes = [np.abs(np.diag(upper_of(m))) for m in (upper[centered:, columns], inverse[columns].T)]
    if not columns or sizes[0].min() <= 1e-9 * np.abs(upper[:, columns]).max():
        return np.nan
    return max(1.0, float(np.exp(2 * np.log(sizes[0] * sizes[1]).mean())))


def term_tests(model: Model, triangle: Triangle, centered: bool, names: Names) -> list[TermTest]:
    """Type II: each term against all others, except those that contain it."""
    fit, spans = model.fit, model.design.spans
    place = {column: index for index, column in enumerate(fit.columns)}
    own = {span: [column for column in span.columns if column in place] for span in spans}
    higher = [span for span in spans if len(span.factors) > 1]
    robust = model.covariance.kind != "classical"

    def chi_square(columns: list[int]) -> Array:
        contrasts, values = fit.inverse[columns], fit.slopes[columns]
        plain = (np.linalg.solve(upper_of(contrasts.T).T, values) ** 2).sum() if columns else 0.0
        tested = wald(contrasts, values, model.covariance.meat) if robust else plain / (fit.variance or np.nan)
        return np.array([plain, tested])

    def test(span: Span) -> TermTest:
        columns, df = own[span], len(own[span])
        relatives = [c for other in higher if set(span.factors) < set(other.factors) for c in own[other]]
        squares, statistic = np.maximum(chi_square(relatives + columns) - chi_square(relatives), 0)
        f = statistic / (df or np.nan)
        return TermTest(
            term=span.name,
            label=names.term(span.factors),
            df=df,
            ss_type1=float((fit.effects[[place[column] for column in columns]] ** 2).sum()),
            ss_type2=squares,
            f=f,
            p_value=fdtrc(df, model.covariance.df, f),
            vif=inflation(triangle.upper, fit.inverse, columns, centered),
        )

    return list(map(test, spans))
