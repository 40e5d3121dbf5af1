"""Page 1, which a manager can act on alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from regreport.analysis.finding import Finding
from regreport.report import phrases
from regreport.report.blocks import Bullets, Paragraph
from regreport.report.panels import Axis, Ink, Mark, Panel, identity, scatter
from regreport.report.typeface import wrap
from regreport.results.findings import CODES
from regreport.results.types import Results
from regreport.results.verdicts import TITLES, VERDICTS, harm, observation
from regreport.text import count, listing, percent

# In points, on Letter, which is the shorter paper: the room beside the figure, and what all other text shares.
_BESIDE_FIGURE, _SHARED = 190, 290


@dataclass(frozen=True)
class Summary:
    question: str
    figures: list[tuple[str, str]]
    panel: Panel
    effects: Bullets
    caveat: str
    verdicts: Sequence[tuple[str, str, str, str]]
    advice: Bullets


def _height(text: str, room: float, size: float = 10.4) -> float:
    return len(wrap(text, size, 0.97 * room, 99)) * 1.36 * size + 4


def _within(items: list[Paragraph], room: float, height: float) -> list[Paragraph]:
    kept: list[Paragraph] = []
    for item in items:
        height -= _height(f"{item.opener} {item.text} Try {item.code}", room)
        if height < 0 and kept:
            break
        kept.append(item)
    return kept


def _room_for_advice(r: Results) -> float:
    verdicts = sum(_height(observation(name, found, r.names), 325, 9.9) + 3 for name, found in r.assumptions.items())
    gates = 30 + 14 * min(sum(not gate.passed for gate in r.gates), 3) if not r.passed else 0
    heading = 20 * (len(r.title) > 45) + 18 * bool(r.group)
    return _SHARED - verdicts - gates - heading - _height(_question(r), 487, 11.5)


def _question(r: Results) -> str:
    labels = list(map(r.names.label, r.ranked))
    shown = 2 if sum(map(len, labels[:5])) > 120 else 5
    asked = f"How does {phrases.response(r)} vary with {listing(labels, shown + (len(labels) == shown + 1))}?"
    asked = asked if labels else f"What is the typical {phrases.response(r)}?"
    tested = f" and tested on {count(r.rows.test, 'other')}" if r.rows.test else ""
    excluded = f"; {r.rows.excluded:,} more could not be used or were filtered out" if r.rows.excluded else ""
    reasons = {item.reason for item in r.rows.reasons}
    if reasons in ({"missing"}, {"filter"}):
        verb = "lacked a value" if "missing" in reasons else "did not meet the filter"
        excluded = f"; {r.rows.excluded:,} more {verb}"
    source = r.sources[0].name if len(r.sources) == 1 else count(len(r.sources), "file")
    return f"{asked} The model was fitted to {count(r.rows.train, 'row')} of {source}{tested}{excluded}."


def _figures(r: Results) -> list[tuple[str, str]]:
    judged, rows = (r.validation, "test") if r.validation else (r.training, "training")
    about = (f" in {phrases.modelled(r)}" if r.fitted.scale else "") + (" about zero" if not r.fit.centered else "")
    explained = r.validation.r_squared if r.validation and r.fit.centered else r.fit.r_squared
    if r.validation and r.fit.centered and r.validation.r_squared_own_mean < explained - 0.05:
        about += " about the training mean"
    where = rows if r.fit.centered else "training"
    return [
        (phrases.typical_error(r, judged), f"typical error of a prediction, on {rows} rows (RMSE)"),
        (
            percent(explained) if explained > 0 else "None",
            f"of the variation{about} is explained, on {where} rows (R²)",
        ),
        (
            percent(judged.pi_coverage),
            f"of {rows} rows fall inside their {phrases.level(r)} prediction interval",
        ),
    ]


def observed_panel(r: Results, size: tuple[int, int], title: str = "") -> Panel:
    train, test = r.views.observed, r.views.observed_test
    both = test is not None and not train.extremes and r.row_level
    marks = [identity(train.x, train.y), *(scatter(test, "second") if test and both else []), *scatter(train)]
    key: list[tuple[str, Ink]] = [("Training rows", "main"), ("Test rows", "second")]
    heading = phrases.modelled_heading(r)
    return Panel(title, Axis(f"Fitted {heading}"), Axis(f"Observed {heading}"), marks, size, key * both)


def line_panel(r: Results, size: tuple[int, int]) -> Panel | None:
    """With one predictor: the rows, the fit and both of its bands."""
    if not r.views.simple:
        return None
    name, cloud, (mean, case) = r.views.simple
    marks = [
        Mark("band", mean.x, [mean.low, mean.high], "second"),
        *(Mark("dashes", case.x, limit, "guide") for limit in (case.low, case.high)),
        *scatter(cloud),
        Mark("line", mean.x, mean.fitted, "second"),
    ]
    return Panel("", phrases.axis_of(r, name), Axis(phrases.response_heading(r)), marks, size)


def _effects(r: Results) -> tuple[list[Paragraph], str]:
    items, shown = [], 0
    for name in r.ranked[:8]:
        own = [effect for effect in r.effects if effect.name == name]
        own = [effect for effect in own if effect.kind == "per"] or own
        strongest = sorted(own, key=lambda effect: effect.p_value)[:2]
        items += [Paragraph(phrases.effect_sentence(r, e), f"{r.names.label(name)}:") for e in own if e in strongest]
    items = _within(items, 255, _BESIDE_FIGURE + min(_room_for_advice(r) - 50, 0))
    shown = len(items) + sum(effect.kind == "per" for effect in r.effects)
    if not items:
        reason = "No predictor has an effect that one number can state; see the model's section."
        return [Paragraph(reason if r.ranked else "With no predictors, the model is the mean alone.")], ""
    fixed = "Each holds the other predictors fixed. " if len(r.ranked) > 1 else ""
    more = " The report lists the rest." if shown < len(r.effects) else ""
    return items, f"{fixed}These are associations, and need not be causes.{more}"


def advice(finding: Finding) -> Paragraph:
    return Paragraph(finding.message, f"{finding.severity.capitalize()}.", finding.remedy)


def first_advice(r: Results) -> list[Paragraph]:
    """A remedy is given once, and a long one only in its own section."""
    items, given = [], {""}
    # The verdicts above already say what was seen.
    seen = {
        CODES[name]: Paragraph(harm(name, found, r.fit.n), f"{TITLES[name]}.", found.remedy)
        for name, found in r.assumptions.items()
    }
    for item in (seen.get(finding.code) or advice(finding) for finding in r.findings):
        text = item.text + (" The assumptions section gives a formula to try." if len(item.code) > 160 else "")
        text += " The same change should help." if item.code in given - {""} and len(item.code) <= 160 else ""
        items.append(Paragraph(text, item.opener, "" if item.code in given or len(item.code) > 160 else item.code))
        given.add(item.code)
    return _within(items, 475, _room_for_advice(r))


def summary(r: Results) -> Summary:
    effects, caveat = _effects(r)
    steps = first_advice(r)
    if more := len(r.findings) - len(steps):
        steps.append(Paragraph(f"The appendix has {count(more, 'more finding')}."))
    if r.passed and not any(finding.severity != "note" for finding in r.findings):
        steps.insert(
            0,
            Paragraph("Nothing was found that calls for a change. Use the model within the range of these data."),
        )
    steps = steps or [Paragraph("Look into the failed gate before using the model.")]
    if not r.rows.test and r.rows.train >= 100 and len(steps) < 4:
        steps.append(
            Paragraph(
                "No rows were held out, so the figures above may flatter the model.",
                code="split: {train: 0.7}",
            )
        )
    verdicts = [
        (TITLES[name], found.verdict, VERDICTS[found.verdict], observation(name, found, r.names))
        for name, found in r.assumptions.items()
    ]
    panel = line_panel(r, (200, 185)) or observed_panel(r, (200, 185))
    return Summary(_question(r), _figures(r), panel, Bullets(effects), caveat, verdicts, Bullets(steps))
