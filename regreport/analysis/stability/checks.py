"""A few questions about the effect, each answered by its consequence. The sentences are in `messages/stability.j2`."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite
from typing import Any

from scipy.special import ndtr

from regreport.analysis.accounting import row_counts, share_lost
from regreport.analysis.anova import fit_summary
from regreport.analysis.assumptions.answer import assumptions
from regreport.analysis.assumptions.verdict import MINIMUM_DF
from regreport.analysis.dropout import Dropout, dropout
from regreport.analysis.focus.answer import Focus
from regreport.analysis.imputation import Imputation, imputation
from regreport.analysis.influence import influence
from regreport.analysis.judgement import Judgement, judged
from regreport.analysis.oddities import oddities
from regreport.analysis.questions import Context
from regreport.analysis.stability.answer import Form, Stability
from regreport.analysis.stability.quoting import Quoter
from regreport.analysis.stability.variants import Variant, as_restated
from regreport.model.covariance.sandwich import allows_for

_STRONGEST_CORRELATION = 0.7
_SMALL_GROUP = 5
_ROWS_FOR_NORMAL_MEANS = 30
_UNDERSTATED = 1.25  # times the standard error
_VERY_FEW_CLUSTERS = 20
_POOR_OVERLAP = 0.5
_FEW_LOST, _MANY_LOST, _UNEQUAL_LOSS = 0.1, 0.2, 0.1
_MUCH_IMPUTED = 0.5  # of a contrast's variance


def dependence_doubts(context: Context) -> Iterator[Judgement]:
    """They bear on every estimate, with a focus or without."""
    found = context[assumptions].independence
    if found.verdict == "problem" and not found.allowed_for:
        yield judged("doubtful", "dependence", times=found.size)
    if found.correlation > _STRONGEST_CORRELATION:
        yield judged("doubtful", "strong_correlation", correlation=found.correlation)
    if context[oddities].repeated_ids and not context.usage.cluster:
        yield judged("doubtful", "repeated_ids")


def _differ(one: Dropout, other: Dropout, groups: int) -> bool:
    """By ten points, and by more than chance in the test of two proportions."""
    gap, pooled = one.lost / one.rows - other.lost / other.rows, (one.lost + other.lost) / (one.rows + other.rows)
    error = (pooled * (1 - pooled) * (1 / one.rows + 1 / other.rows)) ** 0.5
    return bool(gap > _UNEQUAL_LOSS and 2 * ndtr(-gap / error) * (groups - 1) < 0.05)


@dataclass(frozen=True)
class _Checks:
    context: Context
    effect: Focus
    found: Stability
    quoter: Quoter

    def _moved(self, variant: Variant, against: Variant) -> dict[str, Any]:
        """Of the contrast that fares worst."""
        before, after = max(
            zip(against.contrasts, variant.contrasts, strict=True),
            key=lambda pair: (pair[1].unsettles, isfinite(pair[1].shift) and abs(pair[1].shift)),
        )
        return self.quoter.compared(before, after)

    def _smallest_group(self) -> tuple[int, str]:
        """Without groups, half of the rows lie on each side of the median."""
        sizes = [(own.n, str(self.quoter.value(own.level))) for own in self.effect.means if own.n]
        return min(sizes, default=(self.context.model.fit.n // 2, ""))

    def rows(self) -> Judgement:
        trimmed, flagged = self.found.variant("trimmed"), self.context[influence].flagged
        rows, level = self._smallest_group()
        if level and rows < _SMALL_GROUP:
            return judged("doubtful", "small_group", rows=rows, level=level)
        if trimmed:
            moved = self._moved(trimmed, self.found.variants[0]) if trimmed.contrasts else None
            if trimmed.unsettles:
                return judged("doubtful", "rests_on_rows", rows=flagged, moved=moved)
            return judged("holds", "survives_trimming", rows=flagged, moved=moved)
        if flagged or self.context.model.fit.df < MINIMUM_DF:
            return judged("unchecked", "too_few_to_trim")
        return judged("holds", "no_unusual_rows", pull=self.found.largest_pull)

    def _doubts_on_errors(self) -> Iterator[Judgement]:
        fit, reported, robust = self.context[fit_summary], self.found.variants[0], self.found.variant("hc3")
        yield from dependence_doubts(self.context)
        if fit.lopsided_clusters:
            yield judged("doubtful", "lopsided_clusters")
        if clusters := fit.too_few_clusters:
            clear = [own for own in reported.contrasts if own.side]
            narrowly = (abs(own.estimate) < _UNDERSTATED * (own.ci_high - own.estimate) for own in clear)
            if clusters < _VERY_FEW_CLUSTERS or any(narrowly):
                yield judged("doubtful", "effect_few_clusters", clusters=clusters)
        if robust and fit.df_residual >= MINIMUM_DF:
            for before, after in zip(reported.contrasts, robust.contrasts, strict=True):
                if after.unsettles or after.std_error > _UNDERSTATED * before.std_error:
                    yield judged("doubtful", "errors_differ", moved=self.quoter.compared(before, after))
        tails, (rows, level) = self.context[assumptions].normality, self._smallest_group()
        if tails.verdict == "problem" and tails.shape.startswith("long") and rows < _ROWS_FOR_NORMAL_MEANS:
            yield judged("doubtful", "heavy_tails", rows=rows if level else fit.n, level=level)

    def errors(self) -> Judgement:
        if doubt := next(self._doubts_on_errors(), None):
            return doubt
        fit, other = self.context[fit_summary], self.found.variant("hc3") or self.found.variant("classical")
        if fit.df_residual < MINIMUM_DF or not other:
            return judged("unchecked", "too_few_for_errors")
        pairs = zip(self.found.variants[0].contrasts, other.contrasts, strict=True)
        tested = [(before, after) for before, after in pairs if isfinite(before.std_error + after.std_error)]
        if not tested:
            return judged("unchecked", "too_few_for_errors")
        moved = self.quoter.compared(*max(tested, key=lambda pair: abs(pair[1].std_error / pair[0].std_error - 1)))
        if other.name == "hc3":
            return judged("holds", "errors_agree", moved=moved)
        return judged("holds", "errors_allow", moved=moved, allows=allows_for(self.context.model.covariance))

    def form(self, form: Form) -> Judgement:
        curved, bend, overlap = self.found.variant("curved"), form.bend, form.overlap
        sample = self.found.variant("sample")
        moved, sampled = curved and self._moved(curved, sample or self.found.variants[0]), sample and sample.n
        if curved and curved.unsettles and moved and moved["defined"]:
            return judged("doubtful", "curves_move", moved=moved, sampled=sampled)
        if overlap and overlap.share > _POOR_OVERLAP:
            level, other = map(self.quoter.group, (overlap.level, overlap.other))
            return judged("doubtful", "poor_overlap", share=overlap.share, level=level, other=other)
        halves = bend and self.quoter.halves(bend, self.found.variants[0].contrasts[0])
        # One slope is then more than twice the other.
        if bend and bend.p_value < 0.01 and abs(bend.upper - bend.lower) > max(abs(bend.upper), abs(bend.lower)) / 2:
            return judged("doubtful", "effect_bends", halves=halves, p_value=bend.p_value)
        if moved and moved["defined"]:
            return judged("holds", "curves_agree", moved=moved, sampled=sampled)
        if bend:
            return judged("holds", "effect_straight", halves=halves)
        if form.straight:
            return judged("unchecked", "no_room_for_curves")
        if overlap:
            return judged("holds", "groups_overlap")
        return judged("unchecked", "nothing_to_curve")

    def _imputed(self, found: Imputation) -> Judgement:
        """Quotes the contrast that imputing moves most."""
        rows, fmi, without = self.context[row_counts], found.focus_fmi, found.complete_cases.focus
        others = {(own.level, own.versus): as_restated(own) for own in without.contrasts} if without else {}
        pairs = [
            (own, other)
            for own in self.found.variants[0].contrasts
            if (other := others.get((own.level, own.versus))) and isfinite(own.estimate + other.estimate)
        ]
        farthest = max(pairs, key=lambda pair: abs(pair[0].estimate - pair[1].estimate), default=None)
        moved = farthest and self.quoter.compared(*farthest)
        tipping = self.found.tipping and self.quoter.tipping(self.found.tipping)
        evidence = {"share": rows.imputed / rows.train, "fmi": fmi, "moved": moved, "tipping": tipping}
        response = self.context.model.design.formula.response.names[0]
        responses = sum(own.imputed.n for own in found.variables if own.name == response)
        if fmi < _MUCH_IMPUTED and responses <= _MANY_LOST * rows.train:
            return judged("holds", "imputed", **evidence)
        return judged("doubtful", "much_imputed", **evidence)

    def missing(self) -> Judgement:
        share = share_lost(self.context[row_counts])
        imputed = self.context[imputation]
        if not share and not imputed:
            return judged("holds", "none_lost")
        groups = sorted((own for own in self.context[dropout] or [] if own.rows), key=lambda own: own.lost / own.rows)
        shares = [own.lost / own.rows for own in groups]
        if groups and (unlike := [own for own in groups if _differ(own, groups[0], len(groups))]):
            ends = (unlike[-1], groups[0])
            most, least = ({"level": self.quoter.group(own.level), "share": own.lost / own.rows} for own in ends)
            return judged("doubtful", "unequal_dropout", most=most, least=least)
        if imputed and share > _FEW_LOST:
            return judged("doubtful" if share > _MANY_LOST else "unchecked", "not_imputed", share=share)
        if imputed:
            return self._imputed(imputed)
        if share > _MANY_LOST:
            return judged("doubtful", "many_lost", share=share)
        if share > _FEW_LOST:
            return judged("unchecked", "some_lost", share=share)
        return judged("holds", "few_lost", share=share, by_group=shares if any(shares) else [])


def checks(context: Context, effect: Focus, found: Stability) -> list[Judgement]:
    own = _Checks(context, effect, found, Quoter(context.model, context.names, effect))
    answers: dict[str, Judgement] = {"rows": own.rows(), "errors": own.errors()}
    if found.form and (effect.covariates or found.form.straight):
        answers["form"] = own.form(found.form)
    answers["missing"] = own.missing()
    return [answer.as_check(name) for name, answer in answers.items()]
