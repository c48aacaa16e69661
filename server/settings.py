"""The server's settings. An option beats a WATCHLINE_* variable, which beats the config file."""

import os
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from watchline.rules import schedule
from watchline.vision.errors import InputError

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Words = Annotated[list[str], NoDecode, BeforeValidator(lambda text: text.split() if isinstance(text, str) else text)]


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "watchline"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WATCHLINE_", env_ignore_empty=True, coerce_numbers_to_str=True)

    data_dir: Folder = Field(default_factory=_default_data_dir)
    media_dir: Folder | None = None
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8410, ge=0, le=65535)
    cameras: Words = Field(default=[], repr=False)
    admin_token: SecretStr | None = None
    workers: int | None = Field(default=None, ge=1, le=1024)
    time_zone: str = "UTC"
    search_cache_mb: int = Field(default=600, ge=0)

    @property
    def media_folder(self) -> Path:
        """The only place where a camera made through the API may read a file."""
        return self.media_dir or self.data_dir / "media"

    @field_validator("admin_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not all("!" <= letter <= "~" for letter in token.get_secret_value() or " "):
            raise ValueError("use only ASCII letters, digits and punctuation")
        return token

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        return schedule.time_zone(name).key


def load_settings(config: Path | None, **options: Any) -> Settings:
    """Options that are None were not given."""
    written = _read_config(config) if config else {}
    variables = EnvSettingsSource(Settings)()
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**written | variables | given)
    except ValidationError as error:
        # Only the name and the complaint: the value may be a secret.
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        complaint = fault["msg"].removeprefix("Value error, ")
        if name in given:
            place = f"--{name.replace('_', '-')}"
        else:
            place = f"WATCHLINE_{name.upper()}" if name in variables else f"{config}: {name}"
        raise InputError(f"{place}: {complaint}") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        # PyYAML's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML") from None
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise InputError(f"{path}: write one setting a line, such as `port: 8410`")
    settings = {}
    for key, value in content.items():
        name = str(key).lower().replace("-", "_")
        if name not in Settings.model_fields:
            shown = key if name.isidentifier() else "a line"
            raise InputError(f"{path}: {shown} is not a setting; there are {', '.join(Settings.model_fields)}")
        if name.endswith("_dir") and isinstance(value, str):
            # Relative to the file, so that every command finds the same folder from wherever it runs.
            value = path.parent / Path(value).expanduser()
        if value is not None:
            settings[name] = value
    return settings
