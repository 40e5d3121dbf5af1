"""Page 1 answers three questions, and never contradicts itself."""

import re

import numpy as np
import pytest

from regreport import analyze
from regreport.console import Console
from tests.printed.numbers import assert_says
from tests.printed.page import as_text, parse
from tests.printed.reports import WITH_ONE_MODEL
from tests.printed.tables import STATUSES, state_of
from tests.support import codes, run, sample

QUESTIONS = [
    "Are the predictions as good as these data allow?",
    "Are the prediction intervals reliable?",
    "Are the effects reliable?",
]
ALL_CLEAR = "The checks found nothing that calls for a change"


def steps_of(report):
    return "\n".join(report.section("What to do next"))


@pytest.mark.parametrize("name", WITH_ONE_MODEL)
def test_each_question_has_its_status_and_sentence_once(name, report_of):
    report = report_of(name)
    answers = [report.results["trust"][key] for key in ("predictions", "intervals", "effects")]
    assert report.tables[0].rows == [
        [question, STATUSES[answer["status"]], answer["evidence"]]
        for question, answer in zip(QUESTIONS, answers, strict=True)
    ]
    assert [answer for answer in answers if answer["evidence"] in steps_of(report)] == []


@pytest.mark.parametrize("name", WITH_ONE_MODEL)
def test_the_large_coverage_figure_is_of_unseen_rows(name, report_of):
    report = report_of(name)
    found, answer = report.results["calibration"], report.results["trust"]["intervals"]
    (line,) = (line for line in report.text.partition("\n## ")[0].splitlines() if "fall inside their" in line)
    if answer["reason"] == "coverage":
        assert f"actual value for {line.split()[0]} of " in answer["evidence"]
    if found["n"] >= 20:
        rows = "test rows" if found["basis"] == "test" else "rows"
        assert line.endswith("in cross-validation") == (found["basis"] != "test")
        assert_says(line, f"{{}} of {rows} fall inside their {report.level} prediction", found["pi_coverage"])
    elif answer["status"] == "unchecked":
        assert line.startswith(f"{round(found['pi_coverage'] * found['n'])} of {found['n']} rows checked")


def test_the_all_clear_is_given_only_when_nothing_is_in_doubt(report_of):
    cleared = [report for report in map(report_of, WITH_ONE_MODEL) if ALL_CLEAR in steps_of(report)]
    assert cleared
    for report in cleared:
        assert "doubtful" not in [answer["status"] for answer in report.results["trust"].values() if answer]
        assert "problem" not in map(state_of, report.results["assumptions"].values())
        assert not re.search("borderline|fragile", "".join(report.section("What the model says")))


def test_an_effect_that_flips_is_marked_and_does_not_lead(report_of):
    report = report_of("example")
    assert [item["label"] for item in report.results["sensitivity"] if not item["survives_hc3"]] == [
        "Species: Chinstrap"
    ]
    *sound, last = (line for line in report.section("What the model says") if line.startswith("- "))
    assert re.fullmatch(
        r"- Species: .* for Chinstrap .* borderline: it is no longer clear with robust standard errors\.", last
    )
    assert not any("borderline" in line for line in sound)
    assert ALL_CLEAR not in report.text


def test_what_is_allowed_for_needs_no_step(report_of):
    report = report_of("skewed_with_floor")
    assert state_of(report.results["assumptions"]["equal_variance"]) == "allowed_for"
    (message,) = (item["message"] for item in report.results["findings"] if item["code"] == "unequal_variance")
    assert message not in steps_of(report)
    assert message in "".join(report.section("Appendix"))


@pytest.mark.parametrize("name", WITH_ONE_MODEL)
def test_the_one_formula_is_printed_whole_with_its_gain(name, report_of):
    report = report_of(name)
    advice = report.results["advice"]
    assert set(re.findall("formula: (.*)", report.text)) == ({advice["formula"]} if advice else set())
    if advice:
        gain, model = 1 - advice["rmse_ratio"], "\n".join(report.section("The model"))
        assert_says(steps_of(report), f"by about {{}}. Try formula: {advice['formula']}", gain)
        assert (
            not model
            or f"“response” and “predictors” or the current formula. Try formula: {advice['formula']}" in model
        )


@pytest.mark.parametrize(
    ("new", "words"),
    [(60, "untested, because none of the 60 rows"), (10, "tested on 50 others. Another 10 rows were held out")],
)
def test_only_rows_that_were_scored_count_as_tested(new, words):
    data = sample(200)
    data.loc[200 - new :, "g"] = "new"
    page = analyze(data, "y ~ x + g", order="t", split={"train": 0.7}, report={"sections": "summary"}).to_html()
    assert words in page
    assert ("tested on" in page) == (new < 60)


def test_the_terminal_gives_the_answers_and_the_formula(capsys):
    results = analyze(sample().assign(y=lambda rows: rows.y + (rows.x - 10) ** 2), "y ~ x + z").results
    Console().results(results)
    printed = capsys.readouterr().out
    for question, answer in results.trust.answers.items():
        assert f"{question}: {answer.status}. {answer.evidence}\n" in printed
    assert re.findall("formula: (.*)", printed) == [results.advice.formula]


def test_intervals_that_fell_short_out_of_fold_are_in_doubt():
    def drifting(seed):
        rows, rng = sample(150, seed), np.random.default_rng(seed)
        rows["y"] += rng.normal(size=150).cumsum()
        return analyze(rows, "y ~ x", order="t", report={"sections": "summary"})

    tried = (drifting(seed) for seed in range(30))
    found = next(
        own for own in tried if own.results.intervals.reason == "no_better" and "undercoverage" not in codes(own)
    )
    answer, held = found.results.trust.intervals, found.results.intervals.classical
    assert (answer.status, answer.reason) == ("doubtful", "short_out_of_fold")
    assert_says(
        answer.evidence, "contain {} of the actual values overall, and {} at", held.all, min(held.low, held.high)
    )
    page = found.to_html()
    assert page.count(re.search(r"contain (\S+) of", answer.evidence)[1]) >= 2
    assert "allow a wider margin" in page


def test_no_split_is_suggested_where_no_test_row_could_be_scored():
    rows = sample(200).assign(site=lambda rows: "s" + (rows.t // 5).astype(str))
    page = analyze(
        rows, "y ~ x + z + g + site", cluster="site", report={"sections": ["summary", "validation"]}
    ).to_html()
    assert "split: " not in page
    assert "too few rows to cross-validate" not in page
    assert "levels that occur in more than one fold" in page


COUNTS = {
    "fitted": (r"fitted to ([\d,]+) rows of", r"([\d,]+) to fit the model|All ([\d,]+) rows were used to fit"),
    "tested": (r"tested on ([\d,]+) others", r"and ([\d,]+) to test it|On the ([\d,]+) test rows"),
    "checked": (r"of the ([\d,]+) test rows, with", r"On the ([\d,]+) test rows"),
    "unusual": (r"depends on (\d+) unusual", r"(\d+) rows are unusual"),
    "terms": (r"conclusion about (.+) depends on", r"out changes the conclusion about (.+?)\.(?: |$)"),
}
"""How page 1 gives a count, and how the sections give the same one."""


def counts_in(text):
    """For each count that both give, page 1's and the sections'."""
    first, _, rest = text.partition("\nContents: ")
    found = {
        name: (said[1], {own[own.lastindex] for own in re.finditer(again, rest, re.MULTILINE)})
        for name, (opening, again) in COUNTS.items()
        if (said := re.search(opening, first))
    }
    if said := re.search(r"Another (\d+) rows were left out", first):
        found["left out"] = said[1], {str(sum(map(int, re.findall(r"Excluded.*?\| (\d+)", rest))))}
    if (said := re.search(r"appendix lists (\d+) more", first)) and "Further findings" in rest:
        found["findings"] = said[1], {str(len(re.findall(r"(?m)^- (?:Serious|Caution|Note)\. ", rest)))}
    return {name: (own, others) for name, (own, others) in found.items() if others}


def test_counts_agree_between_page_1_and_the_sections(report_of, tmp_path):
    # The wild row decides z, and only tips w across the line: from p = 0.063 to 0.040.
    rows = sample(60, 0).assign(y=lambda own: own.x + np.random.default_rng(0).normal(size=60))
    rows.loc[0, ["z", "y"]] = [rows.z.mean() + 8 * rows.z.std(), rows.y[0] + 7]
    run(tmp_path, rows, "y ~ x + z + w", model={"standard_errors": "classical"}, output={"formats": "html"})
    texts = [as_text(parse(tmp_path / "outputs" / "report.html")), *(report_of(name).text for name in WITH_ONE_MODEL)]
    found = [(name, *pair) for text in texts for name, pair in counts_in(text).items()]
    assert [(name, own, others) for name, own, others in found if others != {own}] == []
    assert {name for name, _, _ in found} == {*COUNTS, "left out", "findings"}
    assert "It also tips the borderline evidence for w" in texts[0]
