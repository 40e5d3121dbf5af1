"""The cases of `benchmarks.wide`: for each, a table and a config at any size."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

PLAIN = "y ~ x0 + x1 + x2 + x3 + x4 + x5 + g"
ROWS, FEW_ROWS = 1_000_000, 10_000


@dataclass(frozen=True)
class Work:
    data: pd.DataFrame
    settings: dict = field(default_factory=dict)
    """By dotted key, where they differ from a plain model's."""
    action: str = "run"
    """Or `init`, `observations`, `predict`, `next night`."""
    request: dict = field(default_factory=dict)
    """The options of `predict`."""
    suffix: str = ".parquet"
    """Of the data file, or for `predict` of the file that it writes."""
    earlier_runs: int = 0


@dataclass(frozen=True)
class Case:
    size: int
    unit: str
    work: Callable[[int], Work]


def table(rows, width=6, **factors):
    """Numbers x0, x1, ..., of which three matter, and further factors with so many levels each."""
    rng = np.random.default_rng(rows)
    data = pd.DataFrame(rng.normal(size=(rows, width)).round(4)).add_prefix("x")
    more = {name: np.char.add("L", rng.integers(count, size=rows).astype(str)) for name, count in factors.items()}
    return data.assign(
        y=(data.x0 - data.x1 + 0.5 * data.x2 + rng.normal(size=rows)).round(4),
        g=rng.choice(list("abcd"), rows),
        w=rng.uniform(0.9, 1.1, rows).round(2),
        t=np.arange(rows),
        **more,
    )


def gappy(rows, width=6, columns=("x0", "x3", "g"), **factors):
    data, rng = table(rows, width, **factors), np.random.default_rng(1)
    return data.assign(**{name: data[name].mask(rng.random(rows) < 0.1) for name in columns})


def skewed(rows):
    data = table(rows)
    return data.assign(y=np.exp(3 + 0.4 * data.y + 0.1 * data.x3**2).round(3))


def dated(rows):
    data = table(rows)
    return data.assign(t=pd.date_range("2020-01-01", periods=rows, freq="10min"))


def panel(rows):
    data = table(rows)
    return data.assign(unit=data.t // 20, year=data.t % 20)


def standards(rows):
    data = table(rows)
    conc = 2.0 ** (data.t % 8)
    return data.assign(conc=conc, y=(conc * (1 - 0.001 * conc) * (1 + 0.03 * data.x0)).round(4))


def terms(pattern, count, start=0):
    return " + ".join(pattern.format(index) for index in range(start, start + count))


def model(formula=PLAIN, **settings):
    return {f"model.{key}": value for key, value in (settings | {"formula": formula}).items()}


def by_rows(make, settings, rows=ROWS, **rest):
    return Case(rows, "rows", lambda size: Work(make(size), settings, **rest))


def _focus_levels(levels, contrasts="reference"):
    focus = {"variable": "arm", "contrasts": contrasts}
    return Work(table(FEW_ROWS, arm=levels), model(f"{PLAIN} + arm") | {"focus": focus})


def _subgroups(count, columns=1):
    sites = {f"site{index}": count // columns for index in range(columns)}
    focus = {"variable": "arm", "within": list(sites)}
    return Work(table(FEW_ROWS, arm=2, **sites), model(f"{PLAIN} + arm") | {"focus": focus})


def _trial(count, contrasts):
    """Its errors give each contrast its own df, and so its own critical value."""
    focus = {"variable": "g", "within": "site", "randomised": True, "contrasts": contrasts}
    return Work(table(FEW_ROWS, site=count), {"focus": focus})


def _baseline(columns):
    focus = {"variable": "g", "baseline": [f"x{index}" for index in range(columns)]}
    return Work(table(FEW_ROWS, max(columns, 6)), {"focus": focus})


def _compared(count, rows=FEW_ROWS):
    others = {f"Model {index}": f"y ~ g + x{index + 1}" for index in range(count)}
    return Work(table(rows, 6 + count), {"compare": others})


def _absorbed(count):
    factors = {f"f{index}": 500 for index in range(count)}
    return Work(table(5 * FEW_ROWS, **factors), model(absorb=list(factors)))


def _lags(count):
    return Work(table(FEW_ROWS), model(f"{PLAIN} + {terms('lag(y, {})', count, 1)}", order="t"))


def _imputed_columns(count):
    data = gappy(2_000, count + 3, [f"x{index}" for index in range(count)])
    return Work(data, model(f"y ~ {terms('x{}', count + 3)}", impute=5))


def _centile_levels(count):
    return Work(skewed(FEW_ROWS), model("y ~ ns(x0, 4) + g") | {"centiles": {"along": "x0", "levels": _spread(count)}})


def _spread(count):
    return np.linspace(0, 100, count + 2)[1:-1].round(1).tolist()


def _at_values(count):
    focus = {"variable": "x0", "at": np.linspace(-2, 2, count).round(2).tolist()}
    return Work(table(FEW_ROWS), model("y ~ ns(x0, 4) + x1 + x2") | {"focus": focus})


def _blocks(count):
    return Work(table(1_000), {"report.blocks": [{"after": "model", "markdown": "R² is {{ fit.r_squared }}."}] * count})


def _hypotheses(count):
    return Work(table(1_000), model(hypotheses=[f"x0 = {index + 1} * x1" for index in range(count)]))


def _gates(count):
    return Work(table(1_000), {"gates": [f"fit.root_mse < {index + 2}" for index in range(count)]})


MONITOR = model(order="t") | {"monitor": True, "split": None}
CENTILES = model("y ~ ns(x0, 4) + g") | {"centiles": "x0"}
CURVE = model("y ~ poly(conc, 2)", weights="1 / conc^2") | {"split": None}
FOCUS = {"variable": "g", "contrasts": "pairwise", "within": "site", "baseline": ["w"]}

FEATURES = {
    "plain": by_rows(table, {}),
    "intervals and advice, skewed": by_rows(skewed, {}),
    "focus, subgroups, baseline": by_rows(lambda rows: table(rows, site=5), {"focus": FOCUS}),
    "focus on a spline": by_rows(table, model("y ~ ns(x0, 4) + x1 + x2 + g") | {"focus": "x0"}),
    "compare 3": Case(ROWS, "rows", lambda rows: _compared(3, rows)),
    "cr2, 20 clusters": by_rows(panel, model(cluster="year", standard_errors="cr2")),
    "cr2, clusters of 20": by_rows(panel, model(cluster="unit", standard_errors="cr2")),
    "two-way clusters": by_rows(panel, model(cluster=["unit", "year"])),
    "ewc": by_rows(table, model(order="t", standard_errors="ewc")),
    "absorb two": by_rows(panel, model(absorb=["unit", "year"], cluster="unit")),
    "impute": by_rows(gappy, model(impute=5), rows=50_000),
    "calendar": by_rows(dated, model(f"{PLAIN} + weekday(t) + hour(t) + season(t, 2)", order="t")),
    "lags": by_rows(table, model(f"{PLAIN} + lag(y) + lag(y, 7)", order="t")),
    "lags by unit": by_rows(panel, model(f"{PLAIN} + lag(y, 1, by=unit)", order="year")),
    "monitor, second night": by_rows(dated, MONITOR, action="next night"),
    "split.last and refit": by_rows(dated, model(order="t") | {"split": {"last": "28d", "refit": True}}),
    "fill and pool_below": by_rows(
        lambda rows: gappy(rows).assign(kind=np.random.default_rng(1).geometric(0.4, rows).astype(str)),
        model(f"{PLAIN} + C(kind)", pool_below=30)
        | {"variables": {"x0": {"fill": "median"}, "x3": {"fill": "median"}, "g": {"fill": "mode"}}},
    ),
    "centiles": by_rows(skewed, CENTILES),
    "weights as an expression": by_rows(standards, CURVE),
    "init, 50 columns": by_rows(lambda rows: table(rows, 50), {}, rows=100_000, action="init"),
    "observations": by_rows(table, {}, action="observations"),
    "predict --keep --contributions": by_rows(
        table, {}, action="predict", request={"keep": ["t"], "contributions": True}, suffix=".csv"
    ),
    "predict to xlsx": by_rows(table, {}, rows=20_000, action="predict", suffix=".xlsx"),
    "predict centiles": by_rows(skewed, CENTILES, action="predict"),
    "predict --solve": by_rows(standards, CURVE, rows=100_000, action="predict", request={"solve": "conc"}),
    "docx, figures, locale": by_rows(table, {"output.formats": ["docx", "figures"], "report.locale": "de_DE"}),
    "csv and xlsx tables": by_rows(table, {"output.formats": ["csv", "xlsx"]}, rows=100_000),
    "levels of a focus": Case(30, "levels", _focus_levels),
    "subgroups": Case(100, "subgroups", _subgroups),
    "subgroups of four arms, Dunnett": Case(20, "subgroups", lambda count: _trial(count, "reference")),
    "subgroups of four arms, Tukey": Case(20, "subgroups", lambda count: _trial(count, "pairwise")),
    "baseline columns": Case(200, "columns", _baseline),
    "compared models": Case(20, "models", _compared),
    "absorbed factors": Case(10, "factors", _absorbed),
    "imputations": Case(100, "imputations", lambda count: Work(gappy(2_000), model(impute=count))),
    "imputed columns": Case(30, "columns", _imputed_columns),
    "lagged terms": Case(100, "lags", _lags),
    "centile levels": Case(10, "centiles", _centile_levels),
    "spline df": Case(50, "df", lambda df: Work(table(10 * FEW_ROWS), model(f"y ~ ns(x0, {df}) + x1 + x2"))),
    "season waves": Case(20, "waves", lambda waves: Work(dated(10 * FEW_ROWS), model(f"{PLAIN} + season(t, {waves})"))),
    "`at` values": Case(20, "values", _at_values),
    "hypotheses": Case(200, "hypotheses", _hypotheses),
    "blocks": Case(100, "blocks", _blocks),
    "history": Case(1000, "runs", lambda runs: Work(dated(2_000), MONITOR, action="next night", earlier_runs=runs)),
    "init, wide": Case(500, "columns", lambda width: Work(table(5_000, width), action="init")),
}

EVERY_TERM = "y ~ . - w - t"
CORE = {
    "500 predictors": by_rows(lambda rows: table(rows, 500), model(EVERY_TERM), rows=100_000),
    "1,000 levels": by_rows(lambda rows: table(rows, level=1000), model("y ~ x0 + level"), rows=100_000),
    "splines and interactions": by_rows(table, model("y ~ ns(x0, 5) * g + poly(x1, 3) + x2 * x3")),
    "HAC": by_rows(table, model(order="t", standard_errors="hac")),
    "ids": by_rows(table, {"data.id": "t"}),
    "stepwise": by_rows(lambda rows: table(rows, 16), model(EVERY_TERM, selection="stepwise", folds=20)),
    "best subsets": by_rows(lambda rows: table(rows, 16), model(EVERY_TERM, selection="best")),
    "workbook": by_rows(table, {}, rows=100_000, suffix=".xlsx"),
    "decimal-comma CSV": by_rows(table, {}, suffix=".csv"),
    "Stata": by_rows(table, {}, suffix=".dta"),
    "SQL": by_rows(table, {}, suffix=".db"),
    "observations.csv": by_rows(table, {"output.observations": "csv"}),
}

LIMITS = {
    "most contrasts": Case(16, "levels", lambda levels: _focus_levels(max(levels, 2), "pairwise")),
    "most subgroups": Case(240, "subgroups", lambda count: _subgroups(count, 12)),
    "most absorbed factors": Case(12, "factors", _absorbed),
    "most imputations": Case(200, "imputations", lambda count: Work(gappy(2_000), model(impute=count))),
    "most lags": Case(400, "lags", _lags),
    "most blocks": Case(200, "blocks", _blocks),
    "most hypotheses": Case(2500, "hypotheses", _hypotheses),
    "most gates": Case(1000, "gates", _gates),
}
