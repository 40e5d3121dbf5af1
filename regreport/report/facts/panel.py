"""For what any section says of absorbed effects."""

from math import isfinite

from regreport.analysis.within import SAMPLED_ROWS, WHOLE_ROWS
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.wording import say


def absorbed(r: Results) -> Json | None:
    """`share` is what the effects explain alone, and `sampled` the size of the sample in which curves were sought."""
    if not r.model.absorb:
        return None
    factors = list(map(r.names.label, r.model.absorb))
    levels = r.model.absorb.values()
    counted = [say("factor_with_levels", name=name, levels=n) for name, n in zip(factors, levels, strict=True)]
    return {
        "factors": factors,
        "counted": counted,
        "meaning": say("absorbed_meaning", factors=factors, counted=counted),
        "share": r.fit.ss_absorbed / r.fit.ss_total if r.fit.ss_total else 0.0,
        "singletons": r.rows.lost_to("singleton"),
        "sampled": SAMPLED_ROWS if r.fit.n > WHOLE_ROWS else 0,
    }


def has_mean_limits(r: Results) -> bool:
    """Only classical errors can say how uncertain a row's own effects are."""
    return not r.model.absorb or any(isfinite(row["ci_low"]) for row in r.deciles.train.low.rows)
