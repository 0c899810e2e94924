"""The process of one flow run that `serve` started. Its argument: the run's id."""

import os
import signal
import sys
import threading
from uuid import UUID

from fourfold.checks.helper import helping
from fourfold.flows.launch import FOR_A_FLOW_RUN
from fourfold.importing import preload


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with helping():
        preload(*FOR_A_FLOW_RUN)
        from prefect import get_client

        from fourfold.flows.serving.flow_runs import execute

        with get_client(sync_client=True) as client:
            outcome, _ = execute(client, client.read_flow_run(UUID(sys.argv[1])), None)
    # The status speaks for a run whose end the server missed.
    os._exit(1 if outcome.exception() or outcome.result().status != "passed" else 0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
