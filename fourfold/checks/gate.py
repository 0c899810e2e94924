"""The gate: everything that is checked before a table is split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.checks.batch import Breach
from fourfold.checks.breaches import find_breaches
from fourfold.checks.codes import allowed, check_allow, listed, merged, passed, skipped, warned
from fourfold.checks.expectations import own_rules
from fourfold.checks.leak import target_leak
from fourfold.checks.rules import Rule, built_in_rules
from fourfold.config.checks import ChecksConfig
from fourfold.data.export import with_inputs
from fourfold.data.table import Table
from fourfold.phrases import counted
from fourfold.records.checks import Check

MOST_FAILING_ROWS = 10_000
"""How many rows are kept for each expectation. All of them are counted."""

# What is said when the suite's checks pass, and when they do not apply.
_SAID = {
    "no-rows": ("The table has rows.", ""),
    "missing-label": ("Every row has a label.", ""),
    "missing-score": ("Every row has its supplied predictions.", "No predictions are supplied."),
    "bad-weight": ("Every row has a usable weight.", "data.weight is not set."),
    "bad-cost": ("Every row has a usable cost.", "No cost comes from a column."),
    "missing-id": ("Every row has an id.", "data.id is not set."),
    "duplicate-id": ("No id is repeated.", "data.id is not set."),
    "missing-group": ("Every row has a group.", "data.group is not set."),
    "missing-time": ("Every row has a time.", "data.time is not set."),
    "expectation": ("Your expectations are met.", "checks.suite and checks.expect are not set."),
}


@dataclass(frozen=True)
class Validation:
    checks: tuple[Check, ...]
    failing: pl.DataFrame
    """`row`, `line`, `check` and the inputs as written, for each row that broke an expectation."""


def validate(table: Table, config: ChecksConfig, used: tuple[str, ...]) -> Validation:
    """`used` names the columns that some trained model reads. A failure is returned, not raised."""
    check_allow(config)
    rules = [*built_in_rules(table), *own_rules(table, config)]
    breaches = find_breaches(table, rules, MOST_FAILING_ROWS)
    checks = list(_outcomes(table, rules, breaches))
    if any(rule.code in ("no-rows", "missing-label") for rule in breaches):
        checks.append(skipped("target-leak", "The labels are incomplete."))
    else:
        checks.append(target_leak(table, used))
    checks.append(_unused_columns(table, used))
    return Validation(tuple(allowed(check, config) for check in checks), _failing(table, breaches))


def will_pass(table: Table, config: ChecksConfig, used: tuple[str, ...]) -> bool:
    """Whether a glance shows that `validate` will find nothing. It still has the last word."""
    if used or config != ChecksConfig():
        return False
    forecasts = {str(k): rule.forecast for k, rule in enumerate(built_in_rules(table))}
    return all(table.frame.select(**forecasts).collect().row(0))


def _outcomes(table: Table, rules: Sequence[Rule], breaches: dict[Rule, Breach]) -> Iterator[Check]:
    for code, (fine, not_applicable) in _SAID.items():
        own = [rule for rule in rules if rule.code == code]
        if broken := [_broken(table, rule, breaches[rule]) for rule in own if rule in breaches]:
            yield merged(broken)
        elif own:
            yield passed(code, fine, dict.fromkeys(name for rule in own for name in rule.columns))
        else:
            yield skipped(code, not_applicable)


def _broken(table: Table, rule: Rule, breach: Breach) -> Check:
    place = table.where(breach.positions[0]) if breach.positions else table.parts[0]
    detail = ""
    if breach.count > 1:
        detail = f" (and on {counted(breach.count - 1, f'more {table.unit}')})"
    elif rule.expectation.origin and breach.observed is not None:
        seen = breach.observed
        detail = f": found {listed(map(str, seen)) if isinstance(seen, list) else seen}"
    cut = f" The first {len(breach.positions):,} are listed."
    return Check(
        code=rule.code,
        outcome="fail" if breach.stops else "warn",
        columns=rule.columns,
        message=f"{place}: {rule.fault}{detail}."
        f"{cut if 0 < len(breach.positions) < breach.count else ''}\n{rule.advice}",
    )


def _failing(table: Table, breaches: dict[Rule, Breach]) -> pl.DataFrame:
    pairs = sorted({(row, rule.code) for rule in breaches for row in breaches[rule].positions})
    if not pairs:
        return pl.DataFrame(schema={"row": pl.Int64, "line": pl.Int64, "check": pl.String})
    rows = np.array([row for row, _ in pairs])
    codes = pl.Series("check", [code for _, code in pairs])
    return with_inputs(table.read(["row", "line"], rows).with_columns(codes), table, rows)


def _unused_columns(table: Table, used: tuple[str, ...]) -> Check:
    code = "unused-columns"
    if not used:
        return skipped(code, "No model is trained on a column.")
    inferred = table.having("identifier", "counter", "constant")
    if not (unused := [column for column in inferred if column.name not in used]):
        return passed(code, "No column was taken for an identifier, a counter or a constant.")
    reasons = listed(f'"{column.name}" ({column.role})' for column in unused)
    return warned(
        code,
        f"Kept out of the features: {reasons}.\nTo train on one of them, list it in data.features.",
        (column.name for column in unused),
    )
