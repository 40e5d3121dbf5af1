"""For the fitted equation."""

from math import isnan

from regreport.model.design import INTERCEPT
from regreport.report.digits import places_for, to_places
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import brief, decimals_for

_EQUATION_CHARACTERS = 700


def written(r: Results) -> Json:
    """Each term has its signed `amount`, and a `label` unless it is the intercept. A long equation is cut short."""
    known = [item for item in r.coefficients if not isnan(item.estimate)]
    terms: list[Json] = []
    length = 0
    for item in known:
        if length > _EQUATION_CHARACTERS:
            break
        places = max(places_for(item.estimate, item.std_error), decimals_for(item.estimate, 4))
        size = brief(abs(item.estimate), 8) if r.fit.perfect else to_places(abs(item.estimate), places)
        minus, plus = ("−\xa0", "+\xa0") if terms else ("−", "")
        amount, label = (minus if item.estimate < 0 else plus) + size, "" if item.term == INTERCEPT else item.label
        terms.append({"amount": amount, "label": label})
        length += len(f"{amount} · {label}" if label else amount)
    return {"terms": terms, "more": len(known) - len(terms)}
