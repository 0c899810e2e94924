"""Our own Prefect server: a child process that cannot outlive us."""

import base64
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

from fourfold.faults import ConfigError, FourfoldError
from fourfold.flows.serving.home import Address, home
from fourfold.flows.serving.settings import server_environment

STOP_SECONDS = 15
PATIENCE_SECONDS = 300
"""A first start builds the database, perhaps on a busy machine."""
HEALTH_SECONDS = 10
LONGEST_PAUSE_SECONDS = 60
LOG_BYTES = 5_000_000
log = logging.getLogger("fourfold.serve")


def spawn(
    module: str,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    folder: Path | None = None,
    inherit: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Run a module of this package. It ends when its standard input closes, as when we die."""
    trim_log()
    with log_file().open("ab") as file:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
            env=environment,
            cwd=folder,
            pass_fds=inherit,
            # Ctrl-C is ours to handle: the server still has our last states to record.
            process_group=0,
        )


def stop(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def log_file() -> Path:
    return home("prefect") / "processes.log"


def trim_log() -> None:
    if (path := log_file()).exists() and path.stat().st_size > LOG_BYTES:
        os.truncate(path, 0)


class Server:
    """Started again if it dies or hangs. We keep its socket, so requests wait meanwhile."""

    def __init__(self, listener: socket.socket, password: str, private: bool) -> None:
        self.address = Address(listener.getsockname()[1], password)
        self._listener = listener
        self._environment = server_environment(self.address, private)
        self._kind = "private" if private else "serve"
        self._process = self._spawn()
        self._started: Future[bool] = Future()
        self._stopping, self._replacing = threading.Event(), threading.Lock()
        threading.Thread(target=self._keep_alive, name="server", daemon=True).start()

    def wait(self) -> None:
        """Return once it has started."""
        if not self._started.result(2 * PATIENCE_SECONDS):
            last = log_file().read_text(errors="replace").strip().rpartition("\n")[2]
            raise FourfoldError(
                f"Prefect's server did not start: {last or 'it gave no reason'}\n"
                f"See {log_file()}. A run with --direct needs no server."
            )

    def stop(self) -> None:
        with self._replacing:
            self._stopping.set()
        stop(self._process)

    def _spawn(self) -> subprocess.Popen[bytes]:
        descriptor = self._listener.fileno()
        arguments = [str(descriptor), self._kind]
        # Prefect also takes settings from files in the current folder.
        return spawn("server_main", arguments, self._environment, home("prefect"), [descriptor])

    def _keep_alive(self) -> None:
        self._started.set_result(started := self._answers())
        pause = 0
        while started and not self._stopping.wait(pause):
            if self._answers() and not self._dies_soon():
                pause = 0
                continue
            pause = min(2 * pause + 1, LONGEST_PAUSE_SECONDS)
            with self._replacing:
                if not self._stopping.is_set():
                    self._restart()

    def _restart(self) -> None:
        log.warning("Prefect's server stopped. Starting it again.")
        self._process.kill()
        stop(self._process)
        try:
            self._process = self._spawn()
        except (OSError, ConfigError) as error:
            log.error("Prefect's server did not start: %s", error)

    def _answers(self) -> bool:
        """False as soon as it has died, for which an HTTP client would go on waiting."""
        login = base64.b64encode(self.address.password.encode())
        give_up = time.monotonic() + PATIENCE_SECONDS
        with suppress(OSError), socket.create_connection(self._listener.getsockname(), 5) as probe:
            # Its last route, so that a new server builds them all while we are still importing.
            probe.sendall(b"GET /api/hello HTTP/1.0\r\nAuthorization: Basic %s\r\n\r\n" % login)
            probe.settimeout(0.2)
            while self._process.poll() is None and time.monotonic() < give_up:
                with suppress(TimeoutError):
                    return b" 200 " in probe.recv(1024)
        return False

    def _dies_soon(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(HEALTH_SECONDS)
        return self._process.returncode is not None


@contextmanager
def own_server(port: int, password: str, private: bool) -> Iterator[Server]:
    """A private server serves one run: it has no UI, and starts no runs itself."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise ConfigError(f"Cannot listen on port {port}: {reason}. Change --port.") from None
    with listener:
        server = Server(listener, password, private)
        try:
            yield server
        finally:
            server.stop()
