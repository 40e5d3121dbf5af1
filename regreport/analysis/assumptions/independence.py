"""Do residuals move together, within clusters or from one row to the next?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, fdtri

from regreport.analysis.assumptions.verdict import ONE_SIDED, Check, Departure
from regreport.config.formula import names_in
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.model.block import Block
from regreport.model.fit import Fit
from regreport.model.inference import Covariance
from regreport.model.prediction import Model
from regreport.model.sums import Keyed, Lagged, Ties
from regreport.wording import say


def collect_clusters(cluster: str, block: Block) -> Keyed:
    columns = [np.ones(len(block.batch)), block.pearson, block.weight, block.weight * block.residual]
    return Keyed.of(block.batch.keys[cluster], columns)


def within_clusters(name: str, totals: Array, fit: Fit) -> tuple[list[Departure], list[Check]]:
    """The intraclass correlation by one-way analysis of variance, as Kish's design effect."""
    sizes, sums = totals.T[:2]
    groups, n = len(sizes), fit.n
    if groups == 1:
        return [], []
    if groups == n:
        return [Departure(1.0, 1.0, 1.0, name, "cluster")], []
    df = [groups - 1, n - groups]
    explained = (sums**2 / sizes).sum()
    f = (explained - sums.sum() ** 2 / n) / df[0] / (max(fit.sse - explained, 1e-15 * fit.sse) / df[1])
    typical = sizes @ sizes / n

    def inflation(ratio: float) -> float:
        correlation = (ratio - 1) / (ratio - 1 + (n - typical) / df[0])
        return float(np.sqrt(1 + (typical - 1) * max(correlation, 0)))

    p_value = fdtrc(*df, f)
    departure = Departure(inflation(f), inflation(f / fdtri(*df, 0.05)), p_value, name, "cluster")
    return [departure], [Check(say("test_between_clusters"), f, df, p_value, name)]


def means_are_fitted(totals: Array, fit: Fit) -> bool:
    """Whether the model gives each cluster its own mean, which leaves the intraclass correlation blind."""
    weights, sums = totals.T[2:]
    return bool(1 < len(totals) < fit.n and (sums**2 / weights).sum() < 1e-3 * fit.variance * len(totals))


def by_standard_errors(name: str, model: Model, clustered: Covariance) -> list[Departure]:
    """How far clustering inflates the errors of the coefficients that are not the clusters' own."""
    own = {j for span in model.design.spans if name in names_in(span.factors) for j in span.columns}
    columns = [j for j in model.fit.columns if j and j not in own]
    found = replace(model.inference, covariance=clustered).contrast(columns).std_error
    ratios, df = found / model.inference.classical().contrast(columns).std_error, clustered.df
    return [
        Departure(
            max(ratio, 1.0),
            max(ratio * np.sqrt(df / chdtri(df, 0.95)), 1.0),
            chdtrc(df, df * ratio**2),
            name,
            "cluster",
        )
        for ratio in ratios[np.isfinite(ratios)].tolist()
    ]


@dataclass
class Serial(Sums):
    lagged: Lagged
    ties: Ties

    def correlation(self, fit: Fit) -> float:
        return self.lagged.correlation(fit.sse)


def collect_serial(order: str, block: Block) -> Serial:
    residual = block.pearson[:, None]
    return Serial(Lagged.of(np.hstack([residual, block.basis]), residual, 1), Ties.of(block.batch.numbers[order]))


def in_sequence(name: str, serial: Serial, fit: Fit) -> tuple[list[Departure], list[Check]]:
    if serial.ties.count > fit.n / 2:  # the sequence would be mostly the file's, not the declared one
        return [], []
    products = 2 * serial.lagged.total[:, 0]  # Bartlett's weight at lag 1 of 1 is a half
    first, last = serial.lagged.head[0, 0], serial.lagged.tail[0, 0]
    r = serial.correlation(fit)
    durbin_watson = 2 - 2 * r - (first**2 + last**2) / fit.sse
    statistic = fit.n * products[0] ** 2 / (fit.sse - last**2 - products[1:] @ products[1:]) / fit.sse
    p_value = chdtrc(1, statistic)
    ends = np.minimum([abs(r), abs(r) + ONE_SIDED / np.sqrt(fit.n)], 0.9999)
    size, bound = np.sqrt((1 + ends) / (1 - ends))
    tests = [
        Check(say("test_durbin_watson"), durbin_watson, [], np.nan, name),
        Check(say("test_breusch_godfrey"), statistic, [1], p_value, name),
    ]
    # Residuals of a right model have r near -1/n, which makes the test too eager in short series.
    detected = max(p_value, chdtrc(1, fit.n * (r + 1 / fit.n) ** 2))
    return [Departure(size, bound, detected, name, "positive" if r > 0 else "negative")], tests
