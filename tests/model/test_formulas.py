from contextlib import suppress

import formulaic
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import column, sample

DATA = sample(120).assign(h=lambda d: np.where(d.t % 2, "u", "v"))
FACTORS = st.sampled_from(["x", "z", "g", "h", "log(z)", "sqrt(x)", "I(x * w)", "center(w)", "poly(t, 2)"])
TERMS = st.recursive(
    FACTORS,
    lambda inner: st.tuples(inner, st.sampled_from("+*:/"), inner).map("({0[0]} {0[1]} {0[2]})".format),
    max_leaves=4,
)


@settings(max_examples=60)
@given(TERMS, st.sampled_from(["1", "0"]))
def test_fit_matches_formulaic(terms, intercept):
    formula = f"y ~ {intercept} + {terms}"
    y, x = (side.to_numpy(float) for side in formulaic.model_matrix(formula, DATA, context={"sqrt": np.sqrt}))
    slopes, _, rank, _ = np.linalg.lstsq(x / np.linalg.norm(x, axis=0), y, rcond=1e-11)
    found = analyze(DATA, formula, aliased="drop").fit
    assert found.ss_residual == approx(((y - x / np.linalg.norm(x, axis=0) @ slopes) ** 2).sum(), rel=1e-6)
    assert found.df_residual == len(DATA) - rank


WORDS = [
    *"xzgy+-*/:^().,01'`",
    "I(",
    "log(",
    "C(",
    "poly(",
    "ns(",
    "scale(",
    "2",
    "==",
    ">",
    '"a"',
    " in ",
    " and ",
    "é",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map("".join))
def test_any_text_gives_a_result_or_a_clear_error(text):
    data = DATA[["x", "y", "z", "g"]]
    for settings_ in ({"formula": f"y ~ {text}"}, {"filter": text}, {"hypotheses": [text]}, {"formula": f"{text} ~ z"}):
        with suppress(RegreportError):
            assert analyze(data, **{"formula": "y ~ x + g"} | settings_).rows.read == len(DATA)


@settings(max_examples=40)
@given(
    st.recursive(
        st.sampled_from(["x > 10", "z <= 2.5", "g == 'a'", "g != 'b'", "g in ['a', 'c']", "x - 2 * z > 3"]),
        lambda inner: st.tuples(inner, st.sampled_from(["and", "or", "and not"]), inner).map(
            "({0[0]} {0[1]} ({0[2]}))".format
        ),
        max_leaves=4,
    )
)
def test_filters_match_pandas(condition):
    if (expected := len(DATA.query(condition))) > 1:
        assert analyze(DATA, "y ~ 1", filter=condition).rows.train == expected


@pytest.mark.parametrize(
    "code", ["__import__('os').mkdir('{}')", "I(open('{}', 'w'))", "I(x.to_csv('{}'))", "{{open('{}', 'w')}}"]
)
def test_no_code_runs(code, tmp_path):
    code = code.format(tmp_path / "made")
    for given_ in ({"formula": f"y ~ {code}"}, {"formula": "y ~ x", "filter": code}):
        with pytest.raises(RegreportError):
            analyze(DATA, **given_)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("square", ["x^2", "x**2", "I(x^2)", "I(x * x)"])
def test_a_power_is_a_power(square):
    data = DATA.assign(x=(DATA.x * 1e9).astype("int64"))
    expected = np.polyfit(data.x / 1e9, data.y, 2)[0] / 1e18
    assert analyze(data, f"y ~ x + {square}").coefficients[2].estimate == approx(expected, rel=1e-9, abs=0)


def test_awkward_names_and_the_users_order():
    data = DATA.rename(columns={"x": "a b", "z": "a-b", "w": "log", "t": "C"})
    found = analyze(data, "y ~ center(`a b`):C + center(`a-b`) + log + log(log)")
    plain = analyze(DATA, "y ~ center(x):t + center(z) + w + log(w)")
    assert column(found.coefficients, "estimate") == approx(column(plain.coefficients, "estimate"))
    assert [item.label for item in found.terms] == ["a b (centred) × C", "a-b (centred)", "log", "log(log)"]


def test_a_dot_leaves_out_columns_with_other_roles():
    found = analyze(DATA, "y ~ . - h - t", id="id", weights="w", cluster="c")
    assert found.model.formula == "y ~ x + z + g"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ log(t)", "undefined or infinite in 1 row: 1"),
        ("log(t - 1) ~ x", "2 rows: 1 and 2"),
        ("y ~ x + I(2 * x + 3)", r"I\(2 \* x \+ 3\) = 3 \+ 2·x"),
        ("g ~ x", "holds text"),
        ("y ~ log(g)", "holds text"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ id", "120 training rows for 120 coefficients"),
        ("y ~ poly(x, 16)", "from 1 to 15"),
        ("y ~ id:C(c)", "limit is 2,500"),
        ("y ~ " + "x + " * 20_000 + "x", "limit of 50,000"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "limit of 100"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_name_their_cause(formula, message):
    with pytest.raises(RegreportError, match=message):
        analyze(DATA, formula)


def test_an_id_column_as_a_predictor_is_refused():
    with pytest.raises(RegreportError, match="limit of 2,000 levels"):
        analyze(sample(100_000), "y ~ id")


def test_a_dropped_alias_limits_prediction():
    data = DATA.assign(double=2 * DATA.x)
    found = analyze(data, "y ~ x + double + z", aliased="drop")
    assert np.isnan(found.coefficients[2].estimate)
    assert found.fit.r_squared == approx(analyze(DATA, "y ~ x + z").fit.r_squared)
    scored = found.predict(data[:2].assign(double=[data.double[0], 1]))
    assert list(scored.fitted.notna()) == [True, False]
