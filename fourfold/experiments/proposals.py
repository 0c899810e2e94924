"""The ideas that can be tested and have not been, as entries ready to paste into the config."""

import textwrap
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count

from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.config.yaml_text import to_yaml
from fourfold.data.table import Table
from fourfold.experiments.changes import Step, fingerprint, take_step
from fourfold.experiments.evidence import Evidence
from fourfold.experiments.ideas import Idea, ideas
from fourfold.faults import ConfigError
from fourfold.records.experiments import Proposal

MOST_PROPOSALS = 3


def propose(
    model: str, evidence: Evidence, config: Config, table: Table, tried: Collection[str]
) -> tuple[Proposal, ...]:
    """One for each finding. `tried` holds the fingerprints of changes not to propose."""
    proposals: dict[str, Proposal] = {}
    for idea, _ in untried(ideas(evidence), evidence.spec, config, table, tried):
        if any(idea.evidence == other.evidence for other in proposals.values()):
            continue
        name = free_name(idea.name, [*config.hypotheses, *proposals])
        entry = {"statement": idea.statement, "model": model, "change": idea.change}
        entry |= {} if idea.metric == config.metric else {"metric": idea.metric}
        text = textwrap.indent(to_yaml({name: entry}), "  ")
        proposals[name] = Proposal(**vars(replace(idea, name=name)), model=model, yaml=text)
        if len(proposals) == MOST_PROPOSALS:
            break
    return tuple(proposals.values())


def untried(
    found: Iterable[Idea], base: ModelSpec, config: Config, table: Table, tried: Collection[str]
) -> Iterator[tuple[Idea, Step]]:
    """Leaves out an idea that this model or table refuses, and one that gives a declared model."""
    for idea in found:
        try:
            step = take_step("change", base, idea.change, config, table)
        except ConfigError:
            continue
        if fingerprint(base, step.spec) not in tried and step.spec not in config.models.values():
            yield idea, step


def free_name(name: str, taken: Iterable[str]) -> str:
    folded = {other.casefold() for other in taken}
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(one for one in names if one.casefold() not in folded)
