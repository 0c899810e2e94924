"""One `serve` with several configs. Each test has a config of its own, so their waits overlap."""

import json
import signal
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import polars as pl
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.flows.serving.processes import (
    PATIENCE,
    Home,
    Project,
    Served,
    finish,
    scored,
    until,
    words,
)
from tests.runs import customers, write_config

ON_CHANGE = {"schedule": {"on_data_change": True}}
NOTIFY = {"notify": {"url_env": "ALERTS"}}
MARKUP = "<img src=x id=planted> **b** [a](b) | `c`"


@pytest.fixture(scope="module")
def site(tmp_path_factory, database, receiver):
    folder = tmp_path_factory.mktemp("serve")
    home = Home(folder, database, ALERTS=receiver.url)
    projects = {name: Project(folder, name, **NOTIFY) for name in ("nightly", "gated", "edited")}
    projects["stopped"] = Project(folder, "stopped")
    projects["broken"] = Project(folder, "broken", metirc="f1")
    gates = [{"metric": "recall", "at_least": 0.1}]
    projects["watched"] = watched = Project(folder, "watched", gates=gates, **ON_CHANGE)
    scored().with_columns(plan=pl.lit(MARKUP)).write_csv(watched.data)
    try:
        served = Served(home, projects.values())
        served.says("watched: runs when its data changes")
        soon = datetime.now(ZoneInfo("Asia/Kathmandu")) + timedelta(seconds=80)
        cron = {"cron": f"{soon.minute} {soon.hour} * * *", "timezone": "Asia/Kathmandu"}
        projects["nightly"].configure(schedule=cron)
        served.says(f"nightly: next run {soon:%Y-%m-%d %H:%M} Asia/Kathmandu")
        yield SimpleNamespace(home=home, served=served, **projects)
    finally:
        home.kill_all()


def told(receiver, project):
    return [message for message in receiver.messages if f" {project.name}: " in message["title"]]


def start_run(site, project):
    """As the button in the UI does."""
    (deployment,) = site.home.query("SELECT id FROM deployment WHERE name = ?", project.name)
    body = {"state": {"type": "SCHEDULED"}}
    site.served.post(f"/deployments/{deployment['id']}/create_flow_run", body)


def test_the_server_is_closed_to_those_without_the_password(site):
    served, home = site.served, site.home
    login = tuple(served.password.split(":"))
    with httpx.Client(base_url=served.url, trust_env=False, timeout=PATIENCE) as client:
        assert client.get("/api/admin/settings").status_code == 401
        assert client.post("/api/flows/filter", json={}, auth=login).status_code == 403
        answer = client.get("/api/admin/settings", auth=login, headers={"Origin": "http://a.test"})
    assert "access-control-allow-origin" not in answer.headers
    assert answer.json()["server"]["analytics_enabled"] is False
    assert "flow_runs" in answer.json()["server"]["services"]["db_vacuum"]["enabled"]
    assert {c.laddr.ip for c in home.process("server_main").net_connections()} == {"127.0.0.1"}
    assert (home.path / "password").stat().st_mode & 0o777 == 0o600
    seen = [served.log.read_text(), (home.path / "prefect" / "processes.log").read_text()]
    assert login[1] not in str([seen, [words(process) for process in home.processes()]])


def test_a_second_serve_and_an_unserved_trigger_are_refused(site):
    status, _, error = site.home.call("serve", site.gated.config, "--port", 0)
    assert status == 2 and "Another `fourfold serve`" in error
    status, _, error = site.home.call("trigger", Project(site.home.folder, "other").config)
    assert status == 2 and "is not being served" in error


def test_a_broken_config_is_reported_and_so_is_its_repair(site, receiver):
    site.served.says('broken: the config is broken. broken.yaml, line 1: unknown key "metirc"')
    receiver.is_down = True
    site.edited.configure(schedule={"cron": "nightly"}, **NOTIFY)
    site.served.says("edited: a notification to ALERTS was not delivered")
    receiver.is_down = False
    site.edited.configure(**NOTIFY)
    until(lambda: len(told(receiver, site.edited)) == 2)
    failure, recovery = told(receiver, site.edited)
    assert (failure["type"], recovery["type"]) == ("failure", "success")
    assert "schedule.cron" in failure["message"]
    assert "s3cret" not in site.served.log.read_text()


def test_new_data_starts_a_run_whose_artifacts_show_in_the_ui(site):
    (flow_run,) = site.home.ended(site.watched, 1)
    assert flow_run["state_name"] == "Completed" and flow_run["name"].endswith("(new data)")
    keys = ("summary", "models", "confusion-matrix", "threshold-curve", "error-examples", "gates")
    with logged_in(site, flow_run) as page:
        expect(page.get_by_text("aggregate/live: ").first).to_be_visible()
        page.get_by_role("tab", name="Artifacts").click()
        for key in keys:
            expect(page.get_by_text(f"watched-{key}").first).to_be_visible()
        page.get_by_text("watched-error-examples").first.click()
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("#planted").count() == 0


@contextmanager
def logged_in(site, flow_run):
    expect.set_options(timeout=PATIENCE * 300)
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 300)
        page.goto(f"{site.served.url}/runs/flow-run/{flow_run['id']}")
        page.locator("input[type=password]").fill(site.served.password)
        page.keyboard.press("Enter")
        yield page


def test_a_half_written_file_waits_and_updates_during_a_run_make_one_more(site):
    home, project = site.home, site.watched
    home.ended(project, 1)
    content = scored(1).write_csv()
    with project.holding() as held:
        with project.data.open("w") as file:
            print(content[: content.index("\n", 3000)], file=file, flush=True)
            start_run(site, project)
            until(lambda: "Waiting for the data" in home.logs(home.flow_runs(project)[-1]))
            file.write(content[content.index("\n", 3000) + 1 :])
        held()
        for rows in (310, 320, 330):
            scored(2, rows).write_csv(project.data)
    home.ended(project, 3)
    project.data.touch()
    assert [run["data"]["rows"] for run in project.stored(home.out)] == [300, 300, 330]


def test_a_failed_gate_a_crash_and_the_recovery_are_each_told(site, receiver):
    home, project = site.home, site.gated
    project.configure(gates=[{"metric": "recall", "at_least": 0.99}], **NOTIFY)
    for _ in range(3):
        start_run(site, project)
    (failed,) = home.ended(project, 1)
    assert failed["state_name"] == "Failed" and failed["message"].startswith("Gate failed")
    assert "gated-gates" in home.artifacts(failed)

    project.configure(report={"examples": 0}, **NOTIFY)
    scored(3).with_columns(plan=pl.lit("private-value")).write_csv(project.data)
    with project.holding() as held:
        assert home.call("trigger", project.config)[0] == 0
        held()
        home.process(home.flow_runs(project)[-1]["id"]).kill()
        crashed = home.ended(project, 2)[-1]
    until(lambda: "RUNNING" not in home.tasks(crashed).values())

    with project.holding() as held:
        start_run(site, project)
        held()
        home.process("server_main").kill()
    passed = home.ended(project, 3)[-1]
    until(lambda: len(told(receiver, project)) == 3)
    assert home.states(project) == ["Failed", "Crashed", "Completed"]
    assert [one["type"] for one in told(receiver, project)] == ["failure", "failure", "success"]
    assert "Gate failed" in told(receiver, project)[0]["message"]
    assert "signal 9" in told(receiver, project)[1]["message"]
    assert set(home.tasks(passed).values()) == {"COMPLETED"}
    assert project.stored(home.out)[-1]["stages"]["load"]["cached"]
    assert "gated-models" in home.artifacts(passed)
    assert "private-value" not in json.dumps(home.artifacts(passed)) + home.logs(passed)


def test_a_run_is_stopped_by_cancel_in_the_ui_and_by_its_time_limit(site):
    home, project = site.home, site.stopped
    with project.holding():
        start_run(site, project)
        until(lambda: home.states(project) == ["Running"])
        first = home.flow_runs(project)[0]["id"]
        site.served.post(f"/flow_runs/{first}/set_state", {"state": {"type": "CANCELLING"}})
        home.ended(project, 1)
        project.configure(schedule={"timeout_hours": 0.0001})
        start_run(site, project)
        ids = [flow_run["id"] for flow_run in home.ended(project, 2)]
        assert not any(word in ids for process in home.processes() for word in words(process))
    assert home.states(project) == ["Cancelled", "TimedOut"]


def test_a_scheduled_run_completes_and_tells_nobody(site, receiver):
    (flow_run,) = site.home.ended(site.nightly, 1)
    assert flow_run["state_name"] == "Completed" and flow_run["name"].endswith("(scheduled)")
    assert told(receiver, site.nightly) == []
    with logged_in(site, flow_run) as page:
        page.get_by_role("tab", name="Artifacts").click()
        expect(page.get_by_text("nightly-models").first).to_be_visible()


@pytest.fixture(scope="module")
def inside(site):
    """Three runs as subflows of a user's flow."""
    (folder := site.home.folder / "inside").mkdir()
    config = write_config(folder, customers())
    (empty := folder / "empty.csv").touch()
    theirs = Home(
        folder,
        PREFECT_API_URL=f"{site.served.url}/api",
        PREFECT_API_AUTH_STRING=site.served.password,
    )
    status, out, error = theirs.script("users_flow.py", config, empty)
    assert status == 0, error
    assert not theirs.path.exists()
    flow_runs = site.home.flow_runs(SimpleNamespace(config=config))[:3]
    until(lambda: site.home.tasks(flow_runs[-1]).get("tidy") == "COMPLETED")
    return json.loads(out), flow_runs


def load_task(site, flow_run):
    sql = "SELECT run_count, state_type FROM task_run WHERE name = 'load' AND flow_run_id = ?"
    return tuple(site.home.query(sql, flow_run["id"])[0].values())


def test_a_task_that_fails_twice_succeeds_at_the_third_try(site, inside):
    said, (first, *_) = inside
    assert said["first"] == "passed" and said["same_settings"]
    assert load_task(site, first) == (3, "COMPLETED")
    assert site.home.logs(first).count("away. Trying again") == 2


def test_a_rerun_retrains_only_the_model_that_changed(inside):
    assert inside[0]["retrained"] == ["train/tree"]


def test_refused_data_is_not_retried_and_fails_the_run_with_its_reason(site, inside):
    said, (*_, refused) = inside
    assert load_task(site, refused) == (1, "FAILED")
    assert refused["state_name"] == "Failed" and "empty.csv is empty" in refused["message"]
    assert Path(said["refused"], "result.json").exists()


def test_a_run_beside_it_uses_its_server_and_earlier_runs_show(site):
    home, project = site.home, Project(site.home.folder, "beside")
    project.data.write_text("")
    process = home.start("run", project.config, "--json")
    while process.poll() is None:
        assert "server_main" not in str([*map(words, psutil.Process(process.pid).children())])
        time.sleep(0.1)
    status, out, error = finish(process)
    assert (status, json.loads(out)["status"]) == (3, "data_refused") and "Traceback" not in error
    assert home.states(project) == ["Failed"]
    assert len(home.query("SELECT id FROM flow_run WHERE name LIKE 'first %'")) == 2


def test_after_kill_9_and_a_week_away_each_config_makes_the_one_run_it_owes(site):
    home, served = site.home, site.served
    site.nightly.configure(schedule={"cron": f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"})
    served.says(":00 UTC.")
    before = {p: len(home.flow_runs(p)) for p in (site.nightly, site.edited, site.watched)}
    assert before[site.watched] == len(site.watched.stored(home.out)) <= 3, "a touch made a run"
    with site.edited.holding() as held:
        start_run(site, site.edited)
        held()
        served.process.send_signal(signal.SIGSTOP)
        (nightly,) = home.query("SELECT id FROM deployment WHERE name = 'nightly'")
        now = datetime.now(UTC)
        week = {"start_time": (now - timedelta(7)).isoformat(), "end_time": now.isoformat()}
        served.post(f"/deployments/{nightly['id']}/schedule", week | {"min_runs": 7})
        assert len(overdue(home)) == 7
        served.process.kill()
        served.process.wait()
        until(lambda: not home.processes())
    served.start()
    home.ended(site.nightly, before[site.nightly] + 1)
    home.ended(site.edited, 2)
    until(lambda: served.log.read_text().count("the run passed") == 2)
    served.process.terminate()
    assert served.process.wait(PATIENCE) == 0 and home.processes() == []
    assert overdue(home) == []
    assert home.states(site.nightly)[before[site.nightly] :] == ["Completed"]
    assert home.states(site.edited) == ["Interrupted", "Completed"]
    assert len(home.flow_runs(site.watched)) == before[site.watched]
    assert not home.query("SELECT id FROM task_run WHERE state_type IN ('RUNNING', 'PENDING')")


def overdue(home):
    late = "state_type = 'SCHEDULED' AND expected_start_time < datetime('now')"
    return home.query(f"SELECT id FROM flow_run WHERE {late}")
