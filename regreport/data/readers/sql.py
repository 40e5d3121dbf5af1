"""A read-only query through SQLAlchemy. It runs once, and its rows wait in the store."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from regreport.config.schema import Sql
from regreport.data.readers.grid import column_of
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.data.store import Store
from regreport.errors import ConfigError, DataError

_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}


def _select(load: Callable[[], list[pa.Array]], positions: Sequence[int]) -> list[pa.Array]:
    columns = load()
    return [columns[position] for position in positions]


def _column(cells: Sequence[Any]) -> pa.Array:
    if set(map(type, cells)) <= {int, float, type(None)}:
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError):
            pass  # integers too long for a float keep their digits as text
    return column_of(cells)


def _statement(query: str) -> str:
    query = query.strip().rstrip(";").rstrip()
    if ";" in query:  # a second statement could end the read-only transaction
        raise ConfigError("data.sql.query", "It holds a semicolon.", "Give one SELECT; pass text in `params`.")
    if not query.lstrip("( \n").lower().startswith(("select", "with", "values", "table", "--", "/*")):
        raise ConfigError("data.sql.query", "It is not a SELECT statement.", "Give one SELECT.")
    return query


class Query(Source):
    def __init__(self, settings: Sql, store: Store) -> None:
        try:
            import sqlalchemy
        except ImportError:
            raise ConfigError("data.sql", "SQLAlchemy is not installed.", "Install the `sql` extra.") from None
        statement, variable = _statement(settings.query), settings.url_env
        if not os.environ.get(variable):
            raise ConfigError("data.sql", f"{variable} is not set.", "Set it to the database's URL.")
        try:
            url = sqlalchemy.make_url(os.environ[variable])
        except (sqlalchemy.exc.ArgumentError, ValueError):
            raise ConfigError(variable, "It is not a database URL.", "Write dialect://user@host/name.") from None
        if "@" in (url.host or ""):  # the rest of a password would be reported as a host name
            raise ConfigError(variable, "The URL holds a second @.", "Write an @ in a password as %40.")
        backend = url.get_backend_name()
        if backend not in _READ_ONLY:
            remedy = f"Use {', '.join(_READ_ONLY)}, or export the rows to a file."
            raise ConfigError(variable, f"Queries on {backend} cannot be made read-only.", remedy)
        if backend == "sqlite" and not Path(url.database or "").is_file():
            raise DataError(variable, "The SQLite file does not exist.", "Check the URL.")
        try:
            with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
                if backend == "sqlite":
                    _forbid_attach(connection.connection.driver_connection)
                connection.exec_driver_sql(_READ_ONLY[backend])
                streaming = connection.execution_options(stream_results=True)
                self._spool(streaming.execute(sqlalchemy.text(statement), settings.params), store)
        except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
            cause = " ".join(str(getattr(error, "orig", None) or error).split())
            for secret in (url.password, *(v for k, v in url.query.items() if "pass" in k or "pwd" in k)):
                cause = cause.replace(str(secret), "***") if secret else cause
            raise DataError("data.sql", f"The query failed: {cause}", f"Check it and {variable}.") from None
        self.note(f"a query on {backend}")

    def _spool(self, result: Any, store: Store) -> None:
        super().__init__("the query", list(result.keys()))
        digest = hashlib.sha256(repr(self.columns).encode())
        self.spooled = []
        for rows in result.partitions(piece_rows(4 * len(self.columns))):
            columns = [_column(cells) for cells in zip(*rows, strict=True)]
            digest.update(pa.record_batch(columns, list(map(str, range(len(columns))))).serialize())
            self.spooled.append(store.keep(columns))
        self.digest = digest.hexdigest()

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        return (partial(_select, load, positions) for load in self.spooled)


def _forbid_attach(connection: Any) -> None:
    import sqlite3

    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO create files
