"""Settings: `regimes.toml` in the home folder, overridden by `REGIMES_*` variables."""

import os
import re
import tomllib
from collections.abc import Sequence
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from flows.lists import from_text
from flows.model_tables import build_models, labellers
from flows.notifications.targets import check_target
from flows.wording import explain, unknown
from models.protocol import AnyModel
from models.registry import FORECASTER, HEADLINE
from tasks.sources.settings import Sources
from warehouse.errors import InputError
from warehouse.home import Home


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REGIMES_", env_nested_delimiter="__", extra="forbid")

    history_years: float = Field(
        5,
        ge=0,
        le=200,
        description="How far a new symbol is replayed, back from its newest bar; 0 is that bar only.",
    )
    workers: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Processes that fit models. Unset: one per core, up to 8, if worth it.",
    )
    dask_address: str | None = Field(
        None, description="A Dask scheduler to fit on, in place of local workers."
    )
    schedule: str = Field(
        "30 20 * * *",
        description="When `serve` starts the nightly, and `status` expects one, as a cron line.",
    )
    timezone: ZoneInfo = Field(ZoneInfo("America/New_York"), description="The time zone of `schedule`.")
    retry_after_hours: Annotated[tuple[Annotated[float, Field(gt=0, lt=24)], ...], NoDecode] = Field(
        (4, 12),
        description="When `serve` tries again for bars that are still due, in hours after each scheduled nightly.",
    )
    port: int | None = Field(
        None, ge=1, le=65535, description="Loopback port of the Prefect server. Unset: 4200, or any free one."
    )
    headline: str = Field(HEADLINE, description="The model behind `regimes` and `current_regimes`.")
    forecaster: str = Field(FORECASTER, description="The model behind `current_forecasts`.")
    report: bool = Field(True, description="Whether runs refresh the HTML report.")
    notify: SecretStr | None = Field(
        None,
        description="Where news and failures go: an Apprise URL, or a Prefect block as `type/name`.",
    )
    heartbeat: SecretStr | None = Field(
        None, description="A URL that is called after each nightly that finished, for a dead-man's switch."
    )
    sources: Sources = Field(Sources(), description="One table per source; see below.")
    models: dict[str, dict[str, Any]] = Field({}, description="One table per model; see below.")
    _enabled_models: dict[str, AnyModel]

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @field_validator("retry_after_hours", mode="before")
    @classmethod
    def _read_list(cls, value: Any) -> Any:
        return from_text(tuple, value)

    @field_validator("notify")
    @classmethod
    def _check_notify(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret:
            check_target(secret.get_secret_value())
        return secret or None

    @field_validator("heartbeat")
    @classmethod
    def _check_heartbeat(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not re.fullmatch(r"https?://[^\s/?#]+\S*", secret.get_secret_value()):
            raise ValueError("this is not an http:// or https:// URL")
        return secret or None

    @property
    def enabled_models(self) -> dict[str, AnyModel]:
        return self._enabled_models

    def choose_models(self, names: Sequence[str]) -> dict[str, AnyModel]:
        for name in names:
            if name not in self.enabled_models:
                raise InputError(unknown("model", name, self.enabled_models, list_all=True))
        return {name: model for name, model in self.enabled_models.items() if name in names or not names}


def load_settings(home: Home) -> Settings:
    """Read and check everything now, so that a mistake stops a command before it changes anything."""
    try:
        written = tomllib.loads(home.settings.read_text("utf-8-sig")) if home.settings.exists() else {}
        for key in written.keys() - Settings.model_fields.keys():
            raise InputError(unknown("key", key, Settings.model_fields))
        settings = Settings(**written)
        models = settings._enabled_models = build_models(settings.models, home.root, settings.headline)
        if (possible := labellers(models)) and settings.headline not in possible:
            choices = ", ".join(possible)
            raise InputError(
                f"headline {settings.headline!r} is no enabled regime model; choose from {choices}"
            )
        if settings.forecaster not in models and "forecaster" in settings.model_fields_set:
            raise InputError(f"forecaster: {unknown('model', settings.forecaster, models, list_all=True)}")
    except ValidationError as error:
        raise InputError(f"{_source(home)}: {_unknown_key(error) or explain(error)}") from None
    except (InputError, SettingsError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{_source(home)}: {error}") from error.__cause__
    return settings


def _source(home: Home) -> str:
    named = (name for name, value in os.environ.items() if value and name.startswith("REGIMES_"))
    variables = sorted(name for name in named if name != "REGIMES_HOME")
    return " or ".join([str(home.settings)] * home.settings.exists() + variables)


def _unknown_key(error: ValidationError) -> str | None:
    """The message for a key that a table such as ``[sources.yahoo]`` does not have."""
    first = error.errors()[0]
    if first["type"] != "extra_forbidden":
        return None
    *path, key = map(str, first["loc"])
    table: Any = Settings
    for name in path:
        table = table.model_fields[name].annotation
    return f"[{'.'.join(path)}]: {unknown('key', key, table.model_fields)}"
