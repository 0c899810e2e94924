"""Tells the team of failures and recoveries, through Apprise."""

import logging
import math
import os
import threading
import time

import apprise

from fourfold.flows.serving.memory import Memory, Message

FIRST_RETRY_SECONDS = 5
LAST_RETRY_SECONDS = 900
MOST_UNSENT = 10
log = logging.getLogger("fourfold.serve")


def receivers(url_env: str) -> apprise.Apprise | None:
    """None unless the variable holds URLs, all of which Apprise understands."""
    # Apprise's log lines can hold URLs, and those hold tokens.
    logging.getLogger("apprise").disabled = True
    made = apprise.Apprise()
    return made if made.add(os.environ.get(url_env, "")) and len(made) else None


class Notifier:
    """Sends in a thread and tries again later, so that a dead receiver holds nothing up."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._sending: threading.Thread | None = None
        self._delivered: Message | None = None
        self._retry_at = -math.inf
        self._pause = FIRST_RETRY_SECONDS

    def add(self, message: Message) -> None:
        if self.memory.url_env:
            self.memory.unsent = [*self.memory.unsent, message][-MOST_UNSENT:]

    def tick(self) -> None:
        if self._sending and self._sending.is_alive():
            return
        memory = self.memory
        memory.unsent = [one for one in memory.unsent if one is not self._delivered]
        if memory.unsent and memory.url_env and time.monotonic() >= self._retry_at:
            arguments = (memory.url_env, memory.unsent[0])
            self._sending = threading.Thread(target=self._send, args=arguments, daemon=True)
            self._sending.start()

    def _send(self, url_env: str, message: Message) -> None:
        kind = apprise.NotifyType.FAILURE if message.is_failure else apprise.NotifyType.SUCCESS
        # Said to be plain text, a message is escaped for receivers that read HTML or Markdown.
        sent = [
            bool(apprise.Apprise(one).notify(message.body, message.title, kind, body_format="text"))
            for one in receivers(url_env) or ()
        ]
        if not (sent and all(sent)):
            log.warning("%s: a notification to %s was not delivered.", self.memory.name, url_env)
        # Trying again for one dead receiver would flood the others.
        if any(sent):
            self._delivered, self._pause = message, FIRST_RETRY_SECONDS
        else:
            self._retry_at = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, LAST_RETRY_SECONDS)
