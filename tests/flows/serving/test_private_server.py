import json
import signal

from tests.flows.serving.processes import Home, Project, finish, until
from tests.postgres import free_port


def test_two_runs_at_once_on_a_new_home_both_pass_quietly(cold):
    home, project, outcomes, left_behind = cold
    for status, out, error in outcomes:
        assert (status, json.loads(out)["status"]) == (0, "passed")
        assert all(line.endswith((" s", ": reused")) for line in error.splitlines()), error
    assert len(project.stored(home.out)) == 2
    assert left_behind == []


def test_every_task_ends_in_the_record_with_its_name_and_log(cold):
    home, project, *_ = cold
    assert home.states(project) == ["Completed", "Completed"]
    for flow_run in home.flow_runs(project):
        tasks = home.tasks(flow_run)
        assert set(tasks) >= {*project.stored(home.out)[0]["stages"], "publish", "tidy"}
        assert set(tasks.values()) == {"COMPLETED"}
        assert flow_run["name"].startswith("first 20")
        assert "aggregate/live: " in home.logs(flow_run)


def test_the_users_own_prefect_is_left_alone(cold):
    home = cold[0]
    assert [path.name for path in (home.user / ".prefect").iterdir()] == ["profiles.toml"]
    assert not list(home.folder.rglob("theirs.db"))
    assert home.path.stat().st_mode & 0o077 == 0


def test_after_kill_9_and_ctrl_c_nothing_lives_or_stays_running(home):
    project = Project(home.folder, "stopped")
    with project.holding() as held:
        process = home.start("run", project.config)
        held()
        process.kill()
        finish(process)
        until(lambda: not home.processes())
    with project.holding() as held:
        process = home.start("run", project.config)
        held()
        process.send_signal(signal.SIGINT)
        status, _, error = finish(process)
    assert status == 130
    assert "load: reused" in error and "Traceback" not in error
    assert home.processes() == [] and project.stored(home.out) == []
    assert home.states(project) == ["Interrupted", "Cancelled"]
    for flow_run in home.flow_runs(project):
        tasks = home.tasks(flow_run)
        assert tasks.pop("aggregate/live") == flow_run["state_type"]
        assert set(tasks.values()) == {"COMPLETED"}


def test_a_run_outlives_its_server(home):
    project = Project(home.folder, "orphan")
    with project.holding() as held:
        process = home.start("run", project.config, "--json")
        held()
        home.process("server_main").kill()
    status, out, error = finish(process)
    assert (status, json.loads(out)["status"]) == (0, "passed")
    assert "Starting it again" in error and "Traceback" not in error
    (flow_run,) = home.flow_runs(project)
    assert {flow_run["state_type"], *home.tasks(flow_run).values()} == {"COMPLETED"}
    assert home.processes() == []


def test_a_wrong_config_gives_one_message_and_leaves_no_process(home):
    project = Project(home.folder, "wrong", metirc="f1")
    status, _, error = home.call("run", project.config)
    assert (status, error.count("\n")) == (2, 1) and 'Did you mean "metric' in error
    assert home.processes() == []


def test_a_damaged_database_is_named(tmp_path):
    home = Home(tmp_path)
    home.database.parent.mkdir(parents=True)
    home.database.write_bytes(b"not a database" * 100)
    status, _, error = home.call("run", Project(tmp_path, "any").config)
    assert status == 4 and "prefect.db" in error and "Traceback" not in error


def test_an_absent_server_is_named_without_its_password(tmp_path):
    port = free_port()
    home = Home(tmp_path, PREFECT_API_URL=f"http://me:s3cret@127.0.0.1:{port}/api")
    status, _, error = home.call("run", Project(tmp_path, "any").config)
    assert status == 4 and f"http://127.0.0.1:{port}" in error and "s3cret" not in error
