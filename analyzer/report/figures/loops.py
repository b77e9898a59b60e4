"""A figure without loops and with them: one long loop has more sentences than many responses together."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from analyzer.report.figures.sheet import Sheet
from analyzer.stats.metrics import BEFORE_LOOP

View = Callable[[pd.DataFrame], pd.DataFrame]


def loop_views(sheet: Sheet, rows: pd.DataFrame, columns: Sequence[str]) -> Iterator[View]:
    """The views of a table to draw in turn. If loops change these columns, each comes under a banner."""
    before, whole = (table[list(columns)].to_numpy(float) for table in (_before_loops(rows), rows))
    if not np.allclose(before, whole, equal_nan=True):
        if not np.isnan(before).all():
            sheet.banner("Sentences before loops")
            yield _before_loops
        sheet.banner("All sentences, loops included")
    yield lambda table: table


def _before_loops(table: pd.DataFrame) -> pd.DataFrame:
    names = {name: name.replace(BEFORE_LOOP, "") for name in table.columns if BEFORE_LOOP in name}
    return table.drop(columns=list(names.values())).rename(columns=names)
