"""The imputer on its own, with fits and pooling that owe nothing to the product."""

from contextlib import closing, contextmanager
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from regreport.config.loading import load_config
from regreport.data.batch import concatenate
from regreport.data.readers import open_table
from regreport.data.scan import scan
from regreport.data.store import Store
from regreport.model.imputation import completions
from regreport.parallel import Pool, single_threaded_blas
from regreport.results.assemble import prepare


@contextmanager
def imputer(frame, formula, *, auxiliary=(), id=None, split=None, pool=None, response=False, **model):
    """The study, and a function of m and seed that gives the completions."""
    settings = {"formula": formula, "impute": {"auxiliary": list(auxiliary)}} | model
    config = load_config({"data": {"path": "-", "id": id}, "model": settings, "split": split})
    with closing(Store()) as store, single_threaded_blas(), np.errstate(all="ignore"):
        table = scan(config, [lambda: open_table(frame, config.data)], [], pool or Pool(), store, {})
        study, usage = prepare(table, config), table.usage
        lacking = concatenate(table.incomplete.reduce(lambda batch: [batch]))
        if not response:
            lacking = lacking[~np.isnan(lacking.numbers[usage.formula.response.names[0]])]
        if split:
            lacking = lacking[study.splitter.trains(lacking)]
        rows = table.incomplete.holding([lacking])
        yield study, partial(completions, study, rows, usage.formula, auxiliary=usage.auxiliary, cluster=usage.cluster)


def completed(frame, formula, *, m=5, seed=1, **settings):
    """m copies of the frame with the imputed values in place."""
    frames = []
    with imputer(frame, formula, **settings) as (_, draw):
        for batch in draw(m=m, seed=seed):
            columns = {name: own.texts().to_pylist() for name, own in batch.factors.items()} | batch.numbers
            frames.append(frame.copy())
            for name in columns.keys() & set(frame) - set(settings.get("auxiliary", ())):
                if frame[name].isna().any():
                    frames[-1].loc[frame.index[batch.row - 1], name] = columns[name]
    return frames


def pooled(fits):
    """Estimates, standard errors and half-widths of 95% intervals (Rubin 1987; Barnard and Rubin 1999)."""
    estimates, variances, df = (np.array(own) for own in zip(*fits, strict=True))
    between = (1 + 1 / len(fits)) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    share = between / total
    observed = df[0] * (df[0] + 1) / (df[0] + 3) * (1 - share)
    df = 1 / (share**2 / (len(fits) - 1) + 1 / observed)
    return estimates.mean(axis=0), np.sqrt(total), stdtrit(df, 0.975) * np.sqrt(total)


def least_squares(y, columns, *, weight=1.0, cluster=None, absorb=None):
    """The slopes, their variances and the degrees of freedom."""
    matrix, lost = np.column_stack([np.ones(len(y)), *columns, y]).astype(float), 0
    if absorb is not None:
        matrix[:, 1:] -= pd.DataFrame(matrix[:, 1:]).groupby(np.asarray(absorb)).transform("mean").to_numpy()
        lost = len(set(absorb)) - 1
    matrix *= np.sqrt(np.asarray(weight)).reshape(-1, 1)
    x, y = matrix[:, :-1], matrix[:, -1]
    bread = np.linalg.inv(x.T @ x)
    slopes, df = bread @ x.T @ y, len(y) - len(bread) - lost
    errors = y - x @ slopes
    covariance = bread * (errors @ errors) / df
    if cluster is not None:
        scores = pd.DataFrame(x * errors[:, None]).groupby(np.asarray(cluster)).sum().to_numpy() @ bread
        df = len(scores) - 1
        covariance = scores.T @ scores * len(scores) / df
    return slopes[1:], np.diag(covariance)[1:], df
