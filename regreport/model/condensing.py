"""Fewer rows with the same cross-products, where one factor has many levels.

The rows of a level are their mean, and their departures from it. The departures are zero in every dummy of the factor,
so they make a narrow triangle, and only one row for each level is left to go through the wide one.
"""

import numpy as np

from regreport.data.arrow import Array
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch
from regreport.model.design import Design, Span, block_rows
from regreport.model.triangle import upper_of


def condensed(design: Design, span: Span, rows: Batch, weights: str | None) -> Array:
    """Weighted rows of the design matrix."""
    from scipy import sparse

    (node,), others = span.factors, np.delete(np.arange(design.width + 1), span.columns)
    levels = design.levels_of(node) or ()
    present, level = np.unique(factor_of(node, rows).recode(levels), return_inverse=True)
    values = np.vstack([design.matrix(block)[:, others] for block in rows.blocks(block_rows(design))])
    weight = rows.numbers[weights] if weights else np.ones(len(rows))
    totals = np.bincount(level, weight)
    means = sparse.csr_array((weight, (level, np.arange(len(rows))))) @ values / totals[:, None]
    within = upper_of((values - means[level]) * np.sqrt(weight)[:, None])

    found = np.zeros((len(present) + len(within), design.width + 1), order="F")
    found[:, others] = np.vstack([means * np.sqrt(totals)[:, None], within])
    dummy = present - (len(levels) - span.width)
    own = np.flatnonzero(dummy >= 0)  # the reference has none
    found[own, span.start + dummy[own]] = np.sqrt(totals[own])
    return found
