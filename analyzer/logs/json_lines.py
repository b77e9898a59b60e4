"""Reading JSON Lines that may be huge, compressed, saved on Windows or cut short."""

import gzip
import json
import re
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analyzer.errors import AhaError

Row = dict[str, Any]

# 64 repeats of 32,768 tokens, with their recorded scores, take about 75 MB.
MAX_LINE_BYTES = 256 * 2**20
# A harness row nests 6 deep, and a tool schema inside its doc about 20.
MAX_NESTING = 100

_SUFFIX = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_PADDING = b" \t\r\n\0"  # a crash can leave zeros at the end of a file
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PART_OF_A_TOKEN = re.compile(r"[\w.+\\-]{0,9}")  # of a number, an escape or "-Infinity"
_TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING} levels"


def is_json_lines(path: Path) -> bool:
    return _SUFFIX.search(path.name) is not None


def stem(path: Path) -> str:
    return encodable(_SUFFIX.sub("", path.name))


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold. Offsets into the text stay valid."""
    return _SURROGATE.sub("\ufffd", text)


def shown(path: Path) -> str:
    return encodable(str(path))


def parse_json(text: str) -> Any:
    """`json.loads` within the nesting limit, and without lone surrogates."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if _nesting(value) > MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    if _ESCAPED_SURROGATE.search(text):
        return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
    return value


def _nesting(value: Any) -> int:
    depth, layer = 0, [value]
    while containers := [item for item in layer if isinstance(item, dict | list)]:
        depth += 1
        layer = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    return depth


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Give a ValueError about one row its file and line."""
    try:
        yield
    except ValueError as error:
        raise _damage(path, number, str(error)) from None


def _damage(path: Path, number: int, problem: str) -> AhaError:
    return AhaError(f"{shown(path)}, line {number}: {problem}. Repair or remove that line.")


class JsonLines:
    """A file of one JSON object a line. Only its last line may be incomplete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_line: int | None = None  # known once `rows` is exhausted

    def rows(self, only: Container[int] | None = None) -> Iterator[tuple[int, Row]]:
        """Each row with its line number, or those on the given lines."""
        self.cut_line = None
        for number, line in self._lines():
            if self.cut_line is not None:
                problem = "its JSON is incomplete (JSON Lines needs one whole object on each line)"
                raise _damage(self.path, self.cut_line, problem)
            if only is not None and number not in only:
                continue
            with at_line(self.path, number):
                row = _parse_row(line)
            if row is None:
                self.cut_line = number
            else:
                yield number, row

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        number = 1
        try:
            with opener(self.path, "rb") as file:
                while line := file.readline(MAX_LINE_BYTES + 1):
                    if len(line) > MAX_LINE_BYTES:
                        problem = f"it is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB"
                        raise _damage(self.path, number, problem)
                    if content := line.removeprefix(b"\xef\xbb\xbf").strip(_PADDING):
                        yield number, content
                    number += 1
        except EOFError:  # a gzip stream without its end
            self.cut_line = self.cut_line or number
        except (gzip.BadGzipFile, zlib.error) as error:
            raise AhaError(
                f"{shown(self.path)}, line {number}: the gzip data is damaged. Copy the file again."
            ) from error
        except OSError as error:
            raise AhaError(f"Cannot read {shown(self.path)}: {error.strerror}.") from error


def _parse_row(line: bytes) -> Row | None:
    """The line's object, or None if the line is only the start of one."""
    if line.startswith(b"["):
        raise ValueError("it starts a JSON array, not an object (`jq -c '.[]'` turns an array into lines)")
    try:
        row = parse_json(line.decode())
    except UnicodeDecodeError as error:
        if line.startswith(b"{") and error.reason == "unexpected end of data":
            return None
        raise ValueError("it is not UTF-8 (if the whole file is not, save it as UTF-8)") from None
    except json.JSONDecodeError as error:
        if line.startswith(b"{") and _ran_out(error):
            return None
        if error.msg == "Extra data":
            raise ValueError(f"it needs a line feed after its first value (column {error.colno})") from None
        raise ValueError(f"it is not valid JSON ({error.msg}: column {error.colno})") from None
    if not isinstance(row, dict):
        raise ValueError("it is not a JSON object")
    return row


def _ran_out(error: json.JSONDecodeError) -> bool:
    if error.msg.startswith("Unterminated string"):
        return True
    return error.msg != "Extra data" and _PART_OF_A_TOKEN.fullmatch(error.doc, error.pos) is not None
