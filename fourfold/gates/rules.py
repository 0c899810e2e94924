"""What can be said of a gate's rule before any training."""

from fourfold.config.gates import GateRule
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.faults import ConfigError, suggestion
from fourfold.metrics.metric import Metric
from fourfold.metrics.registry import MetricSet


def check_rules(config: Config, table: Table) -> None:
    """Refuse a gate that could never be tested. `config` must be resolved."""
    for number, rule in enumerate(config.gates, 1):
        try:
            metric = MetricSet.of(config).get(rule.metric)
            _check_bounds(rule, metric)
            _check_model(rule, metric, config)
            declared_slice(rule, config, table)
        except ConfigError as error:
            raise ConfigError(f"gates, entry {number}: {error}") from None


def declared_slice(rule: GateRule, config: Config, table: Table) -> tuple[str, ...]:
    """The entry of `slices` that a rule means; empty for a rule on all rows."""
    names = [table.column(name).name for name in rule.slice]
    for declared in ((), *config.slices):
        if set(declared) == set(names):
            return declared
    written = names[0] if len(names) == 1 else f"[{', '.join(names)}]"
    raise ConfigError(f"{written} is not a declared slice. Add it to slices, as in [{written}].")


def rule_text(rule: GateRule) -> str:
    """Such as `recall of linear at least 0.6 for each carrier`."""
    bounds = {"at least": rule.at_least, "at most": rule.at_most}
    tests = [f"{words} {bound:.12g}" for words, bound in bounds.items() if bound is not None]
    if rule.no_worse_than:
        margin = "" if rule.margin is None else f" by over {rule.margin:.12g}"
        tests.append(f"no worse than the reference{margin}")
    model = f" of {rule.model}" if rule.model else ""
    each = f" for each {' and '.join(rule.slice)}" if rule.slice else ""
    return f"{rule.metric}{model} {' and '.join(tests)}{each}"


def _check_bounds(rule: GateRule, metric: Metric) -> None:
    for key, bound in (("at_least", rule.at_least), ("at_most", rule.at_most)):
        if bound is not None and not metric.lowest <= bound <= metric.highest:
            raise ConfigError(
                f"{key} is {bound:g}, but {metric.name} runs from {metric.lowest:g} to "
                f"{metric.highest:g}. Write a percentage as a fraction."
            )
    if rule.no_worse_than and metric.lowest < metric.ideal < metric.highest:
        raise ConfigError(
            f"{metric.name} is best at {metric.ideal:g}, so neither direction is worse. "
            "Bound it with at_least and at_most."
        )


def _check_model(rule: GateRule, metric: Metric, config: Config) -> None:
    if rule.model is not None and rule.model not in config.models:
        hint = suggestion(rule.model, config.models)
        raise ConfigError(f'there is no model "{rule.model}". {hint}')
    specs = config.models.values() if rule.model is None else [config.models[rule.model]]
    if metric.needs != "prediction" and not any(spec.trains or spec.score for spec in specs):
        raise ConfigError(
            f"{metric.name} needs scores, and there are only predictions. "
            "Name the score column, or test a metric such as f1."
        )
