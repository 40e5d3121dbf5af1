"""The lines of page 1 that say what the model found, when the config names no focus."""

from dataclasses import dataclass
from math import isnan

from regreport.analysis.headlines import Headline
from regreport.report import phrases
from regreport.results.types import Results
from regreport.text import p_phrase
from regreport.wording import say

_ROOM = 560  # characters


@dataclass(frozen=True)
class Line:
    name: str
    sentence: str
    caveat: str = ""
    varies: str = ""
    """Whether the effect differs with the predictors that it interacts with."""


def _varies(r: Results, headline: Headline) -> str:
    if not headline.others:
        return ""
    p = headline.interaction_p_value
    partners = list(map(r.names.label, headline.others))
    return say("effect_varies", partners=partners, p="" if isnan(p) else p_phrase(p), clear=p < 1 - r.model.confidence)


def _in_full(r: Results, headline: Headline) -> list[Line]:
    """Subgroups that do not clearly differ are better told by their average."""
    by_subgroup = bool(headline.subgroups) and headline.interaction_p_value < 1 - r.model.confidence
    effects = headline.subgroups if by_subgroup else headline.effects
    averaged = bool(headline.others) and not by_subgroup
    return [
        Line(
            **phrases.told(r, effect, averaged=averaged),
            varies=_varies(r, headline) if effect is effects[-1] else "",
        )
        for effect in effects
    ]


def _in_brief(r: Results, headline: Headline) -> Line:
    if headline.obstacle:
        others = list(map(r.names.label, headline.others))
        return Line(headline.name, say("effect_obstacle", obstacle=headline.obstacle, others=others))
    averaged, varies = bool(headline.others), _varies(r, headline)
    if len(headline.effects) == 1:
        return Line(**phrases.told(r, headline.effects[0], averaged=averaged), varies=varies)
    sentence = phrases.levels_sentence(r, headline.effects, headline.p_value)
    return Line(headline.name, say("effect_on_average", sentence=sentence) if averaged else sentence, varies=varies)


def _worth_a_line(r: Results) -> list[Headline]:
    """Those with an effect come first. Columns that are tied together share one line."""
    explained: list[Headline] = []
    for headline in r.headlines:
        repeats = any(own.obstacle == "tied" and headline.name in own.others for own in explained)
        if headline.obstacle in ("tied", "apart") and not repeats:
            explained.append(headline)
    return [headline for headline in r.headlines if headline.effects] + explained


def _whole_factors(r: Results) -> list[Line]:
    """Where no level may be named, a factor's own test is all that there is to say."""
    tests = {term.term: term.p_value for term in r.terms}
    names = [name for name in r.ranked if name in r.model.references and not isnan(tests.get(name, float("nan")))]
    return [Line(name, phrases.factor_sentence(r, phrases.level_count(r, name), tests[name])) for name in names]


def _doubtful_last(sets: list[list[Line]]) -> list[Line]:
    """Lines that end on whether their effect varies stay together."""
    together = [part for own in sets for part in ([own] if own[-1].varies else [[line] for line in own])]
    return [line for own in sorted(together, key=lambda own: all(line.caveat for line in own)) for line in own]


def lines(r: Results, most: int) -> list[Line]:
    """A line for each predictor that there is room for, and then its whole set of levels or subgroups, or none."""

    def fits(sets: list[list[Line]]) -> bool:
        every = [line for own in sets for line in own]
        length = sum(len(r.names.label(line.name) + line.sentence + line.caveat + line.varies) for line in every)
        return len(every) == 1 or (len(every) <= most and length <= _ROOM)

    headlines = _worth_a_line(r)[:most]
    sets = [[line] for line in [_in_brief(r, headline) for headline in headlines] or _whole_factors(r)[:most]]
    while sets and not fits(sets):
        sets.pop()
    for place, headline in enumerate(headlines[: len(sets)]):
        fuller = [*sets[:place], _in_full(r, headline), *sets[place + 1 :]]
        if headline.effects and fits(fuller):
            sets = fuller
    return _doubtful_last(sets)
