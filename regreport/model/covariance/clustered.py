"""Covariances for clustered rows, and the choice between them."""

from dataclasses import replace

import numpy as np

from regreport.data.arrow import Array
from regreport.model.covariance.cluster_scores import Clustering
from regreport.model.covariance.unseen import with_least_df, with_unseen
from regreport.model.inference import SLIGHT_SHARE, Covariance
from regreport.model.prediction import Model

FEW_CLUSTERS = 40
_FEW_DF = 30  # from here on the plain errors reject a true null about 6% of the time at most


def _with_blind_spots(covariance: Covariance, ways: list[Clustering]) -> Covariance:
    covariance = with_unseen(covariance, np.vstack([way.unseen() for way in ways]))
    effects = [means for way in ways if len(means := way.own_means()) == way.count]
    if len(effects) > 1:
        _, sizes, axes = np.linalg.svd(np.vstack(effects), full_matrices=False)
        effects = [axes[sizes > 1e-7]]
    return replace(
        covariance,
        clusters=[way.count for way in ways],
        effects=effects[0] if effects else None,
        unseen_share=covariance.unseen_share if all(way.is_exact for way in ways) else SLIGHT_SHARE,
    )


def bias_reduced(model: Model, way: Clustering, guarded: bool = False) -> Covariance:
    meat, freedom = way.bias_reduced(guarded)
    covariance = Covariance("cr2", meat, way.count - 1, freedom=freedom, hotelling=True)
    return with_least_df(_with_blind_spots(covariance, [way]), model)


def _scale(model: Model, groups: int, nested: tuple[str, ...]) -> float:
    """Stata's factor. Nested effects cost no degrees of freedom, as in fixest and reghdfe."""
    absorbed = model.design.absorbed.factors if model.design.absorbed else []
    free = sum(factor.count - 1 for factor in absorbed if factor.name in nested)
    return float(groups / np.float64(groups - 1) * (model.fit.n - 1) / (model.fit.df + free))


def _is_lopsided(model: Model, way: Clustering) -> bool:
    """By the design alone: no response plays a part in the degrees of freedom."""
    return not way.all_light and (bias_reduced(model, way).least_df or 0) < _FEW_DF


def _repair(model: Model, meat: Array) -> Array | None:
    """What takes the negative eigenvalues out of the coefficients' covariance, as fixest does. None if it has none."""
    first = int(bool(model.design.absorbed))  # absorbed effects leave no intercept
    own, root = meat[first:, first:], model.inference.root[model.fit.columns[first:], first:]
    if np.linalg.eigvalsh(own).min(initial=0) >= -1e-9 * np.abs(meat).max():
        return None
    sizes, axes = np.linalg.eigh(root @ own @ root.T)
    lacking = np.linalg.solve(root, axes * np.sqrt(np.maximum(-sizes, 0)))
    return np.pad(lacking @ lacking.T, (first, 0))


def plain(model: Model, ways: list[Clustering], nested: tuple[str, ...], overlap: Array | None = None) -> Covariance:
    """Liang and Zeger 1986. For two ways, less the `overlap` that both count (Cameron, Gelbach and Miller 2011)."""
    groups = min(way.count for way in ways)
    meat, clipped = np.sum([way.meat for way in ways], axis=0), False
    if overlap is not None:
        meat -= overlap
        if (repair := _repair(model, meat)) is not None:
            meat, clipped = meat + repair, True
    lopsided = groups >= FEW_CLUSTERS and any(_is_lopsided(model, way) for way in ways)
    meat *= _scale(model, groups, nested)
    return _with_blind_spots(Covariance("cluster", meat, groups - 1, lopsided=lopsided, clipped=clipped), ways)


def whichever_holds(model: Model, way: Clustering, nested: tuple[str, ...]) -> Covariance:
    if way.count >= FEW_CLUSTERS and not (usual := plain(model, [way], nested)).lopsided:
        return usual
    return bias_reduced(model, way, guarded=True)


def with_stand_ins(model: Model, way: Clustering) -> Covariance:
    """As runs of format 1 had it: a cluster's own mean kept its classical variance."""
    means = way.own_means()
    meat = way.meat * _scale(model, way.count, ()) + means.T @ means * model.fit.variance
    return Covariance("cluster", meat, way.count - 1, clusters=[way.count])
