"""The keys that `fourfold serve` reads."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from fourfold.config.section import Section
from fourfold.faults import suggestion

CRON_FIELDS = 5


class ScheduleConfig(Section):
    cron: str | None = None
    """When to run: minute, hour, day of month, month and day of week, such as "0 2 * * *"."""
    timezone: str = "UTC"
    """The time zone of the cron line, such as Asia/Seoul."""
    on_data_change: bool = False
    """Run when the content of the source changes."""
    poll_seconds: float = Field(default=300, ge=1, le=1e6)
    """How often a query or an S3 source is read to see whether it changed."""
    timeout_hours: float = Field(default=12, gt=0)
    """A run that takes longer is stopped, so that it cannot hold up all later ones."""

    @field_validator("cron")
    @classmethod
    def _is_a_cron_line(cls, cron: str | None) -> str | None:
        if cron is None:
            return None
        advice = 'Give minute, hour, day of month, month and day of week, such as "0 2 * * *"'
        if len(cron.split()) != CRON_FIELDS:
            raise ValueError(f'"{cron}" does not have five fields. {advice}')
        try:
            next(CronSim(cron, datetime.now()))
        except CronSimError as error:
            raise ValueError(f'"{cron}" has a {str(error).lower()}. {advice}') from None
        except StopIteration:
            raise ValueError(f'the time "{cron}" never comes') from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        if name not in (zones := available_timezones()):
            hint = suggestion(name, sorted(zones))
            hint = hint if hint.endswith("?") else "Give a name such as Asia/Seoul or UTC"
            raise ValueError(f'there is no time zone "{name}". {hint}')
        return name

    def next_run(self) -> datetime | None:
        now = datetime.now(ZoneInfo(self.timezone))
        return next(CronSim(self.cron, now)) if self.cron else None


class NotifyConfig(Section):
    url_env: str | None = None
    """The environment variable that holds Apprise URLs, with spaces or commas between them."""

    @model_validator(mode="before")
    @classmethod
    def _holds_no_url(cls, section: object) -> object:
        # The message leaves the value out, since it may be a URL with a token in it.
        name = section.get("url_env") if isinstance(section, dict) else "?"
        if not isinstance(section, cls) and name and not re.fullmatch(r"\w+", str(name)):
            raise ValueError(
                "write {url_env: ALERT_URLS}, and put the URLs in that environment variable. "
                "Configs are stored with each run, so they must hold no secret"
            )
        return section
