"""Our own Prefect server: a child process that cannot outlive us."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fourfold.faults import ConfigError, FourfoldError
from fourfold.flows.serving.home import Address, home
from fourfold.flows.serving.settings import server_environment

STOP_SECONDS = 15
LOG_BYTES = 5_000_000


def spawn(
    module: str,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    folder: Path | None = None,
    inherit: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Run a module of this package. It ends when its standard input closes, as when we die."""
    trim_log()
    with log_file().open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            cwd=folder,
            pass_fds=inherit,
            # Ctrl-C is ours to handle: the server still has our last states to record.
            start_new_session=True,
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
    """We keep the listening socket, so that clients wait while the server starts or restarts."""

    def __init__(self, listener: socket.socket, password: str, private: bool) -> None:
        self.listener = listener
        self.private = private
        self.address = Address(listener.getsockname()[1], password)
        self.process = self._spawn()
        if private:
            # No other server will take this one's place, so nobody should wait for one.
            listener.close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        descriptor = self.listener.fileno()
        arguments = [str(descriptor), "private" if self.private else "serve"]
        environment = server_environment(self.address, self.private)
        # Prefect also takes settings from files in the current folder.
        return spawn("server_main", arguments, environment, home("prefect"), [descriptor])

    def answers(self, seconds: float) -> bool:
        """Whether it answers a request within this time. False as soon as it has died."""
        give_up = time.monotonic() + seconds
        with suppress(OSError), socket.create_connection(self.listener.getsockname(), 5) as probe:
            probe.sendall(b"GET /api/health HTTP/1.0\r\n\r\n")
            probe.settimeout(0.2)
            while self.process.poll() is None and time.monotonic() < give_up:
                with suppress(TimeoutError):
                    return b" 200 " in probe.recv(1024)
        return False

    def dies_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def restart(self) -> None:
        self.process.kill()
        stop(self.process)
        self.process = self._spawn()

    def failure(self) -> FourfoldError:
        last = log_file().read_text(errors="replace").strip().rpartition("\n")[2]
        return FourfoldError(
            f"Prefect's server did not start: {last or 'it gave no reason'}\n"
            f"See {log_file()}. A run with --direct needs no server."
        )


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
            stop(server.process)
