"""A Dask scheduler and its workers as processes on loopback, and runs to compare."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import psutil
from distributed import Client

from tests.flows.serving.processes import PATIENCE, until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
OF_THE_MOMENT = ("run_id", "run_dir", "started", "stages")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def add_workers(self, count):
        wanted = len(self.client.nthreads()) + count
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
        added = [self._start("worker", self.address, *options) for _ in range(count)]
        self.client.wait_for_workers(wanted, PATIENCE)
        return added

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        with (self.folder / "log").open("a") as log:
            self.processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self.processes[-1]

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


def listening(pids):
    connections = (one for pid in pids for one in psutil.Process(pid).net_connections())
    return {one.laddr.ip for one in connections if one.status == psutil.CONN_LISTEN}


def content(run_dir):
    """All that a run found, without what tells one run from another."""
    folder = Path(run_dir)
    result = json.loads((folder / "result.json").read_bytes())
    found = {key: value for key, value in result.items() if key not in OF_THE_MOMENT}
    for path in folder.rglob("*"):
        if path.suffix == ".parquet":
            found[str(path.relative_to(folder))] = pl.read_parquet(path).write_csv()
        elif path.suffix in (".csv", ".yaml", ".md"):
            found[str(path.relative_to(folder))] = path.read_bytes()
    return found
