"""What a service is told through `CELLWARDEN_*` environment variables."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, PositiveFloat, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from cellwarden.platform.errors import SetupError

PREFIX = "CELLWARDEN_"


class Environment(BaseSettings):
    """The base of every group of settings."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls) -> Self:
        """Read the environment, or say which variables are wrong without showing their values."""
        try:
            return cls()
        except ValidationError as error:
            problems = (f"{PREFIX}{str(e['loc'][0]).upper()} ({e['msg']})" for e in error.errors())
            raise SetupError(f"Set {', '.join(problems)}.") from None
        except SettingsError as error:
            raise SetupError(f"A list must be written as JSON: {error}.") from None


class Monitored(Environment):
    """What every service needs."""

    host: str = "127.0.0.1"
    monitor_port: int = Field(default=9420, ge=0, le=65535)
    """Serves `/metrics` and `/health`."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"


class Settings(Monitored):
    """What a service inside the facility needs."""

    broker_url: SecretStr
    blob_url: HttpUrl
    blob_access_key: str
    blob_secret_key: SecretStr
    blob_region: str = "us-east-1"
    namespace: str = Field(default="cellwarden", pattern=r"^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$")
    """Names the bucket, the exchange and the queues, so that facilities can share servers."""
    retry_delays_s: tuple[PositiveFloat, ...] = Field(default=(1, 5, 30), min_length=1)
