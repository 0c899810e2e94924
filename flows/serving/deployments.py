"""A config as a Prefect deployment, and the event that starts it."""

import re
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.events import DeploymentEventTrigger, Event, Resource
from prefect.exceptions import ObjectNotFound
from prefect.utilities.callables import parameter_schema

from fourfold.config.root import Config
from fourfold.faults import ConfigError
from fourfold.flows.orchestrated import evaluation

DATA_CHANGED = "fourfold.data.changed"


def deployment_name(name: str) -> str:
    return re.sub("[%&]", "-", name)


def register(
    client: SyncPrefectClient, path: Path, config: Config, out: Path, pool: str | None
) -> UUID:
    """Make or update the deployment. It holds the config's path, so each run reads the file anew.

    Runs that are overdue stay scheduled, which is how `serve` catches up.
    """
    name, schedule, schedules = deployment_name(config.name), config.schedule, []
    if schedule and schedule.cron:
        try:
            cron = CronSchedule(cron=schedule.cron, timezone=schedule.timezone)
        except ValueError:
            raise ConfigError(
                f'{path}: schedule: Prefect cannot follow "{schedule.cron}" in '
                f"{schedule.timezone}. Write it with numbers, names, ranges and steps."
            ) from None
        schedules = [DeploymentScheduleCreate(schedule=cron)]
    deployment = client.create_deployment(
        client.create_flow(evaluation),
        name,
        schedules=schedules,
        parameters={"config": str(path), "out": str(out)},
        parameter_openapi_schema=parameter_schema(evaluation.fn).model_dump(exclude_unset=True),
        entrypoint=f"{evaluation.fn.__module__}.{evaluation.fn.__name__}",
        work_pool_name=pool,
        # Without a pool, `serve` itself starts one run at a time: there is no slot to stay held.
        concurrency_limit=1 if pool else None,
    )
    trigger = DeploymentEventTrigger(
        name=f"Evaluate {name} when its data changes",
        expect={DATA_CHANGED},
        match={"prefect.resource.id": _resource(deployment)},
    )
    trigger.set_deployment_id(deployment)
    client.delete_resource_owned_automations(f"prefect.deployment.{deployment}")
    client.create_automation(trigger.as_automation())
    return deployment


def retire(client: SyncPrefectClient, deployment: UUID) -> None:
    """Its finished runs stay."""
    client.delete_resource_owned_automations(f"prefect.deployment.{deployment}")
    with suppress(ObjectNotFound):
        client.delete_deployment(deployment)


def find(client: SyncPrefectClient, path: Path, config: Config) -> UUID:
    try:
        return client.read_deployment_by_name(
            f"{evaluation.name}/{deployment_name(config.name)}"
        ).id
    except ObjectNotFound:
        raise ConfigError(f"{path} is not being served. Add it to `fourfold serve`.") from None


def announce_change(client: SyncPrefectClient, deployment: UUID, name: str) -> None:
    resource = {"prefect.resource.id": _resource(deployment), "prefect.resource.name": name}
    event = Event(event=DATA_CHANGED, resource=Resource(resource))
    # Unlike `emit_event`, this fails when the server does not take it.
    client.request("POST", "/events", json=[event.model_dump(mode="json")])


def _resource(deployment: UUID) -> str:
    return f"fourfold.data.{deployment}"
