"""What the API is told, beyond what every service is."""

from pydantic import Field, SecretStr

from cellwarden.platform.settings import Environment, Settings


class DatabaseSettings(Environment):
    """Enough to reach the records."""

    database_url: SecretStr


class ApiSettings(Settings, DatabaseSettings):
    """Everything that `cellwarden serve api` reads."""

    api_port: int = Field(default=8420, ge=0, le=65535)
    max_upload_bytes: int = Field(default=2 << 30, gt=0)
    max_batch_bytes: int = Field(default=8 << 30, gt=0)
    """For all the files that a browser drops at once, which are searched on the API's disk."""
    sweep_interval_s: float = Field(default=10, gt=0)
    """A job that the broker lost is published again after one to two of these."""
    owner_token: SecretStr | None = Field(default=None, min_length=32)
    """An owner's token that is valid without a record, for whoever starts the service."""
