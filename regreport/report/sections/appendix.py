"""Findings and gates in full, definitions, and what it takes to reproduce the report."""

from regreport.report import phrases
from regreport.report.blocks import Block, Bullets, Paragraph, Section, Table
from regreport.report.columns import words
from regreport.report.sections.summary import advice, first_advice
from regreport.results.types import GateResult, Results
from regreport.text import brief

_ALERTS = 3
_DEFINITIONS = {
    "Root MSE and RMSE": "are typical errors. Root MSE divides by n − p, where p counts all coefficients; RMSE by n.",
    "R²": "is the share of the response's variation that the model explains. Prediction R² is 1 − PRESS ÷ total SS.",
    "A p-value": "is the chance of evidence this strong if the tested effect were absent. It is not the effect's size.",
    "The standardised estimate": "is the coefficient times the SD of its column, divided by the SD of the response.",
    "VIF": "is how many times the other predictors inflate the variance of a term's estimates.",
    "Leverage": "is how unusual a row's predictors are. Cook's D, DFFITS and DFBETAS are how far the estimates "
    "move without the row.",
    "HC3 standard errors": "stay valid when the spread of the errors varies.",
}


def _value(gate: GateResult) -> str:
    return "undefined" if gate.value is None else gate.value if isinstance(gate.value, str) else brief(gate.value, 6)


def failed_gates(r: Results) -> list[str]:
    failed = [f"“{gate.gate}” does not hold: it is {_value(gate)}." for gate in r.gates if not gate.passed]
    return failed[:_ALERTS] + [f"So do {len(failed) - _ALERTS} more; see the appendix."] * (len(failed) > _ALERTS)


def section(r: Results) -> Section:
    blocks: list[Block] = []
    if rest := r.findings[len(first_advice(r)) :]:
        blocks += [Paragraph("", "Further findings"), Bullets(list(map(advice, rest)))]
    if r.gates:
        columns = [
            words("gate", "Gate", (gate.gate for gate in r.gates)),
            words("value", "Value", map(_value, r.gates)),
            words("outcome", "Outcome", ("Passed" if gate.passed else "Failed" for gate in r.gates)),
        ]
        blocks.append(Table("gates", "The gates.", columns, marked=[not gate.passed for gate in r.gates]))
    roles = {"weighted by": r.model.weights, "clustered by": r.model.cluster, "in order of": r.model.order}
    how = "".join(f", {role} {name}" for role, name in roles.items() if name)
    method = f"Least squares by QR decomposition, with {phrases.errors_name(r)} standard errors{how}: {r.model.formula}"
    made = f"Made by regreport {r.run.version} at {r.run.time[:16].replace('T', ' ')} UTC."
    if r.run.fingerprint:
        made += (
            f" The fingerprint {r.run.fingerprint} covers the config, data, templates and version, "
            "which manifest.json records."
        )
    blocks += [Paragraph("", "Definitions"), Bullets([Paragraph(text, term) for term, text in _DEFINITIONS.items()])]
    return Section("Appendix", "", [*blocks, Paragraph(method, "Method."), Paragraph(made, "Provenance.")])
