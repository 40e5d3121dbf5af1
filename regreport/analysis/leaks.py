"""Predictors that could not be known without the response."""

from collections.abc import Iterator

import numpy as np

from regreport.analysis.finding import Finding
from regreport.analysis.identities import Leak, find_leaks
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.setting import fitted_model
from regreport.config.formula import Formula
from regreport.config.lags import Lag
from regreport.model.study import Study, subsample
from regreport.wording import say

_SAMPLE_ROWS = 2_000


def leaks_in(formula: Formula, study: Study) -> list[Leak]:
    """Among the columns as they were recorded, whatever the formula makes of them."""
    response, *others = formula.response.names
    if others:  # a change from baseline is rightly adjusted for the baseline
        return []
    if response not in study.sample.numbers:  # as in `I(status == "late")`
        return []
    sample = subsample(study, _SAMPLE_ROWS)
    names = [name for name in formula.predictors if not isinstance(name, Lag) and not study.columns[name].date]
    factors = {name: sample.factors[name].codes for name in names if name in sample.factors}
    return find_leaks(
        sample.numbers[response],
        numbers={name: sample.numbers[name] for name in names if name in sample.numbers},
        codes={name: np.where(codes < 0, np.nan, codes) for name, codes in factors.items()},
    )


def _findings(answers: Answers) -> Iterator[Finding]:
    label = answers.names.label
    response = label(answers[fitted_model].design.formula.response.names[0])
    if found := answers[leaks]:
        columns = [label(name) for leak in found for name in leak.columns]
        first = list(map(label, found[0].columns))
        message = say(
            "finding_leak", kind=found[0].kind, columns=first, response=response, others=columns[len(first) :]
        )
        yield Finding("leak", "serious", message)


@question(findings=_findings)
def leaks(context: Context) -> list[Leak]:
    return leaks_in(context.model.design.formula, context.study)
