"""The rows with the lowest and highest fitted values, each with both of its intervals."""

from dataclasses import replace

from regreport.analysis.deciles import Tail
from regreport.report import phrases
from regreport.report.blocks import Block, Column, Paragraph, Section, Table
from regreport.report.columns import guided
from regreport.report.sections.influence import identifiers
from regreport.results.types import Results
from regreport.text import brief, decimals_for, number, percent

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
    most, least = (decimals_for(error * (not r.fit.perfect) or finest, digits) for digits in (4, 3))
    places = [max(min(decimals_for(finest, 2), most), least)] * len(rows)

    def value(key: str, head: str, over: str = "") -> Column:
        return guided(key + suffix, head, (row[key + suffix] for row in rows), places, over=over)

    names = identifiers(r, rows)
    signs = ["\xa0*" * row["outside"] + "\xa0†" * row["extrapolation"] for row in rows]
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
        "Fitted values are geometric means.": r.model.smearing,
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
        f"{percent(low.pi_coverage)} of the {low.n:,} with the lowest fitted values and {percent(high.pi_coverage)} "
        f"of the {high.n:,} with the highest."
    )
    if not r.fit.perfect and low.n > 2:
        lead += f" Their biases are {number(low.bias, 2)} and {number(high.bias, 2)}."
    text = (
        "The confidence interval (CI) is for the mean of all rows with these predictors; the prediction interval (PI) "
        "is for one new row, and is wider because it adds that row's own scatter."
    )
    blocks: list[Block] = [Paragraph(text), _overview(r)]
    blocks += [_rows(r, *tail) for tail in _tails(r) if tail[2].rows]
    return Section("Extreme deciles" if r.deciles.fraction == 0.1 else "Extreme fitted values", lead, blocks)
