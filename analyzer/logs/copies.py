"""Files that only repeat another: copied, compressed, saved again or cut short."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from analyzer.logs.log_file import LogFile


def find_copies(files: Sequence[LogFile]) -> dict[Path, Path]:
    """Map each file whose rows are all in another file of the same run to that file."""
    copies = {}
    holders: dict[str, list[tuple[LogFile, set[str]]]] = defaultdict(list)
    # The fullest and best described file is the one to keep.
    for file in sorted(files, key=lambda file: (-len(file.fingerprints), file.identity.count(None))):
        rows = set(file.fingerprints)
        for other, other_rows in holders[file.fingerprints[0]]:
            if _same_run(file, other) and rows <= other_rows:
                copies[file.path] = other.path
                break
        else:
            for row in rows:
                holders[row].append((file, rows))
    return copies


def _same_run(one: LogFile, other: LogFile) -> bool:
    return all(a is None or b is None or a == b for a, b in zip(one.identity, other.identity, strict=False))
