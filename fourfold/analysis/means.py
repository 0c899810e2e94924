"""Means and rates for many groups of rows at once, with intervals."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.metrics.predictions import Array
from fourfold.records.performance import Estimate
from fourfold.stats.intervals import critical, wilson


@dataclass(frozen=True)
class Means:
    """Each array has an entry per group."""

    rows: Array
    mean: Array
    variance: Array
    """Of the mean."""
    units: Array
    """The effective number of independent rows or clusters."""
    are_rates: bool

    @classmethod
    def of(
        cls, values: Array, group: Array, groups: int, weight: Array | None, cluster: Array | None
    ) -> "Means":
        """Boolean values give rates."""
        group = group.astype(np.intp, copy=False)
        rows = np.bincount(group, minlength=groups)
        mass = np.ones(len(values)) if weight is None else weight
        sums = mass * values
        variance, units, mean = _spread(sums, mass, group, groups)
        if cluster is not None:
            pairs, unit = np.unique(cluster.astype(np.int64) * groups + group, return_inverse=True)
            by_unit = np.bincount(unit, sums), np.bincount(unit, mass)
            between, units, _ = _spread(*by_unit, pairs % groups, groups)
            variance = np.maximum(variance, between * units / np.maximum(units - 1, 1))
        return cls(rows, mean, variance, units, values.dtype == bool)

    def estimate(self, group: int, widen: float = 1.0) -> Estimate:
        """`widen` stretches the 95% interval's reach."""
        if self.units[group] == 0:
            return Estimate(None, note="no rows")
        mean, variance = float(self.mean[group]), float(self.variance[group])
        units, rows = float(self.units[group]), int(self.rows[group])
        independent = self.are_rates and math.isclose(units, rows)
        reach = widen * critical(None if independent else max(units - 1, 1))
        if self.are_rates:
            trials = mean * (1 - mean) / variance if 0 < mean < 1 and variance else units
            return Estimate(mean, *wilson(mean * trials, trials, reach))
        return Estimate(mean, mean - reach * variance**0.5, mean + reach * variance**0.5)

    def difference(self, group: int, other: int, widen: float = 1.0) -> Estimate:
        """One group's mean less another's, with Newcombe's interval from their own two."""
        a, b = self.estimate(group, widen), self.estimate(other, widen)
        if a.value is None or b.value is None:
            return Estimate(None, note="no rows")
        (a_down, a_up), (b_down, b_up) = _reach(a), _reach(b)
        value = a.value - b.value
        return Estimate(value, value - math.hypot(a_down, b_up), value + math.hypot(a_up, b_down))


def _reach(estimate: Estimate) -> tuple[float, float]:
    value = estimate.value or 0.0
    return value - (estimate.low or 0.0), (estimate.high or 0.0) - value


def _spread(sums: Array, mass: Array, group: Array, groups: int) -> tuple[Array, Array, Array]:
    """From independent units: each group's variance of the mean, effective size and mean."""
    total = np.bincount(group, mass, groups)
    mean = _ratio(np.bincount(group, sums, groups), total)
    units = _ratio(total**2, np.bincount(group, mass**2, groups))
    deviations = mean[group]
    deviations *= mass
    deviations -= sums
    deviations **= 2
    return _ratio(np.bincount(group, deviations, groups), total**2), units, mean


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
