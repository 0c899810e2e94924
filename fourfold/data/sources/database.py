"""The rows of a SQL query, from SQLite or PostgreSQL, on a connection that cannot write.

A driver's error may repeat the URL, so none is passed on or chained: each becomes a message of
ours, raised outside the `except` block.
"""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from fourfold.config.data import SqlSource
from fourfold.data.sources.header import unique_names
from fourfold.faults import ConfigError, FourfoldError, PassingError

QUERY = "the query"
BATCH_ROWS = 20_000
CONNECT_SECONDS = 20
SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
SQLITE_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR")
POSTGRES_PASSING = ("08", "40", "53", "55", "57", "58")
"""Classes of SQLSTATE: connections, rollbacks, resources, locks, shutdowns and I/O."""
POSTGRES_REFUSAL = r"password|authentication|does not exist|pg_hba|permission denied|invalid"
ONE_SELECT = "Give one SELECT statement; a query may not change the database."


def run_query(sql: SqlSource) -> pl.DataFrame:
    """Every cell as text, so that a query's types are inferred as a file's are."""
    if not re.fullmatch(r"\w+", sql.url_env):
        raise ConfigError(
            "data.sql.url_env is the name of an environment variable, such as DB_URL. "
            "Put the URL itself in that variable."
        )
    if not (url := os.environ.get(sql.url_env, "").strip()):
        raise ConfigError(f"data.sql.url_env: the variable {sql.url_env} is not set.")
    scheme, _, rest = url.partition("://")
    if (driver := DRIVERS.get(scheme.partition("+")[0].lower())) is None:
        raise ConfigError(
            f"data.sql.url_env: {sql.url_env} must hold a URL such as sqlite:///PATH or "
            "postgresql://USER:PASSWORD@HOST/DATABASE."
        )
    outcome = driver(rest, sql)
    if isinstance(outcome, FourfoldError):
        raise outcome
    return outcome


def in_any_order(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows in an order that does not depend on the one in which they came."""
    return rows.sort(pl.nth(range(rows.width)))


def asks_for_order(query: str) -> bool:
    """Whether the query has an ORDER BY outside any brackets."""
    outer, brackets = re.sub(r"'[^']*'|\"[^\"]*\"|--.*|/\*[\s\S]*?\*/", " ", query), 1
    while brackets:
        outer, brackets = re.subn(r"\([^()]*\)", " ", outer)
    return re.search(r"(?i)\border\s+by\b", outer) is not None


def _sqlite(address: str, sql: SqlSource) -> pl.DataFrame | FourfoldError:
    path = Path(unquote(address.removeprefix("/").partition("?")[0])).absolute()
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file may raise, and name the path
        return ConfigError(
            f"data.sql: {sql.url_env} names no SQLite file. Write sqlite:///relative/path or "
            "sqlite:////absolute/path."
        )
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            # A read-only connection may still ATTACH a file, or VACUUM INTO one.
            connection.set_authorizer(
                lambda action, *_: (
                    sqlite3.SQLITE_OK if action in SQLITE_READS else sqlite3.SQLITE_DENY
                )
            )
            return _fetch(connection.execute(sql.query))
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(SQLITE_PASSING):
            return PassingError(f"The database in {sql.url_env} did not answer: {error}.")
        return ConfigError(f"data.sql.query failed: {str(error).rstrip('.')}.\n{ONE_SELECT}")


def _postgres(address: str, sql: SqlSource) -> pl.DataFrame | FourfoldError:
    try:
        import psycopg
    except ImportError:
        return ConfigError(
            "Reading PostgreSQL needs the postgres extra.\n"
            'Run pip install ".[postgres]" in a clone of the project.'
        )
    lost = PassingError(f"The database in {sql.url_env} cannot be reached, or was lost.")
    try:
        connection = psycopg.connect(f"postgresql://{address}", connect_timeout=CONNECT_SECONDS)
    except (psycopg.Error, ValueError) as error:
        passing = isinstance(error, psycopg.OperationalError)
        if passing and not re.search(POSTGRES_REFUSAL, str(error)):
            return lost
        return ConfigError(
            f"data.sql: the URL in {sql.url_env} was refused.\nCheck its user, password and "
            "database. Write signs such as @ and / in a password as %40 and %2F."
        )
    try:
        # Closing commits nothing, and a named cursor takes a single SELECT and no COMMIT after it.
        with closing(connection):
            connection.read_only = True
            with connection.cursor("fourfold") as cursor:
                return _fetch(cursor.execute(sql.query.encode()))
    except psycopg.Error as error:
        state = error.sqlstate or ""
        if isinstance(error, psycopg.OperationalError) and state[:2] in ("", *POSTGRES_PASSING):
            return lost
        cause = error.diag.message_primary or str(error)
        return ConfigError(f"data.sql.query failed: {cause}.\n{ONE_SELECT}")


DRIVERS: dict[str, Callable[[str, SqlSource], pl.DataFrame | FourfoldError]] = {
    "sqlite": _sqlite,
    "postgres": _postgres,
    "postgresql": _postgres,
}


def _fetch(cursor: Any) -> pl.DataFrame:
    if not cursor.description:
        raise ConfigError(f"data.sql.query gives no columns.\n{ONE_SELECT}")
    names = unique_names([column[0] for column in cursor.description], QUERY)
    batches = [pl.DataFrame(schema=dict.fromkeys(names, pl.String))]
    while rows := cursor.fetchmany(BATCH_ROWS):
        columns = zip(names, zip(*rows, strict=True), strict=True)
        batches.append(pl.DataFrame([_column(name, cells) for name, cells in columns]))
    return pl.concat(batches)


def _column(name: str, cells: Sequence[object]) -> pl.Series:
    return pl.Series(name, [cell if cell is None else _text(cell) for cell in cells], pl.String)


def _text(cell: object) -> str:
    match cell:
        case bool() | list() | dict():
            return json.dumps(cell, ensure_ascii=False, default=str)
        case str() | int() | float():
            return str(cell)
        case bytes():
            return cell.hex()
        case timedelta():
            return str(cell.total_seconds())
        case datetime() if cell.tzinfo:
            return str(cell.astimezone(UTC))
    return str(cell)
