"""A user's flow with ours inside it. It prints what happened as JSON."""

import json
import os
import sys


def prefect_settings():
    return {k: v for k, v in os.environ.items() if k.startswith(("PREFECT", "DO_NOT_TRACK"))}


before = prefect_settings()

from fourfold.flows import evaluation  # noqa: E402, I001
from prefect import flow  # noqa: E402

import fourfold  # noqa: E402
from fourfold.tasks import data  # noqa: E402

load, attempts = data.load, []


def flaky_load(cache, config):
    attempts.append(config.name)
    if attempts.count("flaky") < 3 and config.name == "flaky":
        raise OSError("the network drive is away")
    return load(cache, config)


@flow
def theirs(config, empty):
    first = evaluation(config, settings={"name": "flaky"})
    second = evaluation(config, settings={"name": "flaky", "models.tree.params.max_depth": 2})
    try:
        evaluation(config, settings={"name": "empty", "data.path": empty})
    except fourfold.DataError as error:
        refused = error.run_dir
    return {
        "first": first.status,
        "retrained": [n for n, s in second.stages.items() if "train/" in n and not s.cached],
        "refused": refused,
    }


data.load = flaky_load
print(json.dumps(theirs(*sys.argv[1:]) | {"same_settings": before == prefect_settings()}))
