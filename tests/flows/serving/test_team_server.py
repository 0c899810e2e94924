"""A team's own Prefect server on PostgreSQL, with a process worker, as the docs set it up."""

import httpx
import psycopg

from tests.flows.serving.processes import Home, Project, Served, until
from tests.postgres import free_port, postgres_server

ROWS = """INSERT INTO scored SELECT CASE WHEN n %% 3 = 0 THEN 'yes' ELSE 'no' END, n %% 7 / 7.0
FROM generate_series(1, %s) n"""


def test_a_worker_evaluates_a_query_whose_rows_appear(tmp_path, receiver):
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    with postgres_server() as url, psycopg.connect(url, autocommit=True) as database:
        home = Home(
            tmp_path,
            DB=url,
            ALERTS=receiver.url,
            DO_NOT_TRACK="1",
            PREFECT_API_URL=api,
            PREFECT_API_AUTH_STRING="team:s3cret",
            PREFECT_SERVER_API_AUTH_STRING="team:s3cret",
            PREFECT_SERVER_ANALYTICS_ENABLED="false",
            PREFECT_SERVER_DATABASE_CONNECTION_URL=url.replace("://", "+asyncpg://"),
            PREFECT_WORKER_QUERY_SECONDS="1",
        )
        project = Project(
            tmp_path,
            "queried",
            data={"sql": {"url_env": "DB", "query": "SELECT * FROM scored"}, "target": "label"},
            schedule={"on_data_change": True, "poll_seconds": 1},
            notify={"url_env": "ALERTS"},
        )
        database.execute("CREATE TABLE scored (label text, p float)")

        def prefect(*arguments):
            with (tmp_path / "prefect.log").open("a") as log:
                home.start(*arguments, program=("-m", "prefect"), stdout=log, stderr=log)

        def answers(path):
            try:
                return httpx.get(api + path, auth=("team", "s3cret"), trust_env=False).is_success
            except httpx.TransportError:
                return False

        try:
            prefect("server", "start", "--no-ui", "--host", "127.0.0.1", "--port", port)
            until(lambda: answers("/health"))
            prefect("worker", "start", "--pool", "ml", "--type", "process")
            until(lambda: answers("/work_pools/ml"))
            served = Served(home, [project], "--pool", "ml")
            served.says("queried: the run failed")
            database.execute(ROWS, [200])
            until(lambda: len(receiver.messages) == 2)
        finally:
            home.kill_all()
        assert [message["type"] for message in receiver.messages] == ["failure", "success"]
        assert [run["status"] for run in project.stored(home.out)] == ["data_refused", "passed"]
        assert ("queried-models",) in database.execute("SELECT key FROM artifact").fetchall()
        assert not home.database.exists()
