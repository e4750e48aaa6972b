"""Prepare the store, once, before the servers and the learner start."""

from contextlib import closing

from sarstream.errors import Conflict
from sarstream.runtime.presets import DEFAULT_PRESET, load_preset, read_overrides
from sarstream.settings import ServiceSettings
from sarstream.store import open_database, state


def prepare_store(settings: ServiceSettings) -> str | None:
    """Give a new store its preset, or check that a used one has the preset that was asked for.

    Return the preset's name.
    """
    name = settings.preset
    overrides = read_overrides(settings.settings) if settings.settings else None
    with closing(open_database(settings.store)) as database:
        with database.read() as connection:
            now = state.read(connection)
        if now.preset is None:
            first = load_preset(name or DEFAULT_PRESET, overrides)
            with database.write() as connection:
                if state.read(connection).preset is None:  # Another replica may have come first.
                    state.write(connection, preset=first.name, overrides=overrides or {})
                now = state.read(connection)
    if name is not None and name != now.preset:
        load_preset(name)  # It refuses a name that does not exist.
        raise Conflict(
            f"This store runs the preset {now.preset!r}. To change it, start without --preset "
            f"and run `sarstream rebuild --preset {name}`."
        )
    if overrides not in (None, now.overrides):
        raise Conflict(
            "This store runs with other settings. To change them, start without --settings "
            "and run `sarstream rebuild --settings FILE`."
        )
    return now.preset
