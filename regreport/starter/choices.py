"""What the first config says: the columns' roles, the terms and the split."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from regreport.analysis.standard_curves import CurveChoice
from regreport.config.loading import load_config
from regreport.config.schema import Config
from regreport.errors import ConfigError
from regreport.starter.earning import MOST_PREDICTORS
from regreport.starter.plan import Plan
from regreport.starter.profiles import REPEATED_DATES, Look, look_at
from regreport.starter.screening import screened
from regreport.starter.series import Proposal, Tree, propose
from regreport.starter.standards import curve_for
from regreport.text import fold

TRAINING_SHARE = 0.7
_ROWS_TO_SPLIT, _ROWS_PER_PREDICTOR = 100, 15


@dataclass(frozen=True)
class Given:
    """The user's own settings, which take the place of any that would be chosen."""

    data: Tree
    model: Tree
    focus: Tree
    variables: Tree
    others: Tree

    @classmethod
    def of(cls, tree: Tree, focus: str | None) -> Self:
        if "focus" in tree and not (focus and isinstance(tree["focus"], dict) and "variable" not in tree["focus"]):
            raise ConfigError("--set", "`init` takes the focus as an option.", "Name it with `--focus NAME`.")
        groups = {key: tree.get(key) or {} for key in ("data", "model", "focus", "variables")}
        for key, group in groups.items():
            if not isinstance(group, dict):
                raise ConfigError(
                    "--set", f"`{key}` is a group of settings.", f"Set one of them, as `{key}.KEY=VALUE`."
                )
        given = cls(**groups, others={key: value for key, value in tree.items() if key not in groups})
        if chosen := {"path", "sql"} & given.data.keys() | {"response", "predictors", "formula"} & given.model.keys():
            raise ConfigError("--set", f"`init` chooses `{min(chosen)}` itself.", "Edit the config once it is written.")
        return given


@dataclass(frozen=True)
class Choices:
    plan: Plan
    verdicts: dict[str, str]
    """The plan's, for the columns that have no other role."""
    id: str | None
    order: str | None
    timed: Proposal
    curve: CurveChoice | None
    splits: bool
    too_few_to_split: bool


def _in_time(plan: Plan) -> tuple[str | None, Proposal]:
    """Dates that repeat may be dates of birth, so they are the order only if they are watched, or predict."""
    tree = plan.tree
    if plan.look.focus:
        return tree["model"]["order"], Proposal()
    if order := tree["model"]["order"]:
        return order, propose(tree, plan.kept)
    if name := _first_with(REPEATED_DATES, plan.verdicts):
        tried = propose(tree | {"model": tree["model"] | {"order": name}}, plan.kept)
        if tried.terms or tree.get("monitor"):
            return name, tried
    return None, Proposal()


def _first_with(verdict: str, verdicts: dict[str, str]) -> str | None:
    return next((name for name, own in verdicts.items() if own == verdict), None)


def _without_roles(look: Look, config: Config, id: str | None, order: str | None) -> dict[str, str]:
    """The verdicts on the columns that could be predictors."""
    model = config.model
    roles = {fold(name) for name in (id, order, model.weights, *model.ways, *config.by, *model.absorb) if name}
    spare = {"id": "names rows", "order": "dates"} | ({REPEATED_DATES: "dates"} if look.focus else {})
    return {
        name: spare.get(why, why)
        for name, why in look.verdicts.items()
        if name == look.focus or fold(name) not in roles
    }


def choose(data: Path, response: str, focus: str | None, given: Given) -> Choices:
    tree: Tree = given.others | {"data": {"path": data} | given.data, "model": {"response": response} | given.model}
    config = load_config(tree | {"model": tree["model"] | {"predictors": []}, "variables": given.variables})
    look = look_at(config, response, focus)
    id = tree["data"].setdefault("id", _first_with("id", look.verdicts))
    order = tree["model"].setdefault("order", _first_with("order", look.verdicts))
    verdicts = _without_roles(look, config, id, order)

    predictors = min(sum(not why for why in verdicts.values()), MOST_PREDICTORS)
    has_rows = look.rows >= max(_ROWS_TO_SPLIT, _ROWS_PER_PREDICTOR * predictors)
    may_split = not (look.focus or "split" in given.others or config.data.test_path or config.centiles)
    tree.setdefault("split", {"train": TRAINING_SHARE} if may_split and has_rows else None)
    tree["focus"] = {"variable": look.focus} | given.focus if look.focus else None

    plan = screened(Plan(tree | {"variables": given.variables}, look, verdicts, look.fills))
    order, timed = _in_time(plan)
    plan = plan.without(dict.fromkeys(timed.replaced, f"a part of {order}"))
    curve = curve_for(plan) if may_split and not order else None
    return Choices(
        plan=plan,
        verdicts={name: why for name, why in plan.verdicts.items() if name != order or name == look.focus},
        id=id,
        order=order,
        timed=timed,
        curve=curve,
        splits=may_split and has_rows and not curve,
        too_few_to_split=may_split and not has_rows and not curve,
    )
