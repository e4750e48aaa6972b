"""Prepare the store, once, before the servers and the learner start."""

import json
from contextlib import closing, suppress

from sarstream.errors import BadInput, Conflict
from sarstream.operations.answer_log import check_answer_log
from sarstream.runtime.presets import (
    DEFAULT_PRESET,
    InputSettings,
    load_preset,
    read_overrides,
    with_input,
)
from sarstream.runtime.warm_up import warm_up_features
from sarstream.settings import ServiceSettings
from sarstream.store import open_database, state
from sarstream.store.state import State


def prepare_store(settings: ServiceSettings) -> State:
    """Give a new store its preset, or check that a used one has the preset that was asked for."""
    if settings.answer_log:
        check_answer_log(settings.answer_log)
    name = settings.preset
    in_file = read_overrides(settings.settings) if settings.settings else None
    overrides = with_input(in_file, settings.scale, settings.bands, settings.calibrated) or {}
    with closing(open_database(settings.store)) as database:
        with database.read() as connection:
            now = state.read(connection)
        if now.preset is None:
            first = load_preset(name or DEFAULT_PRESET, overrides)
            with database.write() as connection:
                if state.read(connection).preset is None:  # Another replica may have come first.
                    state.write(connection, preset=first.name, overrides=overrides)
                now = state.read(connection)
        if now.max_pool != settings.max_pool:
            with database.write() as connection:
                state.write(connection, max_pool=settings.max_pool)
    if name is not None and name != now.preset:
        load_preset(name)  # It refuses a name that does not exist.
        raise Conflict(
            f"This store runs the preset {now.preset!r}. To change it, start without --preset "
            f"and run `sarstream rebuild --preset {name}`."
        )
    if in_file is not None and in_file | {"input": {}} != now.overrides | {"input": {}}:
        raise Conflict(
            "This store runs with other settings. To change them, start without --settings "
            "and run `sarstream rebuild --settings FILE`."
        )
    stored = InputSettings().model_dump(mode="json") | now.overrides.get("input", {})
    for option, asked in overrides.get("input", {}).items():
        if asked != stored.get(option):
            raise Conflict(
                f"This store has {option} = {json.dumps(stored.get(option))}. To change that, "
                f"start without --{option} and give it to `sarstream rebuild`."
            )
    return now


def warm_up(now: State) -> None:
    """Load the preset's compiled code, so that the server and the learner can share it."""
    with suppress(BadInput):  # The service starts even if this release lacks the preset.
        warm_up_features(load_preset(now.preset or DEFAULT_PRESET, now.overrides))
