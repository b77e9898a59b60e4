"""Finished pieces of work, kept in the user's cache folder so that no run repeats them.

One file an entry, named by a hash of all that decided it. Files need no lock, so several processes can share
the folder, also over a network.
"""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from analyzer.atomic import write_atomically
from analyzer.errors import AhaError

# Holds the responses of the paper's whole study (about 4 GB), and the hidden states of its eight models.
DEFAULT_LIMIT_GB = 20.0
# Part of every key. Raise it when the same request would now give another result.
VERSION = 1
SUFFIX = ".aha"
CHECKSUM_BYTES = 4


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps([VERSION, *parts], sort_keys=True, default=str).encode()).hexdigest()


class Store:
    def __init__(self) -> None:
        root = os.environ.get("AHA_EVAL_CACHE") or platformdirs.user_cache_dir("aha-eval")
        self.folder = Path(root).expanduser() / "store"
        limit = os.environ.get("AHA_EVAL_CACHE_GB", DEFAULT_LIMIT_GB)
        try:
            self._limit = float(limit) * 1e9
        except ValueError as error:
            raise AhaError(f"AHA_EVAL_CACHE_GB must be a number of gigabytes, not {limit!r}.") from error

    def get(self, key: str) -> bytes | None:
        """The entry, or None if there is none or it is damaged."""
        path = self.folder / (key + SUFFIX)
        try:
            stored = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        data = stored[CHECKSUM_BYTES:]
        return data if data and stored[:CHECKSUM_BYTES] == _checksum(data) else None

    def put(self, key: str, data: bytes) -> None:
        try:
            write_atomically({self.folder / (key + SUFFIX): _checksum(data) + data})
        except OSError as error:
            raise AhaError(
                f"Cannot save finished work in {self.folder}: {error.strerror}. Free some space, or set "
                "AHA_EVAL_CACHE to another folder, and run the same command again: what was saved is kept."
            ) from error

    def trim(self) -> None:
        """Drop the entries that were used longest ago, until the rest fit the limit."""
        entries = []
        for path in self.folder.glob(f"*{SUFFIX}*"):  # with what a killed process left half written
            with suppress(FileNotFoundError):  # another process may be trimming too
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        size = 0
        for _, entry_size, path in sorted(entries, reverse=True):
            size += entry_size
            if size > self._limit:
                path.unlink(missing_ok=True)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(CHECKSUM_BYTES)
