"""Paired tests, and the correction for making many."""

import math

import numpy as np

from ioukit.types.arrays import Array, Floats

LEVEL = 0.05
POWER = 0.8
_ENUMERATED = 13  # units, whose 8,192 patterns of signs are all tried
_LEAST_FLIPS, _MOST_FLIPS = 9_999, 199_999
_NEAR_NORMAL = 300  # units, from which the sum of flipped signs is taken to be normal
_BATCH = 2_000


def sign_flip_p(contributions: Floats, seed: int, tests: int = 1) -> Floats:
    """Two-sided, for the sum over the units (rows) in each column.

    The more `tests` share a correction, the more flips it takes to reach a small enough p.
    """
    units, observed = len(contributions), np.abs(contributions.sum(axis=0))
    bar = observed - 1e-12 * np.abs(contributions).sum(axis=0)  # Rounding must not part equals.
    if units <= _ENUMERATED:
        signs = 1.0 - 2 * (np.arange(2**units)[:, None] >> np.arange(units) & 1)
        return np.asarray((np.abs(signs @ contributions) >= bar).mean(axis=0))
    if (contributions != 0).sum(axis=0).min(initial=units) >= _NEAR_NORMAL:
        spread = np.sqrt(2 * np.square(contributions).sum(axis=0))
        return np.array([math.erfc(z) for z in observed / spread])
    rng, flips = np.random.default_rng(seed), min(max(_LEAST_FLIPS, 100 * tests), _MOST_FLIPS)
    extreme = np.zeros(len(observed))
    for start in range(0, flips, _BATCH):
        signs = rng.choice([-1.0, 1.0], (min(_BATCH, flips - start), units))
        extreme += (np.abs(signs @ contributions) >= bar).sum(axis=0)
    return (1 + extreme) / (1 + flips)


def student_p(differences: Floats, errors: Floats, freedom: Floats, units: Floats) -> Floats:
    """Two-sided. It never goes below what flipping the signs of that many units could give."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(differences == 0, 0, np.abs(differences) / errors)
    return np.asarray(np.maximum(2 * stdtr(freedom, -t), 2.0 ** (1 - units)))


def detectable(errors: Floats, units: Floats, tests: Array) -> Floats:
    """The true difference that would be found four times in five."""
    from scipy.special import stdtrit

    freedom = np.maximum(units - 1, 1)
    return np.asarray((stdtrit(freedom, 1 - LEVEL / 2 / tests) + stdtrit(freedom, POWER)) * errors)


def holm(p: Floats) -> Floats:
    """Over all the values that are defined."""
    flat = p.ravel()
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(len(flat), np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.reshape(p.shape)
