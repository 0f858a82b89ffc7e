"""Settings, from the environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from relabel.errors import RelabelError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    label_studio_url: str | None = Field(None, alias="LABEL_STUDIO_URL")
    label_studio_api_key: SecretStr | None = Field(None, alias="LABEL_STUDIO_API_KEY")
    data_dir: Path = Field(default_factory=lambda: user_data_path("relabel"), alias="RELABEL_DATA_DIR")
    database_url: SecretStr | None = Field(None, alias="RELABEL_DATABASE_URL")
    redis_url: SecretStr | None = Field(None, alias="RELABEL_REDIS_URL")
    secret: SecretStr | None = Field(None, alias="RELABEL_SECRET")
    label_studio_public_url: str | None = Field(None, alias="LABEL_STUDIO_PUBLIC_URL")
    media_hosts: str = Field("", alias="RELABEL_MEDIA_HOSTS")
    text_model: str | None = Field(None, alias="RELABEL_TEXT_MODEL")
    image_model: str | None = Field(None, alias="RELABEL_IMAGE_MODEL")
    public_url: str = Field("http://localhost:9090", alias="RELABEL_PUBLIC_URL")
    log_format: Literal["text", "json"] = Field("text", alias="RELABEL_LOG_FORMAT")

    @property
    def path_prefix(self) -> str:
        return urlsplit(self.public_url).path

    @field_validator("label_studio_url", "label_studio_public_url", "public_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        return url and base_url(url)

    @field_validator("label_studio_api_key", "secret")
    @classmethod
    def _fits_in_a_header(cls, value: SecretStr | None) -> SecretStr | None:
        if value and not all("!" <= character <= "~" for character in value.get_secret_value()):
            raise ValueError("It may hold only ASCII letters, digits and punctuation, with no spaces. Copy it again.")
        return value

    @field_validator("data_dir")
    @classmethod
    def _is_absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @classmethod
    def load(cls) -> "Settings":
        return cls.of(os.environ)

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Settings":
        try:
            return cls.model_validate({name: value.strip() for name, value in environment.items() if value.strip()})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error", problem["msg"])
            raise RelabelError(f"{problem['loc'][0]} is not usable. {cause}") from None


def base_url(url: str) -> str:
    """`url` without its closing slash. An error never repeats it, since it might hold a password."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment:
        raise RelabelError("Give an address such as http://localhost:8080, with no user name, password or query.")
    return url.rstrip("/")
