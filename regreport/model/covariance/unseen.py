"""What a sandwich cannot see, because one row or one cluster alone decides it."""

from dataclasses import replace

import numpy as np

from regreport.data.arrow import Array
from regreport.model.inference import Covariance
from regreport.model.prediction import Model
from regreport.model.triangle import upper_of


def with_unseen(covariance: Covariance, directions: Array) -> Covariance:
    if len(directions) > directions.shape[1]:
        directions = upper_of(directions)
    return replace(covariance, unseen=directions) if len(directions) else covariance


def with_least_df(covariance: Covariance, model: Model) -> Covariance:
    """Among the coefficients that have an error. Absorbed effects leave no intercept."""
    columns = model.fit.columns[1:] if model.design.absorbed else model.fit.columns
    inference = replace(model.inference, covariance=covariance)
    df = np.broadcast_to(inference.df_along(inference.root[columns]), len(columns))
    return replace(covariance, least_df=float(np.fmin.reduce(df, initial=covariance.df)))


def untested(model: Model) -> list[int]:
    """The reported columns whose coefficient has an estimate, but for that reason no error."""
    blind = model.covariance.is_blind_to(model.inference.root)
    return [column for column in model.design.reported if blind[column]]
