"""Whatever is typed into a setting gives a report or one of our own errors.

Each text starts well formed, so that it gets past the parser, and every other one then has a slip of the hand.
REGREPORT_TEST_FUZZ sets how many texts of each kind are tried.
"""

import os
import random
import re

import pandas as pd
import pytest

from regreport import RegreportError, analyze
from regreport.backends.html import markup
from tests.support import sample

TEXTS = int(os.environ.get("REGREPORT_TEST_FUZZ", "12"))
DEEPEST = 5
DATA = sample(90).assign(
    day=lambda d: pd.Timestamp("2023-11-20") + pd.to_timedelta(d.t // 2 * 11, "D"),
    unit=lambda d: d.t % 2,
    arm=lambda d: d.t % 3,
)
ARMS = {"arm": {"levels": {0: "Placebo", 1: "Low dose", 2: "High [x], 2"}}}
SLIPS = [*"()[]{},=\"'`\\%#:.-+*/^|; \n0e9é¤", "1e400", "\x00", "٣", "²"]

# Alternatives are parted by " ¦ ", and <name> stands for another rule. The first never leads back to its own.
GRAMMAR = {
    "number": "1 ¦ 2 ¦ 3 ¦ 7 ¦ 10 ¦ 0 ¦ -1 ¦ 2.5 ¦ 1e-300 ¦ 1e300 ¦ 1e999 ¦ 26 ¦ 9999 ¦ 99999999999999999999",
    "small": "1 ¦ 2 ¦ 3 ¦ 1 ¦ 2 ¦ <number>",
    "column": "x ¦ z ¦ y ¦ x ¦ z ¦ g ¦ day ¦ t ¦ unit ¦ id",
    "date": '2024-03-01 ¦ "2024-08-01" ¦ 2024-02-30 ¦ 0001-01-01 ¦ 9999-12-31 ¦ "2024-06-01T12:00:00"',
    "lagged": "lag(<inner>, <small>, by=unit) ¦ lag(<inner>, by=[unit]) ¦ lag(<inner>, by=<column>) ¦ lag(<inner>)",
    "inner": "<column> ¦ <column> ¦ <column> ¦ log(<column>) ¦ <lagged> ¦ <dated> ¦ <spline> ¦ I(<column> > 3)",
    "lag": "<lagged> ¦ <lagged> * g ¦ log(<lagged>) ¦ I(x - <lagged>) ¦ ns(<lagged>, 2) ¦ C(<lagged>)"
    " ¦ <lagged> + <lag>",
    "when": "day ¦ day ¦ day ¦ day ¦ <inner>",
    "dated": "weekday(<when>) ¦ month(<when>) ¦ quarter(<when>) ¦ hour(<when>) ¦ season(<when>, <small>) ¦ season(day)",
    "calendar": "<dated> ¦ <dated>:<column> ¦ <dated> * <column> ¦ <dated> + <calendar> ¦ ns(<dated>, 2) ¦ C(<dated>)"
    ' ¦ I(<dated> in ["Saturday", "Q1"]) ¦ I(<dated> > <small>) ¦ log(<dated>) ¦ <dated>^2 ¦ center(<dated>)',
    "knot": "9 ¦ 10 ¦ 11 ¦ 10.000000001 ¦ 8.5 ¦ <number> ¦ <date>",
    "knots": "<knot> ¦ [<knot>, <knot>] ¦ c(<knot>, <knot>, <knot>) ¦ [] ¦ [<knot>]",
    "spline": "ns(x, knots=<knots>) ¦ bs(x, knots=<knots>, degree=<small>) ¦ ns(day, knots=[<date>])"
    " ¦ ns(x, <small>, boundary=[<knot>, <knot>]) ¦ bs(x, knots=10, Boundary.knots=c(<number>, <number>))"
    " ¦ ns(<inner>, knots=<knots>) ¦ ns(x, knots=10, boundary=[<number>, <number>]) * g",
    "weights": "<column> ¦ w ¦ 1 / <weights> ¦ (<weights>)^<number> ¦ <weights> + <number> ¦ exp(<weights>)"
    " ¦ abs(<weights>) * <number> ¦ (<weights> > <number>) ¦ missing(w) ¦ sqrt(<weights>) ¦ <dated> ¦ 1 / y^2",
    "path": "fit.n ¦ fit.r_squared ¦ coefficients.g[b].t ¦ coefficients[<number>].t ¦ findings.count ¦ fit.perfect"
    " ¦ validation.rmse ¦ focus.contrasts[0].estimate ¦ model.formula ¦ coefficients ¦ previous.<path> ¦ run.time"
    ' ¦ assumptions.linearity.verdict ¦ influence.rows["r1"].cooks_d ¦ fit.within_r_squared ¦ fit.clusters[-1]',
    "sum": "<path> ¦ <path> ¦ <path> ¦ <number> ¦ fit.n ¦ 2 ¦ <sum> / <sum> ¦ <sum> * <sum>"
    " ¦ (<sum> - <sum>) ¦ abs(<sum>) ¦ -<sum>",
    "gate": '<sum> >= <sum> ¦ <sum> == <sum> ¦ <sum> < <number> ¦ <path> != null ¦ <path> == "ok" ¦ <path> = true',
    "duration": "<number><span> ¦ <small> <span> ¦ 0.0000001<span> ¦ 999999999<span>",
    "span": "d ¦ w ¦ mo ¦ y ¦ h ¦ min ¦ Days ¦ rows ¦ m ¦ ",
    "digits": "0 ¦ #,##0 ¦ 0.0 ¦ #,##,##0.00 ¦ 0.0E0 ¦ @@# ¦ # ¦ .## ¦ 0.00000000000000000000 ¦ ##0.#E+00 ¦ 0.05",
    "format": "<digits> ¦ $<digits> ¦ <digits> € ¦ <digits>;(<digits>) ¦ 'a''b'<digits>"
    " ¦ ¤<digits> ¦ <digits>‰ ¦ *x<digits>",
    "coefficient": 'arm[Placebo] ¦ arm[1] ¦ arm[low DOSE] ¦ arm["High [x], 2"] ¦ arm[<number>] ¦ x ¦ arm ¦ arm:x'
    " ¦ x:arm[2] ¦ Intercept ¦ ns(z, 2) ¦ quarter(day)[Q2]",
    "side": "x ¦ <coefficient> ¦ <coefficient> ¦ <number> ¦ <number> * <side> ¦ <side> - <side> ¦ (<side>) / <number>",
    "hypothesis": "<side> = <side> ¦ <side> ¦ <side> = <side> = <side> ¦ <hypothesis>, <hypothesis>",
    "style": "number ¦ number(<small>) ¦ fixed(0) ¦ fixed(9) ¦ percent(<small>) ¦ p_value ¦ date",
    "block": "{{ <path> }} ¦ {{ <path> | <style> }} ¦ \\{{ <block> ¦ # <block> ¦ [<block>](<block>) ¦ ![a](<path>)"
    " ¦ | a | b |\n|-|-|\n| <block> | ¦ - <block>\n  1. <block> ¦ `<block>` ¦ <block> <block>",
    "said": "Konstante ¦ %(n)s Zeilen ¦ %% ¦ %(num)s ¦ %s ¦ {0} {{ 1 }} ¦ \\n ¦ $a^$ ¦ ",
    "rule": "(n != 1) ¦ n%<small> ¦ <number> ¦ n/0 ¦ n>1?1:0",
    "entry": 'msgid "Intercept"\nmsgstr "<said>" ¦ #, fuzzy\n<entry> ¦ msgctxt "a"\n<entry> ¦ <entry>\n\n<entry>'
    ' ¦ msgid "%(n)s row"\nmsgid_plural "%(n)s rows"\nmsgstr[0] "<said>"\nmsgstr[<small>] "<said>"',
    "header": "Plural-Forms: nplurals=<small>; plural=<rule>; ¦ Language: de ¦ Language: <said>"
    " ¦ Content-Type: text/plain; charset=<span> ¦ PO-Revision-Date: <date> 10:00+0100",
    "catalogue": '<entry> ¦ msgid ""\nmsgstr ""\n"<header>\\n"\n\n<entry>',
}
SETTINGS = {
    "lag": lambda text: {"formula": f"y ~ {text}", "order": "day"},
    "calendar": lambda text: {"formula": f"y ~ {text}"},
    "spline": lambda text: {"formula": f"y ~ {text}"},
    "weights": lambda text: {"weights": text},
    "gate": lambda text: {"gates": [text]},
    "duration": lambda text: {"order": "day", "split": {"last": text}, "monitor": {"max_age": text}},
    "format": lambda text: {"variables": {"y": {"format": text}, "x": {"format": text}}, "focus": "x"},
    "hypothesis": lambda text: {
        "formula": "log(y) ~ arm * x + ns(z, 2) + quarter(day)",
        "variables": ARMS,
        "hypotheses": [text],
    },
    "block": lambda text: {"report": {"blocks": [{"after": "summary", "markdown": text}]}},
    "catalogue": lambda text: {"report": {"wording": "words.po"}},
}


def written(rule, rng, depth=0):
    choices = GRAMMAR[rule].split(" ¦ ")
    chosen = rng.choice(choices) if depth < DEEPEST else choices[0]
    return re.sub(r"<(\w+)>", lambda found: written(found[1], rng, depth + 1), chosen)


def typed(rule, seed):
    rng = random.Random(f"{rule} {seed}")
    text = written(rule, rng)
    if seed % 2:
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(SLIPS)]) + text[at + rng.randrange(2) :]
    return text


def is_reported(rule, text, folder):
    (folder / "words.po").write_text(text, encoding="utf-8")
    try:
        found = analyze(DATA, **{"formula": "y ~ x + g"} | SETTINGS[rule](text))
        page = markup(found._document(), found._theme)
    except RegreportError as error:
        assert error.place and error.cause and error.remedy, text
        return False
    except Exception as error:
        error.add_note(f"The text was {text!r}")
        raise
    assert not re.search(r"\bnan\b", page), text
    return True


@pytest.mark.parametrize("rule", SETTINGS)
def test_any_text_gives_a_report_or_a_clear_error(rule, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {is_reported(rule, typed(rule, seed), tmp_path) for seed in range(TEXTS)} == {True, False}
