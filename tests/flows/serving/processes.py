"""The command as real processes, and what their Prefect server recorded."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil

from tests.postgres import free_port
from tests.runs import ROOT, customers

PATIENCE = 300
HOLDING_METRIC = """
import pathlib, time

def held(labels, predictions):
    here = pathlib.Path(__file__).parent
    while (here / "hold").exists():
        (here / "holding").touch()
        time.sleep(0.1)
    return (labels == predictions).mean()
"""


def until(condition, seconds=PATIENCE):
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up, "It did not happen in time."
        time.sleep(0.2)
    return found


def scored(seed=0, rows=300):
    table = customers(rows, seed)
    return table.with_columns(p=pl.Series(1 / (1 + np.exp(table["months"].to_numpy() / 20 - 1))))


class Project:
    """A folder with a config of supplied scores, whose runs can be held up at `aggregate`."""

    def __init__(self, parent, name, **keys):
        self.name, self.folder = name, parent / name
        self.config, self.data = self.folder / f"{name}.yaml", self.folder / "table.csv"
        self.folder.mkdir()
        (self.folder / "slow.py").write_text(HOLDING_METRIC)
        scored().write_csv(self.data)
        self.configure(**keys)

    def configure(self, **keys):
        config = {
            "data": {"path": "table.csv", "target": "left"},
            "models": {"live": {"kind": "supplied", "score": "p"}},
            "metrics": {"held": {"function": "slow.py:held", "better": "higher"}},
        }
        self.config.write_text(json.dumps(config | keys))

    @contextmanager
    def holding(self):
        """Yields a function that returns once a run is held."""
        (self.folder / "holding").unlink(missing_ok=True)
        (self.folder / "hold").touch()
        try:
            yield lambda: until((self.folder / "holding").exists)
        finally:
            (self.folder / "hold").unlink()

    def stored(self, out):
        results = sorted((out / self.name).glob("[0-9]*/result.json"))
        return [json.loads(path.read_text()) for path in results]


class Home:
    """A FOURFOLD_HOME with a store beside it."""

    def __init__(self, folder, database=None, **variables):
        self.folder, self.path, self.out = folder, folder / "home", folder / "runs"
        self.database = self.path / "prefect" / "prefect.db"
        self.user = folder / "user"
        self.user.mkdir()
        if database:
            self.database.parent.mkdir(parents=True)
            with closing(sqlite3.connect(database)) as source:
                source.execute("VACUUM INTO ?", [str(self.database)])
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("PREFECT", "FOURFOLD"))},
            "FOURFOLD_HOME": str(self.path),
            "HOME": str(self.user),
            **variables,
        }

    def start(self, *arguments, program=("-m", "fourfold"), **options):
        command = [sys.executable, *program, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder, text=True, **options
        )

    def call(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def script(self, name, *arguments):
        """Run a file of this folder as a program."""
        return self.call(*arguments, program=[ROOT / "tests" / "flows" / "serving" / name])

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("FOURFOLD_HOME") == str(self.path):
                    found.append(process)
        return found

    def process(self, module):
        return next(p for p in self.processes() if any(module in word for word in words(p)))

    def kill_all(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(sql, values)]

    def flow_runs(self, project):
        """Those that have started, oldest first."""
        return self.query(
            "SELECT f.*, s.message FROM flow_run f JOIN flow_run_state s ON s.id = f.state_id "
            "WHERE f.parameters LIKE ? AND f.state_type != 'SCHEDULED' ORDER BY f.state_timestamp",
            f"%{project.config}%",
        )

    def states(self, project):
        return [run["state_name"] for run in self.flow_runs(project)]

    def ended(self, project, count):
        """The project's flow runs, once this many have ended."""
        final = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        until(lambda: sum(r["state_type"] in final for r in self.flow_runs(project)) >= count)
        return self.flow_runs(project)

    def tasks(self, flow_run):
        rows = self.query("SELECT * FROM task_run WHERE flow_run_id = ?", flow_run["id"])
        return {row["name"]: row["state_type"] for row in rows}

    def artifacts(self, flow_run):
        rows = self.query("SELECT * FROM artifact WHERE flow_run_id = ?", flow_run["id"])
        return {row["key"]: json.loads(row["data"]) for row in rows}

    def logs(self, flow_run):
        rows = self.query("SELECT message FROM log WHERE flow_run_id = ?", flow_run["id"])
        return "\n".join(row["message"] for row in rows)


def words(process):
    """Its command line, if it still lives."""
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def finish(process):
    """The exit status, standard output and standard error."""
    out, error = process.communicate(timeout=PATIENCE)
    return process.returncode, out, error


class Served:
    """A running `fourfold serve`."""

    def __init__(self, home, projects, *options):
        self.home, self.port, self.log = home, free_port(), home.folder / "serve.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.arguments = [*(p.config for p in projects), *(options or ("--port", self.port))]
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = self.home.start("serve", *self.arguments, stdout=log, stderr=log)
        self.says("Prefect is at")

    def says(self, text):
        until(lambda: text in self.log.read_text() or self.process.poll() is not None)
        assert text in self.log.read_text()

    @property
    def password(self):
        return Path(self.home.path, "password").read_text().strip()

    def post(self, path, body):
        login = tuple(self.password.split(":"))
        with httpx.Client(auth=login, timeout=PATIENCE, trust_env=False) as client:
            token = client.get(f"{self.url}/api/csrf-token?client=tests").json()["token"]
            headers = {"Prefect-Csrf-Client": "tests", "Prefect-Csrf-Token": token}
            request = client.build_request("POST", f"{self.url}/api{path}", json=body)
            request.headers.update(headers)
            # 503 means that SQLite was busy, and Prefect's own client tries again too.
            while (answer := client.send(request)).status_code == 503:
                time.sleep(0.1)
            answer.raise_for_status()
