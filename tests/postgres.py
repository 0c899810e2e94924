"""A real PostgreSQL server on loopback, for tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

USER, PASSWORD = "tester", "s3cret-of-the-tests"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server():
    """The URL of a new server. Skips the test if none is installed."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not any(found):
        give_up = pytest.fail if os.environ.get("FOURFOLD_TEST_ALL") else pytest.skip
        give_up("PostgreSQL is not installed")
    programs = Path(next(filter(None, found))).resolve().parent
    # The server refuses to run as root, and its own user cannot enter pytest's folders.
    owner = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=owner, cwd=folder, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "-NE", "UTF8")
        port = free_port()
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "--wait", "start")
        try:
            yield f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "--wait", "stop")
