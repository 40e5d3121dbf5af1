"""Which values are missing together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.analysis.accounting import row_counts, share_lost
from regreport.analysis.baseline import MANY_LOST
from regreport.analysis.imputable import Imputable
from regreport.analysis.questions import Context, question
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.screening import is_missing
from regreport.disclosure import Public

_MOST_PATTERNS = 10


@dataclass(frozen=True)
class Pattern:
    lacking: Public[list[str]]
    rows: Public[int]
    imputed: Public[int]


@dataclass(frozen=True)
class Missing:
    """Of the rows that the filter keeps, and the columns that the model needs."""

    complete: Public[int]
    incomplete: Public[int]
    columns: Public[dict[str, int]]
    """How many rows lack each, the most first. A row may count more than once."""
    imputed: Public[dict[str, int]]
    """How many values of each were imputed."""
    patterns: list[Pattern]
    """The commonest."""


def _patterns(names: Sequence[str], imputable: Imputable | None, batch: Batch) -> Counter[bytes]:
    """A byte for each column, and a last one for whether the row is imputed."""
    imputed = imputable(batch) if imputable else np.zeros(len(batch), bool)
    flags = np.column_stack([*(is_missing(batch, name) for name in names), imputed])
    distinct, counts = np.unique(flags.view(f"V{len(names) + 1}"), return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


@question()
def missing(context: Context) -> Missing | None:
    if not context.complete_cases and share_lost(context[row_counts]) <= MANY_LOST:
        return None
    plain, names = context.complete_cases or context, context.usage.required
    imputable = Imputable.of(context.usage, context.config, plain.study.splitter) if context.complete_cases else None
    rows, imputed = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for flags, n in plain.table.incomplete.reduce(partial(_patterns, names, imputable), LIGHT).items():
        lacking = tuple(name for name, flag in zip(names, flags, strict=False) if flag)
        rows[lacking] += n
        imputed[lacking] += n * flags[-1]

    def by_column(counts: Counter[tuple[str, ...]]) -> dict[str, int]:
        totals = Counter({name: sum(n for lacking, n in counts.items() if name in lacking) for name in names})
        return dict((+totals).most_common())

    commonest = sorted(rows, key=lambda lacking: (-rows[lacking], lacking))[:_MOST_PATTERNS]
    return Missing(
        complete=plain.study.n + plain.study.n_test,
        incomplete=rows.total(),
        columns=by_column(rows),
        imputed=by_column(imputed),
        patterns=[
            Pattern(list(lacking), rows=rows[lacking], imputed=imputed[lacking])
            for lacking in commonest
            if rows[lacking] >= plain.study.fewest_rows
        ],
    )
