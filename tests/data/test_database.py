import sqlite3
import sys
import traceback
from contextlib import closing
from datetime import datetime

import psycopg
import pytest

from fourfold.faults import ConfigError, PassingError
from tests.loading import contents, load_data, values
from tests.postgres import PASSWORD, free_port, postgres_server

SETUP = """
    create table t (id bigint, zip text, size numeric, day date, label integer);
    insert into t values (9007199254740993, '007', 1.5, '2026-01-31', 1), (2, '100', null, null, 0)
"""


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        with psycopg.connect(url) as connection:
            connection.execute(SETUP + "; create sequence tickets")
        yield url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "my data.db")) as connection:
        connection.executescript(SETUP)
    return f"sqlite:///{path}"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def query(monkeypatch):
    def run(url, text="select * from t"):
        monkeypatch.setenv("DB_URL", url)
        return load_data(sql={"url_env": "DB_URL", "query": text})

    return run


def test_a_query_gives_typed_rows_in_its_order(query, url):
    assert contents(query(url, "select * from t where zip like '%0%' order by label desc;")) == {
        "id": ("category", ["9007199254740993", "2"]),
        "zip": ("category", ["007", "100"]),
        "size": ("number", [1.5, None]),
        "day": ("time", [datetime(2026, 1, 31), None]),
        "label": ("category", ["1", "0"]),
    }


def test_an_order_that_was_not_asked_for_changes_nothing(query, url):
    a, b = (
        query(url, f"select * from (select * from t order by id {way} limit 9) as inner_rows")
        for way in ("asc", "desc")
    )
    assert (a.digest, contents(a)) == (b.digest, contents(b))
    assert a.digest != query(url, "select * from t where label = 1").digest


@pytest.mark.parametrize(
    "text",
    [
        "delete from t",
        "delete from t returning *",
        "with gone as (delete from t returning *) select * from gone",
        "select * from t; commit; delete from t",
        "select nextval('tickets') as label",
        "select * from nowhere",
        "",
    ],
)
def test_a_query_cannot_change_the_database(query, url, text):
    with pytest.raises(ConfigError, match=r"data\.sql\.query"):
        query(url, text)
    assert query(url).rows == 2


def test_a_sqlite_query_writes_no_other_file(query, sqlite, tmp_path):
    with pytest.raises(ConfigError):
        query(sqlite, f"vacuum into '{tmp_path}/copy.db'")
    with pytest.raises(ConfigError, match="names no SQLite file"):
        query(f"sqlite:///{tmp_path}/absent.db")
    assert [path.name for path in tmp_path.iterdir()] == ["my data.db"]


def test_any_column_name_works(query, url):
    table = query(url, 'select label, label as "*", zip as "^x$" from t')
    assert values(table, "^x$") == ["100", "007"]


def test_postgres_types(query, postgres):
    table = query(postgres, "select true as label, timestamptz '2026-01-01 09:00+09' as at")
    assert (values(table, "label"), values(table, "at")) == (["true"], [datetime(2026, 1, 1)])


def test_no_error_shows_the_url(query, postgres):
    ended = "select pg_terminate_backend(pg_backend_pid()) as label from t"
    closed = f"postgresql://tester:{PASSWORD}@127.0.0.1:{free_port()}/postgres"
    for error, arguments in [
        (ConfigError, [postgres.replace(PASSWORD, PASSWORD + "x")]),
        (ConfigError, [postgres.replace(PASSWORD, PASSWORD + "%zz")]),
        (ConfigError, [postgres.replace("postgresql", "oracle")]),
        (ConfigError, [postgres + "-absent"]),
        (PassingError, [closed]),
        (PassingError, [postgres, ended]),
    ]:
        with pytest.raises(error, match="DB_URL") as raised:
            query(*arguments)
        shown = "".join(traceback.format_exception(raised.value))
        assert PASSWORD not in shown and "127.0.0.1" not in shown
        assert raised.value.__context__ is None


def test_a_url_in_place_of_its_variable_is_not_repeated():
    with pytest.raises(ValueError, match="name of an environment variable") as raised:
        load_data(sql={"url_env": "postgresql://me:hidden@127.0.0.1/db", "query": "select 1"})
    assert "hidden" not in str(raised.value)


def test_what_is_lacking_is_named(query, monkeypatch):
    with pytest.raises(ConfigError, match="DB_URL is not set"):
        query("")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[postgres\]"'):
        query("postgresql://127.0.0.1/db")
