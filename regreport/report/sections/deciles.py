"""The rows with the lowest and highest fitted values, each with both of its intervals."""

from dataclasses import replace
from math import isfinite
from statistics import pstdev

from regreport.analysis.deciles import Tail
from regreport.analysis.observations import Record
from regreport.config.expressions import column
from regreport.disclosure import FEWEST_ROWS
from regreport.report import phrases
from regreport.report.blocks import Block, Column, Paragraph, Section, Table
from regreport.report.columns import as_recorded, counts, formatted, guided, percents, words
from regreport.report.sections.influence import identifiers
from regreport.results.types import Results
from regreport.text import brief, count, day, decimals_for, number, percent

_SUBSETS = {"train": "Training", "test": "Test"}
_ENDS = {"low": "lowest", "high": "highest"}
_PREDICTORS_OFFERED = 12


def _tails(r: Results) -> list[tuple[str, str, Tail]]:
    subsets = [(subset, getattr(r.deciles, subset)) for subset in _SUBSETS]
    return [(subset, end, getattr(tails, end)) for subset, tails in subsets if tails for end in _ENDS]


def _overview(r: Results) -> Table:
    names, tails = (
        [f"{_SUBSETS[s]}, {_ENDS[end]}" for s, end, _ in _tails(r)],
        [tail for _, _, tail in _tails(r)],
    )
    places = [decimals_for(r.fit.root_mse or r.fit.response_mean, 3)] * len(tails)
    columns = [
        words("tail", "Tail", names),
        counts("n", "Rows", (tail.n for tail in tails)),
        guided("fitted", "Mean fitted", (tail.fitted for tail in tails), places),
        guided("observed", "Mean observed", (tail.observed for tail in tails), places),
        guided("bias", "Bias", (tail.bias for tail in tails), places),
        percents("pi_coverage", "PI coverage", (tail.pi_coverage for tail in tails)),
    ]
    note = "Bias is observed minus fitted."
    if not r.row_level and any(tail.n < FEWEST_ROWS for tail in tails):
        note += f" Means of fewer than {FEWEST_ROWS} rows are withheld."
    return Table("deciles", f"The tails, in {phrases.modelled_heading(r)}.", columns, note)


def _predictor(r: Results, name: str, rows: list[Record]) -> Column:
    values, head = [row["predictors"][name] for row in rows], r.names.heading(column(name))
    if isinstance(values[0], str):
        return words(name, head, values, optional=True)
    if r.columns[name].date:
        return formatted(name, head, values, day, optional=True)
    spread = next((item.train.sd for item in r.description.numeric if item.name == name), 0) or pstdev(values)
    places = as_recorded(values, max(decimals_for(spread, 3), 0))
    made = guided(name, head, values, [places] * len(values), optional=True)
    plain = all(abs(value) < 1e4 for value in values)  # so that a year has no comma
    return replace(made, texts=[text.replace(",", "") for text in made.texts]) if plain else made


def _rows(r: Results, subset: str, end: str, tail: Tail) -> Table:
    rows, suffix = tail.rows, "_original" if r.fitted.scale else ""
    reaches = [row[f"ci_high{suffix}"] - row[f"ci_low{suffix}"] for row in rows]
    finest = min((reach for reach in reaches if reach > 0), default=abs(rows[0][f"fitted{suffix}"]) / 1000)
    error = (r.training.original or r.training).rmse
    most, least = (decimals_for(finest if r.fit.perfect else error, digits) for digits in (4, 3))
    places = [max(min(decimals_for(finest, 2), most), least)] * len(rows)

    def value(key: str, head: str, over: str = "") -> Column:
        return guided(key + suffix, head, (row[key + suffix] for row in rows), places, over=over)

    names = identifiers(r, rows)
    signs = [("\xa0*" if row["outside"] else "") + ("\xa0†" if row["extrapolation"] else "") for row in rows]
    predictors = r.ranked[:_PREDICTORS_OFFERED] if len(r.ranked) > 4 else r.fitted.design.formula.predictors
    mean, case = f"{phrases.level(r)} CI, mean", f"{phrases.level(r)} PI, one row"
    columns = [
        replace(names, texts=[text + sign for text, sign in zip(names.texts, signs, strict=True)]),
        *(_predictor(r, name, rows) for name in predictors),
        *(value("observed", "Observed"), value("fitted", "Fitted")),
        *(value("ci_low", "Lower", mean), value("ci_high", "Upper", mean)),
        *(value("pi_low", "Lower", case), value("pi_high", "Upper", case)),
    ]
    name = f"deciles_{subset}_{end}"
    notes = {
        "* Outside its prediction interval.": any(row["outside"] for row in rows),
        "† An extrapolation.": any(row["extrapolation"] for row in rows),
        f"These are the most extreme {len(rows)} of {tail.n:,}; the exported table has all.": tail.n > len(rows),
        f"Ties at the cut go by {'id' if r.model.id else 'row'}, and leave out {tail.tied:,}.": tail.tied,
        "Fitted values are geometric means.": r.fitted.scale and r.fitted.scale.is_log,
    }
    share = f"{brief(100 * r.deciles.fraction)}%"
    caption = f"{_SUBSETS[subset]} rows: the {share} with the {_ENDS[end]} fitted {phrases.response_heading(r)}."
    note = " ".join(text for text, applies in notes.items() if applies)
    return Table(
        name,
        caption,
        columns,
        note,
        [row["outside"] for row in rows],
        unlisted=len(r.ranked) - len(predictors),
    )


def section(r: Results) -> Section:
    (subset, _, low), (_, _, high) = _tails(r)[-2:]
    lead = (
        f"Among {_SUBSETS[subset].lower()} rows, the {phrases.level(r)} prediction intervals hold "
        f"{percent(low.pi_coverage)} of the lowest tail and {percent(high.pi_coverage)} "
        f"of the highest, each of {count(low.n, 'row')} by fitted value."
    )
    if not r.fit.perfect and low.n > 2 and isfinite(low.bias):
        lead += f" Their biases are {number(low.bias, 2)} and {number(high.bias, 2)}."
    text = (
        "The confidence interval (CI) is for the mean of all rows with these predictors; the prediction interval (PI) "
        "is for one new row, and is wider because it adds that row's own scatter."
    )
    blocks: list[Block] = [Paragraph(text), _overview(r)]
    blocks += [_rows(r, *tail) for tail in _tails(r) if tail[2].rows]
    return Section("Extreme deciles" if r.deciles.fraction == 0.1 else "Extreme fitted values", lead, blocks)
