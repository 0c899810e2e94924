import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.flows.serving.processes import Home, Project, finish


@pytest.fixture(scope="session")
def cold(tmp_path_factory):
    """Two runs at once on a new home and one store, for a user who has Prefect settings too."""
    home = Home(
        tmp_path_factory.mktemp("cold"),
        PREFECT_PROFILE="work",
        PREFECT_API_DATABASE_CONNECTION_URL="sqlite+aiosqlite:///theirs.db",
    )
    (home.user / ".prefect").mkdir()
    (home.user / ".prefect" / "profiles.toml").write_text("this is no TOML")
    project = Project(home.folder, "first")
    try:
        processes = [home.start("run", project.config, "--json") for _ in range(2)]
        yield home, project, [finish(process) for process in processes], home.processes()
    finally:
        home.kill_all()


@pytest.fixture(scope="session")
def database(cold):
    """Migrating takes seconds, so the other homes start from a copy of this one."""
    return cold[0].database


@pytest.fixture
def home(tmp_path, database):
    made = Home(tmp_path, database)
    yield made
    made.kill_all()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.server.is_down:
            self.server.messages.append(message)
        self.send_response(503 if self.server.is_down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver():
    """Takes Apprise's JSON notifications on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.messages, server.is_down = [], False
        server.url = f"json://127.0.0.1:{server.server_port}/s3cret-token"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
