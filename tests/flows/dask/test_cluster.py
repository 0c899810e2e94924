import io
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import psutil
import pytest

import fourfold
from fourfold.config.compute import ComputeConfig
from fourfold.flows import dask_cluster, dask_stages
from fourfold.flows.stages import direct_stages
from fourfold.store.cache import Cache
from tests.flows.dask.clusters import Cluster, content, listening
from tests.flows.serving.processes import Home, Project, until
from tests.runs import customers, write_config
from tests.s3 import s3_server

SHALLOW = {"shallow": {"statement": "?", "model": "tree", "change": {"params.max_depth": 2}}}
STALLING_METRIC = """
import os, pathlib, time

def stalls_once(labels, predictions):
    try:
        with pathlib.Path(__file__).with_name("stalled").open("x") as file:
            file.write(str(os.getpid()))
    except FileExistsError:
        return (labels == predictions).mean()
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    made = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        made.add_workers(2)
        yield made
    finally:
        made.close()


def evaluate(config, out, cluster=None):
    settings = {"compute.dask": cluster.address} if cluster else {}
    return fourfold.evaluate(config, out=config.parent / out, settings=settings)


def tasks_run(cluster):
    """The names of the tasks that each worker has run."""

    def on(dask_worker):
        return [entry[0] for entry in dask_worker.state.log if entry[1:3] == ("ready", "executing")]

    return [[key.rpartition("-")[0] for key in keys] for keys in cluster.client.run(on).values()]


def test_folds_refits_and_hypotheses_spread_and_change_nothing(cluster, tmp_path):
    config = write_config(tmp_path, customers(600), split={"folds": 3}, hypotheses=SHALLOW)
    spread = evaluate(config, "spread", cluster)
    assert content(spread.run_dir) == content(evaluate(config, "here").run_dir)
    first, second = tasks_run(cluster)
    for stage in ("train-fold/", "train/", "refit/", "predict/"):
        assert all(any(name.startswith(stage) for name in names) for names in (first, second))
    assert "experiment/shallow" in first + second
    assert listening(process.pid for process in cluster.processes) == {"127.0.0.1"}

    again = evaluate(config, "spread")
    redone = {name for name, stage in again.stages.items() if not stage.cached}
    assert redone == {"validate/reference", "gate"}


def test_parquet_on_s3_is_scored_by_partition(cluster, tmp_path):
    table = customers(112_000)
    with s3_server() as s3:
        s3.create_bucket(Bucket="tables")
        for number, part in enumerate(table.iter_slices(60_000)):
            part.write_parquet(body := io.BytesIO())
            s3.put_object(Bucket="tables", Key=f"churn/{number}.parquet", Body=body.getvalue())
        config = write_config(
            tmp_path,
            table.head(1),
            {"path": "s3://tables/churn/*.parquet"},
            models={"linear": {"kind": "linear"}},
            split={"test": 0.85, "validation": 0.1},
        )
        spread, here = evaluate(config, "spread", cluster), evaluate(config, "here")
    assert {"predict/linear/1", "predict/linear/2"} <= spread.stages.keys()
    assert content(spread.run_dir) == content(here.run_dir)


def test_workers_report_to_prefect(cluster, tmp_path):
    home, project = Home(tmp_path), Project(tmp_path, "spread", compute={"dask": cluster.address})
    try:
        status, out, error = home.call("run", project.config, "--json")
    finally:
        home.kill_all()
    assert status == 0, error
    tasks = home.tasks(home.flow_runs(project)[0])
    assert tasks["aggregate/live"] == "COMPLETED"
    assert set(tasks.values()) == {"COMPLETED"}
    assert any("aggregate/live" in names for names in tasks_run(cluster))
    project.configure()
    assert content(json.loads(out)["run_dir"]) == content(evaluate(project.config, "here").run_dir)


def test_a_fault_on_a_worker_keeps_its_message(cluster, tmp_path):
    models = {"tree": {"kind": "decision_tree"}}
    (tmp_path / "own.py").write_text("def broken(labels, predictions):\n    return 1 / 0\n")
    metrics = {"broken": {"function": "own.py:broken", "better": "higher"}}
    config = write_config(tmp_path, customers(), models=models, metrics=metrics)
    with pytest.raises(fourfold.ConfigError, match="ZeroDivisionError"):
        evaluate(config, "runs", cluster)


def test_workers_must_share_the_store(cluster, tmp_path):
    unseen = Cache(tmp_path / "cache", tmp_path / "only on another machine")
    with (
        direct_stages() as here,
        dask_stages.directly_on_dask(here, ComputeConfig(dask=cluster.address)) as stages,
        pytest.raises(fourfold.ConfigError, match="Workers must share the store"),
    ):
        stages.each("train", repr, {"a": (unseen,)})


def test_workers_must_have_the_same_code(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_stages, "versions", lambda: "another release")
    with pytest.raises(fourfold.ConfigError, match="another version of fourfold"):
        evaluate(write_config(tmp_path, customers(50)), "runs", cluster)


def test_a_killed_worker_costs_only_its_task(cluster, tmp_path):
    (tmp_path / "own.py").write_text(STALLING_METRIC)
    metrics = {"own": {"function": "own.py:stalls_once", "better": "higher"}}
    config, stalled = write_config(tmp_path, customers(), metrics=metrics), tmp_path / "stalled"
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(evaluate, config, "spread", cluster)
        until(lambda: running.done() or (stalled.exists() and stalled.read_text()))
        entries = (tmp_path / "spread" / ".cache").glob("*/manifest.json")
        finished = {path: path.stat().st_mtime_ns for path in entries}
        (victim,) = (one for one in cluster.processes if one.pid == int(stalled.read_text()))
        victim.send_signal(signal.SIGKILL)
        survived = running.result()
    assert len(cluster.client.nthreads()) == 1
    assert sum(path.parent.name.startswith("train-") for path in finished) == 2
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert content(survived.run_dir) == content(evaluate(config, "here").run_dir)


def test_a_cluster_without_workers_is_not_waited_for(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster, "PATIENCE_SECONDS", 0.2)
    for worker in cluster.processes[1:]:
        worker.kill()
    until(lambda: not cluster.client.nthreads())
    with pytest.raises(fourfold.FourfoldError, match="no worker"):
        evaluate(write_config(tmp_path, customers(50)), "runs", cluster)


def test_a_scheduler_that_does_not_answer(tmp_path):

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        compute = {"dask": f"127.0.0.1:{closed.getsockname()[1]}"}
        with pytest.raises(fourfold.FourfoldError, match="No answer from the Dask scheduler"):
            evaluate(write_config(tmp_path, customers(50), compute=compute), "runs")


def test_a_local_cluster_is_private_and_ends_with_the_run(tmp_path):
    threads, before = os.environ.get("OMP_NUM_THREADS"), listening([os.getpid()])
    compute = ComputeConfig(dask="local", workers=1)
    with direct_stages() as here, dask_stages.directly_on_dask(here, compute) as stages:
        calls = {"a": (Cache(Path(), tmp_path),)}
        worker = stages.each("train", lambda _: os.getpid(), calls)["a"]
        assert listening([worker, os.getpid()]) - before <= {"127.0.0.1"}
    assert not psutil.pid_exists(worker)
    assert os.environ.get("OMP_NUM_THREADS") == threads
