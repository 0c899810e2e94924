"""Which model is best, and whether its lead is real."""

from typing import get_args

from fourfold.config.models import Kind, ModelSpec
from fourfold.metrics.estimate import value
from fourfold.metrics.metric import ROUNDING, Metric
from fourfold.metrics.paired import paired
from fourfold.metrics.scored import Scored
from fourfold.records.performance import SIGNIFICANCE, Comparison, Ranking


def rank(
    scored: dict[str, Scored], specs: dict[str, ModelSpec], metric: Metric, baseline: str
) -> Ranking:
    """The tuning rows choose the best, a tie going to the simpler; the judged rows compare."""
    simplicity = {name: get_args(Kind).index(specs[name].kind) for name in scored}
    names = sorted(scored, key=simplicity.__getitem__)
    sign = 1 if metric.higher_is_better else -1
    best, note = _best({name: scored[name] for name in names}, metric, baseline)
    compared: dict[tuple[str, str], Comparison] = {}

    def compare(a: str, b: str) -> Comparison:
        if (a, b) not in compared:
            compared[a, b] = paired(scored[a].judged, scored[b].judged, metric)
        return compared[a, b]

    def against(base: str | None) -> dict[str, Comparison]:
        return {name: compare(base, name) for name in scored if name != base} if base else {}

    def is_as_good(name: str) -> bool:
        found = compare(name, best)
        if found.difference.value is None or scored[name].shortfall > scored[best].shortfall:
            return False
        unsure = found.p_value is None or found.p_value >= SIGNIFICANCE
        # A simpler model that wins on the judged rows is at least as good.
        return unsure or sign * found.difference.value < 0

    return Ranking(
        best=best,
        against_baseline=against(baseline),
        against_dummy=against(next((n for n in names if specs[n].kind == "dummy"), None)),
        as_good=tuple(n for n in names if simplicity[n] < simplicity[best] and is_as_good(n)),
        note=note,
    )


def _best(scored: dict[str, Scored], metric: Metric, baseline: str) -> tuple[str, str | None]:
    """The first of the best, among the models that come closest to their threshold's floor."""
    if len(scored) == 1:
        return next(iter(scored)), None
    sign = 1 if metric.higher_is_better else -1
    values = {name: value(one.tuning, metric) for name, one in scored.items()}
    merits = {name: sign * found for name, found in values.items() if found is not None}
    if not merits:
        return baseline, f"No model has a value of {metric.name}, so the baseline stands in."
    least = min(scored[name].shortfall for name in merits)
    fit = [name for name in merits if scored[name].shortfall == least]
    top = max(merits[name] for name in fit)
    best = next(name for name in fit if merits[name] >= top - ROUNDING * abs(top))
    if least:
        return best, f"No model meets the threshold's floor; {best} comes closest."
    passed = ", ".join(name for name in merits if name not in fit and merits[name] > top)
    return best, f"Passed over for missing the threshold's floor: {passed}." if passed else None
