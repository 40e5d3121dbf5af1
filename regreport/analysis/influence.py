"""Rows that stand out, and whether the conclusions depend on them or on the kind of standard error."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from regreport.analysis.anova import t_tests
from regreport.analysis.fields import unsaved
from regreport.analysis.observations import Record, dfbetas, observe, records
from regreport.analysis.scoring import Block, Vectors, chosen, joined, meats, score
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public, RowLevel, Screened
from regreport.model.covariance import Covariance, covariance
from regreport.model.fit import factorise, solve
from regreport.model.learning import Study
from regreport.model.names import Names
from regreport.model.prediction import Model

LISTED = 10
LARGE_COOKS_D = 0.5
_EXTREMES_DRAWN = 40


@dataclass(frozen=True)
class Influence:
    outliers: Public[int]
    """Rows that fail the Bonferroni test of the externally studentised residual."""
    outlier_limit: Public[float]
    outlier_p_value: RowLevel[float]
    flagged: Public[int]
    """Outliers, and rows with a large Cook's D."""
    max_cooks_d: RowLevel[float]
    max_leverage: RowLevel[float]
    leverage_one: Public[int]
    leverage_one_rows: RowLevel[list[Record]]
    rows: RowLevel[list[Record]]
    influential: Public[int] = unsaved()
    """Rows with a large Cook's D."""
    dominant: Public[int] = unsaved()
    """Rows with a Cook's D above 1."""
    flagged_rows: RowLevel[Array] = unsaved()
    extremes: RowLevel[Batch] = unsaved()


@dataclass(frozen=True)
class Sensitivity:
    term: Public[str]
    label: Public[str]
    estimate: Public[float]
    std_error: Public[float]
    p_value: Public[float]
    classical_std_error: Public[float]
    classical_p_value: Public[float]
    hc3_std_error: Public[float]
    hc3_p_value: Public[float]
    trimmed_estimate: Screened[float]
    trimmed_p_value: Screened[float]
    survives_hc3: Public[bool]
    survives_trimming: Public[bool]
    only_drifts: Public[bool] = unsaved()
    """Whether trimming moves the p-value less than fivefold."""


def outlier_limit(model: Model) -> float:
    return float(-stdtrit(model.fit.df - 1, (1 - model.confidence) / 2 / model.fit.n))


def _is_flagged(rows: Vectors, limit: float) -> Array:
    return (rows["rstudent"] > limit) | (rows["cooks_d"] > LARGE_COOKS_D)


@dataclass
class Notable:
    limit: float
    parts: list[Vectors] = field(default_factory=list)

    def __iadd__(self, other: "Notable") -> "Notable":
        self.parts += other.parts
        return self


def collect_notable(block: Block) -> Notable:
    limit = outlier_limit(block.model)
    rows = {"rstudent": np.abs(block.rstudent), "cooks_d": block.cooks_d, "leverage": block.leverage}
    keep = _is_flagged(rows, limit) | np.isnan(block.free)
    for values in rows.values():
        keep[np.argpartition(-values, min(_EXTREMES_DRAWN, len(values)) - 1)[:_EXTREMES_DRAWN]] = True
    return Notable(limit, [chosen(rows | {"row": block.batch.row, "free": block.free}, keep)])


def influence(model: Model, study: Study, notable: Notable) -> Influence:
    found = joined(notable.parts)

    def greatest(name: str, count: int) -> Array:
        order = np.lexsort((found["row"], -found[name].astype(np.float32)))[:count]
        return np.asarray(found["row"][order[np.isfinite(found[name][order])]])

    through = np.sort(found["row"][np.isnan(found["free"])])
    listed, named = greatest("cooks_d", LISTED), through[:LISTED]
    drawn = [greatest(name, _EXTREMES_DRAWN) for name in ("rstudent", "cooks_d", "leverage")]
    numbers = np.unique(np.concatenate([named, *drawn]))
    extremes = study.rows.take(numbers)
    flagged = found["row"][_is_flagged(found, notable.limit)]

    def described(rows: Array) -> list[Record]:
        if not len(rows):
            return []
        batch = extremes[np.searchsorted(numbers, rows)]
        values = observe(model, batch, np.ones(len(rows), bool), np.inf)
        values |= {"flagged": np.isin(rows, flagged), "outlier": np.abs(values["rstudent"]) > notable.limit}
        columns = model.fit.columns
        terms = [model.design.names[column] for column in columns]
        changes = dfbetas(Block(model, batch))[:, columns].tolist()
        pairs = zip(records(model, batch, "train", values), changes, strict=True)
        return [row | {"dfbetas": dict(zip(terms, change, strict=True))} for row, change in pairs]

    largest = np.fmax.reduce(found["rstudent"])
    return Influence(
        outliers=int((found["rstudent"] > notable.limit).sum()),
        outlier_limit=notable.limit,
        outlier_p_value=np.minimum(1, 2 * model.fit.n * stdtr(model.fit.df - 1, -largest)),
        flagged=len(flagged),
        max_cooks_d=np.fmax.reduce(found["cooks_d"]),
        max_leverage=min(found["leverage"].max(), 1.0),
        leverage_one=len(through),
        leverage_one_rows=described(named),
        rows=described(listed),
        influential=int((found["cooks_d"] > LARGE_COOKS_D).sum()),
        dominant=int((found["cooks_d"] > 1).sum()),
        flagged_rows=np.sort(flagged),
        extremes=extremes,
    )


def _trimmed(model: Model, study: Study, without: Array, cluster: str | None) -> tuple[Array, Array]:
    """A true refit: downdating the factor would lose every digit to one wild value."""
    if 0 < len(without) < model.fit.df:
        fit = solve(factorise(model.design, study, without.tolist()).merged(), model.fit.columns, model.design.shift)
        kind = model.covariance.kind
        refit, sums = replace(model, fit=fit), None
        if kind != "classical" and fit.columns:
            sums = score(study, refit, meats([kind], cluster), without, keep=False)[0][kind]
        estimates, _, _, p_values = t_tests(refit, covariance(kind, fit, sums))
        return estimates, p_values
    return np.full(model.design.width, np.nan), np.full(model.design.width, np.nan)


def sensitivity(
    model: Model, study: Study, hc3: Covariance, without: Array, cluster: str | None, names: Names
) -> list[Sensitivity]:
    estimates, errors, _, p = t_tests(model, model.covariance)
    _, plain_errors, _, plain_p = t_tests(model, covariance("classical", model.fit))
    _, hc3_errors, _, hc3_p = t_tests(model, hc3)
    trimmed, trimmed_p = _trimmed(model, study, without, cluster)
    alpha = 1 - model.confidence
    # HC3 assumes independent rows, so it cannot overturn errors that do not.
    weaker = model.covariance.kind in ("cluster", "hac")
    robust = weaker | np.isnan(hc3_p) | ((hc3_p < alpha) == (p < alpha))
    same = ((trimmed_p < alpha) == (p < alpha)) & ((p >= alpha) | (trimmed * estimates > 0))
    table = np.array([estimates, errors, p, plain_errors, plain_p, hc3_errors, hc3_p, trimmed, trimmed_p]).T.tolist()
    labels, stable = names.coefficients(model.design), np.isnan(trimmed_p) | same
    moved = trimmed_p / np.where(p == 0, 1e-300, p)
    holds = np.array([robust, stable, (moved > 0.2) & (moved < 5)]).T.tolist()
    return [Sensitivity(model.design.names[j], labels[j], *table[j], *holds[j]) for j in model.fit.columns]
