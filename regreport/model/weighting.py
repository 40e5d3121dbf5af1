"""The weight that a rule gives to a row whose response is not yet seen."""

from dataclasses import replace

import numpy as np

from regreport.config.expressions import Node
from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.evaluate import evaluate
from regreport.model.scale import scale_of


@np.errstate(all="ignore")
def weights_by_rule(rule: WeightRule, batch: Batch, response: Node, fitted: Array) -> Array:
    """The fitted value stands in for the response. NaN where the rule gives no positive number."""
    numbers = {name: own for name, own in batch.numbers.items() if name not in response.names}
    if scale := scale_of(response):
        numbers[response.names[0]] = scale.back(fitted)
    if any(name not in numbers and name not in batch.factors for name in rule.node.names):
        return np.full(len(batch), np.nan)
    weights = evaluate(rule.node, replace(batch, numbers=numbers))
    return np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)
