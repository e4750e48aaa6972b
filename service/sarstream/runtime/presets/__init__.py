"""Named settings for the whole pipeline, read from the TOML files beside this module."""

import hashlib
import inspect
import json
import pkgutil
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from sarstream.errors import BadInput
from sarstream.features import FEATURES
from sarstream.formats import ChipReader
from sarstream.formats.spacing import Spacing
from sarstream.records import Scale
from sarstream.runtime.engines import ENGINES
from sarstream.runtime.engines.base import Arrays, Engine, SettingsTable

FOLDER = Path(__file__).parent
NAMES = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))
DEFAULT_PRESET = "sar"
REVISION = 2  # Raise it when cached features or checkpoints from before can no longer be used.


class InputSettings(SettingsTable):
    """What every chip of a service is."""

    scale: Scale | None = None
    bands: tuple[str, ...] = Field((), strict=False)
    calibrated: bool = False


class TrainingSettings(SettingsTable):
    """The settings that work the same way for every engine."""

    rows_per_class: int = Field(900, ge=0, le=1_000_000)
    copy_offset: float = Field(0.0, ge=0, le=10)
    renew_after: float = Field(0.1, ge=0)
    head_start: float = Field(1.2, ge=0, le=10)
    doubt: float = Field(0.5, ge=0, le=10)
    known_share: float = Field(0.97, gt=0, le=1)
    margin: float = Field(1.0, ge=1, le=10)
    max_references: int = Field(4096, ge=1, le=1_000_000)


class Preset(BaseModel):
    """Every setting of the pipeline, with the defaults filled in. `load_preset` makes one.

    Attributes
    ----------
    name : str
        The name of the preset's TOML file.
    overrides : dict
        The settings that the user changed.
    radar : bool
        Whether chips are read as radar, or as optical images.
    input, features, engine, training
        The four tables of settings, which docs/presets.md explains.

    Examples
    --------
    >>> from sarstream.runtime.presets import load_preset
    >>> preset = load_preset("sar", {"engine": {"rank": 64}})
    >>> preset.radar, preset.engine["rank"]
    (True, 64)
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    overrides: dict[str, Any]
    radar: bool
    input: InputSettings = InputSettings()
    features: dict[str, Any]
    engine: dict[str, Any]
    training: TrainingSettings

    @property
    def fingerprint(self) -> str:
        """A hash of the settings, which cached features and checkpoints must match."""
        unchanged = {"input"} if self.input == InputSettings() else set()
        settings = [
            REVISION,
            self.model_dump(mode="json", exclude={"name", "overrides", *unchanged}),
        ]
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]

    def make_reader(
        self,
        spacing: Spacing | None = None,
        sent_scale: Scale | None = None,
        *,
        training: bool = False,
        turn: bool = True,
    ) -> ChipReader:
        """Return a reader for this preset, given what the training chips have stated so far."""
        scale, bands = self.input.scale, self.input.bands
        return ChipReader(self.radar, spacing, training, scale, bands, sent_scale, turn)

    def make_features(self) -> Any:
        settings = _without_kind(self.features)
        if self.features["kind"] == "sar":
            settings |= {"bands": len(self.input.bands) or 1, "calibrated": self.input.calibrated}
        return FEATURES[self.features["kind"]](**settings)

    def chip_shape(self, side: int) -> tuple[int, ...]:
        """Return the shape of a square chip's pixels, with the bands if there are any."""
        return (side, side, len(self.input.bands)) if self.input.bands else (side, side)

    def make_engine(self, seed: int, arrays: Arrays) -> Engine:
        method = ENGINES[self.engine["kind"]]
        settings = method.settings_type.model_validate_json(json.dumps(_without_kind(self.engine)))
        engine: type[Engine] = pkgutil.resolve_name(method.engine)
        return engine(settings, self.make_features().layout, seed, arrays)


def load_preset(name: str, overrides: Mapping[str, Any] | None = None) -> Preset:
    """Return the preset `name`, with `overrides` in place of its own settings."""
    if name not in NAMES:
        raise BadInput(f"There is no preset {name!r}. Choose one of {', '.join(NAMES)}.")
    overrides = dict(overrides or {})
    settings: dict[str, Any] = {"input": {}, "training": {}} | read_overrides(
        FOLDER / f"{name}.toml"
    )
    for section, table in overrides.items():
        if section not in ("input", "features", "engine", "training") or not isinstance(
            table, Mapping
        ):
            raise BadInput(
                f"{section!r} is not a table of settings. "
                "Put each setting under [input], [features], [engine] or [training]."
            )
        kind = settings[section].get("kind")
        if kind and table.get("kind", kind) != kind:
            raise BadInput(f"The setting {section}.kind is fixed. Choose another preset instead.")
        settings[section] |= table
    features, engine = (settings[section].pop("kind") for section in ("features", "engine"))
    schemas = _parameters(FEATURES[features]), ENGINES[engine].settings_type
    preset = Preset(
        name=name,
        overrides=overrides,
        radar=settings["radar"],
        input=InputSettings(**_checked(settings, "input", InputSettings)),
        features={"kind": features, **_checked(settings, "features", schemas[0])},
        engine={"kind": engine, **_checked(settings, "engine", schemas[1])},
        training=TrainingSettings(**_checked(settings, "training", TrainingSettings)),
    )
    _check_input(preset)
    _check_weights(preset)
    if "features" in overrides:
        _try_features(preset)
    return preset


def with_input(
    overrides: Mapping[str, Any] | None,
    scale: Scale | None,
    bands: str | None,
    calibrated: bool | None,
) -> dict[str, Any] | None:
    """Add the options --scale, --bands and --calibrated to the overrides' [input] table."""
    names = None if bands is None else [name.strip() for name in bands.split(",") if name.strip()]
    options = {"scale": scale, "bands": names, "calibrated": calibrated}
    if given := {key: value for key, value in options.items() if value is not None}:
        overrides = {**(overrides or {}), "input": (overrides or {}).get("input", {}) | given}
    return None if overrides is None else dict(overrides)


def read_overrides(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Correct the file.") from error


def _checked(
    settings: Mapping[str, Any], section: str, schema: type[SettingsTable]
) -> dict[str, Any]:
    """Return one table with its defaults filled in, as JSON values."""
    try:
        valid = schema.model_validate_json(json.dumps(settings[section], default=str))
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join([section, *map(str, error["loc"][:1])])
        if error["type"] == "extra_forbidden":
            known = ", ".join(schema.model_fields)
            raise BadInput(f"There is no setting {key!r}. Choose from {known}.") from None
        raise BadInput(f"The setting {key} cannot be {error['input']!r}. {error['msg']}.") from None
    return valid.model_dump(mode="json")


@cache
def _parameters(transformer: type) -> type[SettingsTable]:
    """Return the schema that a transformer's constructor declares by its type hints."""
    hints = get_type_hints(vars(transformer)["__init__"], include_extras=True)
    parameters = inspect.signature(transformer).parameters.values()
    # Keyword-only parameters come from the [input] table.
    fields: dict[str, Any] = {
        p.name: (hints[p.name], p.default) for p in parameters if p.kind != p.KEYWORD_ONLY
    }
    return create_model(transformer.__name__, __base__=SettingsTable, **fields)


def _check_input(preset: Preset) -> None:
    usable = ["scale"] * preset.radar + ["bands", "calibrated"] * (preset.features["kind"] == "sar")
    for key in preset.input.model_dump(exclude_defaults=True, exclude=set(usable)):
        raise BadInput(
            f"The preset {preset.name} cannot use --{key} (input.{key}). "
            f"Leave it out, or choose the preset {DEFAULT_PRESET}."
        )


def _check_weights(preset: Preset) -> None:
    if (weights := preset.engine.get("weights")) is None:
        return
    if not (known := preset.make_features().layout):
        raise BadInput(f"The preset {preset.name} has nothing to weight. Remove engine.weights.")
    if weights.keys() - known.keys() or not any(weights.values()):
        raise BadInput(
            f"The setting engine.weights cannot be {weights}. Give a weight above 0 to one or more "
            f"of {', '.join(known)}. The level needs --calibrated, and the ratios need --bands."
        )


def _try_features(preset: Preset) -> None:
    """Try the features on noise, to refuse settings that are valid alone but not together."""
    chip = np.random.default_rng(0).random(preset.chip_shape(64), np.float32)
    try:
        features = preset.make_features()
        vectors = np.vstack([features.transform([chip]), features.augment(chip)])
    except (ValueError, ArithmeticError) as error:
        raise BadInput(f"The [features] settings do not work together: {error}") from error
    if not vectors.size or not np.isfinite(vectors).all():
        raise BadInput("The [features] settings give no usable features. Change fewer of them.")


def _without_kind(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "kind"}
