import pytest

from tests.loading import reader


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)
