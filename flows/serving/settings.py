"""The environments in which Prefect's server and its clients run.

Prefect reads its settings when it is imported, so nothing here imports it.
"""

import os

from fourfold.flows.serving.home import Address, home

RECORDING_SECONDS = 1
"""How long the server gathers task states before it writes them."""

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_QUIET = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL": "CRITICAL",
    # Our own line per stage says more than "Finished in state Completed()".
    "PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL": "WARNING",
}
_TUNABLE = ("PREFECT_SERVER_SERVICES_", "PREFECT_SERVER_EVENTS_RETENTION_PERIOD")
"""The user's Prefect variables that reach our server. Others may be meant for another one."""
_SERVICES = {
    # One write per state cannot keep up with a run, and what is behind at exit is lost.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "5000",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": str(RECORDING_SECONDS),
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs,orphans",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P90D",
    "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P7D",
}
_PRIVATE = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # Automations are for `serve`, whose server may share the database.
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}


def server_environment(address: Address, private: bool) -> dict[str, str]:
    tuned = {name: value for name, value in os.environ.items() if name.startswith(_TUNABLE)}
    return {
        **_own(),
        **_SERVICES,
        **tuned,
        **(_PRIVATE if private else {}),
        "PREFECT_SERVER_API_AUTH_STRING": address.password,
        "PREFECT_SERVER_API_PORT": str(address.port),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address.url,
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default the UI is unpacked into Prefect's own package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home("prefect") / "ui"),
    }


def client_environment(address: Address | None) -> dict[str, str]:
    """For our own server at this address, or else for the one that PREFECT_API_URL names."""
    quiet = {} if os.environ.get("FOURFOLD_DEBUG") else _QUIET
    if address is None:
        return {"PREFECT_HOME": str(home("prefect")), **os.environ, **_NO_TELEMETRY, **quiet}
    # A proxy must see neither these requests nor their password.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if direct != "*":
        direct = f"{direct},127.0.0.1" if direct else "127.0.0.1"
    return {
        **_own(),
        **quiet,
        "PREFECT_API_URL": f"{address.url}/api",
        "PREFECT_API_AUTH_STRING": address.password,
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
        "no_proxy": direct,
        "NO_PROXY": direct,
    }


def _own() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return {**kept, **_NO_TELEMETRY, "PREFECT_HOME": str(home("prefect"))}
