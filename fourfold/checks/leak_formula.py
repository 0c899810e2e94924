"""Whether the target is an exact sum, linear combination, product or ratio of some columns."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.checks.leak_recoding import LEAST_ROWS, UNUSUAL_ROWS_OFF, Numbers, few_off, spread
from fourfold.data.table import Positions

EXACT = 1e-3
"""A miss this small beside the target's spread is rounding."""
NEAR = 1e-2
"""A column that alone misses by this little leaves too little for a product to explain."""

_FITTED_ROWS = 4_000
_ROWS_PER_TERM = 4
_FITS, _KEPT = 3, 0.8
_NOTHING = 1e-10


def exact_terms(
    columns: dict[str, pl.Series], target: Numbers, within: float = EXACT
) -> tuple[str, ...]:
    """The columns of the formula, or none. An empty cell counts as 0, as in a spreadsheet."""
    distinct, codes = np.unique(target, return_inverse=True)
    if not columns or len(target) < LEAST_ROWS or len(distinct) < 2:
        return ()
    tolerance = within * (spread(distinct) or float(np.ptp(distinct)))
    cells = np.stack([values.cast(pl.Float64).to_numpy() for values in columns.values()])
    empty = np.isnan(cells)
    cells[empty] = 0
    names = list(columns)
    with np.errstate(all="ignore"):
        for terms, miss in _attempts(cells, target, tolerance):
            off = ~(miss <= tolerance)
            judged = ~(off & empty[terms].any(axis=0))
            if len(terms) and judged.mean() >= 0.5 and _holds(off[judged], codes[judged]):
                return tuple(names[term] for term in sorted(terms))
    return ()


def exact_factors(columns: dict[str, pl.Series], target: Numbers) -> tuple[str, ...]:
    """The columns of a product or a ratio, which is a sum of their logarithms; or none."""
    zero = target == 0
    sizes = {
        name: values.cast(pl.Float64).abs().replace(0, None) for name, values in columns.items()
    }
    logarithms = {name: values.filter(~zero).log() for name, values in sizes.items()}
    factors = exact_terms(logarithms, wanted := np.log(np.abs(target[~zero])))
    # Among prices of all sizes, the next one is almost the mean of the last two, yet no leak.
    if len(factors) < 2 or any(exact_terms({n: logarithms[n]}, wanted, NEAR) for n in factors):
        return ()
    # A loss may be exposure times severity where there is one, and still be hard to foresee.
    explained = np.any([sizes[name].is_null().to_numpy() for name in factors], axis=0)
    codes = np.unique(target, return_inverse=True)[1]
    off = int(np.sum(zero & ~explained)) + _signs_off([columns[n] for n in factors], target)
    return factors if few_off(off, codes) else ()


def _signs_off(factors: list[pl.Series], target: Numbers) -> int:
    """The rows whose sign the factors' signs do not tell, as with a stake that is won or lost."""
    cells = np.column_stack([values.cast(pl.Float64).to_numpy() for values in factors])
    signs = np.unique(cells < 0, axis=0, return_inverse=True)[1]
    target = np.where(np.isnan(cells).any(axis=1), 0, target)
    return int(np.minimum(np.bincount(signs, target > 0), np.bincount(signs, target < 0)).sum())


def _attempts(
    cells: Numbers, target: Numbers, tolerance: float
) -> Iterator[tuple[Positions, Numbers]]:
    """Formulas and each row's miss. A few wrong rows hide a formula, so we refit without them."""
    pool = np.arange(0, len(target), math.ceil(len(target) / _FITTED_ROWS))
    some = cells[:, pool]
    distances = np.abs(some - some.mean(axis=1, keepdims=True)) / some.std(axis=1, keepdims=True)
    # A wild cell pulls the fit to itself and so never shows as a miss.
    for rows in (pool, _lowest(pool, np.nan_to_num(distances).max(axis=0))):
        for _ in range(_FITS):
            terms, weights = _fit(cells[:, rows], target[rows], tolerance)
            miss = target - weights @ cells[terms]
            miss = np.abs(miss - np.median(miss[rows]))
            yield terms, miss
            rows = _lowest(pool, miss[pool])


def _lowest(rows: Positions, values: Numbers) -> Positions:
    return rows[np.argsort(values)[: int(_KEPT * len(rows))]]


def _holds(off: NDArray[np.bool_], codes: Positions) -> bool:
    unusual = codes != np.bincount(codes).argmax()
    return few_off(int(off.sum()), codes) and bool(off[unusual].mean() <= UNUSUAL_ROWS_OFF)


def _fit(cells: Numbers, target: Numbers, tolerance: float) -> tuple[Positions, Numbers]:
    """Least squares that takes one column at a time, so that it works on a wide table too."""
    cells, target = cells - cells.mean(axis=1, keepdims=True), target - target.mean()
    lengths = np.linalg.norm(cells, axis=1)
    usable = np.isfinite(lengths) & (lengths > 0)
    cells = np.where(usable[:, None], cells / lengths[:, None], 0)
    gram, products = cells @ cells.T, cells @ target
    # What is left of each column, and of its product with the target, beside those taken.
    left, shared, unexplained = usable.astype(np.float64), products.copy(), target @ target
    factors = np.zeros((min(len(cells), len(target) // _ROWS_PER_TERM), len(cells)))
    taken: list[int] = []
    for factor in factors:
        gains = np.where(left > _NOTHING, shared**2 / left, 0)
        best = int(gains.argmax())
        # A column that explains no more than chance would ends the search.
        if not gains[best] > max(2 * unexplained / len(target), _NOTHING * np.square(tolerance)):
            break
        factor[:] = (gram[best] - factors[:, best] @ factors) / np.sqrt(left[best])
        shared -= factor * shared[best] / np.sqrt(left[best])
        left -= factor**2
        unexplained -= gains[best]
        taken.append(best)
    terms = np.array(taken, dtype=np.intp)
    weights = np.linalg.solve(gram[np.ix_(terms, terms)], products[terms])
    # A column taken early may have been made needless by later ones.
    terms = terms[np.abs(weights) / np.sqrt(len(target)) > tolerance / 2]
    return terms, np.linalg.solve(gram[np.ix_(terms, terms)], products[terms]) / lengths[terms]
