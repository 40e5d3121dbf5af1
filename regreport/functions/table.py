"""Each function's syntax, evaluation, learned state and label, in one entry."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from regreport import limits
from regreport.functions.calendar import CATEGORIES, CYCLES, wave_names
from regreport.functions.training import Array, Training

Options = Sequence[int]
State = Sequence[float]
Undo = Callable[[float, Options, State], float | None]


@dataclass(frozen=True)
class Option:
    """A whole number after the column, given by position or by name."""

    name: str
    default: int | str
    least: int | str
    """Either may name another option."""
    most: int
    is_flag: bool = False


@dataclass(frozen=True)
class Function:
    apply: Callable[[Array, Options, State], Any]
    """Gives one column; or for a basis, one for each of its `parts`. An aspect of a date is given its position."""
    synonyms: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()
    takes_knots: bool = False
    learn: Callable[[Training, Options], list[float]] | None = None
    """Gives the state, which model.json keeps."""
    undo: Undo | None = None
    """Gives the argument at which it has a value, if just one does. A basis is asked only where it is all zero."""
    shape: Literal["straight", "log", "rescaling", "basis", "other"] = "other"
    """Decides how its effect is stated, and along which axis its residuals are examined."""
    label: str = ""
    """The message that names it in the report. Without one it is printed as written."""
    parts: Callable[[Options], tuple[str, ...]] = lambda options: tuple(map(str, range(1, options[0] + 1)))
    """The names of a basis's columns."""


def _each(name: str) -> Callable[[Array, Options, State], Array]:
    """A function of the array's own library, so that checking a config does not wait for numpy."""
    return lambda x, options, state: getattr(x.__array_namespace__(), name)(x)


def _of_bases(name: str) -> Callable[..., Any]:
    """Imported when first called, for the same reason."""
    return lambda *arguments: getattr(import_module("regreport.functions.bases"), name)(*arguments)


def _mean_and_sd(training: Training, options: Options) -> list[float]:
    return training.mean_and_sd()


def _zero_at_first_knot(value: float, options: Options, knots: State) -> float | None:
    return knots[0]


def _zero_if_raw(value: float, options: Options, state: State) -> float | None:
    """Orthogonal polynomials are never all zero at once."""
    return None if state else 0.0


def _power_of(base: float, less: float = 0) -> Undo:
    return lambda value, options, state: base**value - less if abs(value) < 300 else None


FUNCTIONS = {
    "log": Function(_each("log"), synonyms=("ln",), undo=_power_of(math.e), shape="log"),
    "log2": Function(_each("log2"), undo=_power_of(2.0), shape="log"),
    "log10": Function(_each("log10"), undo=_power_of(10.0), shape="log"),
    "log1p": Function(_each("log1p"), undo=_power_of(math.e, less=1), shape="rescaling"),
    "sqrt": Function(_each("sqrt"), undo=lambda value, *_: value * value if value >= 0 else None, shape="rescaling"),
    "exp": Function(_each("exp")),
    "abs": Function(_each("abs")),
    "I": Function(_each("asarray"), undo=lambda value, *_: value),
    "missing": Function(lambda x, options, state: _each("isnan")(x, options, state).astype(float), synonyms=("is.na",)),
    "center": Function(
        lambda x, _, state: x - state[0],
        learn=_mean_and_sd,
        undo=lambda value, _, state: value + state[0],
        shape="straight",
        label="centred",
    ),
    "scale": Function(
        lambda x, _, state: (x - state[0]) / state[1],
        learn=_mean_and_sd,
        undo=lambda value, _, state: value * state[1] + state[0],
        shape="straight",
        label="standardised",
    ),
    "poly": Function(
        _of_bases("polynomial"),
        options=(Option("degree", 1, 1, limits.POLYNOMIAL_DEGREE), Option("raw", 0, 0, 1, is_flag=True)),
        learn=_of_bases("learn_polynomial"),
        undo=_zero_if_raw,
        shape="basis",
        label="polynomial",
    ),
    "ns": Function(
        _of_bases("natural_spline"),
        synonyms=("cr",),
        options=(Option("df", 3, 1, limits.SPLINE_DF),),
        takes_knots=True,
        learn=_of_bases("learn_knots"),
        undo=_zero_at_first_knot,
        shape="basis",
        label="spline",
    ),
    "bs": Function(
        _of_bases("b_spline"),
        options=(Option("df", "degree", "degree", limits.SPLINE_DF), Option("degree", 3, 1, limits.POLYNOMIAL_DEGREE)),
        takes_knots=True,
        learn=_of_bases("learn_knots"),
        undo=_zero_at_first_knot,
        shape="basis",
        label="spline",
    ),
    **{name: Function(_each("asarray"), label=name) for name in CYCLES if name in CATEGORIES},
    "season": Function(
        _of_bases("waves"),
        options=(Option("k", 2, 1, limits.SEASON_WAVES),),
        shape="basis",
        label="season",
        parts=wave_names,
    ),
}


def shaped(*shapes: str) -> frozenset[str]:
    return frozenset(name for name, function in FUNCTIONS.items() if function.shape in shapes)


BASES = shaped("basis")
SPLINES = frozenset(name for name, function in FUNCTIONS.items() if function.takes_knots)
LEARNING = frozenset(name for name, function in FUNCTIONS.items() if function.learn)
