"""The keys that `fourfold serve` reads."""

from fourfold.config.section import Section


class ScheduleConfig(Section):
    cron: str | None = None
    """When to run, as a cron line."""
    timezone: str = "UTC"
    """The time zone of the cron line."""
    on_data_change: bool = False
    """Run when the content of the source changes."""


class NotifyConfig(Section):
    url_env: str | None = None
    """The environment variable that holds Apprise URLs."""
