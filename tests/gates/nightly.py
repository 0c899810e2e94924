"""Invented tables, and a store in which they are evaluated night after night."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.config.reading import read_config
from fourfold.flows.chain import run_chain
from fourfold.flows.stages import direct_stages

NO_WORSE = {"metric": "roc_auc", "no_worse_than": "reference"}
SUPPLIED = {"live": {"kind": "supplied", "score": "p"}}


def orders(rows, seed=0, first_id=0):
    """`key` tells most about the label, `minor` a little, `noise` and `shop` nothing."""
    random = np.random.default_rng(seed)
    key, minor, noise = random.normal(size=(3, rows))
    chance = 1 / (1 + np.exp(-(2.5 * key + 0.7 * minor)))
    return pl.DataFrame(
        {
            "order": [f"o{n}" for n in range(first_id, first_id + rows)],
            "key": key,
            "minor": minor,
            "noise": noise,
            "shop": random.choice(["north", "south", "east", "west"], rows),
            "late": np.where(random.random(rows) < chance, "yes", "no"),
        }
    )


def scored_orders(rows, seed=0, first_id=0):
    chance = 1 / (1 + (-(2.5 * pl.col("key") + 0.7 * pl.col("minor"))).exp())
    return orders(rows, seed, first_id).with_columns(p=chance)


def shuffled(frame, column, share=1.0):
    random = np.random.default_rng(1)
    rows = np.sort(random.choice(frame.height, int(frame.height * share), replace=False))
    values = frame[column]
    return frame.with_columns(values.clone().scatter(rows, values[random.permutation(rows)]))


@dataclass
class Nightly:
    folder: Path
    settings: dict = field(default_factory=dict)

    @property
    def out(self):
        return self.folder / "runs"

    def run(self, frame, settings=None):
        frame.write_parquet(path := self.folder / "orders.parquet")
        usual = {
            "data.path": str(path),
            "data.target": "late",
            "data.id": "order",
            "models": {"linear": {"kind": "linear"}},
            "gates": [NO_WORSE],
        }
        config = read_config(None, usual | self.settings | (settings or {}))
        with direct_stages() as stages:
            return run_chain(stages, config, self.out, fresh=False)

    def copy_to(self, folder):
        shutil.copytree(self.out / "orders", folder / "runs" / "orders")
        return Nightly(folder, self.settings)


def check(result, code):
    return next(one for one in result.checks if one.code == code)
