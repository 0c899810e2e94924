"""The part of a config that loading reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from fourfold.config.data import DataConfig
from fourfold.config.metrics import Cost, ThresholdRule
from fourfold.config.root import Config
from fourfold.records.table import Role, Task


@dataclass(frozen=True, order=True)
class Claim:
    """A column to which the config gives a role."""

    role: Role
    name: str
    label: str = ""
    """For one of several score columns, the label that it scores."""


@dataclass(frozen=True)
class Wanted:
    data: DataConfig
    task: Task | None = None
    claims: tuple[Claim, ...] = ()
    """The columns that keys outside `data` claim."""

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(config.data, config.task, tuple(sorted(set(_claims(config)))))

    def every_claim(self) -> list[Claim]:
        """In order of precedence, for a column that has two."""
        data = self.data
        own: dict[Role, str | None] = {
            "target": data.target,
            "weight": data.weight,
            "time": data.time,
            "group": data.group,
            "id": data.id,
        }
        return [
            *(Claim(role, name) for role, name in own.items() if name is not None),
            *self.claims,
            *(Claim("ignored", name) for name in data.drop),
            *(Claim("feature", name) for name in (*data.features, *(data.text or ()))),
        ]


def _claims(config: Config) -> Iterator[Claim]:
    costs: list[object] = [config.cost]
    rules: list[object] = [config.threshold]
    for spec in config.models.values():
        yield from _supplied("score", spec.score)
        yield from _supplied("prediction", spec.prediction)
        rules.append(spec.threshold)
    for hypothesis in config.hypotheses.values():
        for key, value in hypothesis.change.items():
            factor, _, label = key.partition(".")
            if factor == "score":
                yield from _supplied("score", {label: value} if label else value)
            elif factor == "prediction":
                yield from _supplied("prediction", value)
            elif key == "threshold" and isinstance(value, dict):
                costs.append(value.get("cost"))
    costs += [rule.cost for rule in rules if isinstance(rule, ThresholdRule)]
    for cost in costs:
        if isinstance(cost, Cost | dict):
            yield from (Claim("cost", v) for v in dict(cost).values() if isinstance(v, str))
    if config.split.column is not None:
        yield Claim("split", config.split.column)


def _supplied(role: Role, columns: object) -> Iterator[Claim]:
    if isinstance(columns, dict):
        yield from (Claim(role, str(name), str(label)) for label, name in columns.items())
    elif columns is not None:
        yield Claim(role, str(columns))
