"""Spellings of one level, in fits, filters, groups, clusters and predictions."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from tests.support import assert_same, codes, column, run, sample

CLEAN = (
    sample(120)
    .replace({"g": {"a": "New York", "b": "Straße", "c": "No"}})
    .assign(c=lambda d: [f"Ward {n}" for n in d.c])
)
STRAYS = {
    "New York": ["new york", "NewYork", "Ｎｅｗ Ｙｏｒｋ", "New York."],
    "Straße": ["STRASSE"],
    "No": ["no", "NO."],
}


def messy():
    data = CLEAN.copy()
    for level, spellings in STRAYS.items():
        data.loc[data.index[data.g == level][: len(spellings)], "g"] = spellings
    data.loc[::4, "c"] = data.c[::4].str.upper()
    return data


@pytest.mark.parametrize(
    "settings",
    [{}, {"filter": 'g != "new york"'}, {"cluster": "c", "split": {}}, {"filter": 'c != "ward 3"', "cluster": "c"}],
)
def test_stray_spellings_give_the_clean_result(settings):
    found, clean = (analyze(data, "y ~ x + g", **settings) for data in (messy(), CLEAN))
    for key in ("rows", "coefficients", "fit", "validation"):
        assert_same(found.to_dict()[key], clean.to_dict()[key])
    assert ("similar_levels" in codes(found), "similar_levels" in codes(clean)) == (True, False)
    assert found.rows.excluded == {'g != "new york"': (CLEAN.g == "New York").sum(), 'c != "ward 3"': 4}.get(
        settings.get("filter"), 0
    )


def test_groups_and_parts(tmp_path):
    for name, part in {"a": messy()[:9], "b": messy()[9:]}.items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    found = run(tmp_path, [tmp_path / "a.csv", tmp_path / "b.csv"], "y ~ x", by=["g"])
    assert {name: group.rows.train for name, group in found.items()} == CLEAN.g.value_counts().to_dict()


def test_the_config_may_spell_a_level_its_own_way():
    variables = {"g": {"reference": "straße", "missing": ["new york"]}}
    found = analyze(messy(), "y ~ g", variables=variables)
    assert ([item.term for item in found.coefficients], found.rows.train) == (
        ["Intercept", "g[No]"],
        (CLEAN.g != "New York").sum(),
    )
    tested = analyze(messy(), 'y ~ I(g == "NEW YORK")').coefficients[1].estimate
    assert tested == approx(CLEAN.y[CLEAN.g == "New York"].mean() - CLEAN.y[CLEAN.g != "New York"].mean())


@pytest.mark.parametrize(
    "levels", [["AA", "Aa", "aa"], ["A", "a", "B"], ["AaBb", "AABB", "aabb"], ["x7Kq2", "x7kQ2", "b"]]
)
def test_codes_in_which_case_can_matter_ask(levels):
    data = CLEAN.assign(g=levels * 40)
    with pytest.raises(RegreportError, match=r"variables\.g\.levels"):
        analyze(data, "y ~ g")
    apart, joined = {level: level for level in levels}, dict.fromkeys(levels[:2], "one") | {levels[2]: "two"}
    assert len(analyze(data, "y ~ g", variables={"g": {"levels": apart}}).coefficients) == 3
    assert len(analyze(data, "y ~ g", variables={"g": {"levels": joined}}).coefficients) == 2
    assert len(analyze(data, "y ~ g", spellings="exact").coefficients) == 3


def test_digits_are_not_joined():
    assert len(analyze(CLEAN.assign(g=["lot 1 12", "lot 11 2"] * 60), "y ~ g").coefficients) == 2


def test_a_level_that_no_row_has_is_a_finding():
    found = analyze(CLEAN, "y ~ x", filter='g != "New Yrok"')
    assert [f.message for f in found.findings if f.code == "unmatched_level"] == [
        "No row has “New Yrok” in g. The closest match is “New York”."
    ]


@pytest.mark.parametrize("formula", ["y ~ g", 'y ~ I(g == "New York")'])
def test_new_rows_are_spelled_as_in_training(formula, tmp_path):
    run(tmp_path, CLEAN, formula)
    scored = regreport.predict(
        tmp_path / "outputs/model.json", pd.DataFrame({"g": ["New York", "NEWYORK.", "NY", "no"]})
    )
    assert list(scored.fitted[:2]) == approx([CLEAN.y[CLEAN.g == "New York"].mean()] * 2)
    assert (list(scored.reason), list(scored.fitted.isna())) == (["", "", "g has a new level", ""], [0, 0, 1, 0])


def test_a_cluster_called_na_asks():
    data = CLEAN.assign(c=CLEAN.c.where(CLEAN.index % 3 > 0, "NA"))
    with pytest.raises(RegreportError, match=r"row 1, column c.*variables\.c\.missing"):
        analyze(data, "y ~ x", cluster="c")
    assert analyze(data, "y ~ x", cluster="c", missing=["NA"]).rows.train == 80
    assert analyze(data, "y ~ x", cluster="c", variables={"c": {"real": ["NA"]}}).fit.df_inference == 30


def test_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"k": {1: "north", 2: "other", 3: "other"}}
    pyreadstat.write_dta(CLEAN.assign(k=[1, 2, 3] * 40), tmp_path / "d.dta", variable_value_labels=labels)
    assert [item.term for item in run(tmp_path, tmp_path / "d.dta", "y ~ k").coefficients[1:]] == [
        "k[other (2)]",
        "k[other (3)]",
    ]


@pytest.mark.parametrize(
    ("labels", "terms"),
    [
        ({8: "8", 12: "12", 16: "16"}, 1),
        ({8: "primary", 12: "secondary", 16: "degree"}, 1),
        ({1: "n", 2: "s", 3: "w"}, 2),
    ],
)
def test_a_labelled_scale_is_one_slope(labels, terms, tmp_path):
    data, options = CLEAN.assign(k=list(labels) * 40), {"variable_measure": {"k": "scale"}}
    pyreadstat.write_sav(data, tmp_path / "d.sav", variable_value_labels={"k": labels}, **options)
    assert run(tmp_path, tmp_path / "d.sav", "y ~ k").fit.df_model == terms


def test_single_precision_levels_and_stars():
    data = CLEAN.assign(k=np.float32([0.1, 0.2, 0.3] * 40), stars=["*", "**", "***", "**"] * 30)
    found = analyze(data, "y ~ C(k) + stars")
    assert [item.term for item in found.coefficients[1:]] == ["k[0.2]", "k[0.3]", "stars[**]", "stars[***]"]
    assert np.isfinite(column(found.coefficients, "estimate")).all()
