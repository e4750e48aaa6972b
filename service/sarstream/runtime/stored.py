"""Presets and models, out of the rows that the store keeps them in."""

from collections.abc import Mapping
from typing import Any

from sarstream.errors import Conflict
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset, load_preset
from sarstream.store import Database, state, versions
from sarstream.store.state import State

DEFAULT_PRESET = "sar"


def preset(now: State) -> Preset:
    return load_preset(now.preset or DEFAULT_PRESET, now.overrides)


def fingerprint(preset: Preset, now: State) -> str:
    """What a checkpoint or a cached vector must carry to be of use."""
    return f"{preset.fingerprint}/{now.rebuilt}"


def adopt(database: Database, name: str | None, overrides: Mapping[str, Any] | None) -> Preset:
    """Give a new store its preset, or check that a used store has the one that was asked for."""
    with database.read() as connection:
        now = state.read(connection)
    if now.preset is None:
        first = load_preset(name or DEFAULT_PRESET, overrides)
        with database.write() as connection:
            if state.read(connection).preset is None:  # unless another replica came first
                state.write(connection, preset=first.name, overrides=overrides or {})
            now = state.read(connection)
    have = preset(now)
    if name not in (None, have.name):
        load_preset(name)
        raise Conflict(
            f"This store runs the preset {have.name!r}. To change it, start without --preset "
            f"and run `sarstream rebuild --preset {name}`."
        )
    if overrides not in (None, now.overrides):
        raise Conflict(
            "This store runs with other settings. To change them, start without --settings "
            "and run `sarstream rebuild --settings FILE`."
        )
    return have


def model(database: Database, version: int) -> Model:
    with database.read() as connection:
        data = versions.model(connection, version)
    return Model.from_bytes(data)
