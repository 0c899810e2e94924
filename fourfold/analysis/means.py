"""Means and rates for many groups of rows at once, with intervals."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fourfold.data.table import STRETCH_ROWS, Positions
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
        cls,
        values: Array,
        group: Array,
        groups: int,
        weight: Array | None,
        cluster: Array | None,
        among: Array | None = None,
    ) -> "Means":
        """Boolean values give rates. `among` is a mask of the rows that count."""
        among = np.ones(len(values), dtype=bool) if among is None else among

        def by_row(places: Positions) -> _Units:
            mass = np.ones(len(places)) if weight is None else weight[places]
            return _Units(group[places].astype(np.intp), mass, mass * values[places])

        totals = [by_row(places).totals(groups) for places in _batches(among)]
        rows, total, sums = np.sum(totals, axis=0)
        mean = _ratio(sums, total)
        variance, units = _spread(map(by_row, _batches(among)), mean, total)
        if cluster is not None:
            whole = (by_row(some).joined(cluster[some], groups) for some in _whole(cluster, among))
            between, units = _spread(whole, mean, total)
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


@dataclass(frozen=True)
class _Units:
    """Some rows, or some clusters' rows within a group. Each array has an entry per unit."""

    group: Array
    mass: Array
    sums: Array

    def totals(self, groups: int) -> Array:
        return np.array(
            [np.bincount(self.group, of, groups) for of in (None, self.mass, self.sums)]
        )

    def joined(self, cluster: Array, groups: int) -> "_Units":
        pairs, unit = np.unique(cluster.astype(np.int64) * groups + self.group, return_inverse=True)
        return _Units(pairs % groups, np.bincount(unit, self.mass), np.bincount(unit, self.sums))


def _spread(batches: Iterable[_Units], mean: Array, total: Array) -> tuple[Array, Array]:
    """From independent units: each group's variance of the mean, and its effective size."""
    deviations, squares = np.zeros((2, len(mean)))
    for units in batches:
        off = mean[units.group] * units.mass - units.sums
        deviations += np.bincount(units.group, off**2, len(mean))
        squares += np.bincount(units.group, units.mass**2, len(mean))
    return _ratio(deviations, total**2), _ratio(total**2, squares)


def _batches(among: Array) -> Iterator[Positions]:
    for start in range(0, len(among) or 1, STRETCH_ROWS):
        yield start + np.flatnonzero(among[start : start + STRETCH_ROWS])


def _whole(cluster: Array, among: Array) -> Iterator[Positions]:
    """Batches that split no cluster."""
    count = 1 + len(among) // STRETCH_ROWS
    batch = np.empty(len(among), dtype=np.min_scalar_type(count))
    np.remainder(cluster, np.int64(count), out=batch, casting="unsafe")
    return (np.flatnonzero((batch == number) & among) for number in range(count))


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
