"""Every cell of every printed table is the value in results.json that its head and row name."""

import re

import pytest

from tests.printed.numbers import rounds_to
from tests.printed.reports import CASES
from tests.printed.tables import SHADED, TABLES, expected_rows


def shows(text, value):
    if value is None:
        return text in ("", "—")
    if isinstance(value, tuple):  # an estimate and its limits
        found = re.fullmatch(r"(\S+) \((\S+) to (\S+)\)", text)
        return bool(found) and all(map(rounds_to, value, found.groups()))
    return text == value if isinstance(value, str) else rounds_to(value, text)


def mistakes(table, expected):
    assert len(table.rows) == len(expected), table.caption
    assert len(set(table.heads)) == len(table.heads), table.caption
    for texts, shaded, row in zip(table.rows, table.marked, expected, strict=True):
        if shaded != row.get(SHADED, False):
            yield f"{table.caption} Row {texts[0]} is wrongly {'shaded' if shaded else 'plain'}."
        for head, text in zip(table.heads, texts, strict=True):
            if head not in row:
                yield f"{table.caption} No column {head!r} is expected."
            elif not shows(text, row[head]):
                yield f"{table.caption} Row {texts[0]} has {text!r} under {head!r}, for {row[head]!r}."


@pytest.mark.parametrize("name", CASES)
def test_tables_agree_with_the_results(name, report_of):
    report = report_of(name)
    tables = [table for table in report.tables if table.heads]
    assert tables
    assert len(report.tables) - len(tables) <= 1  # page 1's answers, which test_page_1.py checks
    assert [text for table in tables for text in mistakes(table, expected_rows(report, table.caption))] == []


def test_every_known_table_is_printed_by_some_case(report_of):
    captions = "\n".join(table.caption for name in CASES for table in report_of(name).tables)
    assert [pattern for pattern in TABLES if not re.search(pattern, captions)] == []


def test_an_unknown_table_is_refused(report_of):
    with pytest.raises(LookupError, match="does not say what this table holds"):
        expected_rows(report_of("example"), "Table 3. Something new.")


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (-1204.46, "−1,204.5", "1,204.5"),
        (0.9649, "96%", "97%"),
        (0.00004, "<0.0001", "0.0001"),
        (0.0004, "0.0004", "<0.0001"),
        (1261360000, "1.261e9", "1.262e9"),
        (0, "0.00", ""),
        (None, "—", "0"),
    ],
)
def test_a_cell_must_be_right_to_its_last_digit(value, right, wrong):
    assert shows(right, value)
    assert not shows(wrong, value)
