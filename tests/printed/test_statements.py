"""What the report says in words agrees with results.json."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pypdf
import pytest

from regreport import analyze
from regreport.analysis.assumptions.evidence import observation
from regreport.analysis.assumptions.verdict import Assumption
from regreport.model.names import Names
from tests.printed.numbers import NUMBER, assert_says, decimal_of, rounds_to
from tests.printed.reports import WITH_ONE_MODEL
from tests.printed.tables import ASSUMPTIONS, state_of
from tests.support import column, sample

IN_FULL = [
    "example",
    "log_with_problems",
    "weights_and_clusters",
    "time_series",
    "private",
    "failed_gates",
    "skewed_with_floor",
]
WITH_ASSUMPTIONS = [*IN_FULL, "one_predictor", "many_levels"]


def caption_with(report, words):
    (caption,) = (line for line in report.text.splitlines() if line.startswith("Figure ") and words in line)
    return caption


def typical_error(errors):
    return (errors["original"] or errors)["rmse"]


def unit_of(report):
    unit = report.variables.get(report.response, {}).get("unit")
    return f" {unit}" if unit else ""


@pytest.mark.parametrize("name", WITH_ONE_MODEL)
def test_page_1_gives_the_figures_of_the_rows_that_it_names(name, report_of):
    report = report_of(name)
    results, top = report.results, report.text.partition("\n## ")[0]
    rows, errors = (
        "the test rows" if results["validation"] else "the rows fitted",
        results["validation"] or results["training"],
    )
    error = (
        f"{{}}{unit_of(report)} {'typical prediction' if results['validation'] else 'typical'} error on {rows} (RMSE)"
    )
    assert_says(top, error, typical_error(errors))
    scale = f" for log({report.label(report.response)})" if report.logged else ""
    assert_says(top, f"{{}} of the variation is explained in {rows} (R²{scale})", errors["r_squared"])
    assert_says(top, "fitted to {} rows", results["rows"]["train"])
    if results["validation"]:
        assert_says(top, "tested on {} others", results["validation"]["n"])


@pytest.mark.parametrize("name", WITH_ONE_MODEL)
def test_page_1_names_the_gates_that_failed_and_no_others(name, report_of):
    report = report_of(name)
    failed = [item["gate"] for item in report.results["gates"] if not item["passed"]]
    assert re.findall("“([^”]+)” does not hold", report.text.partition("\n## ")[0]) == failed


def effect_sentence(report, effect):
    """The phrases that state an effect's size, direction and interval, each with its numbers."""
    response, unit = report.label(report.response), "%" if report.logged else unit_of(report)
    estimate, low, high = effect["percent"] or (effect["estimate"], effect["ci_low"], effect["ci_high"])
    if low < 0 < high:
        return [
            ("no clear ",),
            (f"{response} could be from {{}}{unit} lower to {{}}{unit} higher for ", -low, high),
        ]
    size = f"{response} is {{}}{unit} {'higher' if estimate > 0 else 'lower'} "
    return [(f"{size}({report.level} CI {{}} to {{}}) for ", abs(estimate), *sorted([abs(low), abs(high)]))]


@pytest.mark.parametrize("name", IN_FULL)
def test_effects_have_their_size_and_direction(name, report_of):
    report = report_of(name)
    bullets = [line for line in report.section("Effects") if line.startswith("- ")]
    chosen = {effect["name"] for effect in report.results["effects"] if effect["kind"] == "per"}
    stated = [effect for effect in report.results["effects"] if effect["kind"] == "per" or effect["name"] not in chosen]
    for effect, line in zip(stated, bullets, strict=True):
        assert line.startswith(f"- {report.label(effect['name'])}: ")
        if effect["kind"] == "level":
            assert f" for {effect['end']} than for {effect['start']}." in line
        else:
            assert_says(line, " increase of {}", effect["end"] - effect["start"])
        for phrase in effect_sentence(report, effect):
            assert_says(line, *phrase)
    on_page_1 = {line for line in report.section("What the model says") if line.startswith("- ")}
    assert on_page_1
    assert {line for line in on_page_1 if not re.search("on average|ranges from|[Tt]he effect", line)} <= set(bullets)


def equation_of(report):
    """The printed coefficients, with their signs, by the label that each multiplies."""
    (line,) = (line for line in report.section("The model") if line.startswith("Fitted ") and " = " in line)
    first, *others = re.split(r" (?=[+−] )", line.partition(" = ")[2])
    terms = {"Intercept": first}
    for term in others:
        number, _, label = term.partition(" · ")
        terms[label.strip("[]")] = number.replace(" ", "").removeprefix("+")
    return terms


@pytest.mark.parametrize("name", [*IN_FULL, "second_run", "one_predictor"])
def test_the_equation_has_every_coefficient(name, report_of):
    report = report_of(name)
    printed, estimates = equation_of(report), {c["label"]: c["estimate"] for c in report.results["coefficients"]}
    assert list(printed) == list(estimates)
    assert [label for label, text in printed.items() if not rounds_to(estimates[label], text)] == []


@pytest.mark.parametrize("name", ["example", "log_with_problems", "weights_and_clusters", "time_series"])
def test_the_equation_worked_by_hand_gives_the_fitted_value(name, report_of):
    report = report_of(name)
    assert report.results["influence"]["rows"]
    for row in report.results["influence"]["rows"]:
        values = {"Intercept": 1}
        for predictor, value in row["predictors"].items():
            label = report.label(predictor)
            values |= {f"{label}: {value}": 1} if isinstance(value, str) else {label: value}
        total = 0
        for label, text in equation_of(report).items():
            product = float(decimal_of(text))
            for factor in label.split(" × "):
                product *= values.get(factor, 0)  # 0 for a level that the row does not have
            total += product
        assert total == pytest.approx(row["fitted"], abs=0.02 * report.results["fit"]["root_mse"])


@pytest.mark.parametrize("name", WITH_ASSUMPTIONS)
def test_the_assumptions_lead_follows_the_verdicts(name, report_of):
    report = report_of(name)
    lead, judged = report.section("Assumptions")[0], report.results["assumptions"]
    sentences = {
        "problem": r"The assumptions? of ([^.]+) (?:is|are) not met",
        "allowed_for": r"The data depart from ([^.]+), but the analysis allows",
        "ok": r"Any departure from ([^.]+) is too small to matter",
        "inconclusive": r"no clear sign of an important departure from ([^.]+)\.",
    }
    for verdict, sentence in sentences.items():
        found = re.search(sentence, lead)
        named = re.split(", | and | or ", found[1]) if found else []
        assert named == [ASSUMPTIONS[key].lower() for key, item in judged.items() if state_of(item) == verdict]


@pytest.mark.parametrize("name", WITH_ASSUMPTIONS)
def test_each_assumption_has_a_sentence_with_its_size(name, report_of):
    report = report_of(name)
    for key, item in report.results["assumptions"].items():
        lines = [line for line in report.section("Assumptions") if line.startswith(f"{ASSUMPTIONS[key]}. ")]
        assert len(lines) == (item["verdict"] != "not_assessed")
        if lines and (size := re.search(rf"{NUMBER.pattern}%?", lines[0])):
            bound = item["upper_bound"] - 1 if key == "independence" else item["upper_bound"]
            assert rounds_to(item["size"] if item["verdict"] == "problem" else bound, size[0]), lines


def test_errors_that_dependence_cannot_move_are_said_to_be_unaffected():
    found = Assumption("ok", 1.2, size=1.0, upper_bound=1.01)
    assert observation("independence", found, Names({})) == "The standard errors are not affected."


def test_errors_that_allow_for_slow_swings_are_not_said_to_be_needless():
    found = Assumption("ok", 1.2, size=1.06, upper_bound=1.12, allowed_for=True)
    assert "the standard errors allow for them" in observation("independence", found, Names({}))


def test_a_short_calibration_has_its_lack_of_fit_test(report_of):
    report = report_of("calibration_line")
    (test,) = report.results["assumptions"]["linearity"]["tests"]
    assert_says(report.text, "F = {} on {} and {} df", test["statistic"], *test["df"])
    assert "The other assumptions cannot be assessed" in report.section("Assumptions")[0]
    assert "Middle:" not in report.text


@pytest.mark.parametrize("name", WITH_ASSUMPTIONS)
def test_a_bend_is_placed_only_in_a_plot_that_is_drawn(name, report_of):
    report = report_of(name)
    found = report.results["assumptions"]["linearity"]
    drawn = found["along"] and f"[Plot: Residual against {report.heading(found['along'])}]" in report.text
    assert ("The curve is clearest" in report.text) == bool(drawn and found["verdict"] == "problem")


def test_box_cox_gives_its_peak_and_yields_to_the_advice(report_of):
    report = report_of("one_predictor")
    (line,), box = (line for line in report.text.splitlines() if line.startswith("Box-Cox.")), report.results["box_cox"]
    assert_says(
        line, "best-fitting power of the response is {} (95% CI {} to {})", box["power"], box["ci_low"], box["ci_high"]
    )
    assert report.results["advice"]
    assert box["response"] not in line


def test_box_cox_names_no_peak_at_the_edge_of_its_grid():
    data = sample(300).assign(y=lambda rows: 100 - np.random.default_rng(5).exponential(3, 300) + rows.x / 10)
    found = analyze(data, "y ~ x", report={"sections": "assumptions"})
    assert found.results.box_cox.at_edge
    assert "still rising at a power of 2," in (page := found.to_html())
    assert "best-fitting" not in page


@pytest.mark.parametrize("name", IN_FULL)
def test_the_interval_in_force_is_named_with_its_reason(name, report_of):
    report = report_of(name)
    found = report.results["intervals"]
    reasons = {
        "requested": "specified in the settings",
        "few_rows": "too little data",
        "holds": "not clearly too low",
        "no_better": "calibrated intervals scored worse",
        "short": "classical intervals was too low",
        "sharper": "penalises both width and misses",
    }
    for title in ("Prediction", "Extreme deciles"):
        (line,) = (line for line in report.section(title) if "The prediction intervals are " in line)
        assert ("are calibrated" in line) == (found["kind"] == "calibrated")
        assert [reason for reason, words in reasons.items() if words in line] == [found["reason"]]
        assert ("cut off at zero" in line) == found["floor"]
        if found["reason"] == "sharper":
            assert_says(line, "scored {} better", 1 - found["score_ratio"])
    (method,) = (line for line in report.section("Appendix") if line.startswith("Method."))
    assert f"{found['kind']} prediction intervals" in method
    assert ("the number of starred rows" in report.text) == (found["kind"] == "calibrated" and name != "private")


def test_limits_that_leave_out_the_fitted_value_are_explained(report_of):
    assert "‡ The fitted value lies outside the prediction interval" in report_of("skewed_with_floor").text
    assert "‡" not in report_of("example").text


def test_exports_carry_the_classical_limits(report_of):
    report = report_of("skewed_with_floor")
    rows, name = report.results["deciles"]["test"]["low"]["rows"], "deciles_test_low"
    assert min(column(rows, "pi_low_classical")) < 0 == min(column(rows, "pi_low"))
    for table in (
        pd.read_csv(report.folder / f"tables/{name}.csv"),
        pd.read_excel(report.folder / "report.xlsx", name, engine="openpyxl"),
    ):
        for key in ("pi_low", "pi_high", "pi_low_classical", "pi_high_classical"):
            assert list(table[key]) == pytest.approx(list(column(rows, key)))


@pytest.mark.parametrize(
    ("name", "kind", "heads", "reason"),
    [
        ("example", "classical", [], None),
        ("skewed_with_floor", "robust (CR2)", ["Classical SE", "df"], "they differ materially from the classical ones"),
        ("weights_and_clusters", "robust (CR2)", ["Classical SE", "df"], "the rows are grouped by c"),
        ("time_series", "equal-weighted cosine", ["Classical SE"], "the residuals show signs of autocorrelation"),
    ],
)
def test_other_errors_are_named_and_have_the_classical_ones_beside_them(name, kind, heads, reason, report_of):
    report = report_of(name)
    (table,) = (table for table in report.tables if "Parameter estimates" in table.caption)
    (note,) = (line for line in report.section("The model") if line.startswith(f"The table uses {kind} standard"))
    assert [head for head in table.heads if head in ("Classical SE", "df")] == heads
    assert f"chosen because {reason}" in note if reason else "chosen" not in note
    assert f"This report uses {kind} standard errors." in "".join(report.section("Appendix"))


def test_errors_that_the_config_asks_for_are_not_said_to_be_chosen():
    page = analyze(sample(), "y ~ x", standard_errors="cr2", report={"sections": "model"}).to_html()
    assert "robust (CR2)" in page
    assert "chosen because" not in page


@pytest.mark.parametrize("name", WITH_ASSUMPTIONS)
def test_the_residual_plots_caption_follows_the_verdicts(name, report_of):
    report = report_of(name)
    caption = caption_with(report, "Middle:")
    for key, sound, unsound in [
        ("linearity", "show no important curve", "misses a curve"),
        ("equal_variance", "is fairly even|may be uneven", "is uneven"),
        ("normality", "no important departure", "one tail strays"),
    ]:
        problem = report.results["assumptions"][key]["verdict"] == "problem"
        assert (unsound in caption, bool(re.search(sound, caption))) == (problem, not problem), caption


@pytest.mark.parametrize("name", IN_FULL)
def test_the_model_lead_and_caption(name, report_of):
    report = report_of(name)
    lead, fit, terms = report.section("The model")[0], report.results["fit"], report.results["terms"]
    assert_says(lead, "explains {} of the variation", fit["r_squared"])
    assert_says(lead, "(Root MSE) of {}", fit["root_mse"])
    clear = [item["p_value"] < 1 - report.results["model"]["confidence"] for item in terms]
    assert ("Every term is" in lead, "No individual term" in lead) == (all(clear), not any(clear))
    assert_says(caption_with(report, "total sum of squares"), "make up {} of", 1 - fit["r_squared"])


@pytest.mark.parametrize("name", IN_FULL)
def test_the_robustness_lead_and_caption(name, report_of):
    report = report_of(name)
    lead, found = report.section("Unusual rows and robustness")[0], report.results["influence"]
    slopes = report.results["sensitivity"][1:]
    if found["flagged"]:
        assert_says(lead, "{} rows are unusual", found["flagged"])
    else:
        assert lead.startswith("No row is an outlier")
    for key, opening in [("survives_trimming", "Leaving them out|It also"), ("survives_hc3", r"Robust \(HC3\)")]:
        changed = [re.sub(".*: .*", r"“\g<0>”", item["label"]) for item in slopes if not item[key]]
        said = re.findall(rf"(?:{opening})[^.]*? (?:about|evidence for) (.+?)(?: the other way)?\.", lead)
        assert sorted(name for own in said for name in re.split(", | and ", own)) == sorted(changed)
    assert bool(re.search("No conclusion changes with|already allow", lead)) == all(
        item["survives_hc3"] for item in slopes
    )
    caption = caption_with(report, "Bonferroni")
    assert_says(caption, "beyond ±{}, the Bonferroni", found["outlier_limit"])
    assert f". {found['outliers'] or 'No'} row" in caption


@pytest.mark.parametrize("name", IN_FULL)
def test_the_prediction_lead_and_caption(name, report_of):
    report = report_of(name)
    results, lead, unit = report.results, report.section("Prediction")[0], unit_of(report)
    fitted = "the training rows" if results["validation"] else "the rows fitted"
    assert_says(lead, f"compared with {{}}{unit} on {fitted}", typical_error(results["training"]))
    if test := results["validation"]:
        assert_says(lead, "On the {} test rows the typical error is {}", test["n"], typical_error(test))
        assert_says(
            lead, f"The {report.level} prediction intervals contain {{}} of the test values", test["pi_coverage"]
        )
    else:
        assert_says(lead, "Cross-validation gives a typical error of {}", results["cross_validation"]["rmse"])
    bins, caption = results["calibration"]["bins"], caption_with(report, "clear bias")
    biased = sum(not item["bias_low"] <= 0 <= item["bias_high"] for item in bins)
    short = sum(item["pi_coverage"] < item["coverage_low"] for item in bins)
    assert (f"a clear bias in {biased} group" if biased else "no clear bias") in caption
    assert (f"by chance (shaded) in {short} group" if short else "In no group is coverage below") in caption


@pytest.mark.parametrize("name", IN_FULL)
def test_the_data_and_deciles_leads(name, report_of):
    report = report_of(name)
    rows, deciles = report.results["rows"], report.results["deciles"]
    lead = report.section("The data")[0]
    assert_says(lead, "{} rows", rows["read"])
    if rows["test"]:
        assert_says(lead, "{} to fit the model and {} to test it", rows["train"], rows["test"])
    which, tails = ("test rows", deciles["test"]) if rows["test"] else ("rows", deciles["train"])
    lead, low, high = report.section("Extreme deciles")[0], tails["low"], tails["high"]
    assert_says(lead, f"contain {{}} of the actual values for the {{}} {which} with", low["pi_coverage"], low["n"])
    assert_says(lead, "and {} for the {} with the highest", high["pi_coverage"], high["n"])
    biases = (np.expm1(own["bias"]) if report.logged else own["bias"] for own in (low, high))
    unit = "" if report.logged else unit_of(report)
    assert_says(lead, f"is {{}}{unit} at the low end and {{}}{unit} at the high end", *biases)


def test_the_comparison_lead_names_the_best_model(report_of):
    report = report_of("time_series")
    models, chosen = report.results["comparison"]["models"], report.results["selection"]
    lead, best = report.section("Choice of model")[0], min(models, key=lambda item: item["cv_rmse"])
    assert_says(lead, "kept {} of {} terms", len(chosen["kept"]), len(chosen["kept"] + chosen["dropped"]))
    gain = 1 - best["cv_rmse"] / models[0]["cv_rmse"]
    assert_says(lead, f"“{best['name']}” has the lowest cross-validated error, {{}} below", gain)


def test_the_previous_model_is_told_from_this_one(report_of):
    report = report_of("second_run")
    found = report.results["changes"]["previous_model"]
    sentence = "{} test rows, its RMSE is {} and its bias is {}. The new model's RMSE on the same rows is {}."
    assert_says(report.text, sentence, found["n"], found["rmse"], found["bias"], found["current_rmse"])


@pytest.mark.parametrize("name", ["example", "log_with_problems"])
def test_the_pdf_holds_the_numbers_of_the_html(name, report_of):
    report = report_of(name)
    pages = pypdf.PdfReader(report.folder / "report.pdf").pages
    in_pdf = NUMBER.findall("\n".join(page.extract_text() for page in pages))
    # A head that spans columns is repeated in our text, and a picture's description is not printed.
    lines = [line for line in report.text.splitlines() if " / " not in line and not line.startswith("[")]
    described = Counter(NUMBER.findall(" ".join(report.whiskers)))
    assert Counter(NUMBER.findall("\n".join(lines))) - described - Counter(in_pdf) == Counter()
    run = f" {' '.join(in_pdf)} "
    cells = [row[:-1] if row[-1] in report.whiskers else row for own in report.tables if own.heads for row in own.rows]
    rows = [" ".join(NUMBER.findall(" ".join(row))) for row in cells]
    assert [row for row in rows if row and f" {row} " not in run] == []


def small_noisy_group():
    scatter = [-1.5, -1, -0.7, -0.4, -0.2, 0, 0.1, 0.2, 0.4, 0.7, 1, 1.4]
    values = [level + error for level in (2.1, 3.3, 4.7) for error in scatter] + [11.3, 13.1, 14.2, 15.9, 17.6]
    return pd.DataFrame({"g": [*"a" * 12, *"b" * 12, *"c" * 12, *"d" * 5], "y": values})


def test_a_tail_that_is_one_whole_level_has_no_bias():
    page = analyze(small_noisy_group(), "y ~ g", report={"sections": "deciles"}).to_html()
    assert re.search(r"low end and 0(\.0+)? at the high end", page)


def test_the_bias_of_a_log_response_is_in_percent(report_of):
    assert re.search(
        r"is \S+% at the low end and \S+% at", report_of("log_with_problems").section("Extreme deciles")[0]
    )


def test_a_spread_that_may_vary_is_not_called_steady(report_of):
    report = report_of("weights_and_clusters")
    spread = report.results["assumptions"]["equal_variance"]
    assert spread["verdict"] == "inconclusive"
    assert spread["size"] > spread["tolerance"]
    assert "the scatter may be uneven" in caption_with(report, "Middle:")


def test_a_small_departure_that_is_detected_is_not_denied():
    found = Assumption("inconclusive", 0.2, size=0.15, upper_bound=0.23, p_value=0.003)
    assert observation("linearity", found, None).startswith("The data depart from")
