import io

import polars as pl
import pytest

from fourfold.config.data import DataConfig
from fourfold.data.source import open_source
from fourfold.faults import ConfigError, PassingError
from tests.loading import load_data, values
from tests.s3 import s3_server


def put(client, key, **columns):
    pl.DataFrame(columns).write_parquet(content := io.BytesIO())
    client.put_object(Bucket="lake", Key=key, Body=content.getvalue())


@pytest.fixture(scope="module")
def client():
    with s3_server() as client:
        client.create_bucket(Bucket="lake")
        put(client, "runs/day=1/part-1.parquet", x=[0.5], label=[1])
        put(client, "runs/day=2/part 2.parquet", label=[0], x=[1.5])
        client.put_object(Bucket="lake", Key="runs/_SUCCESS", Body=b"")
        yield client


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("runs/", [0.5, 1.5]),
        ("runs/*/*.parquet", [0.5, 1.5]),
        ("runs/**/*-1.parquet", [0.5]),
        ("runs/day=2/part 2.parquet", [1.5]),
    ],
)
def test_an_object_a_prefix_or_a_glob(client, path, expected):
    assert values(load_data(path=f"s3://lake/{path}"), "x") == expected


def test_the_digest_follows_the_content(client):
    data = DataConfig(path="s3://lake/one.parquet", target="label")
    put(client, "one.parquet", label=[1])
    first = open_source(data)
    put(client, "one.parquet", label=[1])
    assert open_source(data).digest == first.digest
    put(client, "one.parquet", label=[0])
    assert open_source(data).digest != first.digest
    with pytest.raises(PassingError, match="changed"):
        first.verify()


@pytest.mark.parametrize("path", ["s3://lake/absent", "s3://absent/t.parquet", "gs://lake/runs"])
def test_what_is_not_there_is_a_wrong_config(client, path):
    with pytest.raises(ConfigError, match=r"data\.path"):
        load_data(path=path)
