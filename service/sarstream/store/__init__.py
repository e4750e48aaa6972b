"""The sample log and the model versions, on SQLite or PostgreSQL.

`Database` opens transactions. The other modules are functions of a connection in one.
"""

from sarstream.store.database import Database

__all__ = ["Database"]
