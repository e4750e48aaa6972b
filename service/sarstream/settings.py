"""The service's settings. Each is also an environment variable, `SARSTREAM_<NAME>`."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sarstream.errors import BadInput
from sarstream.records import Scale

MAKE_A_KEY = (
    """export SARSTREAM_WRITE_KEY=$(python3 -c 'import secrets; print(secrets.token_hex())')"""
)


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SARSTREAM_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: int = Field(1, ge=1)
    data_dir: Path = Path("models")
    database_url: SecretStr | None = None
    preset: str | None = None
    settings: Path | None = None
    scale: Scale | None = None
    bands: str | None = None
    calibrated: bool | None = None
    publish_seconds: float = Field(1.0, gt=0)
    max_pool: int = Field(100_000, ge=0, le=1_000_000)
    access_log: bool = False
    answer_log: Path | None = None
    read_key: SecretStr | None = None
    ingest_key: SecretStr | None = None
    write_key: SecretStr | None = None

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: object) -> object:
        """In Kubernetes, a Service named sarstream sets SARSTREAM_PORT=tcp://... in every pod."""
        return cls.model_fields["port"].default if str(port).startswith("tcp://") else port

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Read the environment. Options that were given on the command line take precedence."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(f"The setting {first['loc'][0]} is wrong: {first['msg']}.") from None

    def export(self) -> None:
        """Put these settings in the environment, where child processes load them."""
        for name, value in self:
            if value is not None:
                text = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
                os.environ[f"SARSTREAM_{name.upper()}"] = text

    @property
    def store(self) -> Path | str:
        return self.database_url.get_secret_value() if self.database_url else self.data_dir

    @property
    def has_peers(self) -> bool:
        """Whether other processes may be serving from the same store."""
        return self.workers > 1 or self.database_url is not None

    def check_exposure(self) -> None:
        if not is_loopback(self.host) and not self.write_key:
            raise BadInput(
                f"Listening on {self.host} lets other machines in, so it needs a write key. "
                f"Make one:\n{MAKE_A_KEY}"
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
