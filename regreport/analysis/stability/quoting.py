"""Contrasts as page 1 quotes them: in the response's units, or as changes in percent where it is logged."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from regreport.amounts import in_format, with_unit
from regreport.analysis.focus.answer import Focus
from regreport.analysis.stability.form import Bend
from regreport.analysis.stability.tipping import Tipping
from regreport.analysis.stability.variants import Restated
from regreport.model.names import Names, difference_unit
from regreport.model.prediction import Model
from regreport.text import decimals_for, fixed, number
from regreport.wording import say

_MOST_PLACES = 7


@dataclass(frozen=True)
class Quoter:
    model: Model
    names: Names
    effect: Focus

    @property
    def as_ratio(self) -> bool:
        return bool(self.model.scale and self.model.scale.is_log)

    @property
    def unit(self) -> str:
        return "%" if self.as_ratio else difference_unit(self.names.unit(self.model.design.formula.response))

    def shown(self, value: float) -> float:
        if self.model.scale and self.as_ratio:
            return float(self.model.scale.percent(np.array(value)))
        return value

    def places(self, contrast: Restated) -> int:
        """Two digits of the interval's half-width, and at most three of the effect."""
        reach = (self.shown(contrast.ci_high) - self.shown(contrast.ci_low)) / 2
        size = abs(self.shown(contrast.estimate))
        return min(decimals_for(reach, 2), decimals_for(size + reach, 3)) if isfinite(reach) else decimals_for(size, 3)

    def value(self, level: str | float) -> str:
        return level if isinstance(level, str) else self.names.value(self.effect.variable, level)

    def group(self, level: str) -> str:
        return say("name_level", name=self.names.label(self.effect.variable), level=level)

    def pair(self, contrast: Restated) -> str:
        return say("contrast_label", kind="named", level=self.value(contrast.level), versus=self.value(contrast.versus))

    def _text(self, value: float, places: int) -> str:
        shown = self.shown(value)
        plain = isfinite(shown) and places <= _MOST_PLACES
        text = fixed(shown, max(places, 0)) if plain else number(shown)
        on_null = plain and value and text == fixed(0, max(places, 0))
        if on_null:
            return self._text(value, places + 1)
        return f"+{text}" if self.as_ratio and shown > 0 else text

    def _amount(self, value: float, places: int) -> str:
        return with_unit(self._text(value, places), self.unit)

    def _interval(self, contrast: Restated, places: int) -> str:
        low = (with_unit if self.as_ratio else in_format)(self._text(contrast.ci_low, places), self.unit)
        return say("stability_limits", low=low, high=self._amount(contrast.ci_high, places))

    def compared(self, before: Restated, after: Restated) -> dict[str, Any]:
        places, pair = self.places(before), self.pair(before) if len(self.effect.contrasts) > 1 else None
        return {
            "subject": say("stability_subject", pair=pair),
            "pair": pair,
            "defined": isfinite(before.estimate + after.estimate),
            "before": self._amount(before.estimate, places),
            "after": self._amount(after.estimate, places),
            "limits_before": self._interval(before, places),
            "limits_after": self._interval(after, places),
        }

    def tipping(self, found: Tipping) -> dict[str, Any]:
        size = with_unit(number(abs(self.shown(found.shift)), 2), self.unit)
        return {"group": found.group, "size": size, "higher": found.shift > 0}

    def halves(self, bend: Bend, reported: Restated) -> dict[str, Any]:
        places = self.places(reported)
        return {
            "subject": say("stability_subject", pair=None),
            "name": self.names.label(self.effect.variable),
            "lower": self._amount(bend.lower, places),
            "upper": self._amount(bend.upper, places),
            "p_value": bend.p_value,
        }
