"""What `serve` knows of a config from one start to the next."""

from pathlib import Path
from typing import Self
from uuid import UUID

from pydantic import BaseModel, ValidationError

from fourfold.flows.serving.home import write_privately


class Message(BaseModel):
    title: str
    body: str
    is_failure: bool


class Memory(BaseModel):
    name: str = ""
    deployment: UUID | None = None
    evaluated: str | None = None
    """The digest of the data that the last run was given."""
    following: dict[UUID, str | None] = {}
    """Flow runs whose end is yet to be seen, each with the digest at its start."""
    failing: dict[str, str] = {}
    """The reason, by what failed: `run`, `config`, `source` or `server`."""
    url_env: str | None = None
    """Kept so that a config which no longer reads can still be reported."""
    unsent: list[Message] = []

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    def write(self, path: Path) -> None:
        if self != self.read(path):
            write_privately(path, self.model_dump_json(indent=1))
