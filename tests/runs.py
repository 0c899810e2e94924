"""Small tables and whole runs, for tests that go through the chain."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.cli.main import exit_status

ROOT = Path(__file__).parents[1]
TWO_MODELS = {"linear": {"kind": "linear"}, "tree": {"kind": "decision_tree"}}


def customers(rows=2500, seed=0):
    rng = np.random.default_rng(seed)
    months, plan = rng.uniform(0, 60, rows).round(2), rng.choice(["basic", "pro", "team"], rows)
    odds = 1.0 - months / 20 + (plan == "pro")
    return pl.DataFrame(
        {
            "plan": plan,
            "months": months,
            "spend": rng.gamma(2, 30, rows).round(2),
            "left": np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    )


def write_config(folder, frame, data=None, **keys):
    frame.write_csv(folder / "table.csv")
    config = {"data": {"path": "table.csv", "target": "left", **(data or {})}, "models": TWO_MODELS}
    (folder / "churn.yaml").write_text(json.dumps(config | keys), encoding="utf-8")
    return folder / "churn.yaml"


def command(capsys, *arguments):
    """The exit status, standard output and standard error of a call in this process."""
    status = exit_status([str(argument) for argument in arguments])
    return status, *capsys.readouterr()
