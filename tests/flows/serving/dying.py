"""Makes direct runs, each a process of its own, that are cut short. It prints a JSON line for each.

Forking spares each of them the imports.
"""

import json
import os
import resource
import signal
import sys
from importlib import import_module
from pathlib import Path

from fourfold.cli.main import exit_status
from fourfold.store import cache, runs

for heavy in ("fourfold.flows.chain", "great_expectations", "sklearn.linear_model", "skops.io"):
    import_module(heavy)
CONFIG, OUT = sys.argv[1], Path("runs")


def attempt(label, prepare, *options):
    if not (child := os.fork()):
        os.dup2(os.open("said", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        prepare()
        os._exit(exit_status(["run", CONFIG, "--direct", *options]))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    seen = {
        "status": status,
        "said": Path("said").read_text(),
        "listed": [str(run.absolute()) for run in runs.list_runs(OUT, "churn")],
        "entries": sorted(entry.name for entry in OUT.glob(".cache/*/")),
    }
    print(json.dumps({"label": label, **seen}), flush=True)
    return status


def die_in_the_second_new_entry():
    """So each attempt finishes one stage more, and dies with the next one half written."""
    dump, written = cache.codec.dump, []

    def dump_and_die(*arguments):
        dump(*arguments)
        written.append(True)
        if len(written) == 2:
            os.kill(os.getpid(), signal.SIGKILL)

    cache.codec.dump = dump_and_die
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    runs.commit = lambda *_: os._exit(0)


def die_in_publish():
    runs._flush = lambda _: os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk(size):
    import_module("fourfold.flows.stages").RETRY_DELAYS = ()
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def damage_the_cache():
    for number, entry in enumerate(sorted(OUT.glob(".cache/*/"))):
        largest = max(filter(Path.is_file, entry.rglob("*")), key=lambda file: file.stat().st_size)
        content = largest.read_bytes()
        largest.write_bytes(content[: len(content) // 2] if number % 2 else bytes(len(content)))


while attempt("stage", die_in_the_second_new_entry) == -signal.SIGKILL:
    pass
attempt("publish", die_in_publish)
attempt("after kills", lambda: None)
attempt("full", lambda: fill_the_disk(2_000), "--fresh")
attempt("full", lambda: fill_the_disk(20_000))
attempt("damaged", damage_the_cache)
