"""Linear hypotheses on the coefficients, such as `Hgt = 0.1` or `a = b, c = 0`."""

import re
from dataclasses import dataclass

import numpy as np

from regreport.analysis.questions import Context, question
from regreport.config.expressions import Node, Parser
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.errors import ConfigError
from regreport.model.design import Design
from regreport.model.prediction import Model
from regreport.text import fold, suggest


@dataclass(frozen=True)
class Hypothesis:
    hypothesis: Public[str]
    df: Public[int]
    f: Public[float]
    p_value: Public[float]


def restrictions(text: str, design: Design) -> Array:
    """Rows of [L | c] for L·coefficients + c = 0. A term's name stands for each of its coefficients."""
    known = {span.name: list(span.columns) for span in design.spans}
    known |= {design.names[column]: [column] for column in design.offered}
    columns = list(known.values())
    folded = {fold(name): str(index) for index, name in enumerate(known)}
    exact = {name: str(index) for index, name in enumerate(known)}
    spellings = (r"[\s_]*".join(map(re.escape, fold(name))) for name in sorted(known, key=len, reverse=True))
    pattern = re.compile(rf"(?i)(?<![\w.])(?:{'|'.join(spellings)})(?![\w.\[])")
    marked = pattern.sub(lambda m: f"`{exact.get(m[0]) or folded[fold(m[0])]}`", text.replace("`", ""))
    if unknown := re.search(r"(?<![\w.])[^\W\d][\w.]*(\[[^\]]*\])?", marked):
        raise ValueError(f"There is no coefficient {unknown[0]!r}. {suggest(unknown[0], known)}")
    unit = np.eye(design.width + 1)

    def linear(node: Node) -> Array:
        if node.op == "name":
            return unit[columns[int(node.value)]]
        if node.op == "number":
            return float(node.value) * unit[-1:]
        sides = list(map(linear, node.args))
        match node.op, [not side[:, :-1].any() for side in sides]:
            case "neg", _:
                return -sides[0]
            case (("+" | "-" | "=="), _) if len({*map(len, sides)} - {1}) < 2:
                return np.asarray(sides[0] + sides[1] * (1 if node.op == "+" else -1))
            case "*", [True, _]:
                return np.asarray(sides[1] * sides[0][0, -1])
            case (("*" | "/"), [_, True]) if sides[1][0, -1]:
                return np.asarray(sides[0] * sides[1][0, -1] ** (1 if node.op == "*" else -1))
        raise ValueError("A hypothesis can only add coefficients and multiply them by numbers.")

    parser = Parser(marked)
    rows = [linear(parser.expression())]
    while parser.accept(","):
        rows.append(linear(parser.expression()))
    parser.finish()
    return np.vstack(rows)


def _judged(text: str, key: str, model: Model, offered: Design) -> Hypothesis:
    """`offered` is the design before any selection. A hypothesis on a term that it dropped is undefined."""
    try:
        used = restrictions(text, offered)
        if {offered.names[j] for j in np.flatnonzero(np.abs(used[:, :-1]).sum(axis=0))} - set(model.design.names):
            return Hypothesis(text, len(used), np.nan, np.nan)
        rows = restrictions(text, model.design)
    except ValueError as error:
        raise ConfigError(key, str(error), "Write it as `Age = 0, Sex[male] = 0.1`.") from None
    if rows[:, model.fit.aliased].any():
        raise ConfigError(key, "It uses a coefficient that is aliased.", "Leave that one out.")
    _, sizes, axes = np.linalg.svd(rows, full_matrices=False) if np.isfinite(rows).all() else (0, np.zeros(1), rows)
    rank = np.linalg.matrix_rank(rows[:, :-1]) if sizes.any() else 0
    if not rank or (len(rows) > rank and np.linalg.matrix_rank(rows) > rank):
        raise ConfigError(key, "It tests nothing, or contradicts itself.", "State each restriction once.")
    rows = rows if rank == len(rows) else axes[:rank]
    joint = model.inference.test(rows[:, :-1], constant=rows[:, -1])
    return Hypothesis(text, df=joint.df, f=joint.f, p_value=joint.p_value)


@question()
def hypotheses(context: Context) -> list[Hypothesis]:
    stated, offered = context.config.model.hypotheses, context.estimate.folds.design
    return [_judged(text, f"model.hypotheses.{index}", context.model, offered) for index, text in enumerate(stated)]
