"""A read-only query through SQLAlchemy. It runs once, and its rows wait in the store."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyarrow as pa

from regreport.config.schema import Sql
from regreport.data.readers.grid import column_of
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.data.store import Store
from regreport.errors import ConfigError, DataError
from regreport.wording import say

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

_NESTED_COMMENT = r"/\*(?:(?!/\*|\*/).|/\*.*?\*/)*+\*/"  # PostgreSQL allows them
_PREAMBLE = re.compile(rf"[\s(]|--[^\r\n]*|{_NESTED_COMMENT}|/\*.*?\*/", re.DOTALL)
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}


def _select(load: Callable[[], list[pa.Array]], positions: Sequence[int], as_format_1: bool) -> list[pa.Array]:
    """In format 1, booleans were the levels `false` and `true`."""
    loaded = load()
    columns = [loaded[position] for position in positions]
    return [own.cast(pa.string()) if as_format_1 and own.type == pa.bool_() else own for own in columns]


def _column(cells: Sequence[Any]) -> pa.Array:
    if set(map(type, cells)) <= {int, float, type(None)}:
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError):
            pass  # integers too long for a float keep their digits as text
    return column_of(cells)


def _without_opening_comments(query: str) -> str:
    """Databases differ on where a comment ends. Once they are cut off, the word that we check is the one that runs."""
    position = brackets = 0
    while found := _PREAMBLE.match(query, position):
        position, brackets = found.end(), brackets + (found[0] == "(")
    return "(" * brackets + query[position:]


def _statement(query: str) -> str:
    query = _without_opening_comments(query).rstrip().rstrip(";").rstrip()
    if ";" in query:  # a second statement could end the read-only transaction
        raise ConfigError("data.sql.query", "It holds a semicolon.", "Give one SELECT; pass text in `params`.")
    if not re.match(r"\(*(select|with|values|table)\b", query, re.IGNORECASE):
        raise ConfigError("data.sql.query", "It is not a SELECT statement.", "Give one SELECT.")
    return query


def _postgresql_url(url: "URL") -> "URL":
    """Hosting services hand out `postgres://`, and SQLAlchemy's default driver depends on its version."""
    driver = url.drivername.partition("+")[2] or next(filter(find_spec, ("psycopg", "psycopg2")), "psycopg")
    return url.set(drivername=f"postgresql+{driver}")


def _sqlite_url(url: "URL", variable: str) -> "URL":
    path = url.database or ""
    if path.startswith("file:"):
        path, url = url2pathname(urlsplit(path).path), url.update_query_dict({"uri": "true"})
    else:  # only a `file:` name can carry a mode, and the connection is made read-only in any case
        url = url.difference_update_query(["mode", "uri"])
    if not Path(path).is_file():  # SQLite would create it
        raise DataError(variable, "The SQLite file does not exist.", "Check the URL.")
    return url


def _url(variable: str) -> "URL":
    import sqlalchemy

    if not os.environ.get(variable):
        raise ConfigError("data.sql", f"{variable} is not set.", "Set it to the database's URL.")
    try:
        url = sqlalchemy.make_url(os.environ[variable])
        if "@" in (url.host or ""):  # the rest of a password would be reported as a host name
            raise ConfigError(variable, "The URL holds a second @.", "Write an @ in a password as %40.")
        backend = url.get_backend_name()
        if backend in ("postgres", "postgresql"):
            return _postgresql_url(url)
        if backend == "sqlite":
            return _sqlite_url(url, variable)
    except (sqlalchemy.exc.ArgumentError, ValueError, OSError):
        raise ConfigError(variable, "It is not a database URL.", "Write dialect://user@host/name.") from None
    if backend not in _READ_ONLY:
        remedy = f"Use {', '.join(_READ_ONLY)}, or export the rows to a file."
        raise ConfigError(variable, f"Queries on {backend} cannot be made read-only.", remedy)
    return url


def _without_secrets(error: Exception, url: "URL") -> str:
    cause = str(getattr(error, "orig", None) or error)
    options = [values for key, values in url.normalized_query.items() if re.search("pass|pwd", key, re.IGNORECASE)]
    for secret in filter(None, (url.password, *(value for values in options for value in values))):
        cause = cause.replace(secret, "***")
    return " ".join(cause.split())


def _connect(url: "URL", variable: str) -> "Connection":
    import sqlalchemy

    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    except Exception as error:  # each driver has its own exceptions for an option that it cannot use
        remedy = "Check the URL with its options, and that its driver is installed."
        raise DataError(variable, f"Cannot connect: {_without_secrets(error, url)}", remedy) from None


class Query(Source):
    def __init__(self, settings: Sql, store: Store) -> None:
        try:
            import sqlalchemy
        except ImportError:
            raise ConfigError("data.sql", "SQLAlchemy is not installed.", "Install the `sql` extra.") from None
        statement, variable = _statement(settings.query), settings.url_env
        url = _url(variable)
        backend = url.get_backend_name()
        try:
            with _connect(url, variable) as connection:
                if backend == "sqlite":
                    _forbid_attach(connection.connection.driver_connection)
                connection.exec_driver_sql(_READ_ONLY[backend])
                streaming = connection.execution_options(stream_results=True)
                self._spool(streaming.execute(sqlalchemy.text(statement), settings.params), store)
        except sqlalchemy.exc.SQLAlchemyError as error:
            cause = f"The query failed: {_without_secrets(error, url)}"
            raise DataError("data.sql", cause, f"Check it and {variable}.") from None
        self.note("read_query", backend=backend)

    def _spool(self, result: Any, store: Store) -> None:
        super().__init__(say("source_query"), list(result.keys()))
        digest = hashlib.sha256(repr(self.columns).encode())
        self.spooled = []
        for rows in result.partitions(piece_rows(4 * len(self.columns))):
            columns = [_column(cells) for cells in zip(*rows, strict=True)]
            digest.update(pa.record_batch(columns, list(map(str, range(len(columns))))).serialize())
            self.spooled.append(store.keep(columns))
        self.digest = digest.hexdigest()

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        return (partial(_select, load, positions, self.as_format_1) for load in self.spooled)


def _forbid_attach(connection: Any) -> None:
    import sqlite3

    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO create files
