"""The columns that a first model keeps, and the settings that they need."""

from dataclasses import dataclass, replace
from typing import Any

from regreport.config.loading import load_config
from regreport.config.schema import Config
from regreport.data.arrange import by_group
from regreport.data.scan import Table
from regreport.data.screening import USED
from regreport.starter.profiles import Fill, Look, rare_below
from regreport.text import fold


@dataclass(frozen=True)
class Plan:
    given: dict[str, Any]
    """A config without predictors, whose `variables` are the user's own."""
    look: Look
    verdicts: dict[str, str]
    """For each column, why it is left out, or nothing."""
    fills: dict[str, Fill]
    is_narrowed: bool = False
    """Whether the predictors were chosen from many."""

    @property
    def kept(self) -> list[str]:
        return [name for name, why in self.verdicts.items() if not why]

    def without(self, reasons: dict[str, str]) -> "Plan":
        return replace(self, verdicts=self.verdicts | reasons)

    @property
    def pool_below(self) -> int | None:
        """Where a level is rare, or might be among the training rows. A focus keeps its groups as they are."""
        least = rare_below(self.look.rows)
        has_rare = any(self.look.rarest[name] < 2 * least for name in self.kept if name in self.look.rarest)
        is_open = not self.look.focus and "pool_below" not in self.given["model"]
        return least if is_open and has_rare and least >= 2 else None

    @property
    def tree(self) -> dict[str, Any]:
        variables = dict(self.given["variables"])
        spelled = {fold(name): name for name in variables}
        for name in self.kept:
            chosen = {"type": "categorical"} if name in self.look.coded else {}
            chosen |= {"fill": self.fills[name].value} if name in self.fills else {}
            if chosen:
                key = spelled.get(fold(name), name)
                variables[key] = chosen | (variables.get(key) or {})
        pooling = {"pool_below": self.pool_below} if self.pool_below else {}
        return self.given | {"variables": variables, "model": self.given["model"] | pooling}

    @property
    def config(self) -> Config:
        tree = self.tree
        return load_config(tree | {"model": tree["model"] | {"predictors": self.kept}})


def largest_group(table: Table) -> Table:
    """With `by`, every group gets the model that suits the one with the most rows."""
    groups = by_group(table) if table.usage.by else []
    return max(groups, key=lambda own: own.tally.of(own.group)[USED], default=table)
