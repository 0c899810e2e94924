import pytest

from fourfold.config.reading import read_config
from fourfold.faults import ConfigError


def read(settings):
    return read_config(None, {"data.path": "a.csv", "data.target": "y", **settings})


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("cron", "nightly", "five fields"),
        ("cron", "0 0 2 * * *", "five fields"),
        ("cron", "0 25 * * *", "bad hour"),
        ("cron", "0 2 30 2 *", "bad day-of-month"),
        ("timezone", "Asia/Seol", 'Did you mean "Asia/Seoul"'),
        ("timezone", "+09:00", "such as Asia/Seoul"),
    ],
)
def test_a_wrong_schedule_is_refused(key, value, said):
    with pytest.raises(ConfigError, match=f"schedule.{key}: .*{said}"):
        read({f"schedule.{key}": value})


def test_the_next_run_is_in_the_configs_time_zone():
    schedule = read({"schedule.cron": "0 2 * * *", "schedule.timezone": "Asia/Seoul"}).schedule
    assert schedule.next_run().isoformat().endswith("T02:00:00+09:00")


@pytest.mark.parametrize(
    "settings",
    [
        {"notify.url_env": "slack://s3cret"},
        {"notify.url_env": ["slack://s3cret"]},
        {"notify.url": "slack://s3cret"},
        {"notify": "slack://s3cret"},
        {"notify": ["slack://s3cret"]},
    ],
)
def test_a_url_in_the_config_is_refused_without_being_repeated(settings):
    with pytest.raises(ConfigError) as caught:
        read(settings)
    assert "s3cret" not in str(caught.value)
