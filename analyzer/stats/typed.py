"""Tables whose columns have the same types whether they are full, empty or all unknown."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

TEXT_COLUMNS = {"model", "baseline", "task", "series", "kind", "metric", "unit", "opener", "sentence"}
TEXT_COLUMNS |= {"section", "claim", "verdict", "note", "not_comparable"}
COUNT_COLUMNS = {"n", "n_responses", "n_puzzles", "count", "rank", "trace", "start", "step"}


def table(rows: Any, columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=list(columns))
    typed = frame.astype({column: _column_type(column) for column in columns})
    # pandas 2 spells a missing text "None". The copy joins the columns that astype left apart.
    return typed.copy().where(frame.notna())


def _column_type(column: str) -> str:
    if column in TEXT_COLUMNS:
        return "str"
    if column in COUNT_COLUMNS or column.endswith("_n"):
        return "int64"
    return "Int64" if column == "level" else "float64"
