"""The SQLite file: its schema version, durable transactions and backups."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heatward.errors import HeatwardError, StorageError
from heatward.storage import replacing

APPLICATION_ID = int.from_bytes(b"Heat")
# The schema's version is the number of these that have run. Add a file; never edit one.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"), key=lambda p: int(p.stem))
Connection = sqlite3.Connection


class Database:
    """`failure` is why the latest write failed, if it did."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self.failure: str | None = None
        try:
            if not path.exists():
                path.touch(0o600)
            with closing(sqlite3.connect(path, 30, isolation_level=None)) as connection:
                _migrate(connection, path)
            self._writer = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
            self._writer.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                f"PRAGMA journal_size_limit = {2**26};"
            )
        except (sqlite3.Error, OSError) as error:
            raise HeatwardError(
                f"Cannot open the database {path} ({error}). Check its folder, or restore a backup."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on disk when this returns."""
        with self._lock:
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                with self._writer:
                    yield self._writer
            except sqlite3.Error as error:
                self.failure = f"The database cannot be written ({error})."
                raise StorageError(self.failure) from error
            self.failure = None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with closing(_read_only(self.path)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise StorageError(f"The database cannot be read ({error}).") from error

    def close(self) -> None:
        with self._lock:
            self._writer.close()


def backup(source: Path, target: Path) -> None:
    """A whole, checked copy in one file, while the service runs or not."""
    try:
        with closing(_read_only(source)) as original, replacing(target) as draft:
            _version(original, source)
            draft.touch(0o600)
            original.execute("VACUUM INTO ?", [str(draft)])
            with closing(sqlite3.connect(draft)) as copy:
                if copy.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.Error as error:
        raise HeatwardError(f"Cannot back up {source} to {target}: {error}.") from None


def _migrate(connection: Connection, path: Path) -> None:
    version = _version(connection, path)
    if 0 < version < len(MIGRATIONS):
        backup(path, path.with_name(f"{path.name}.version{version}"))
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(
            f"BEGIN; {script.read_text('utf-8')}; PRAGMA user_version = {number};"
            f"PRAGMA application_id = {APPLICATION_ID}; COMMIT;"
        )


def _read_only(path: Path) -> Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", 30, uri=True)


def _version(connection: Connection, path: Path) -> int:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, "
        "pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise HeatwardError(f"{path} is another program's database. Choose another name.")
    if version > len(MIGRATIONS):
        raise HeatwardError(
            f"{path} has schema version {version}, and this Heatward reads up to "
            f"{len(MIGRATIONS)}. Upgrade Heatward."
        )
    return version
