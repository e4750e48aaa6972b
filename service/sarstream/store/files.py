"""Store the samples' files. Both drivers would hold two more copies of a file passed as a value."""

import struct
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, insert

from sarstream.limits import MIB
from sarstream.store import tables as t

_LARGE = 16 * MIB
_ADD = insert(t.files)
_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)


def add(connection: Connection, files: Mapping[int, bytes]) -> None:
    """`files` are by sample id."""
    if rows := [{"sample": id, "data": data} for id, data in files.items() if len(data) <= _LARGE]:
        connection.execute(_ADD, rows)
    for id, data in files.items():
        if len(data) > _LARGE:
            _stream(connection, id, data)


def _stream(connection: Connection, id: int, data: bytes) -> None:
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        connection.execute(_ADD.values(sample=id, data=func.zeroblob(len(data))))
        with driver.blobopen("files", "data", id) as blob:
            blob.write(data)
    else:
        with driver.cursor().copy("COPY files (sample, data) FROM STDIN (FORMAT binary)") as copy:
            # A row is its number of fields, and then each field after its length.
            copy.write(_COPY_HEADER + struct.pack(">hiqi", 2, 8, id, len(data)))
            copy.write(memoryview(data))
            copy.write(struct.pack(">h", -1))
