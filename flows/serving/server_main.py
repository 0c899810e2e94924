"""The process of our own Prefect server. Its arguments: a listening socket, and its kind."""

import asyncio
import gc
import os
import socket
import sqlite3
import sys
import threading
import time
import zlib
from contextlib import closing
from pathlib import Path

import uvicorn
from filelock import FileLock

from fourfold.flows.serving.server import STOP_SECONDS
from fourfold.importing import preload

OBJECTS_PER_COLLECTION = 50_000
"""Its routes are built at the first request, of objects that live for good."""


def main() -> None:
    listener, private = socket.socket(fileno=int(sys.argv[1])), sys.argv[2] == "private"
    started: list[uvicorn.Server] = []
    threading.Thread(target=_end_with_parent, args=(started,), daemon=True).start()
    preload("prefect.server.api.server")
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    from prefect.server.api.server import create_app

    _migrate(Path(os.environ["PREFECT_HOME"]) / "prefect.db")
    app = create_app(ephemeral=private)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    started.append(server := uvicorn.Server(config))
    server.run([listener])
    # All is written by now, and taking the interpreter apart would keep the user waiting.
    os._exit(0)


def _end_with_parent(started: list[uvicorn.Server]) -> None:
    os.read(sys.stdin.fileno(), 1)
    for server in started:
        server.should_exit = True
        time.sleep(STOP_SECONDS)
    os._exit(1)


def _migrate(database: Path) -> None:
    """Bring the database up to date, unless its stamp says that this Prefect already did."""
    import prefect
    from prefect.server.database import provide_database_interface

    stamp = zlib.crc32(prefect.__version__.encode()) >> 1
    with FileLock(database.with_suffix(".lock")):
        try:
            found = _pragma(database, "user_version")
        except sqlite3.DatabaseError as error:
            sys.exit(
                f"{database}: {error}. If it is damaged, delete it; stored runs are not in it."
            )
        if found == [(stamp,)]:
            return
        if found == [(0,)]:
            # A first migration that was cut short cannot be resumed, and holds nothing.
            for part in database.parent.glob(f"{database.name}*"):
                part.unlink()
        asyncio.run(provide_database_interface().create_db())
        _pragma(database, f"user_version = {stamp}")


def _pragma(database: Path, pragma: str) -> list[tuple[int]]:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(f"PRAGMA {pragma}").fetchall()


if __name__ == "__main__":
    main()
