"""Parquet objects in S3-compatible storage, reached as the AWS_* variables say."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells
from fourfold.data.sources.columnar import read_parquet
from fourfold.data.sources.files import changed
from fourfold.data.sources.parts import PARQUET, in_order, is_hidden
from fourfold.faults import ConfigError, PassingError

SCHEME = "s3://"
REFUSED = r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE|EXPIRED|NO_SUCH_BUCKET|status (30.|40[013])"
CREDENTIALS = {
    "access_key": "AWS_ACCESS_KEY_ID",
    "secret_key": "AWS_SECRET_ACCESS_KEY",
    "session_token": "AWS_SESSION_TOKEN",
}


@dataclass(frozen=True)
class StoredObject:
    name: str
    key: str
    """With its bucket."""
    digest: str
    """The ETag, which the store derives from the content."""

    def verify(self) -> None:
        if _etag(_storage(), self.key) != self.digest:
            raise changed(self.name)

    def read(self, data: DataConfig, known: Collection[str]) -> Cells:
        return read_parquet(SCHEME + self.key, self.name, _polars_options())


def list_objects(path: str) -> tuple[StoredObject, ...]:
    """One object, the Parquet objects under a prefix, or those that a glob matches."""
    from pyarrow import fs

    if not path.startswith(SCHEME):
        scheme = path.partition("://")[0]
        raise ConfigError(f"data.path: {scheme}:// cannot be read. Give a local path, or {SCHEME}.")
    key, storage = path.removeprefix(SCHEME).strip("/"), _storage()
    root = re.sub(r"/[^/]*[*?\[].*", "", key)
    with _asking(key):
        if storage.get_file_info(key).is_file:
            keys = {PurePosixPath(key).name: key}
        else:
            found = storage.get_file_info(
                fs.FileSelector(root, recursive=True, allow_not_found=True)
            )
            keys = {info.path.removeprefix(f"{root}/"): info.path for info in found if info.is_file}
            keys = {n: k for n, k in keys.items() if _matches(k, key, root) and not is_hidden(n)}
    if not (names := in_order(name for name in keys if name.lower().endswith(PARQUET))):
        raise ConfigError(f"data.path: there is no .parquet object at {path}.")
    return tuple(StoredObject(name, keys[name], _etag(storage, keys[name])) for name in names)


def _matches(key: str, pattern: str, root: str) -> bool:
    if pattern == root:
        return True
    if "**/" in pattern:
        return PurePosixPath(key).match(pattern.rpartition("**/")[2])
    return PurePosixPath(f"/{key}").match(f"/{pattern}")


def _endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


def _region() -> str | None:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")


def _storage() -> Any:
    from pyarrow import fs

    credentials = {option: os.environ.get(variable) for option, variable in CREDENTIALS.items()}
    with _asking(""):
        return fs.S3FileSystem(endpoint_override=_endpoint(), region=_region(), **credentials)


def _polars_options() -> dict[str, str]:
    """Polars takes the credentials from the environment, so no plan holds them."""
    options = {"aws_endpoint_url": _endpoint(), "aws_region": _region()}
    return {option: value for option, value in options.items() if value}


def _etag(storage: Any, key: str) -> str:
    with _asking(key), storage.open_input_file(key) as stream:
        return f"{stream.size()} {stream.metadata().get('ETag', b'').decode()}"


@contextmanager
def _asking(key: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise changed(SCHEME + key) from None
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and not re.search(REFUSED, str(error)):
            raise PassingError(f"{SCHEME}{key} cannot be reached.") from None
        raise ConfigError(
            f"data.path: {SCHEME}{key} was refused.\nCheck the bucket, AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL."
        ) from None
