import difflib

import pytest

from tests.printed.golden import FOLDER, stable_text
from tests.printed.numbers import NUMBER, decimal_of, floats_in, rounds_to
from tests.printed.reports import CASES


def same_but_for_ties(expected, printed, values):
    """A mean of exactly 3,907.5 is rounded up or down by the last bit, which depends on the processor."""
    if NUMBER.sub("0", expected) != NUMBER.sub("0", printed):
        return False
    for one, other in zip(NUMBER.findall(expected), NUMBER.findall(printed), strict=True):
        neighbours = decimal_of(one) != decimal_of(other) and decimal_of(one).same_quantum(decimal_of(other))
        tie = neighbours and any(rounds_to(value, one) and rounds_to(value, other) for value in values)
        if one != other and not tie:
            return False
    return True


@pytest.mark.parametrize("name", CASES)
def test_the_report_reads_as_it_did(name, report_of):
    report = report_of(name)
    expected, printed = (FOLDER / f"{name}.txt").read_text("utf-8"), stable_text(report.folder)
    if not same_but_for_ties(expected, printed, list(floats_in(report.results))):
        changes = difflib.unified_diff(expected.splitlines(), printed.splitlines(), n=0, lineterm="")
        pytest.fail("\n".join(["If this change is meant, run `make golden`.", *changes]), pytrace=False)


def test_only_an_exact_tie_may_round_either_way():
    assert same_but_for_ties("mean 3,907", "mean 3,908", [3907.5])
    assert not same_but_for_ties("mean 3,907", "mean 3,908", [3907.49])
    assert not same_but_for_ties("mean 3,907", "mean 3,907.0", [3907.0])
    assert not same_but_for_ties("mean 3,907", "bias 3,907", [3907.0])
