"""FOURFOLD_HOME: Prefect's database, the password, and the address of a running `serve`."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import mkstemp
from typing import IO

from fourfold.faults import ConfigError

ADDRESS = "address.json"
PASSWORD = "password"


@dataclass(frozen=True)
class Address:
    """Where one of our own servers listens."""

    port: int
    password: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def home(*parts: str) -> Path:
    """FOURFOLD_HOME or a folder in it, made for its owner alone if it is not there."""
    folder = Path(os.environ.get("FOURFOLD_HOME") or "~/.fourfold").expanduser().absolute()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for part in parts:
            (folder := folder / part).mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise ConfigError(
            f"Cannot keep Prefect's state in {folder}: {error.strerror}. "
            "Set FOURFOLD_HOME to a folder that you can write to, or run with --direct."
        ) from None
    return folder


def new_password() -> str:
    return f"fourfold:{secrets.token_urlsafe(24)}"


def kept_password() -> str:
    """The password of `serve`, which stays the same from one start to the next."""
    path = home() / PASSWORD
    if not (path.exists() and path.read_text().strip()):
        write_privately(path, new_password() + "\n")
    path.chmod(0o600)
    return path.read_text().strip()


@contextmanager
def held(path: Path, text: str = "") -> Iterator[None]:
    """A file for its owner alone, which appears whole and counts as held until we leave or die."""
    descriptor, draft = mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(text)
            file.flush()
            if text:
                os.fsync(file)
            Path(draft).replace(path)
            yield
    finally:
        Path(draft).unlink(missing_ok=True)


def write_privately(path: Path, text: str) -> None:
    with held(path, text):
        pass


def read_if_held(path: Path) -> str | None:
    """The text of a file that a living process holds."""
    try:
        with path.open(encoding="utf-8") as file:
            return file.read() if _is_locked(file) else None
    except FileNotFoundError:
        return None


def _is_locked(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


@contextmanager
def announced(address: Address) -> Iterator[None]:
    """Lets other commands of this home find the server."""
    path = home() / ADDRESS
    with held(path, json.dumps(asdict(address))):
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def serving_address() -> Address | None:
    text = read_if_held(home() / ADDRESS)
    return Address(**json.loads(text)) if text else None
