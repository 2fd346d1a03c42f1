"""The models on offer, from models_catalog.yaml."""

import functools
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from showtell import paths
from showtell.errors import UserError


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9._-]*$")
    name: str = Field(min_length=1)
    summary: str
    purpose: Literal["chat", "speech"]
    abilities: tuple[Literal["sees", "hears"], ...] = ()
    repository: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    revision: str = "main"
    model: str | None = None  # a pattern for a ready GGUF; without it, safetensors are converted
    projector: str | None = None
    download_megabytes: int = Field(gt=0)
    licence: str
    welcome: Literal["recommended", "quick"] | None = None
    run_on_real_weights: bool

    @model_validator(mode="after")
    def _projector_needs_model(self) -> Self:
        if self.projector and not self.model:
            raise ValueError("a projector needs a model")
        return self


class _Catalog(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    models: tuple[Entry, ...]

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        ids = [entry.id for entry in self.models]
        if twice := {one for one in ids if ids.count(one) > 1}:
            raise ValueError(f"the id {min(twice)} is used twice")
        return self


def read(path: Path) -> tuple[Entry, ...]:
    try:
        return _Catalog.model_validate(yaml.safe_load(path.read_bytes())).models
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc'])) or 'models'}: {first['msg']}"
    except yaml.YAMLError as error:
        fault = " ".join(str(error).split())
    raise UserError(f"“{path.name}” is not valid ({fault}); mend it or reinstall Showtell.")


@functools.cache
def entries() -> tuple[Entry, ...]:
    return read(paths.bundled("models_catalog.yaml"))


def find(id_or_repository: str) -> Entry | None:
    wanted = id_or_repository.lower()
    return next((e for e in entries() if wanted in (e.id, e.repository.lower())), None)
