"""The four verdicts, with the evidence for each."""

from collections.abc import Iterator

from regreport.analysis.boxcox import POWERS
from regreport.analysis.views import PANELS
from regreport.report import phrases
from regreport.report.blocks import Block, Figure, Paragraph, Section, Table
from regreport.report.columns import decimals, p_values, significant, words
from regreport.report.panels import Axis, Mark, Panel, identity, level, scatter
from regreport.results.types import Results
from regreport.results.verdicts import TITLES, VERDICTS, harm, observation
from regreport.text import fixed, listing, number

_MEASURES = {
    "linearity": "Missed curve ÷ Root MSE",
    "equal_variance": "Ratio of residual SDs",
    "normality": "Tail distance, in SDs",
    "independence": "Inflation of a standard error",
}
_SEEN = (
    (
        "Left: the residuals show no curve that is both clear and large.",
        "Left: a bend in the smooth line is a missed curve.",
    ),
    ("Middle: their size is fairly steady.", "Middle: their size is not steady, here or along a predictor."),
    (
        "Right: they show no clear, large departure from the normal line and its 95% band.",
        "Right: a tail leaves the 95% band of normal errors.",
    ),
)
_CURVATURES_PRINTED = 6


def _lead(r: Results) -> str:
    groups = {
        v: [TITLES[name].lower() for name, found in r.assumptions.items() if found.verdict == v] for v in VERDICTS
    }
    if len(groups["not_assessed"]) == len(TITLES):
        return f"The assumptions cannot be assessed: {r.assumptions.linearity.reason}."
    sentences = {
        "problem": "There is a problem with {}.",
        "ok": "Any departure from {} is too small to matter.",
        "inconclusive": "No departure from {} is clear, but these rows cannot rule one out.",
    }
    return " ".join(
        text.format(listing(groups[v], last="and" if v == "problem" else "or"))
        for v, text in sentences.items()
        if groups[v]
    )


def _verdicts(r: Results) -> Table:
    names, found = zip(*r.assumptions.items(), strict=True)
    columns = [
        words("assumption", "Assumption", map(TITLES.get, names)),
        words("verdict", "Verdict", (VERDICTS[item.verdict] for item in found)),
        words("measure", "Measure", map(_MEASURES.get, names)),
        decimals("size", "Size", (item.size for item in found), 2),
        decimals("upper_bound", "At most", (item.upper_bound for item in found), 2),
        decimals("tolerance", "Tolerance", (item.tolerance for item in found), 2),
        p_values("p_value", "p", (item.p_value for item in found)),
    ]
    note = (
        "Problem: detected (p < 0.0125) and larger than the tolerance. OK: "
        "the one-sided 95% bound (“at most”) is within "
        "it. The tolerances are a judgement, not a standard."
    )
    marked = [item.verdict == "problem" for item in found]
    return Table("assumptions", "The size of each departure.", columns, note, marked)


def _tests(r: Results) -> Table:
    tests = [(name, test) for name, found in r.assumptions.items() for test in found.tests]
    curves = sorted((pair for pair in tests if pair[1].name == "Curvature F"), key=lambda pair: pair[1].p_value)
    later = curves[_CURVATURES_PRINTED:]
    tests = [pair for pair in tests if pair not in later] + later
    columns = [
        words("assumption", "Assumption", (TITLES[name] for name, _ in tests)),
        words("test", "Test", (t.name + (f", {r.names.label(t.along)}" if t.along else "") for _, t in tests)),
        significant("statistic", "Statistic", (test.statistic for _, test in tests)),
        words("df", "df", ("; ".join(f"{df:,}" for df in test.df) for _, test in tests)),
        p_values("p_value", "p", (test.p_value if test.p_value == test.p_value else None for _, test in tests)),
    ]
    note = "With many rows a test detects departures too small to matter; with few it misses large ones."
    return Table("assumption_tests", "The named tests.", columns, note, most_rows=len(tests) - len(later))


def _problems(r: Results) -> Iterator[Paragraph]:
    given = set()
    for name, found in r.assumptions.items():
        if found.verdict != "problem":
            continue
        text = f"{observation(name, found, r.names)} {harm(name, found, r.fit.n)}"
        if name != "linearity" and r.assumptions.linearity.verdict == "problem":
            text += " A missed curve can cause this too, so mend that first."
        if name == "independence" and found.allowed_for:
            ratio = max(item.std_error / item.classical_std_error for item in r.sensitivity)
            text += f" They are up to {number(ratio, 2)} times the classical ones."
        if name == "equal_variance" and "formula" not in found.remedy:
            text += " If the precision of each row is known, give it in model.weights."
        yield Paragraph(text, f"{TITLES[name]}.", "" if found.remedy in given else found.remedy)
        given.add(found.remedy)
    if box := r.box_cox:
        limits = f" (95% CI {fixed(box.ci_low, 2)} to {fixed(box.ci_high, 2)})" if box.ci_low == box.ci_low else ""
        best = "no transform" if box.response == str(r.fitted.design.formula.response) else box.response
        text = f"The Box-Cox profile peaks at a power of {fixed(box.power, 2)}{limits}, which suggests {best}."
        yield Paragraph(text, "Transform.")


def _figures(r: Results) -> Iterator[Figure]:
    views, found = r.views, r.assumptions
    fitted, residual = (
        Axis(f"Fitted {phrases.modelled_heading(r)}"),
        Axis("Weighted residual" if r.model.weights else "Residual"),
    )
    quantiles = views.quantiles
    normal = [
        Mark("band", quantiles.x, views.quantile_band, "guide", stretches=False),
        identity(quantiles.x),
        *scatter(quantiles),
    ]
    panels = [
        Panel("Residuals against the fit", fitted, residual, [level(), *scatter(views.residuals)]),
        Panel("Scale-location", fitted, Axis("√|studentised residual|"), scatter(views.scale_location)),
        Panel("Normal Q-Q", Axis("Normal quantile"), Axis("Studentised residual"), normal),
    ]
    judged = (found.linearity, found.equal_variance, found.normality)
    caption = " ".join(said[item.verdict == "problem"] for said, item in zip(_SEEN, judged, strict=True))
    if found.linearity.verdict == "not_assessed":
        caption = "The residuals, which are too few to judge."
    yield Figure(panels, caption + phrases.drawing_note(r))
    panels = [
        Panel(
            "",
            Axis(r.names.heading(node), dates=r.columns[node.names[0]].date),
            residual,
            [level(), *scatter(cloud)],
        )
        for node, cloud in (views.against if not views.simple else [])
    ]
    parts = [f"Residuals against the {'main ' if len(panels) == PANELS else ''}numeric predictors"] * bool(panels)
    if views.in_order and r.model.order:
        panels.append(
            Panel("In order", phrases.axis_of(r, r.model.order), residual, [level(), *scatter(views.in_order)])
        )
        parts.append(f"residuals in order of {r.names.label(r.model.order)}")
    if r.box_cox:
        marks = [level(-1.92), Mark("line", POWERS, r.box_cox.profile)]
        panels.append(Panel("Box-Cox profile", Axis("Power of the response"), Axis("Log-likelihood"), marks))
        parts.append("the likelihood of each power of the response")
    if panels:
        curve = found.linearity
        said = (
            f" The bend is clearest in {r.names.label(curve.along)}."
            if curve.verdict == "problem" and curve.along
            else ""
        )
        text = listing(parts)
        yield Figure(panels, f"{text[0].upper()}{text[1:]}.{said}{phrases.drawing_note(r)}")


def section(r: Results) -> Section:
    blocks: list[Block] = []
    if any(found.verdict != "not_assessed" for _, found in r.assumptions.items()):
        blocks += [_verdicts(r), *_problems(r)]
    blocks += [] if r.fit.perfect else _figures(r)
    blocks += [_tests(r)] if any(found.tests for _, found in r.assumptions.items()) else []
    return Section("Assumptions", _lead(r), blocks)
