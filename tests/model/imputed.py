"""The imputer on its own, with fits and pooling that owe nothing to the product."""

from contextlib import closing, contextmanager
from functools import partial

import numpy as np

from regreport.config.loading import load_config
from regreport.data.batch import concatenate
from regreport.data.readers import open_table
from regreport.data.scan import scan
from regreport.data.store import Store
from regreport.model.imputation import completions
from regreport.parallel import Pool, single_threaded_blas
from regreport.results.assemble import prepare


@contextmanager
def imputer(frame, formula, *, auxiliary=(), id=None, split=None, pool=None, **model):
    """The study, and a function of m and seed that gives the completions."""
    settings = {"formula": formula, "impute": {"auxiliary": list(auxiliary)}} | model
    config = load_config({"data": {"path": "-", "id": id}, "model": settings, "split": split})
    with closing(Store()) as store, single_threaded_blas(), np.errstate(all="ignore"):
        table = scan(config, [lambda: open_table(frame, config.data)], [], pool or Pool(), store, {})
        study, usage = prepare(table, config), table.usage
        lacking = concatenate(table.incomplete.reduce(lambda batch: [batch]))
        lacking = lacking[study.splitter.trains(lacking) & ~np.isnan(lacking.numbers[usage.formula.response.names[0]])]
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
