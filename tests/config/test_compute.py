import pytest

from fourfold.config.reading import config_yaml, read_config
from fourfold.faults import ConfigError


def read(compute):
    return read_config(None, {"data.path": "a.csv", "data.target": "y", "compute": compute})


@pytest.mark.parametrize("address", ["local", "tcp://10.0.0.5:8786", "tls://a.b:1", "[::1]:8786"])
def test_addresses(address):
    assert read({"dask": address}).compute.dask == address


def test_local_needs_no_key():
    assert read("local").compute == read({"dask": "local"}).compute


@pytest.mark.parametrize(
    "compute", [{"dask": "http://a:1"}, {"dask": "host"}, {"dask": "a:1", "workers": 2}, "cloud"]
)
def test_mistakes(compute):
    with pytest.raises(ConfigError, match="compute"):
        read(compute)


def test_it_is_in_no_dump():
    assert config_yaml(read("local")) == config_yaml(read(None))
    assert read("local").model_dump_json() == read(None).model_dump_json()
