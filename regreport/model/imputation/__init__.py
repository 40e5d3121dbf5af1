"""Multiple imputation by chained equations. docs/missing.md describes the method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np

from regreport.config.formula import Formula
from regreport.data.batch import Batch, concatenate
from regreport.data.rows import LIGHT, Rows
from regreport.model.imputation.chain import Chain, first_chain
from regreport.model.imputation.problem import pose
from regreport.model.study import Study
from regreport.parallel import Pool

_CELLS_AT_ONCE = 100_000_000  # each running chain has its own matrix


def completions(
    study: Study,
    incomplete: Rows,
    formula: Formula,
    *,
    auxiliary: Sequence[str],
    m: int,
    seed: int,
    cluster: str | None = None,
) -> Iterator[Batch]:
    """The incomplete rows, in their order, m times over with every gap filled. Each is drawn when it is wanted.

    They are training rows with a weight, cluster and absorbed levels. `study` holds the complete cases.
    """
    pieces = [piece for part in incomplete.map(_listed, LIGHT) for piece in part]
    if not pieces:
        return repeat(study.sample[:0], m)
    lacking = concatenate(pieces)
    streams = np.random.SeedSequence(seed).spawn(m + 1)
    with np.errstate(all="ignore"):
        start = first_chain(pose(study, lacking, formula, auxiliary=auxiliary, cluster=cluster), streams[0])
    # On a cluster the rows are already here, and sending them out for each chain would cost more than it saves.
    pool = study.rows.pool
    shared = not pool.remote and start.matrix.size * pool.width <= _CELLS_AT_ONCE
    return (pool if shared else Pool()).map(partial(_completed, start, lacking), streams[1:])


def _listed(batch: Batch) -> list[Batch]:
    return [batch]


def _completed(start: Chain, lacking: Batch, stream: np.random.SeedSequence) -> Batch:
    chain = start.branch(stream)
    with np.errstate(all="ignore"):
        chain.run(chain.problem.sweeps)
    drawn, names = chain.rows[chain.problem.places], chain.problem.formula.names
    return replace(
        lacking,
        numbers=lacking.numbers | {name: own for name, own in drawn.numbers.items() if name in names},
        factors=lacking.factors | {name: own for name, own in drawn.factors.items() if name in names},
    )
