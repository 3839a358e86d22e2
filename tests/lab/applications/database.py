"""SQLite: a connection that stays open, and one transaction for each operation."""

import contextlib
import sqlite3

from driver import PATIENCE, Corrupt, Driver


class RollbackJournal(Driver):
    journal_mode = "delete"

    def _connect(self):
        return sqlite3.connect(self.folder / "data.db", timeout=PATIENCE, isolation_level=None)

    def create(self):
        with contextlib.closing(self._connect()) as database:
            [mode] = database.execute(f"PRAGMA journal_mode = {self.journal_mode}").fetchone()
            assert mode == self.journal_mode
            database.execute("CREATE TABLE operations (number INTEGER UNIQUE, padding BLOB)")

    def open(self):
        self._database = self._connect()

    def store(self, number, pause):
        with self._database:  # Commits, or rolls back.
            self._database.execute("BEGIN IMMEDIATE")
            # The padding makes some transactions grow the file, and leaves its size alone in others.
            self._database.execute("INSERT INTO operations VALUES (?, zeroblob(700))", [number])
            pause()

    def close(self):
        self._database.close()

    def count_lost(self, numbers):
        try:
            with contextlib.closing(self._connect()) as database:
                [finding] = database.execute("PRAGMA integrity_check(1)").fetchone()
                if finding != "ok":
                    raise Corrupt(finding)
                return len(numbers - {row[0] for row in database.execute("SELECT number FROM operations")})
        except sqlite3.DatabaseError as error:
            raise Corrupt(error) from error


class WriteAheadLog(RollbackJournal):
    journal_mode = "wal"
