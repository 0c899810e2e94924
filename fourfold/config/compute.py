"""The `compute` section: where the stages run. It changes no result."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PositiveInt, field_validator, model_validator

from fourfold.config.section import Section

LOCAL = "local"
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class ComputeConfig(Section):
    dask: str
    """The address of a Dask scheduler, or `local` for a cluster that lasts as long as the run."""
    workers: PositiveInt | None = None
    """How many processes a local cluster has. Default: one per core."""

    @field_validator("dask")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        if address != LOCAL and not _ADDRESS.fullmatch(address):
            raise ValueError("give a scheduler's address, such as tcp://10.0.0.5:8786, or local")
        return address

    @model_validator(mode="after")
    def _workers_are_ours(self) -> Self:
        if self.workers and self.dask != LOCAL:
            raise ValueError("workers counts the processes of dask: local. Remove it")
        return self


def _spelt_out(value: object) -> object:
    return {"dask": value} if value == LOCAL else value


Compute = Annotated[
    ComputeConfig,
    BeforeValidator(_spelt_out, json_schema_input_type=ComputeConfig | Literal["local"]),
]
